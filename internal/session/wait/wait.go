// Package wait waits for the result of a command or of some input.
//
// [After] watches what a call has just typed, and [On] a terminal in which it has typed nothing. [Watch.Wait] then runs
// the loop in [Watch.decide]: a [detect.Waiter] makes every decision, and the watch reads whatever that asks for (steps.go).
// At the end the watch finds the output (find.go), puts the result together, and records what the caller now knows.
package wait

import (
	"cmp"
	"context"
	"errors"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/commands"
	"termpilot/internal/session/run"
	"termpilot/internal/session/seen"
	"termpilot/internal/session/settle"
	"termpilot/procs"
	"termpilot/terminal"
)

// progressInterval is how often a wait reports progress, and checks that its terminal has not become hidden.
const progressInterval = time.Second

// Options say how long to wait, and for what.
type Options struct {
	Deadline time.Time
	Until    *output.Pattern // if set, the wait also ends when the output matches it
	QuietFor time.Duration   // if set, it also ends when there has been no output for so long
	MaxBytes int             // of output
	Match    *output.Pattern // if set, the output has only the lines that match it
	Feed     *output.Feed    // if set, it gets the finished lines, and the result only the rest

	// CheckVisible ends the wait if it fails. It is called every second, and before any text is returned.
	CheckVisible func(context.Context, *session.Session) error
	// Progress is called every second.
	Progress func(*session.Session)
}

// A Watch is one wait on one terminal.
type Watch struct {
	Session *session.Session

	options Options
	typed   run.Entered // what the call typed. If that was nothing, only its Cause is set.
	subject subject     // the command that the wait is for
	origin  origin      // how things stood as it began
	place   place       // where the output is
	notes   []problem.Note

	waiter     *detect.Waiter
	answers    detect.Answers
	lastOutput time.Time
	isNotified bool // of each change to the text
	// promptBeforeRead names the prompt that the hook had last reported when the wait last read the screen.
	promptBeforeRead string
}

// An origin is how a terminal stood as a watch began.
type origin struct {
	shell      procs.Process
	hadHook    bool
	lastEnded  string // the id of the last command that had ended
	wasRunning bool   // the command that the wait is for

	// These are only for a watch that has typed nothing.
	state   terminal.State
	line    uint32 // a hash of the line at the cursor
	textEnd int64  // where the text ended, or did when the caller's cursor was given out
}

// After returns the watch for what a call has just typed.
func After(e run.Entered) *Watch {
	s := e.Session
	w := &Watch{Session: s, typed: e, subject: subject{id: e.Run.ID(), run: e.Run}, notes: e.Notes}
	w.origin = origin{hadHook: s.Hook().Can.Records, lastEnded: e.LastEnded}
	w.place.source = s.Source
	if e.Run != nil {
		w.place.source = s.Source.SourceOf(e.Run.Nonce)
	}
	if e.Cause == detect.SentToTerminal || e.Run.Is(s.Record.Run) {
		w.subject.input = s.Record.Sent
	}
	return w
}

// hasTyped reports whether the call that is waiting has itself typed something.
func (w *Watch) hasTyped() bool { return w.typed.Cause == detect.RanCommand || w.sentKeys() }

func (w *Watch) sentKeys() bool { return w.typed.Cause.SentKeys() }

// AwaitStart waits only until the shell has taken the command.
func (w *Watch) AwaitStart(ctx context.Context) error {
	return settle.Process(ctx, w.Session, detect.HandoverLimit, detect.Observation.CommandHasStarted)
}

// Wait returns when the command ends, the pattern matches, input is wanted or time is up. Call it once.
func (w *Watch) Wait(ctx context.Context, o Options) (Result, error) {
	_, result, err := First(ctx, []*Watch{w}, o)
	return result, err
}

// begin gets the watch ready to decide.
func (w *Watch) begin(ctx context.Context, o Options) error {
	s := w.Session
	if w.options = o; o.Until != nil {
		w.answers.Pattern = detect.Unmatched
	} else if w.place.isFromNow { // a pattern may just as well come from a later command
		w.subject.id = commands.Running(s)
	}
	w.origin.shell, s.Dir = s.Procs.Shell, ""
	w.origin.wasRunning = w.typed.Cause == detect.RanCommand || !w.status().IsOver && !s.Info().Exited && s.State() != terminal.Idle
	if !w.sourceWillDo() {
		return w.useTerminal(ctx)
	}
	return nil
}

