package store

import (
	"cmp"
	"slices"
	"time"

	"termpilot/internal/shell"
)

const recordVersion = 1

// A Record is what is remembered about one terminal. Apart from Label, it holds none
// of the terminal's text and none of what was typed, only hashes to know them by.
type Record struct {
	Version int `json:"version"`

	// What it was opened with, if termpilot opened it.
	Owned bool              `json:"owned,omitempty"`
	Name  string            `json:"name,omitempty"`
	Tags  []string          `json:"tags,omitempty"`
	Env   map[string]string `json:"env,omitempty"`

	// Label is the start of the command that it was opened for, with secrets masked.
	Label string `json:"label,omitempty"`
	// Temporary is set if it is to close some time after that command has ended.
	Temporary bool `json:"temporary,omitempty"`
	// Reported is when a caller was last told of that end.
	Reported time.Time `json:"reported,omitzero"`
	// Helpers are the process groups of the subshells that its rc files left running.
	Helpers []int `json:"helpers,omitempty"`

	// HiddenBy lists the hide rules that have ever matched.
	HiddenBy []string `json:"hidden_by,omitempty"`

	// Journal names its directory among the journals, once termpilot has given one of its shells the hook or a command.
	Journal string `json:"journal,omitempty"`
	// Shells are the latest few far ones, which have no journal.
	Shells []Shell `json:"shells,omitempty"`
	// Prompts are hashes of the latest few lines proved to be an empty prompt.
	Prompts []uint32 `json:"prompts,omitempty"`
	// PromptHeight is how many lines last came between a recorded output and the line that is typed on.
	PromptHeight *int `json:"prompt_height,omitempty"`

	// Run is the last command, and Sent the last input since then.
	Run  *Run   `json:"run,omitempty"`
	Sent *Typed `json:"sent,omitempty"`
	// Earlier are the latest few commands before Run that a caller has yet to be told of, or that no journal has. The oldest is first.
	Earlier []Run `json:"earlier,omitempty"`
	// OwnLine is the line that a caller began with keys, and may go on with.
	OwnLine OwnLine `json:"own_line,omitzero"`

	// Seen is what a caller was last shown, for those that have no memory of their own.
	Seen Seen `json:"seen,omitzero"`

	// LastRemote is the shell that the last command ran in, if that was a far one and was not told to exit.
	LastRemote *Shell `json:"last_far,omitempty"`
	// MayHaveOpenedShell is set if the last input was a command such as ssh.
	MayHaveOpenedShell bool `json:"may_have_opened_shell,omitempty"`
}

// An OwnLine is a line that a caller has begun to type, at a shell's prompt or in a program.
type OwnLine struct {
	Prompt string `json:"prompt"` // tells that prompt from the terminal's others
	// Hash is that of the terminal's last line as the caller left it, or zero if the caller did not wait to see.
	Hash uint32 `json:"hash,omitempty"`
	// End then knows the text that the line should end in, if the caller sent plain text.
	End Echo `json:"end,omitzero"`
}

// Expect records that the next command should find sh or, if mayHaveOpened is set, a shell started from it.
func (r *Record) Expect(sh Shell, mayHaveOpened bool) {
	r.LastRemote, r.MayHaveOpenedShell = nil, mayHaveOpened
	if sh.IsRemote() {
		r.LastRemote = &sh
	}
}

// Find returns the latest of the record's commands that matches, or nil.
func (r Record) Find(match func(*Run) bool) *Run {
	if r.Run != nil && match(r.Run) {
		return r.Run
	}
	for i := len(r.Earlier) - 1; i >= 0; i-- {
		if match(&r.Earlier[i]) {
			return &r.Earlier[i]
		}
	}
	return nil
}

// DropCollected removes the earlier commands that no caller is waiting for, and that the journal has.
func (r *Record) DropCollected() {
	r.Earlier = slices.DeleteFunc(r.Earlier, func(run Run) bool { return run.AwaitedBy == "" && !run.Shell.Inline })
}

// LastInput returns what a caller last typed into the terminal, or the zero Typed.
func (r Record) LastInput() Typed {
	switch {
	case r.Sent != nil:
		return *r.Sent
	case r.Run != nil:
		return r.Run.Typed
	}
	return Typed{}
}

// LastTyped returns when that was.
func (r Record) LastTyped() time.Time { return r.LastInput().At }

// A Shell is a shell that is ready for commands.
type Shell struct {
	shell.Shell
	// Process is "PID.START.PROGRAM" of the shell or, for a shell behind ssh or the like, of that program.
	Process string `json:"process"`
	// Inline is set if it has no hook, so that its commands need markers: it is far, or an editor runs its commands.
	Inline bool `json:"inline,omitempty"`
	// RemotePID and RemoteHost are a far shell's process id and host, as it gave them when asked.
	RemotePID  int    `json:"far_pid,omitempty"`
	RemoteHost string `json:"far_host,omitempty"`
	// RemoteStarted is about when that shell started, if it could tell.
	RemoteStarted time.Time `json:"far_started,omitzero"`
	// FullScreen is set for a far shell that was found on the alternate screen, as under tmux there.
	FullScreen bool `json:"full_screen,omitempty"`
	// SetUp is set for a far shell that has had [shell.Shell.InlineSetup].
	SetUp bool `json:"set_up,omitempty"`
}

