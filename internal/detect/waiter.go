package detect

import (
	"slices"
	"time"

	"termpilot/terminal"
)

// A Waiter decides when a wait is over: the command ended, the pattern matched, the
// program wants input, or time ran out. Until then it says what to read, and when.
//
// It works in rounds. A round reads whatever is due, judges it (see judge.go), and ends with a pause.
type Waiter struct {
	// QuietFor, if set, also ends the wait once there has been no output for so long.
	QuietFor time.Duration
	// Sent is the input that the wait follows, if any.
	Sent Sent

	cause    Cause
	started  time.Time
	deadline time.Time
	round    round

	process      Process
	processSince time.Time // when the process was first seen as it is now
	processAt    time.Time // when it was last read

	screen        Screen
	screenSince   time.Time // when the screen was first seen as it is now
	screenAt      time.Time // when it was last read
	screenChanged bool      // at any time in this wait
	screenInDoubt bool      // a decision is waiting for another read
	outputSeen    time.Time // the latest [Observation.LastOutput] that a read is sure to have shown
	reads         int
	changesInRow  int // how many of the latest reads have each shown new text

	sleep          sleep
	promptHasShown bool // again, since a line was typed at it

	wasUnstarted    bool // the command had not started when that was last checked
	outlivedCommand bool // the wait has gone on past the command's end, for a background job's output
}

// A round lasts from one pause to the next.
type round struct {
	began time.Time
	first bool
	done  []Action

	hasReadAgain bool // see [Waiter.unlessAwake]
}

// A Cause says what a call did before it began to wait.
type Cause string

// The causes.
const (
	RanCommand      Cause = "ran command"      // it entered the observations' command
	SentToCommand   Cause = "sent to command"  // it sent keys that entered that command, or are input for it
	SentToTerminal  Cause = "sent to terminal" // it sent keys to something else
	WatchesCommand  Cause = "watches command"  // it typed nothing, and waits for that command
	WatchesTerminal Cause = "watches terminal" // it typed nothing, and that command is history
)

// SentKeys reports whether the call sent keys, as opposed to running a command or typing nothing.
func (c Cause) SentKeys() bool { return c == SentToCommand || c == SentToTerminal }

// NewWaiter returns a waiter that starts from the observation o.
func NewWaiter(cause Cause, deadline time.Time, o Observation) *Waiter {
	return &Waiter{
		cause: cause, started: o.At, deadline: deadline, round: round{began: o.At, first: true},
		process: o.Process, processSince: o.At, processAt: o.At,
		screen: o.Screen, screenSince: o.At, screenAt: o.At,
	}
}

// Next returns the next step. o must have been made after the previous step was taken.
func (w *Waiter) Next(o Observation) Step {
	w.takeIn(o)
	step := w.decide(o)
	w.round.done = append(w.round.done, step.Action)
	return step
}

// ProcessStableFor returns how long the foreground process has been seen in its present state.
func (w *Waiter) ProcessStableFor() time.Duration { return w.processAt.Sub(w.processSince) }

func (w *Waiter) screenStableFor() time.Duration { return w.screenAt.Sub(w.screenSince) }

// quietSince returns when output was last seen, or else when the wait began.
func (w *Waiter) quietSince(o Observation) time.Time {
	if o.LastOutput.After(w.screenSince) {
		return o.LastOutput
	}
	return w.screenSince
}

// calmFor returns how long a job has been running with no output and no change of state.
// It is zero in any other state, on which a decision may be near.
func (w *Waiter) calmFor(o Observation) time.Duration {
	if o.Process.Guess().State != terminal.Running {
		return 0
	}
	return min(w.round.began.Sub(w.quietSince(o)), w.round.began.Sub(w.processSince))
}

func (w *Waiter) timeIsUp() bool         { return !w.round.began.Before(w.deadline) }
func (w *Waiter) did(action Action) bool { return slices.Contains(w.round.done, action) }
func (w *Waiter) typed() bool            { return w.cause == RanCommand || w.cause.SentKeys() }

