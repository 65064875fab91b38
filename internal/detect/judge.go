package detect

import (
	"time"

	"termpilot/terminal"
)

// These are a Waiter's rules for a terminal in which no command has reported its
// end. Each returns a result, asks for one more fact, or keeps waiting.

func (w *Waiter) judge(o Observation) Step {
	c, guess := w.command(o), o.Process.Guess()
	switch {
	case guess.State == terminal.Exited:
		return end("backend-saw-shell-end", Result{Outcome: ShellEnded, ExitCode: o.Screen.Text.Info.ExitCode})
	case o.Process.surelyRuns():
		return keepWaiting("surely-running")
	}
	if w.typed() && !w.screenChanged && !w.hasAnswered(o) {
		mayYetShow := o.Process.Relay || w.screenAt.Sub(w.started) < ReactionLimit+o.Abilities.Lag
		if w.screenInDoubt = mayYetShow; mayYetShow {
			return keepWaiting("input-has-not-shown")
		}
	}
	found := Classify(o)
	atLocalPrompt := guess.State == terminal.Idle && found.State != terminal.Password && found.State != terminal.Waiting
	atRemotePrompt := w.behindRelay(o) && (o.promptIsBack() || o.showsRemoteNestedPrompt())
	switch {
	case atLocalPrompt, atRemotePrompt:
		return w.judgePrompt(o, c)
	case o.Process.Role == NoProcess && c != nil && c.Shell == Gone:
		return w.onceStable(o, "shell-process-gone", ShellEnded)
	}
	return w.judgeProgram(o, c, found)
}

// judgeProgram is for a program that may be waiting for input. found is its state.
func (w *Waiter) judgeProgram(o Observation, c *Command, found Finding) Step {
	asks := o.Screen.asksQuestion()
	if asks && w.cause != WatchesTerminal { // the line may be only the echo of what was typed
		if !w.did(CheckOutputBegun) {
			return Step{Action: CheckOutputBegun, Rule: "question-may-be-echo"}
		}
		asks = o.Answers.OutputBegun
	}
	switch {
	case found.State == terminal.Password:
		return w.judgeSecret(o, c)
	case found.State == terminal.Running, found.State == terminal.Unknown:
		return w.judgeByText(o, c, found.State, asks)
	case w.behindRelay(o) && !o.Screen.Text.Alternate: // ssh takes keys whatever runs behind it
		return w.judgeByText(o, c, found.State, asks)
	}
	return w.judgeKeyReader(o, found, asks)
}

// judgeSecret is for a program that wants a password.
func (w *Waiter) judgeSecret(o Observation, c *Command) Step {
	if !w.typed() && c != nil && c.SecretPromptAt == o.Screen.Text.End {
		return keepWaiting("person-is-typing-secret") // the caller knows, and is waiting for them
	}
	return w.onceStable(o, "secret-is-wanted", WantsSecret)
}

// judgeByText is for a program of which the system does not show whether it wants input. asks says that its last line is a question.
func (w *Waiter) judgeByText(o Observation, c *Command, state terminal.State, asks bool) Step {
	switch {
	case state == terminal.Unknown && c != nil && c.Shell == BehindNested && o.Screen.looksLikeProgramPrompt():
		return w.onceStable(o, "unobserved-nested-shell-shows-prompt", NestedShell)
	case asks && (w.typed() || w.screenChanged):
		return w.onceStable(o, "new-line-reads-as-question", MayBeAsking)
	case state == terminal.Unknown && w.cause.SentKeys() && o.Answers.Pattern == NoPattern:
		return w.onceStable(o, "keys-went-somewhere-unobserved", NoEvidence)
	}
	return keepWaiting("no-sign-of-question")
}

// judgeKeyReader is for a program that the system shows to take input. The thinner that evidence, the longer it must last.
func (w *Waiter) judgeKeyReader(o Observation, found Finding, asks bool) Step {
	fullScreen, stableFor := o.Screen.Text.Alternate, w.ProcessStableFor()
	switch {
	case w.hasAnswered(o) && !o.onlyModeSuggestsKeys():
		return end("has-answered", Result{Outcome: WantsKeys})
	case w.awaitsPrompt(o):
		w.screenInDoubt = true
		return keepWaiting("prompt-is-not-back")
	case found.Unsure && o.Answers.Pattern != NoPattern && !asks && !fullScreen:
		return keepWaiting("server-may-listen-for-keys") // as dev servers do all the while that they start
	case o.onlyModeSuggestsKeys() && !w.cause.SentKeys() && stableFor < UnobservedStableFor:
		return keepWaiting("may-work-with-keys-on")
	case o.onlyModeSuggestsKeys():
		return w.onceStable(o, "has-long-had-keys-on", MayWantKeys)
	case found.Unsure && (!fullScreen || w.cause.SentKeys()):
		return w.onceStable(o, "probably-reads-keys", WantsKeys)
	case stableFor < StableFor+o.Abilities.Lag:
		return keepWaiting("only-just-reads-keys")
	case stableFor < AnimatedStableFor+o.Abilities.Lag:
		return w.onceStable(o, "reads-keys", WantsKeys)
	}
	return end("has-long-read-keys", Result{Outcome: WantsKeys}) // its screen may never rest, as top's does not
}

