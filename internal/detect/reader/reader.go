// Package reader describes who is reading a terminal's keyboard, and says whether that has changed.
//
// An agent sends input for the program that it last saw. If Python has exited since, the shell
// would run that input. So each result about a terminal leaves its caller with a [Reader], and
// before anything is typed, that is compared with the one that is there now.
package reader

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// A Reader is whatever would get the keys. The zero Reader is one of which nothing is known. It holds none of the terminal's text.
type Reader struct {
	Kind Kind `json:"kind,omitempty"`
	// Job is the foreground's process group. Child is the process that it has handed the keyboard to, such as a pager, or zero.
	Job   int `json:"job,omitempty"`
	Child int `json:"child,omitempty"`
	// Program names Child if there is one, and otherwise the job.
	Program string `json:"program,omitempty"`
	// Command is equal for the jobs of one command line, as in `make; make install`. It is empty if that is not known.
	Command string `json:"command,omitempty"`
	// Remote is what the screen shows of the remote side, if the program is one such as ssh.
	Remote Remote `json:"remote,omitzero"`
}

// A Kind says what a reader does with keys.
type Kind string

// The kinds. The last two are only remembered, for a caller who did not wait to see what its own input would lead to.
const (
	Prompt     Kind = "prompt"      // a shell on this machine takes them as a command
	Input      Kind = "input"       // a program, or a builtin such as read, is waiting for them
	FullScreen Kind = "full screen" // the same, on the alternate screen
	Secret     Kind = "secret"      // they would be taken for a password
	Working    Kind = "working"     // a job is running, and has not been seen to want any
	Starting   Kind = "starting"    // the caller has entered a command
	Leaving    Kind = "leaving"     // the caller has told the reader to end
)

// A Remote is what reads behind ssh or the like, as far as the look of the screen tells.
type Remote struct {
	Look Look `json:"look,omitempty"`
	// Host is a hash of the user@host in a shell's prompt, or zero.
	Host uint32 `json:"host,omitempty"`
}

// A Look is what the last line looks like. The empty one tells nothing.
type Look string

// The looks.
const (
	ShellPrompt   Look = "shell"
	ProgramPrompt Look = "program"
	Question      Look = "question"
	Output        Look = "output"
)

// IsReplacedBy reports whether input that is meant for r would go to something else, now that the reader is now.
func (r Reader) IsReplacedBy(now Reader) bool {
	isSameCommand := r.Command != "" && r.Command == now.Command
	switch {
	case r.Kind == "", now.Kind == "":
		return false
	case r.Kind == Leaving && r.Job == now.Job:
		return false
	case r.Kind == Starting, r.Kind == Leaving:
		return now.Kind != Prompt && !isSameCommand
	case r.Kind == Working:
		return now.Kind == Prompt || r.Job != now.Job && !isSameCommand || r.Remote.IsReplacedBy(now.Remote)
	case r.Job != now.Job:
		return true
	case now.Kind == Working: // it is busy, and will read the keys later
		return r.Kind != Input || r.Child != now.Child && r.Child != 0
	}
	return r.Kind != now.Kind || r.Child != now.Child || r.Program != now.Program || r.Remote.IsReplacedBy(now.Remote)
}

// IsReplacedBy reports whether the remote side shows another reader now.
func (r Remote) IsReplacedBy(now Remote) bool {
	switch {
	case r.Look == "", now.Look == "":
		return false
	case r.Look == Output:
		return now.Look == ShellPrompt
	case now.Look == Output:
		return r.Look == ShellPrompt
	}
	return r.Look != now.Look || r.Host != now.Host && r.Host != 0 && now.Host != 0
}

// Change says in a sentence what has become of r, and what reads now. hasEnded says whether r's process has.
func (r Reader) Change(now Reader, hasEnded bool) string {
	switch {
	case r.Kind == Starting:
		return "the command that you entered has ended, and now " + now.describe()
	case hasEnded, r.Kind == Leaving:
		return r.Program + " has ended, and now " + now.describe()
	}
	return fmt.Sprintf("when you last looked %s, but now %s", strings.Replace(r.describe(), " is ", " was ", 1), now.describe())
}

func (r Reader) describe() string {
	remote := map[Look]string{
		ShellPrompt: "a shell is at its prompt", ProgramPrompt: "a program is at its prompt",
		Question: "a question is showing", Output: "a command is running",
	}[r.Remote.Look]
	if r.Remote.Host != 0 {
		remote += fmt.Sprintf(" (host %04x)", uint16(r.Remote.Host))
	}
	if remote != "" && r.Kind != Secret && r.Kind != FullScreen {
		return fmt.Sprintf("behind %s %s", r.Program, remote)
	}
	return r.Program + cmp.Or(map[Kind]string{
		Prompt: " is at its prompt, where it runs what is typed", Input: " is waiting for input",
		FullScreen: " is showing a full-screen view", Secret: " is waiting for a secret",
	}[r.Kind], " is running")
}

// farewell matches input that ends with a usual way to leave a program.
var farewell = regexp.MustCompile(`((^|[\r\n\x1b])\s*((\.|\\|/)?(q|quit|exit|bye|logout)(\(\d*\)| \d+)?;?|` +
	`:(w?qa?|x)!?|ZZ|~\.)\s*|[\x03\x04\x18\x1a])$`)

// AsksToEnd reports whether some input asks a program to end, as exit(), \q, :wq and Ctrl-D do.
func AsksToEnd(input string) bool { return farewell.MatchString(input[max(len(input)-64, 0):]) }
