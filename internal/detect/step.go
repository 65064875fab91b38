package detect

import "time"

// A Step is what a [Waiter] wants done next.
type Step struct {
	Action Action
	Rule   Rule
	Gather time.Duration // for AwaitChange
	Limit  time.Duration // for Sleep and AwaitChange
	Result Result        // for Return
}

// An Action is one thing for the wait loop to do before it observes again.
type Action string

// The actions. Those that answer a question put the answer in [Answers].
const (
	Return      Action = "return" // the wait is over
	Sleep       Action = "sleep"  // for Limit
	ReadProcess Action = "read process"
	ReadScreen  Action = "read screen"
	// AwaitChange lets output gather for Gather, or until the command ends. It then
	// reads the screen as soon as that has changed, or after Limit.
	AwaitChange Action = "await change"
	// AwaitPrompt lets the screen catch up with a command that has ended: its end marker, and then the next prompt.
	AwaitPrompt Action = "await prompt"
	// Withdraw takes back the command's request, unless its shell has claimed it by then.
	Withdraw Action = "withdraw"

	TryPattern         Action = "try pattern"           // on the output so far; answers Pattern
	TryPatternAfterEnd Action = "try pattern after end" // on a new read of what follows the end marker; answers Pattern
	ListJobs           Action = "list jobs"             // answers HasJobs
	CheckOutputBegun   Action = "check output begun"    // answers OutputBegun
	CheckRest          Action = "check rest"            // reads the process too; answers Rest and OutputLags
	CheckStarted       Action = "check started"         // looks for where the output starts; answers Started
	CheckEndShown      Action = "check end shown"       // looks for the marker that follows the output; answers EndShown
	AskExitCode        Action = "ask exit code"         // has the shell report its $?; answers Asked
)

// Answers are the facts that cost too much to gather unless a [Step] asks for them.
type Answers struct {
	Pattern     Pattern
	Rest        Rest
	OutputLags  bool // the output comes from a recording, which has yet to get some of what the screen shows
	HasJobs     bool // the shell has a job in the background
	OutputBegun bool // the last line is output, and not the echo of what was typed
	Started     bool // the shell has left its line editor to run the command
	EndShown    bool // the screen has all of the command's output
	Asked       bool // the prompt was empty, so the shell could be asked for the exit code
}

// Pattern is the state of the regular expression that a caller is waiting for.
type Pattern string

// The states.
const (
	NoPattern Pattern = ""
	Unmatched Pattern = "unmatched"
	Found     Pattern = "found"
)

// A Result says how a wait ended.
type Result struct {
	Outcome  Outcome
	ExitCode *int
	AtPrompt bool // the last line is a prompt, and not output
	PastEnd  bool // the output runs on past the command's end marker, since a background job printed there
}

// An Outcome is a way for a wait to end.
type Outcome string

// The outcomes.
const (
	Finished       Outcome = "finished"        // the command reported its end
	PromptReturned Outcome = "prompt returned" // a line that was sent as keys is over
	NothingRunning Outcome = "nothing running" // time ran out at an idle prompt
	ShellReplaced  Outcome = "shell replaced"  // the shell that ran the command has gone, and another is at its prompt
	ShellEnded     Outcome = "shell ended"
	PatternFound   Outcome = "pattern found"
	Quiet          Outcome = "quiet" // there has been no output for as long as the caller asked
	StillRunning   Outcome = "still running"
	MayBeAsking    Outcome = "may be asking" // only the text suggests that it wants input
	MayWantKeys    Outcome = "may want keys" // only the terminal's mode suggests that
	WantsKeys      Outcome = "wants keys"
	WantsSecret    Outcome = "wants secret"
	NestedShell    Outcome = "nested shell" // the command started a shell, which is at its prompt
	NoExitCode     Outcome = "no exit code" // the prompt is back, with no report
	NotRun         Outcome = "not run"      // the shell never ran the command
	Interrupted    Outcome = "interrupted"  // see [ExitCodeIsInDoubt]
	NoEvidence     Outcome = "no evidence"
)

// EndsCommand reports whether the outcome means that the command is over.
func (o Outcome) EndsCommand() bool {
	switch o {
	case Finished, PromptReturned, ShellReplaced, ShellEnded, NoExitCode, NotRun, Interrupted:
		return true
	}
	return false
}

// WantsKeys reports whether the outcome means that a program is, or may be, waiting for keys.
func (o Outcome) WantsKeys() bool { return o == WantsKeys || o == MayWantKeys }

// WantsInput reports whether the outcome means that something is, or may be, waiting for input of any kind.
func (o Outcome) WantsInput() bool {
	return o.WantsKeys() || o == MayBeAsking || o == WantsSecret || o == NestedShell
}