// decide waits until there is a result. It tells nobody, and records nothing. It is the only loop that waits for a command.
func (w *Watch) decide(ctx context.Context) (detect.Result, error) {
	s := w.Session
	defer s.Source.Listen()()
	w.waiter = detect.NewWaiter(w.typed.Cause, w.options.Deadline, w.observe())
	w.waiter.QuietFor, w.waiter.Sent = w.options.QuietFor, w.typed.Sent
	if !w.hasTyped() && s.Procs.Foreground.Unread && !w.status().HasSuccessor { // the shell may only look idle
		if drawn, err := settle.Until(ctx, s, time.Until(w.options.Deadline), func() bool { return !settle.IsDrawingPrompt(s) }); !drawn {
			return detect.Result{Outcome: detect.StillRunning}, err
		}
	}
	reportedAt, fedAt := time.Now(), time.Now()
	logged := map[detect.Action]detect.Rule{}
	for {
		o := w.observe()
		step := w.waiter.Next(o)
		if logged[step.Action] != step.Rule { // a long wait takes the same steps many times a second
			logged[step.Action] = step.Rule
			s.LogDecision("wait", step.Rule, cmp.Or(string(step.Result.Outcome), string(step.Action)), o)
		}
		if step.Action == detect.Return {
			return step.Result, nil
		}
		err := w.take(ctx, step)
		if err == nil && time.Since(reportedAt) >= progressInterval {
			err, reportedAt = w.reportProgress(ctx), time.Now()
		}
		if feed := w.options.Feed; err == nil && feed != nil && feed.Live && time.Since(fedAt) >= detect.FeedInterval(o.Abilities) {
			err, fedAt = w.feed(ctx), time.Now()
		}
		if err != nil {
			return detect.Result{}, err
		}
	}
}

func (w *Watch) observe() detect.Observation {
	var o detect.Observation
	if s := w.Session; w.subject.run == nil {
		o = s.Observe()
	} else {
		o = s.ObserveRun(w.subject.run, w.subject.readProgress(s))
	}
	o.Awaited, o.Known = w.status(), seen.Question(w.Session)
	o.LastOutput, o.Answers, o.Abilities.Notifies = w.lastOutput, w.answers, w.isNotified
	return o
}

// reportProgress also notices a shell that has moved to a hidden directory.
func (w *Watch) reportProgress(ctx context.Context) error {
	s := w.Session
	if err := w.options.CheckVisible(ctx, s); err != nil {
		return err
	}
	s.Dir = "" // so that the next check finds it anew
	w.options.Progress(s)
	return nil
}

// conclude takes what decide returned, and gives the result.
func (w *Watch) conclude(ctx context.Context, decided detect.Result, err error) (result Result, _ error) {
	if err == nil {
		result, err = w.result(ctx, decided)
	}
	if errors.Is(err, terminal.ErrGone) {
		return w.resultAfterLoss(ctx, err)
	}
	return result, err
}

// resultAfterLoss is for a wait that failed with lost, because its terminal was not found. That counts as the end
// of the shell only if the backend says so again and the shell's process has ended. The terminal
// may instead be hidden now, be out of sight, or have died with its backend.
func (w *Watch) resultAfterLoss(ctx context.Context, lost error) (Result, error) {
	s, shell := w.Session, w.origin.shell
	_, gone := s.Backend.Read(ctx, s.ID, output.Recent)
	if !session.IsClosed(gone) {
		return Result{}, lost
	}
	ended, err := settle.Until(ctx, s, detect.UndoLimit, func() bool { return shell.PID == 0 || procs.Take(s.Call.System).Ended(shell) })
	if err != nil {
		return Result{}, err
	}
	if !ended {
		return Result{}, problem.Wrap("%s is no longer listed, but its shell (process %d) is still running; "+
			"it may be a buried iTerm2 session, or its editor window may be reloading", problem.ID(s.ID), shell.PID)
	}
	r := Result{Outcome: detect.ShellEnded, Command: w.subject.nonce(), Took: w.took(true), IsAboutCall: w.subject.run == nil, Lost: gone}
	return r, nil
}
