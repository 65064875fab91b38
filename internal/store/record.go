package store

import (
	"time"

	"termpilot/internal/shell"
)

const recordVersion = 1

// A Record is what is remembered about one terminal. It holds none of the
// terminal's text and none of what was typed, only hashes to know them by.
type Record struct {
	Version int `json:"version"`

	// What open_terminal was given.
	Owned bool              `json:"owned,omitempty"`
	Name  string            `json:"name,omitempty"`
	Tags  []string          `json:"tags,omitempty"`
	Env   map[string]string `json:"env,omitempty"`

	// HiddenBy lists the hide rules that have ever matched.
	HiddenBy []string `json:"hidden_by,omitempty"`

	// Shells are the latest few that have been set up.
	Shells []Shell `json:"shells,omitempty"`
	// Prompts are hashes of the latest few lines proved to be an empty prompt.
	Prompts []uint32 `json:"prompts,omitempty"`

	// Run is the last command, and Sent the last input since then.
	Run  *Run   `json:"run,omitempty"`
	Sent *Typed `json:"sent,omitempty"`
}

// A Shell is a shell that is ready for commands.
type Shell struct {
	shell.Shell
	// Process identifies the shell or, if Inline, the program that leads to it.
	Process string `json:"process"`
	// Inline is set if it has no hook.
	Inline bool `json:"inline,omitempty"`
}

// Typed locates something that was typed.
type Typed struct {
	// Line and Column are where the terminal's text ended just before.
	Line   int64 `json:"line"`
	Column int   `json:"column"`
	// Echoes has an entry for each of the first lines typed.
	Echoes []Echo    `json:"echoes,omitempty"`
	At     time.Time `json:"at"`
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
	// Nonce names its markers. A command entered with send_input has none.
	Nonce string `json:"nonce,omitempty"`
	// PromptEnd is the last character of the prompt that it was typed at.
	PromptEnd string `json:"prompt_end,omitempty"`
	// MayExec is set if it might replace the shell.
	MayExec bool `json:"may_exec,omitempty"`
	// Backgrounds is set if it might leave a job in the background.
	Backgrounds bool `json:"backgrounds,omitempty"`
	// Over is set once a caller has been told that it ended.
	Over bool `json:"over,omitempty"`
	// AskedSecret is where the text ended when a caller was last told of a password prompt.
	AskedSecret int64 `json:"asked_secret,omitempty"`
	// ExitCode is that of an inline command. A hook's stays in the report file.
	ExitCode *int `json:"exit_code,omitempty"`
}