// command returns the command that the wait is about, or nil.
func (w *Waiter) command(o Observation) *Command {
	if w.cause == SentToTerminal || w.cause == WatchesTerminal {
		return nil
	}
	return o.Command
}

// takeIn notes what the previous step found.
func (w *Waiter) takeIn(o Observation) {
	if o.ProcessAt.After(w.processAt) {
		w.processAt = o.ProcessAt
	}
	if was, is := w.process.Guess(), o.Process.Guess(); was.State != is.State || was.Unsure != is.Unsure || w.process.PID != o.Process.PID {
		w.processSince = w.processAt
	}
	w.process = o.Process
	if len(w.round.done) == 0 {
		return
	}

	previous := w.round.done[len(w.round.done)-1]
	if previous == ReadScreen || previous == AwaitChange {
		sameText, sameLook := o.Screen.sameTextAs(w.screen), o.Screen.sameLookAs(w.screen)
		if w.reads++; sameText {
			w.changesInRow = 0
		} else {
			w.screenSince, w.changesInRow = o.At, w.changesInRow+1
		}
		w.screenChanged = w.screenChanged || !sameText || !sameLook
		w.promptHasShown = w.promptHasShown || w.Sent.isFollowedByPrompt(o.Screen)
		w.sleep.hasRead, w.sleep.outlasts, w.sleep.readIsSame = true, false, sameText && sameLook
		w.screen, w.screenAt, w.screenInDoubt = o.Screen, o.At, false
		if lag := o.Abilities.Lag; lag == 0 || w.round.began.Sub(o.LastOutput) >= lag {
			w.outputSeen = o.LastOutput
		}
	}
	if previous == AskExitCode { // it is asked only once, and its answer gets the time that any command gets
		w.cause, w.screen, w.screenChanged, w.processSince, w.screenSince = WatchesCommand, o.Screen, true, o.At, o.At
	}
	if previous == CheckRest {
		w.sleep.takeInLook(o)
	}
	if previous == CheckStarted {
		if w.wasUnstarted && o.Answers.Started { // the shell looked idle until now only because its editor held the command
			w.processSince = w.processAt
		}
		w.wasUnstarted = !o.Answers.Started
	}
	if previous == Sleep || previous == AwaitChange {
		w.round, w.sleep.outlasts = round{began: o.At}, false
	}
}

func (w *Waiter) decide(o Observation) Step {
	c := w.command(o)
	isOver, awaitsScreen := c != nil && c.Ended || o.Awaited.IsOver, o.Screen.Text.Behind && !o.Answers.EndShown
	switch {
	case o.Answers.Pattern == Found:
		atPrompt := !c.isTracked() && o.Process.LooksIdle() && o.Screen.LooksLikePrompt()
		return end("pattern-matched", Result{Outcome: PatternFound, AtPrompt: atPrompt, PastEnd: w.outlivedCommand})
	case w.did(AskExitCode) && !o.Answers.Asked:
		return end("could-not-ask-exit-code", Result{Outcome: NoExitCode, AtPrompt: true})
	case c != nil && c.Unclaimed && !w.did(Withdraw): // whoever made the request has died, or is about to see it answered
		return Step{Action: Withdraw, Rule: "request-is-unanswered"}
	case awaitsScreen && isOver && !w.did(CheckEndShown):
		return Step{Action: CheckEndShown, Rule: "slow-screen-may-have-end"}
	case awaitsScreen: // nothing can be concluded yet
	case c != nil && c.Ended:
		if step, finishing := w.finish(o, c); finishing {
			return step
		}
	case o.Awaited.HasSuccessor && !c.isTracked():
		return end("later-command-has-begun", Result{Outcome: PromptReturned})
	}

	if step, isDue := w.lookForAnswer(o); isDue {
		return step
	}
	if !w.did(ReadProcess) && w.processIsDue(o) {
		return Step{Action: ReadProcess, Rule: "process-is-due"}
	}
	if !w.did(ReadScreen) {
		if rule := w.reasonToReadScreen(o); rule != "" {
			return Step{Action: ReadScreen, Rule: rule}
		}
		if !o.Abilities.Wakes { // otherwise the pause has just read it
			return w.pause(o, "screen-cannot-matter-yet")
		}
	}
	if o.Answers.Pattern == Unmatched && !w.did(TryPattern) {
		return Step{Action: TryPattern, Rule: "pattern-is-due"}
	}

	if awaitsScreen && w.timeIsUp() {
		return end("time-up-before-screen", Result{Outcome: StillRunning})
	} else if awaitsScreen {
		return w.pause(o, "screen-is-behind")
	}

	step := w.judge(o)
	if w.outlastsQuestion(o, step.Result.Outcome) {
		step = keepWaiting("caller-knows-of-question")
	}
	switch step = w.unlessAwake(o, step); {
	case step.Action != undecided:
		return step
	case w.QuietFor > 0 && w.screenAt.Sub(w.quietSince(o)) >= w.QuietFor+o.Abilities.Lag:
		return end("no-output-for-long", Result{Outcome: Quiet})
	case w.timeIsUp():
		return w.judgeAtDeadline(o)
	default:
		return w.pause(o, step.Rule)
	}
}

