package detect

import "termpilot/terminal"

// A Process is what the operating system tells about the program in a terminal's foreground.
// It is in terms that any system can fill in. The zero Process tells nothing.
type Process struct {
	Role  Role
	PID   int
	Input Input
	Echo  bool // the terminal shows what is typed
	// Unread is set if keys have been typed that it has yet to read.
	Unread bool

	// Activity is the process's own, and JobActivity the one closest to reading
	// keys among all the processes of its job. At a [LineEditor] they are not worth reading, and are Unobserved.
	Activity, JobActivity Activity
	// Alone is set if the job is known to have no other process.
	Alone bool

	// InCommand is set for a shell whose Input cannot be observed, if its hook says that it is not at its prompt.
	InCommand bool
	// Plain is set for a shell, such as dash, that may have no line editor.
	Plain bool
	// MayRunScript is set for a shell that only seems interactive, since its arguments cannot be read. On macOS, another user's cannot.
	MayRunScript bool
	// Subshell is set if a subshell leads the job. It may be a command's, or a prompt hook's.
	Subshell bool
	// Forked is set if the process is still a copy of its parent, and has started no program of its own.
	Forked bool
	// Relay is set for a program, such as ssh, that passes keys on to a place that cannot be seen.
	Relay bool
	// IgnoresTiming is set for a program, such as a REPL, that is known not to take an Enter which comes quickly for part of a paste.
	IgnoresTiming bool
	// Synchronous is set for a program, such as Python's REPL, that is known to take [Keys] only while it has nothing else to do.
	Synchronous bool
	// HasSecretDialog is set if a program outside the job, such as gpg's pinentry, is asking for a secret on its behalf.
	HasSecretDialog bool
	// TakesKeysForChild is set for a program, such as sudo, that takes [Keys] whether or not the command that it runs wants any.
	TakesKeysForChild bool
	// TakesKeysWhileWorking is set for a program, such as PowerShell, that leaves the terminal set to [Keys] during its commands.
	TakesKeysWhileWorking bool
}

// IsUnobservedShell reports whether the process is a shell, and only its hook can tell whether it is at its prompt.
func (p Process) IsUnobservedShell() bool { return p.Role == Shell && p.Input == InputUnobserved }

// CompletedBy fills in from the hook's report whether a shell is plain,
// and whether one that cannot be observed is at its prompt or in a command.
// The second needs a hook that reports each command as it starts, or the shell would seem to be still at its prompt.
func (p Process) CompletedBy(r Report) Process {
	p.Plain = p.Plain || p.Role == Shell && r.IsPlain
	switch {
	case r.IsPlain && r.SeesStarts && r.Stage == AtPrompt && p.Activity == ReadingByte:
		p.Activity = Reading // zsh reads its commands as a read builtin would
	case !p.IsUnobservedShell() || !r.SeesStarts:
	case r.Stage == AtPrompt:
		p.Input = LineEditor
	default:
		p.InCommand = true
	}
	return p
}

// A Role says what kind of process has the foreground.
type Role string

// The roles.
const (
	NoProcess Role = ""        // none was found, as in a terminal on another machine
	Ended     Role = "ended"   // the backend says that the terminal's shell has ended
	Starter   Role = "starter" // login or the like, which is about to start the shell
	Wrapper   Role = "wrapper" // a program that runs the real shell inside itself, where that was not found
	Shell     Role = "shell"   // an interactive shell
	Program   Role = "program" // anything else, including a shell that runs a script

	// Vacant means that the job in the foreground has no process left. Usually it has just ended, and
	// its shell has yet to notice. It can also last: `bash -ic true` in a script never gives the foreground back.
	Vacant Role = "vacant"
)

// An Input is the way in which the terminal is set to deliver what is typed.
type Input string

// The ways.
const (
	InputUnknown    Input = ""
	InputUnobserved Input = "unobserved" // the system never tells, as on Windows
	Lines           Input = "lines"      // a line at a time, after Enter
	Keys            Input = "keys"       // each key at once
	LineEditor      Input = "editor"     // each key at once, set up as an interactive shell does at its prompt
)

// An Activity is what a process is doing. Higher values are closer to waiting for the keyboard.
type Activity int

// The activities. macOS gives only Working, for a process with no thread asleep, and Unobserved.
const (
	Working     Activity = iota // computing, or waiting for something other than the terminal
	Unobserved                  // the system does not tell
	Polling                     // waiting on a set of files, which may include the terminal
	Blocked                     // reading the terminal, in a way that the system does not tell
	Reading                     // reading it a line at a time
	ReadingByte                 // reading it a byte at a time, as a shell's read builtin does
)

