package journal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
)

// MaxText is how many characters of a command's text are kept.
const MaxText = 1000

// A Log is what a journal says.
type Log struct {
	Commands []Command // oldest first
	Shells   []Shell
}

// A Command is one line that a shell took.
type Command struct {
	ID  string
	PID int // of the shell
	// Text is empty for a private line, such as one with a leading space, and if Unsure or Lost is set.
	Text    string
	ByAgent bool
	// Sent is set if termpilot typed the line as keys, and has typed no other since.
	Sent bool
	// Unsure is set if the hook could not tell the line's text, or whether it was private. For example,
	// a line that bash's history has ignored may have had a leading space, or may repeat the one before.
	Unsure bool
	// Lost is set if this stands for one or more commands that a hook failed to record, as on a full disk. Nothing else is known of them.
	Lost bool

	// Outer is set if the command ended a nested shell. It is the id of the command that had started that shell.
	Outer string

	Phase          Phase
	ExitCode       *int
	Dir, FinalDir  string    // the shell's, before and after; "?" if one cannot be written on a line
	Started, Ended time.Time // zero where the shell cannot tell
	Prevented      Prevented
	Stopped        bool // by termpilot
	Redirected     bool // its shell was [Abilities.Redirected] at the prompt before it

	nested int // how many commands were recorded between its prompt and itself, by shells that it had started
}

// Prevented is what the hook kept a guarded command from doing to the person's shell.
type Prevented struct {
	Options bool // it changed options such as set -e or the trap for Ctrl-C, which were put back
	Exit    bool // it would have ended the shell, and was itself ended instead
	Close   bool // it did end the shell, and a new one took its place
}

// WholeWords returns the command's text. If that has been cut, it leaves out the last word, which may be an unmasked part of a secret.
func (c Command) WholeWords() string {
	if len(c.Text) < MaxText { // count bytes, since a shell in the C locale cuts the text by bytes
		return c.Text
	}
	return c.Text[:strings.LastIndexAny(c.Text, " \t\n")+1] + "…"
}

// Took returns how long the command ran, or nil if it has not ended or its shell cannot tell.
func (c Command) Took() *time.Duration {
	if c.Started.IsZero() || c.Ended.IsZero() {
		return nil
	}
	return new(max(c.Ended.Sub(c.Started), 0))
}

// A Phase says how far a command has got.
type Phase int

// The phases.
const (
	Running  Phase = iota
	Ended          // it may still have no exit code
	NeverRan       // the shell took the line, and did not run it
	Replaced       // its shell has ended, or has been replaced as by exec
)

// A Shell is what the journal last said about one shell.
type Shell struct {
	PID   int
	Stage detect.Stage
	// Prompt names its latest prompt. It is empty until the first.
	Prompt string
	Can    Abilities
	// Program is the shell's name, from a hook that cannot show in the process table that it is still there.
	// It is empty while the shell runs a command that may replace it.
	Program string
	// IsCurrent is set if its hook has the version that this binary installs.
	IsCurrent bool

	stopping bool // termpilot is stopping its command
}

// IsHookOf reports whether the shell is a program that has the hook, as far as the journal alone can tell.
func (sh Shell) IsHookOf(program string) bool { return sh.Program != "" && sh.Program == program }

// Abilities are what a shell said that it could do, at its latest prompt.
type Abilities struct {
	Key          bool // its line editor answers a request when the key is pressed
	Records      bool // it reports the person's commands
	IsPlain      bool // its line editor is off
	ListsJobs    bool // it lists its jobs when it answers a [Check]
	Guards       bool // it can run a command that is shell.Guarded
	Tidies       bool // it wants a [Tidy] request
	ExitsOnError bool // set -e is on
	UTF8         bool
	Pastes       bool
	BashVersion  int
	Preamble     int  // how many lines the person's PS0 prints before each command's output
	Redirected   bool // its own output does not go straight to the terminal, as after `exec > >(tee log)`
}

// SeesStarts reports whether the person's commands are on record from their start. bash records one only when it has ended.
func (a Abilities) SeesStarts() bool { return a.Records && a.BashVersion == 0 }

// Command returns the command with an id. latest is false if another has followed it.
func (l Log) Command(id string) (c Command, latest, found bool) {
	for i, c := range slices.Backward(l.Commands) {
		if c.ID == id {
			return c, i == len(l.Commands)-1, true
		}
	}
	return Command{}, false, false
}

// AsEntered returns the commands in the order in which the screen shows them. bash records a command only when that ends, and so after
// those of any shell that it has started. Such commands are left out for the one with an id, since they are a part of its output.
func (l Log) AsEntered(id string) (commands []Command) {
	for _, c := range l.Commands {
		commands = slices.Insert(commands, len(commands)-c.nested, c)
	}
	at := slices.IndexFunc(commands, func(c Command) bool { return c.ID == id })
	if at < 0 {
		return commands
	}
	place := func(c Command) int { return slices.IndexFunc(l.Shells, func(sh Shell) bool { return sh.PID == c.PID }) }
	end := at + 1
	for end < len(commands) && commands[at].PID != 0 && place(commands[end]) > place(commands[at]) {
		end++
	}
	return slices.Delete(commands, at+1, end)
}

// Running returns the command that the shell with a process id is running, if there is one.
func (l Log) Running(pid int) (Command, bool) {
	for _, c := range slices.Backward(l.Commands) {
		if c.PID == pid {
			return c, c.Phase == Running
		}
	}
	return Command{}, false
}

// Latest returns the command that was started last, or the zero Command.
func (l Log) Latest() Command {
	if len(l.Commands) == 0 {
		return Command{}
	}
	return l.Commands[len(l.Commands)-1]
}

// withGap returns the log with a lost command as its latest, so that no earlier one is taken for that.
func (l Log) withGap() Log {
	if !l.Latest().Lost {
		l.Commands = append(l.Commands, Command{ID: fmt.Sprint("lost-", len(l.Commands)), Phase: Ended, Lost: true})
	}
	return l
}

// Shell returns the shell with a process id, or the zero Shell.
func (l Log) Shell(pid int) Shell {
	if i := slices.IndexFunc(l.Shells, func(sh Shell) bool { return sh.PID == pid }); i >= 0 {
		return l.Shells[i]
	}
	return Shell{}
}