// outlastsQuestion reports whether a wait for a pattern or for quiet is to go on, although it could end with an outcome.
func (w *Waiter) outlastsQuestion(o Observation, outcome Outcome) bool {
	wantsMore := (o.Answers.Pattern != NoPattern || w.QuietFor > 0) && !w.timeIsUp()
	return wantsMore && outcome.WantsInput() && outcome != WantsSecret && o.asksNothingNew(w.cause.SentKeys())
}

// finish returns the steps that lead from a command's reported end to the result.
// finishing is false while the wait goes on for the sake of a background job.
func (w *Waiter) finish(o Observation, c *Command) (step Step, finishing bool) {
	if step, waiting := w.awaitBackgroundJob(o, c); waiting {
		return step, step.Action != undecided
	}
	switch {
	case o.Answers.Pattern == Unmatched && (w.outlivedCommand || c.EndDelivered && !o.Awaited.HasSuccessor) && !w.did(TryPatternAfterEnd):
		w.outlivedCommand = true
		return Step{Action: TryPatternAfterEnd, Rule: "job-may-have-printed"}, true
	case !c.EndDelivered && !w.did(AwaitPrompt): // so that the next call finds the terminal idle
		return Step{Action: AwaitPrompt, Rule: "end-is-new"}, true
	case c.Ending == NeverRan:
		return end("shell-never-ran-it", Result{Outcome: NotRun, AtPrompt: true}), true
	case c.Ending == Replaced:
		return end("new-shell-reported", Result{Outcome: ShellReplaced, AtPrompt: true}), true
	case c.Ending == Unreported:
		return end("shell-went-on-without-report", Result{Outcome: NoExitCode, AtPrompt: true}), true
	}
	return end("end-reported", Result{Outcome: Finished, ExitCode: c.ExitCode, AtPrompt: true}), true
}

// awaitBackgroundJob keeps a wait for a pattern going after a command such as
// `server &` has ended, for as long as there is a job that could still print it.
func (w *Waiter) awaitBackgroundJob(o Observation, c *Command) (step Step, waiting bool) {
	switch {
	case o.Answers.Pattern == NoPattern || !c.Backgrounds || w.timeIsUp():
		return Step{}, false
	case !w.did(ListJobs):
		return Step{Action: ListJobs, Rule: "command-may-have-left-job"}, true
	case !o.Answers.HasJobs:
		return Step{}, false
	}
	w.outlivedCommand = true
	return keepWaiting("job-may-yet-print"), true
}

func end(rule Rule, r Result) Step { return Step{Action: Return, Rule: rule, Result: r} }

// undecided means that there is no result yet. It never leaves a Waiter: [Waiter.pause] turns it into a way to wait.
const undecided Action = "undecided"

func keepWaiting(rule Rule) Step { return Step{Action: undecided, Rule: rule} }
