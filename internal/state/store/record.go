package store

import (
	"fmt"
	"slices"
	"time"

	"termpilot/internal/shell"
	"termpilot/procs"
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
	// Shells are the latest few remote ones, which have no journal.
	Shells []Shell `json:"shells,omitempty"`
	// Prompts are hashes of the latest few lines proved to be an empty prompt.
	Prompts []uint32 `json:"prompts,omitempty"`
	// PromptHeight is how many lines last came between a recorded output and the line that is typed on.
	PromptHeight *int `json:"prompt_height,omitempty"`

	// Run is the last command, and Sent the last input since then.
	Run  *Run   `json:"run,omitempty"`
	Sent *Typed `json:"sent,omitempty"`
	// Earlier are the latest few commands before Run that a caller has yet to collect, or that no journal has. The oldest is first.
	Earlier []Run `json:"earlier,omitempty"`
	// OwnLine is the line that a caller began with keys, and may go on with.
	OwnLine OwnLine `json:"own_line,omitzero"`

	// Seen is what a caller was last shown, for those that have no memory of their own.
	Seen Seen `json:"seen,omitzero"`

	// LastRemote is the shell that the last command ran in, if that was a remote one and was not told to exit.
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

// ExpectShell records that the next command should find sh or, if mayHaveOpened is set, a shell started from it.
func (r *Record) ExpectShell(sh Shell, mayHaveOpened bool) {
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

// FindID returns the record's command with an id, or nil.
func (r Record) FindID(id string) *Run {
	return r.Find(func(run *Run) bool { return id != "" && run.ID() == id })
}

// MarkDelivered notes that a caller is being told of the end of one of the record's commands.
func (r *Record) MarkDelivered(run *Run, caller string) {
	if run.EndDelivered = true; run.AwaitedBy == caller {
		run.AwaitedBy = ""
	}
	r.DropCollected()
}

// RememberPrompt adds a line's hash to Prompts, unless it is there.
func (r *Record) RememberPrompt(hash uint32) {
	if !slices.Contains(r.Prompts, hash) {
		r.Prompts = AppendRecent(r.Prompts, hash)
	}
}

// AppendRecent appends item to one of a record's lists, which keep only the latest few.
func AppendRecent[T any](list []T, item T) []T {
	const few = 8
	return append(slices.Clone(list[max(len(list)-few+1, 0):]), item)
}

// DropCollected removes the earlier commands that no caller is waiting for, and that the journal has.
func (r *Record) DropCollected() {
	r.Earlier = slices.DeleteFunc(r.Earlier, func(run Run) bool { return run.AwaitedBy == "" && !run.Shell.HasNoHook })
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

// A Shell is a shell that is ready for commands.
type Shell struct {
	shell.Shell
	// Process is "PID.START.PROGRAM" of the shell or, for a shell behind ssh or the like, of that program.
	Process string `json:"process"`
	// HasNoHook is set if its commands need markers: it is remote, or an editor runs its commands.
	HasNoHook bool `json:"inline,omitempty"`
	// RemotePID and RemoteHost are a remote shell's process id and host, as it gave them when asked.
	RemotePID  int    `json:"far_pid,omitempty"`
	RemoteHost string `json:"far_host,omitempty"`
	// RemoteStarted is about when that shell started, if it could tell.
	RemoteStarted time.Time `json:"far_started,omitzero"`
	// FullScreen is set for a remote shell that was found on the alternate screen, as under tmux there.
	FullScreen bool `json:"full_screen,omitempty"`
	// SetUp is set for a remote shell that has had [shell.Shell.InlineSetup].
	SetUp bool `json:"set_up,omitempty"`
}

// Identity names a process for good, as [Shell.Process] does. It changes if the process execs another program.
func Identity(p procs.Process) string { return fmt.Sprintf("%d.%d.%s", p.PID, p.Started, p.Program()) }

// LocalProcess returns the process id, start time and name that s.Process holds, or zeros if it is empty.
func (s Shell) LocalProcess() (p procs.Process) {
	_, _ = fmt.Sscanf(s.Process, "%d.%d.%s", &p.PID, &p.Started, &p.Name)
	return p
}

// IsRemote reports whether the shell cannot read termpilot's files, because it is behind ssh or belongs to another user.
func (s Shell) IsRemote() bool { return s.RemotePID != 0 }

// Is reports whether two descriptions are of the same shell.
func (s Shell) Is(other Shell) bool {
	return s.Process == other.Process && s.RemotePID == other.RemotePID && s.RemoteHost == other.RemoteHost
}
