package store

import (
	"cmp"
	"time"

	"termpilot/internal/shell"
)

// A Run is a command that a caller has entered at a shell's prompt. Its parts are stored as one flat object.
type Run struct {
	Typed
	Shell Shell `json:"shell"`
	Tracking
	Surroundings
	Effects
	Awaiting
	Outcome
}

// ID returns the command's id, or "" if it has none. A line that was sent as keys has the hook's name for its prompt.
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

// Typed says where and when something was typed.
type Typed struct {
	// Line and Column are where the terminal's text ended just before.
	Line   int64 `json:"line"`
	Column int   `json:"column"`
	// Echoes has an entry for each of the first lines typed.
	Echoes []Echo    `json:"echoes,omitempty"`
	At     time.Time `json:"at"`
	// Cursor is for the text as it was just before, unless this is a line for a shell.
	Cursor string `json:"cursor,omitempty"`
	// Recorded says the same for the recording of the command that it was meant for, if there was one.
	Recorded *Typed `json:"recorded,omitempty"`
	// After is the id of the command that had last ended, if this was typed when none was running.
	After string `json:"after,omitempty"`
	// Left is a hash of the line at the cursor once the input had had its effect, or zero if no caller has waited to see.
	Left uint32 `json:"left,omitempty"`
	// NotHiddenBy lists the hide rules that the terminal had just been checked against.
	NotHiddenBy []string `json:"not_hidden_by,omitempty"`
}

// An Echo recognises a typed line on the screen. It is the length and the hash of the line without its spaces.
type Echo struct {
	Size int    `json:"size"`
	Hash uint32 `json:"hash"`
}

// Tracking says how a command's end and its output can be found.
type Tracking struct {
	// Nonce is the random name in its markers and its report. A command that was sent as keys has none.
	Nonce string `json:"nonce,omitempty"`
	// InJournal is set if its shell's hook reports it in the journal, with Nonce as its id.
	InJournal bool `json:"in_journal,omitempty"`
	// Follows is the id of the command that was the journal's latest when an editor was given this one.
	Follows string `json:"follows,omitempty"`
	// Markers says how its output is marked. It is empty if an editor entered it. Both its markers are then in the text.
	Markers shell.Markers `json:"markers,omitempty"`
}

// Surroundings describe the prompt that a command was entered at.
type Surroundings struct {
	// Preamble is how many lines its shell prints between a command's echo and its output.
	Preamble int `json:"preamble,omitempty"`
	// Prompt is the hook's name for the prompt, if there is a hook.
	Prompt string `json:"prompt,omitempty"`
	// PromptEnd is the prompt's last character.
	PromptEnd string `json:"prompt_end,omitempty"`
	// Unsettled is set if the screen did not show a prompt. If the screen was behind, the command's echo is further down.
	Unsettled bool `json:"unsettled,omitempty"`
}

// Effects are what a command may do to its shell, going by its text.
type Effects struct {
	// EndsOnSignal is set if it runs in a subshell that ends on a signal once its program has,
	// and whose directory and variables the shell then has yet to take on.
	EndsOnSignal bool `json:"ends_on_signal,omitempty"`
	// MayExec is set if it might replace the shell.
	MayExec bool `json:"may_exec,omitempty"`
	// Backgrounds is set if it might leave a job in the background.
	Backgrounds bool `json:"backgrounds,omitempty"`
}

// Awaiting says what callers have been told of a command, and who is still waiting for it.
type Awaiting struct {
	// EndDelivered is set once any caller has been told that it ended.
	EndDelivered bool `json:"over,omitempty"`
	// AwaitedBy names the caller that entered it, until that one has been told.
	AwaitedBy string `json:"awaited_by,omitempty"`
	// IsOptional is set if that caller need not be told once it has entered another command: it
	// never asked to wait for this one, or has had the text that it was waiting for.
	IsOptional bool `json:"forgettable,omitempty"`
	// CallerMovedOn is set once that caller has entered another.
	CallerMovedOn bool `json:"passed,omitempty"`
	// SecretPromptAt is where the text ended when a caller was last told of a password prompt.
	SecretPromptAt int64 `json:"asked_secret,omitempty"`
	// CoveredFrom is the first line of its output that a full-screen program has kept from callers, if there is one.
	CoveredFrom int64 `json:"hidden_from,omitempty"`
	// TextEnd is where the text ended when the call that typed the command saw it end.
	TextEnd int64 `json:"text_end,omitempty"`
}

// Outcome is what has become of a command, where the journal does not say.
type Outcome struct {
	// Stopped is set once a caller has stopped it. It then does not count as a success, whatever its program exits with.
	Stopped bool `json:"stopped,omitempty"`
	// Doubtful is set if typing it failed in a way that leaves open whether it arrived.
	Doubtful bool `json:"doubtful,omitempty"`
	// ExitCode is that of a command whose shell has no hook.
	ExitCode *int `json:"exit_code,omitempty"`
}