// judgePrompt is for a shell that seems to be at its prompt.
func (w *Waiter) judgePrompt(o Observation, c *Command) Step {
	if c != nil && c.Ended {
		return keepWaiting("job-may-yet-print")
	}
	if step, unstable := w.awaitStability(o); unstable {
		return step
	}
	// A line editor that has claimed a long command may take a while to draw it, and looks idle until it has.
	mayBeDrawing := c != nil && c.Tracking == Hook && !o.Answers.Started && o.At.Sub(c.At) < EchoLimit
	switch {
	case mayBeDrawing && !w.did(CheckStarted):
		return Step{Action: CheckStarted, Rule: "editor-may-hold-command"}
	case mayBeDrawing, w.enterIsPending(o):
		w.screenInDoubt = true
		return keepWaiting("enter-not-taken-yet")
	case c == nil && o.Answers.Pattern != NoPattern && !o.Awaited.IsOver:
		return keepWaiting("pattern-may-yet-come")
	case c == nil:
		return end("idle-without-command", Result{Outcome: PromptReturned})
	case c.isTracked():
		return w.judgeMissingReport(o, c)
	}
	if step, waiting := w.awaitBackgroundJob(o, c); waiting {
		return step
	}
	return end("idle-after-sent-line", Result{Outcome: PromptReturned, AtPrompt: o.Screen.lastLineNumber() > c.Line})
}

// judgeMissingReport is for a shell that seems to be at its prompt, although its command has not reported an end.
func (w *Waiter) judgeMissingReport(o Observation, c *Command) Step {
	promptIsBack, asks := o.promptIsBack(), o.Screen.asksQuestion()
	switch {
	case c.Shell == BehindNested:
		return end("nested-shell-at-prompt", Result{Outcome: NestedShell, AtPrompt: true})
	case o.showsRemoteNestedPrompt():
		return end("remote-nested-shell-at-prompt", Result{Outcome: NestedShell, AtPrompt: true})
	case c.Shell == NotInForeground:
		return end("shell-may-be-suspended", Result{Outcome: NoEvidence})
	case c.Shell == Gone:
		return end("another-shell-took-over", Result{Outcome: ShellReplaced, AtPrompt: true})
	case c.MayExec && (promptIsBack || !asks):
		return end("shell-replaced-itself", Result{Outcome: ShellReplaced, AtPrompt: true})
	case !promptIsBack && (c.ReadsWithEditor || asks) && o.Screen.lastLineNumber() != c.Line:
		// On the command's own line, it would only be that Ctrl-C has kept the command from being entered.
		return end("builtin-reads-with-editor", Result{Outcome: WantsKeys})
	case !promptIsBack:
		return end("idle-without-prompt", Result{Outcome: NoEvidence})
	case w.cause == RanCommand && !o.Abilities.HidesPrompt:
		// An rc file has removed the hook, or Ctrl-C skipped the end marker. The shell still has the exit code in $?.
		return Step{Action: AskExitCode, Rule: "shell-still-has-exit-code"}
	}
	return end("prompt-without-report", Result{Outcome: NoExitCode, AtPrompt: true})
}

// judgeAtDeadline returns the best that can be said when time is up and no other rule has given a result.
func (w *Waiter) judgeAtDeadline(o Observation) Step {
	c, found := w.command(o), Classify(o)
	switch {
	case found.State == terminal.Idle && !c.isTracked() && !w.cause.SentKeys() && !w.enterIsPending(o):
		return end("time-up-at-prompt", Result{Outcome: NothingRunning, AtPrompt: c != nil})
	case found.State == terminal.Unknown && o.Process.PID == 0 && !c.isTracked():
		return end("time-up-without-evidence", Result{Outcome: NoEvidence})
	case found.State == terminal.Password && (!found.Unsure || o.Screen.asksSecret() || w.ProcessStableFor() >= StableFor):
		return end("time-up-at-secret", Result{Outcome: WantsSecret})
	case found.State == terminal.Waiting && w.awaitsPrompt(o):
		return end("time-up-before-prompt", Result{Outcome: StillRunning})
	case found.State == terminal.Waiting && o.onlyModeSuggestsKeys() && w.ProcessStableFor() >= StableFor:
		return end("time-up-with-keys-on", Result{Outcome: MayWantKeys})
	case found.State == terminal.Waiting && !w.behindRelay(o) && w.ProcessStableFor() >= StableFor:
		return end("time-up-at-input", Result{Outcome: WantsKeys})
	}
	return end("time-up", Result{Outcome: StillRunning})
}

// onceStable ends the wait with an outcome, if the program has answered, or it and the screen have stayed the same for long enough.
func (w *Waiter) onceStable(o Observation, rule Rule, outcome Outcome) Step {
	if step, unstable := w.awaitStability(o); unstable {
		return step
	}
	return end(rule, Result{Outcome: outcome})
}

func (w *Waiter) awaitStability(o Observation) (step Step, unstable bool) {
	switch needed := w.neededStability(o); {
	case w.hasAnswered(o):
	case w.ProcessStableFor() < needed:
		return keepWaiting("process-not-stable"), true
	case w.screenStableFor() < needed:
		w.screenInDoubt = true
		return keepWaiting("screen-not-stable"), true
	}
	return Step{}, false
}

// neededStability returns how long the terminal must stay as it is before a result is drawn from that.
// That includes the time that the screen may take to show what has already happened.
func (w *Waiter) neededStability(o Observation) time.Duration {
	switch idle := o.Process.LooksIdle(); {
	case idle && !w.command(o).isTracked():
		return PromptStableFor + o.Abilities.Lag
	case idle && o.Abilities.HidesPrompt:
		return EditorLimit
	}
	return StableFor + o.Abilities.Lag
}

// enterIsPending reports whether a slow shell may have yet to take the command's Enter, and so only looks idle.
func (w *Waiter) enterIsPending(o Observation) bool {
	c := w.command(o)
	return c != nil && !o.Abilities.HidesPrompt && o.Screen.lastLineNumber() == c.Line && o.At.Sub(c.At) < EchoLimit
}

// behindRelay reports whether the wait is for a shell behind ssh or the like, in which a command has been run.
func (w *Waiter) behindRelay(o Observation) bool {
	return w.cause != SentToTerminal && o.CommandIsBehindRelay()
}