// IsRemote reports whether the shell cannot read termpilot's files, because it is behind ssh or belongs to another user.
func (s Shell) IsRemote() bool { return s.RemotePID != 0 }

// Is reports whether two descriptions are of the same shell.
func (s Shell) Is(other Shell) bool {
	return s.Process == other.Process && s.RemotePID == other.RemotePID && s.RemoteHost == other.RemoteHost
}

// Typed locates something that was typed.
type Typed struct {
	// Line and Column are where the terminal's text ended just before.
	Line   int64 `json:"line"`
	Column int   `json:"column"`
	// Echoes has an entry for each of the first lines typed.
	Echoes []Echo    `json:"echoes,omitempty"`
	At     time.Time `json:"at"`
	// Cursor is for the text as it was just before, unless this is a line for a shell.
	Cursor string `json:"cursor,omitempty"`
	// Recorded locates the same in the recording of the command that it was meant for, if there was one.
	Recorded *Typed `json:"recorded,omitempty"`
	// After is the id of the command that had last ended, if this was typed when none was running.
	After string `json:"after,omitempty"`
	// Left is a hash of the line at the cursor once the input had had its effect, or zero if no caller has waited to see.
	Left uint32 `json:"left,omitempty"`
	// NotHiddenBy lists the hide rules that the terminal had just been checked against.
	NotHiddenBy []string `json:"not_hidden_by,omitempty"`
}

// An Echo recognises a typed line on the screen.
type Echo struct {
	Size int    `json:"size"`
	Hash uint32 `json:"hash"`
}

// A Run is a command entered at a shell's prompt.
type Run struct {
	Typed
	Shell Shell `json:"shell"`
	// Nonce is the random name in its markers and its report. A command that was sent as keys has none.
	Nonce string `json:"nonce,omitempty"`
	// InJournal is set if its shell's hook reports it in the journal, with Nonce as its id.
	InJournal bool `json:"in_journal,omitempty"`
	// Follows is the id of the command that was the journal's latest when an editor was given this one.
	Follows string `json:"follows,omitempty"`
	// Markers says how its output is marked. It is empty if an editor entered it. Both its markers are then in the text.
	Markers shell.Markers `json:"markers,omitempty"`
	// Preamble is how many lines its shell prints between a command's echo and its output.
	Preamble int `json:"preamble,omitempty"`
	// Prompt is the hook's name for the prompt that it was entered at, if there is a hook.
	Prompt string `json:"prompt,omitempty"`
	// PromptEnd is the last character of the prompt that it was typed at.
	PromptEnd string `json:"prompt_end,omitempty"`
	// Unsettled is set if the screen did not show a prompt when it was entered. If the screen was behind, its echo is further down.
	Unsettled bool `json:"unsettled,omitempty"`
	// EndsOnSignal is set if it runs in a subshell that ends on a signal once its program has,
	// and whose directory and variables the shell then has yet to take on.
	EndsOnSignal bool `json:"ends_on_signal,omitempty"`
	// MayExec is set if it might replace the shell.
	MayExec bool `json:"may_exec,omitempty"`
	// Backgrounds is set if it might leave a job in the background.
	Backgrounds bool `json:"backgrounds,omitempty"`
	// EndDelivered is set once a caller has been told that it ended.
	EndDelivered bool `json:"over,omitempty"`
	// AwaitedBy names the caller that entered it, until that one has been told.
	AwaitedBy string `json:"awaited_by,omitempty"`
	// IsOptional is set if that caller is not to be told once it has entered another: it
	// never asked to wait for this one, or has had the text that it was waiting for.
	IsOptional bool `json:"forgettable,omitempty"`
	// CallerMovedOn is set once that caller has entered another.
	CallerMovedOn bool `json:"passed,omitempty"`
	// SecretPromptAt is where the text ended when a caller was last told of a password prompt.
	SecretPromptAt int64 `json:"asked_secret,omitempty"`
	// HiddenFrom is the first line of its output that a full-screen program has kept from callers, if there is one.
	HiddenFrom int64 `json:"hidden_from,omitempty"`
	// TextEnd is where the text ended when the call that typed the command saw it end.
	TextEnd int64 `json:"text_end,omitempty"`
	// Stopped is set once a caller has stopped it. It then does not count as a success, whatever its program exits with.
	Stopped bool `json:"stopped,omitempty"`
	// Doubtful is set if typing it failed in a way that leaves open whether it arrived.
	Doubtful bool `json:"doubtful,omitempty"`
	// ExitCode is that of an inline command. A hook's stays in the journal.
	ExitCode *int `json:"exit_code,omitempty"`
}

// ID returns the command's id, or "" if it has none. A hook names a line that was sent as keys for the prompt that it was entered at.
func (r *Run) ID() string {
	if r == nil {
		return ""
	}
	return cmp.Or(r.Nonce, r.Prompt)
}

// Is reports whether two records are of the same command.
func (r *Run) Is(other *Run) bool {
	return r != nil && other != nil && r.At.Equal(other.At) && r.ID() == other.ID()
}
