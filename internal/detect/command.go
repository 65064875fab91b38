package detect

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"termpilot/terminal"
)

// A Command is what is known about a command that a caller entered at a shell's prompt.
type Command struct {
	Tracking  Tracking
	At        time.Time // when it was entered
	Line      int64     // the line of the prompt that it was entered at
	PromptEnd string    // the symbol that ended that prompt; see [Screen.PromptEnd]
	Shell     ShellLocation

	// Unclaimed is set while it is only a request, which its shell has not taken.
	Unclaimed bool
	// Ended is set once the hook's report or the end marker has been seen. Ending and ExitCode are what that says.
	Ended    bool
	Ending   Ending
	ExitCode *int
	// Superseded is set if the person has since run something else.
	Superseded bool
	// EndDelivered is set once a caller has been told that it ended.
	EndDelivered bool
	// DeliveredExitCode is what that caller was told, for a command with [Markers], which can scroll away.
	DeliveredExitCode *int
	// SecretPromptAt is where the text ended when a caller was last told that it wants a secret.
	SecretPromptAt int64

	Doubtful     bool // typing its line of [Markers] failed, in a way that leaves open whether it arrived
	MayOpenShell bool // it might lead to another shell's prompt, as `sudo -i` does
	MayExec      bool // it might replace the shell, as `exec zsh` does
	Backgrounds  bool // it might leave a job in the background
	// ReadsWithEditor is set if its shell can ask for input as if at a prompt, and need not show a question. fish's read does.
	ReadsWithEditor bool
}

// An Ending is a way in which a command can be known to be over.
type Ending string

// The endings. Only the first has an exit code and an end marker.
const (
	Reported   Ending = ""
	NeverRan   Ending = "never ran"
	Replaced   Ending = "replaced"   // its shell has gone, and another has reported a prompt
	Unreported Ending = "unreported" // its shell has gone on to other things without reporting it
)

// Tracking is the way in which a command's end gets known.
type Tracking string

// The ways.
const (
	Untracked Tracking = ""        // it was sent as keys, so only the return of the prompt shows its end
	Hook      Tracking = "hook"    // the shell's hook writes a report to a file
	Markers   Tracking = "markers" // the command line, or the editor, prints a marker with the exit code
)

// ShellLocation says what has become of the shell that was given a command.
type ShellLocation string

// The locations. For a shell behind ssh, they are those of the ssh process.
const (
	NotInForeground ShellLocation = "elsewhere"  // it is waiting for a job, is suspended, or cannot be found
	InForeground    ShellLocation = "foreground" // it has the foreground itself
	BehindNested    ShellLocation = "nested"     // a shell that it started has the foreground
	Gone            ShellLocation = "gone"       // it has ended, or has been replaced by another program
)

func (c *Command) isTracked() bool { return c != nil && c.Tracking != Untracked }

// hasCurrentReport reports whether the hook has reported the command's end, and nothing since.
func (c *Command) hasCurrentReport() bool {
	return c != nil && c.Tracking == Hook && c.Ended && !c.Superseded
}

// String describes the command for the debug log. It leaves out PromptEnd, which is the terminal's text.
func (c *Command) String() string {
	if c == nil {
		return "none"
	}
	return fmt.Sprintf("{Tracking:%s Line:%d Shell:%s Unclaimed:%t Ended:%t Ending:%s Superseded:%t EndDelivered:%t "+
		"Doubtful:%t MayExec:%t MayOpenShell:%t Backgrounds:%t ReadsWithEditor:%t}",
		c.Tracking, c.Line, c.Shell, c.Unclaimed, c.Ended, c.Ending, c.Superseded, c.EndDelivered,
		c.Doubtful, c.MayExec, c.MayOpenShell, c.Backgrounds, c.ReadsWithEditor)
}

// InFlight reports whether the foreground process has been given a command whose end has not been seen.
func (o Observation) InFlight() bool {
	c := o.Command
	switch {
	case !c.isTracked() || c.Unclaimed || c.EndDelivered || c.Shell != InForeground:
		return false
	case c.Doubtful && o.Screen.lastLineNumber() == c.Line && o.Screen.AtEmptyPrompt():
		return false // the prompt is still empty, so the command never arrived
	}
	return !c.Ended && !o.promptIsBack()
}