func (a Activity) String() string {
	return [...]string{"working", "unobserved", "polling", "blocked", "reading", "reading a byte"}[a]
}

// A Finding is a terminal's state, and the rule that gave it.
type Finding struct {
	State terminal.State
	// Unsure is set if the evidence is thin: a program that is said to be
	// running may be reading a line, and one that is said to want input may not.
	Unsure bool
	Rule   Rule
}

func sure(state terminal.State, rule Rule) Finding   { return Finding{state, false, rule} }
func likely(state terminal.State, rule Rule) Finding { return Finding{state, true, rule} }

// Guess returns the state that the process alone suggests. [Classify] adds the screen and the last command.
func (p Process) Guess() Finding {
	inputIsKnown := p.Input != InputUnknown && p.Input != InputUnobserved
	switch {
	case p.Role == Ended:
		return sure(terminal.Exited, "shell-has-ended")
	case p.Role == NoProcess, p.Role == Vacant, p.Role == Wrapper:
		return sure(terminal.Unknown, "no-foreground-process")
	case p.Role == Starter:
		return sure(terminal.Running, "shell-is-starting")
	case !inputIsKnown && p.Role == Shell && p.Alone && !p.InCommand:
		return sure(terminal.Unknown, "shell-with-unknown-input")
	case !inputIsKnown:
		return likely(terminal.Running, "job-with-unknown-input")
	case p.Input == LineEditor:
		return sure(terminal.Idle, "editor-reads-keys")
	case p.Role == Shell && p.Plain && p.Input == Lines && p.Echo:
		return p.guessPlainShell()
	}
	return p.guessJob()
}

// guessPlainShell is for a shell that sets the terminal the same way at its prompt as during a command.
func (p Process) guessPlainShell() Finding {
	switch {
	case p.Activity == Reading:
		return sure(terminal.Idle, "plain-shell-reads-line")
	case p.Activity == Blocked, p.Activity == Polling:
		return likely(terminal.Idle, "plain-shell-waits") // it could also be in its read builtin
	case p.Activity == Unobserved && p.Alone:
		return sure(terminal.Unknown, "plain-shell-unobserved") // a loop of builtins looks just like the prompt
	}
	return p.guessJob()
}

func (p Process) guessJob() Finding {
	seenReading := p.JobActivity >= Blocked
	switch {
	case p.HasSecretDialog:
		return sure(terminal.Password, "dialog-asks-secret")
	case p.JobActivity == Working:
		return sure(terminal.Running, "job-works")
	case p.TakesKeysForChild && p.Input != Lines:
		return likely(terminal.Running, "takes-keys-for-child")
	case p.TakesKeysWhileWorking && !seenReading:
		return likely(terminal.Running, "takes-keys-while-working")
	case p.Input != Lines:
		return Finding{terminal.Waiting, !seenReading, "job-takes-keys"}
	case !p.Echo:
		return Finding{terminal.Password, !seenReading, "job-hides-line"}
	case seenReading:
		return sure(terminal.Waiting, "job-reads-line")
	}
	return likely(terminal.Running, "job-may-read-line")
}

// LooksIdle reports whether the process alone suggests a shell at its prompt.
func (p Process) LooksIdle() bool { return p.Guess().State == terminal.Idle }

func (p Process) surelyRuns() bool {
	guess := p.Guess()
	return guess.State == terminal.Running && !guess.Unsure
}

// MayBeInPromptHook reports whether the shell may be busy only with preparing its next prompt.
func (p Process) MayBeInPromptHook() bool {
	return p.Guess().State == terminal.Running && (p.Role == Shell || p.Subshell)
}

// MayStillWantSecret reports whether a job that seems to be working has the terminal set to hide a line. A resize, a
// signal or a change of the terminal's modes wakes a program that is reading, and it looks busy until it has had its turn.
func (p Process) MayStillWantSecret() bool {
	return p.Input == Lines && !p.Echo && p.JobActivity == Working
}

// PassesKeysOn reports whether keys go straight to another machine or program.
// How busy the process is then says nothing about the remote side.
func (p Process) PassesKeysOn() bool { return p.Relay && p.Input != Lines }

// MindsTiming reports whether the program may treat keys differently for how quickly they come.
func (p Process) MindsTiming() bool { return p.Role != Shell && p.Input != Lines && !p.IgnoresTiming }
