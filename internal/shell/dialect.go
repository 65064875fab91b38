package shell

import (
	"maps"
	"slices"

	"termpilot/terminal"
)

// A Dialect is a shell language. The empty one is unknown.
//
// Each has an entry in [languages], a file here, and a hook in hooks/.
type Dialect string

// languages holds all that termpilot knows about each dialect.
var languages = map[Dialect]language{
	Bash:  newBourne(Bash, Traits{Programs: []string{"bash"}, InitLine: `eval "$(termpilot init bash)"`, EditorUnmapsCR: true}),
	Zsh:   newBourne(Zsh, Traits{Programs: []string{"zsh"}, InitLine: `eval "$(termpilot init zsh)"`}),
	POSIX: newBourne(POSIX, Traits{Programs: []string{"sh", "dash", "ash", "ksh", "mksh"}}),

	Fish: fish{}, Nushell: nushell{}, PowerShell: powerShell{},
}

// A language is what differs from one dialect to another: how the hook gets into
// the shell, how a command is written for it, and what a command would do to it.
type language interface {
	Traits() Traits

	// start has the shell at path load the hook after the person's rc files. env will be its environment.
	start(h Hook, path string, o Options, env []string) Start
	// initScript returns the hook for an rc file. It does nothing in a shell whose process id is not among pids.
	initScript(h Hook, pids []int) string
	// setupLine is typed into a running shell to source the file at path. That holds setupScript, which loads the hook.
	setupLine(s Shell, path string) string
	setupScript(h Hook, pid int, dir, answer string) string

	// quote returns text as one word, and join makes a command of a program and at least one argument.
	quote(text string) string
	join(words []string) string
	// loaded returns the line that the shell's editor is to load, to run command.
	loaded(s Shell, command string, how Isolation) string
	// submit returns the writes that enter a line, in a shell whose line editor is on.
	submit(s Shell, line string) []string

	// calls returns the simple commands in command that the shell itself would run. isLone is set if there is one, and nothing else.
	calls(command string) (calls []call, isLone bool)
	// isolationFor returns the isolation that keeps the shell safe from those calls.
	isolationFor(calls []call) Isolation
	// whatLasts tells a caller, in a sentence or two, what an isolated command has left changed in the shell.
	whatLasts(command string, how Isolation) string
}

// Traits are the facts about a dialect's shells that other packages go by.
type Traits struct {
	// Programs are the names that such a shell has in the process table.
	Programs []string
	// InitLine is the line that loads the hook from an rc file, if there is one.
	InitLine string
	// IsInteractive reports whether a shell that was given these arguments takes its commands from the keyboard.
	IsInteractive func(args []string) bool

	// TakesTypedCommands is set if a command can be typed as one line that tracks itself. That
	// is how one runs behind ssh, through an editor, or where the line editor cannot be asked.
	TakesTypedCommands bool
	// SetsNoHandler is set if the hook sets no signal handler to show in the process table, and so names its program in the journal.
	SetsNoHandler bool
	// ReadsWithEditor is set if a command that asks for input can set the tty just as the prompt does, and show no question.
	ReadsWithEditor bool
	// SkipsRow is set if the line editor moves to the next row after a command that fills its last one, so that Enter leaves that blank.
	SkipsRow bool
	// EditorUnmapsCR is set if only the line editor has CR arrive as it is. The read builtin sets the tty alike in all else.
	EditorUnmapsCR bool
	// RawWhileWorking is set if the tty gives single keys during commands too. Only the line editor then takes Ctrl-C as a key.
	RawWhileWorking bool
	// EntersOnlyOnCR is set if the line editor takes a line feed for another key than Enter.
	EntersOnlyOnCR bool
	// OutlivesCtrlC is set if no signal keeps it from a command's next statement, once a program has caught Ctrl-C.
	OutlivesCtrlC bool
	// TakesSignalsLate is set if a SIGINT may take effect only after the command has ended, and so cut the hook's report short.
	TakesSignalsLate bool
	// NoJobControl is set if the programs that the shell starts stay in its own process group.
	NoJobControl bool
}

// Dialects returns all the dialects, sorted by name.
func Dialects() []Dialect { return slices.Sorted(maps.Keys(languages)) }

// Names lists the dialects, for a message.
func Names() string { return list(Dialects(), ", ") }

// Detect returns the dialect of a program, or "" if it is not one we speak.
// editing says whether its line editor is on: macOS's sh is bash.
func Detect(program string, editing bool) Dialect {
	if program == "sh" && editing {
		return Bash
	}
	for d, l := range languages {
		if slices.Contains(l.Traits().Programs, program) {
			return d
		}
	}
	return ""
}

// At returns the dialect of the program at path, or "" if it is not one we speak.
func At(path string) Dialect { return Detect(terminal.ProgramName(path), false) }

// language returns what is known about the dialect. An unknown one is taken to be like sh.
func (d Dialect) language() language {
	if l, known := languages[d]; known {
		return l
	}
	return bourne{d, Traits{IsInteractive: hasOnlyOptions(bourneValueOptions...), SkipsRow: true}}
}

// Traits returns the facts about the dialect's shells.
func (d Dialect) Traits() Traits { return d.language().Traits() }

// Quote returns text as one word, for a file that the shell reads.
func (d Dialect) Quote(text string) string { return d.language().quote(text) }

// Join makes a command of a program and its arguments. One word alone is a command already.
func (d Dialect) Join(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	return d.language().join(words)
}
