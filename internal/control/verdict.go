package control

import (
	"context"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

// A Status says how a wait ended.
type Status string

// The statuses. Those that are also states mean the same.
const (
	Done     Status = "done"
	Matched  Status = "matched"
	Running  Status = "running"
	Waiting  Status = "input"
	Password Status = "password"
	Exited   Status = "exited"
	Unknown  Status = "unknown"
)

const (
	// settleTime is how long a program must be seen waiting before we say that it is.
	settleTime = 250 * time.Millisecond
	// promptSettleTime is the same for a shell's prompt, when no hook is to report.
	promptSettleTime = 100 * time.Millisecond
	// reactionTime is how long input may take to have any visible effect.
	reactionTime = time.Second
	// editorLimit is how long an editor may take to start a command, or to report its end.
	// VS Code holds one for up to 5 s in a terminal whose first prompt it has not yet seen.
	editorLimit = 8 * time.Second
)

// A verdict ends a watch. The zero verdict lets it go on.
type verdict struct {
	status   Status
	exitCode *int
	note     string
	next     []problem.Step
	over     bool // the command has ended
	atPrompt bool // the last line is a prompt, not output
}

var (
	stillRunning  = verdict{status: Running, note: "Still running.", next: []problem.Step{problem.WaitOn, problem.Stop}}
	mayBeAsking   = verdict{status: Running, note: "Its last line reads as a question.", next: []problem.Step{problem.Send, problem.Wait}}
	wantsInput    = verdict{status: Waiting, note: "It is waiting for keys.", next: []problem.Step{problem.Send}}
	wantsSecret   = verdict{status: Password, note: "It wants a secret. Do not ask for it or type it: let the person type it in that terminal (for pty and tmux, through `termpilot attach`).", next: []problem.Step{problem.Wait}}
	mayNotHaveRun = verdict{status: Unknown, over: true, atPrompt: true, note: "Typing the command failed, and the terminal does not show it, so it may never have run. Any output here may be another command's."}
	noEvidence    = verdict{status: Unknown, note: "There is no evidence of what the terminal is doing.", next: []problem.Step{problem.WaitForText}}
)

func (w *watch) hooked() bool { return w.run != nil && w.run.Nonce != "" }

func (w *watch) settleTime() time.Duration {
	switch {
	case w.status.State != terminal.Idle:
		return settleTime
	case !w.hooked():
		return promptSettleTime
	case w.executor() != nil:
		return editorLimit
	}
	return settleTime
}

// settled reports whether the state and the text have both stopped changing.
// If only the text is in doubt, it asks for another look.
func (w *watch) settled() bool {
	if w.steady() < w.settleTime() {
		return false
	}
	w.lookAgain = w.quiet() < w.settleTime()
	return !w.lookAgain
}

// reacted reports whether what this call typed has had time to show.
func (w *watch) reacted() bool {
	if !w.sending && !w.mayType || w.quietSince.After(w.started) {
		return true
	}
	w.lookAgain = true
	return !w.status.Relay && time.Since(w.started) >= reactionTime
}

// enterPending reports whether a slow shell may have yet to take the command's
// Enter, and so only looks idle. An editor that gives only commands cannot show that.
func (w *watch) enterPending() bool {
	return w.run != nil && w.executor() == nil && w.text.End-1 == w.run.Line && time.Since(w.run.At) < echoLimit
}

func (w *watch) judge(ctx context.Context, timeUp bool) (verdict, error) {
	if matched, err := w.matches(ctx); matched || err != nil {
		w.inspect()
		return verdict{status: Matched, atPrompt: !w.hooked() && w.status.State == terminal.Idle && w.showsPrompt()}, err
	}
	v, err := w.judgeState(ctx)
	if v.status != "" || !timeUp || err != nil {
		return v, err
	}
	switch state := w.state(); {
	case state == terminal.Idle && !w.hooked() && !w.sending && !w.enterPending():
		return verdict{status: Done, note: when(w.until != nil, "until did not appear, and nothing is running."), atPrompt: w.run != nil}, nil
	case state == terminal.Unknown && w.status.Job.PID == 0 && !w.hooked():
		return noEvidence, nil
	case state == terminal.Password && !w.status.Unsure:
		return wantsSecret, nil
	case state == terminal.Waiting && !w.behindRelay() && w.steady() >= settleTime:
		return wantsInput, nil
	}
	return stillRunning, nil
}

// behindRelay reports whether the command runs where the kernel's view says nothing about it.
func (w *watch) behindRelay() bool {
	return w.hooked() && w.run.Shell.Inline && !w.status.InShell && w.run.Shell.Process == identity(w.status.Job)
}

func (w *watch) judgeState(ctx context.Context) (verdict, error) {
	st, state := w.status, w.state()
	switch {
	case st.State == terminal.Exited:
		return verdict{status: Exited, exitCode: w.text.Info.ExitCode, over: true, note: "The shell has ended."}, nil
	case st.State == terminal.Running && !st.Unsure, !w.reacted():
		return verdict{}, nil
	case st.State == terminal.Idle && state != terminal.Password && state != terminal.Waiting, w.behindRelay() && w.promptIsBack():
		return w.judgePrompt(ctx)
	case st.State == terminal.Unknown && st.Job.PID == 0 && !st.Changing && w.run != nil && w.isOver(w.run.Shell.Process):
		if w.settled() {
			return verdict{status: Exited, over: true, note: "The shell has ended."}, nil
		}
		return verdict{}, nil
	}

	last := w.text.Last()
	asks := question.MatchString(last) && w.pastEcho(ctx)
	var v verdict
	switch {
	case state == terminal.Password:
		if !w.personIsTyping() {
			v = wantsSecret
		}
	case w.behindRelay() && !w.text.Alternate, state == terminal.Running, state == terminal.Unknown:
		if asks && (w.mayType || w.sending || w.quietSince.After(w.started)) {
			v = mayBeAsking
		} else if w.sending && state == terminal.Unknown {
			v = noEvidence
		}
	case st.Unsure && w.until != nil && !asks && !w.text.Alternate:
		// A dev server may listen for keys all the while that it starts.
	case !st.Unsure || w.text.Alternate && !w.sending:
		// It is certain, so the text need not stand still.
		if w.steady() >= settleTime && (w.settled() || w.steady() >= 2*settleTime) {
			return wantsInput, nil
		}
	default:
		v = wantsInput
	}
	if v.status == "" || !w.settled() {
		return verdict{}, nil
	}
	return v, nil
}

// personIsTyping reports whether this is a wait at a password prompt that was
// already showing. Its caller has been told, and is waiting for the person.
func (w *watch) personIsTyping() bool {
	return !w.mayType && !w.sending && w.run != nil && w.run.AskedSecret == w.text.End
}

// judgePrompt handles a shell that is at its prompt with no report of a command's end.
func (w *watch) judgePrompt(ctx context.Context) (verdict, error) {
	if _, ended := w.ended(); ended || !w.settled() {
		return verdict{}, nil
	}
	if w.enterPending() {
		w.lookAgain = true
		return verdict{}, nil
	}
	if !w.hooked() {
		if w.until != nil && (w.run == nil || w.outlivesCommand()) {
			return verdict{}, nil
		}
		return verdict{status: Done, over: true, atPrompt: w.run != nil && w.text.End-1 > w.run.Line}, nil
	}

	if _, err := w.outputStart(ctx, false); err != nil {
		return verdict{}, err
	}
	switch same := w.run.Shell.Process == identity(w.status.Job); {
	case !same && w.startedNestedShell():
		return verdict{status: Waiting, atPrompt: true, note: "A nested shell is at its prompt, and takes commands."}, nil
	case !same && !w.isOver(w.run.Shell.Process):
		return noEvidence, nil // that shell may be suspended
	case !same, w.run.MayExec && (w.promptIsBack() || !question.MatchString(w.text.Last())):
		return verdict{status: Done, over: true, atPrompt: true, note: "The shell that ran it has gone, so there is no exit code."}, w.forgetShell()
	case !w.promptIsBack() && (w.run.Shell.Dialect == shell.Fish || question.MatchString(w.text.Last())):
		return wantsInput, nil // a builtin is reading with the line editor
	case !w.promptIsBack():
		return noEvidence, nil
	case w.mayType && (w.start == nil || w.run.Shell.Inline || !w.run.Shell.Dialect.MarksStart()):
		// A hook that marked the start and not the end went with its shell, whose successor's $? is not the answer.
		w.mayType = false
		return w.askStatus(ctx)
	}
	return promptWithoutStatus, w.forgetShell()
}

var promptWithoutStatus = verdict{
	status: Unknown, over: true, atPrompt: true,
	note: "The prompt is back, but the shell did not report how the command ended, so its exit code is unknown.",
}

func (w *watch) startedNestedShell() bool {
	for _, p := range w.table.Lineage(w.status.Job.Parent) {
		if identity(p) == w.run.Shell.Process {
			return true
		}
	}
	return false
}

// pastEcho reports whether the last line is output, rather than what was typed.
func (w *watch) pastEcho(ctx context.Context) bool {
	from, err := w.outputStart(ctx, false)
	return err == nil && (w.run == nil && !w.sending || from.Line < w.text.End)
}