// promptIsBack reports whether a new prompt has followed the last command.
func (o Observation) promptIsBack() bool {
	c, screen := o.Command, o.Screen
	if c == nil || screen.Text.Alternate || screen.lastLineNumber() <= c.Line {
		return false
	}
	if guess := o.Process.Guess(); guess.State == terminal.Idle && !guess.Unsure && o.Process.Input == Lines {
		return true // the system tells a plain shell's prompt from its read builtin
	}
	if screen.AtEmptyPrompt() {
		return true
	}
	// Otherwise the line must end as the earlier prompt did, or as common ones do. That is not enough
	// behind ssh, where nothing shows that a line editor is reading, and output too can end in "$".
	end := screen.PromptEnd()
	endsLikePrompt := end != "" && strings.Contains(c.PromptEnd+shellPromptEnds, end)
	return endsLikePrompt && c.Tracking != Markers
}

// showsRemoteNestedPrompt reports whether a command behind ssh seems to have opened a shell there, with a prompt of its own.
func (o Observation) showsRemoteNestedPrompt() bool {
	c, screen := o.Command, o.Screen
	if !o.CommandIsBehindRelay() || !c.MayOpenShell || screen.lastLineNumber() <= c.Line || screen.AtEmptyPrompt() {
		return false
	}
	return screen.looksLikeProgramPrompt() && strings.ContainsAny(screen.PromptEnd(), shellPromptEnds)
}

// shellPromptEnds are the symbols in which most shells' prompts end.
const shellPromptEnds = "$#%❯"

// EndIsUndelivered reports whether the hook has reported the last command's end, and no caller has been told yet.
func (o Observation) EndIsUndelivered() bool {
	return o.Command.hasCurrentReport() && o.Command.Ending == Reported && !o.Command.EndDelivered
}

// CommandHasStarted reports whether the shell has passed the last command to a program, or has already finished it.
func (o Observation) CommandHasStarted() bool {
	programHasForeground := o.Process.Role != Shell && !o.Process.Forked
	alreadyFinished := o.Command != nil && o.Command.Ended && o.Process.LooksIdle()
	return programHasForeground || alreadyFinished
}

// MayBeAboutToStart reports whether the shell may have yet to act on what it was given, or may have forked and yet to
// start the program. Until then the child has the shell's signal handlers, and bash's swallows a Ctrl-C.
func (o Observation) MayBeAboutToStart() bool {
	return o.Process.Forked || o.Process.LooksIdle() && (o.InFlight() || o.At.Sub(o.SentAt) < HandoverLimit)
}

// LastExitCode returns the exit code of the terminal's shell if that has ended, and otherwise of the last command. It is nil if not known.
func (o Observation) LastExitCode() *int {
	switch c, info := o.Command, o.Screen.Text.Info; {
	case info.Exited:
		return info.ExitCode
	case c == nil:
		return nil
	case c.Tracking == Hook && c.Ended && !c.Superseded:
		return c.ExitCode
	case c.Superseded:
		return nil
	default:
		return c.DeliveredExitCode
	}
}

// InterruptedCode is the exit code that shells give for a command that Ctrl-C has ended.
const InterruptedCode = 130

// ExitCodeIsInDoubt reports whether Ctrl-C came at the very start of a command, and the shell's exit code does not show it. The
// shell has then run none or part of the command, and kept some earlier code. took is from the reported start to the end.
func ExitCodeIsInDoubt(exitCode int, output string, took time.Duration) bool {
	return exitCode != InterruptedCode && took < InstantLimit && onlyCtrlC.MatchString(output[strings.LastIndexByte(output, '\n')+1:])
}

// onlyCtrlC matches the echo of Ctrl-C, and any sign with which zsh or fish marks a line as unfinished.
var onlyCtrlC = regexp.MustCompile(`^\^C[\pS%#]? *$`)

// CommandIsCurrent reports whether a new wait should be about the last command.
// It should not if a caller has been told of its end and something else has happened since.
func (o Observation) CommandIsCurrent() bool {
	switch c := o.Command; {
	case c == nil:
		return false
	case !c.EndDelivered || o.Screen.Text.Info.Exited:
		return true
	case o.LastExitCode() == nil:
		return false
	case c.Tracking == Markers:
		return c.Shell == InForeground
	default:
		return Classify(o).State == terminal.Idle
	}
}

// CommandIsBehindRelay reports whether the last command runs behind ssh or the like, where the process table says nothing about it.
func (o Observation) CommandIsBehindRelay() bool {
	c := o.Command
	return c != nil && c.Tracking == Markers && c.Shell == InForeground && o.Process.Role != Shell
}
