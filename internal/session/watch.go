package session

import (
	"cmp"
	"context"
	"errors"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/output"
	"termpilot/internal/output/scraped/ledger"
	"termpilot/internal/problem"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// A Watch waits for the result of a command or of some input. A [detect.Waiter] makes
// every decision; the Watch reads what that asks for, and cuts out the output at the end.
type Watch struct {
	session *Session
	cause   detect.Cause
	wait    Wait
	waiter  *detect.Waiter

	shell        procs.Process   // as the wait began
	awaited      string          // the id of the command that is waited for, or ""
	isChosen     bool            // the caller asked for that one, or has yet to be told of its end
	run          *store.Run      // its record, if a caller entered it
	wasRunning   bool            // this watch has seen it running
	progress     commandProgress // of run
	input        *store.Typed    // what was last sent to it as keys, or nil
	newPrompt    uint32          // the hash of the prompt at which run was taken, if that was not known to be a prompt
	promptHeight *int            // of the prompt that followed run, if that has been measured
	ownPrompt    string          // names the prompt, if input went to a line there that is the caller's own
	leavesText   bool            // that input did not end with Enter
	expected     reader.Reader   // what the caller knew of the reader once it had typed, if it has

	// These are the state of a terminal that is only watched, a hash of the line at its cursor, and the end of its text, when the watch began.
	firstState   terminal.State
	firstLine    uint32
	firstTextEnd int64

	// These are for a command that is not tracked, but that the hook may report all the same.
	endedBefore string // the id of the last command that had ended when the watch began
	hadHook     bool   // the shell had it then
	fromNow     bool   // the caller gave no cursor, and since is where the text then ended
	startIsLost bool   // where its output starts cannot be found

	recording   terminal.Recording // of run, while the output is taken from that
	since       string             // a cursor; all that comes before it is ignored
	outputStart *output.Position   // once it is certain
	outputEnd   int64              // if no marker shows it, and otherwise zero
	endIsUnseen bool               // it has ended, and the screen has yet to show that
	scanner     output.Scanner
	answers     detect.Answers
	lastOutput  time.Time
	listener    terminal.Listener
	notified    bool // the listener is hearing of changes

	isolationNote problem.Note
	notes         []problem.Note
}

// A Wait says how long to wait, and for what.
type Wait struct {
	Deadline time.Time
	Until    *output.Pattern // if set, the wait also ends when the output matches it
	QuietFor time.Duration   // if set, it also ends when there has been no output for so long
	MaxBytes int             // of output
	Match    *output.Pattern // if set, the output has only the lines that match it
	Feed     *output.Feed    // if set, it gets the finished lines, and the result only the rest

	// CheckVisible ends the wait if it fails. It is called every second, and before any text is returned.
	CheckVisible func(context.Context, *Session) error
	// Progress is called every second.
	Progress func(*Session)

	cutShort bool // because too many calls are waiting
}

func (s *Session) newWatch(cause detect.Cause, run *store.Run) *Watch {
	w := &Watch{session: s, cause: cause, run: run, awaited: run.ID(), listener: terminal.Deaf{}}
	w.recording, w.endedBefore, w.hadHook = s.recordingOf(w.nonce()), lastEnded(s.log()).ID, s.hookedShell().Can.Records
	if cause == detect.SentToTerminal || run.Is(s.record.Run) {
		w.input = s.record.Sent
	}
	return w
}

// hasTyped reports whether the call that is waiting has itself typed something.
func (w *Watch) hasTyped() bool { return w.cause == detect.RanCommand || w.cause.SentKeys() }

// Session returns the session that is watched.
func (w *Watch) Session() *Session { return w.session }

// Ended reports whether the command has reported its end.
func (w *Watch) Ended() bool { return w.run != nil && w.readProgress().ended }

// readProgress returns what the shell has reported about the command. An end is kept once it has been seen, since a marker may scroll out of sight.
func (w *Watch) readProgress() commandProgress {
	if p := w.session.progressOf(w.run); !w.progress.ended || p.exitCode != nil {
		w.progress = p
	}
	return w.progress
}

// AwaitStart waits only until the shell has taken the command.
func (w *Watch) AwaitStart(ctx context.Context) error {
	return w.session.awaitProcess(ctx, detect.HandoverLimit, detect.Observation.CommandHasStarted)
}

// Wait returns when the command ends, the pattern matches, input is wanted or time is up. Call it once.
func (w *Watch) Wait(ctx context.Context, wait Wait) (Result, error) {
	defer w.session.call.countWait(&wait)()
	decided, err := w.decide(ctx, wait)
	return w.conclude(ctx, decided, err)
}

// countWait counts a call as waiting until done is called. If too many are, it cuts the wait short.
func (c *Call) countWait(wait *Wait) (done func()) {
	waiting := &c.manager.load.waiting
	if waiting.Add(1) > maxWaiting {
		wait.Deadline, wait.cutShort = time.Now(), true
	}
	return func() { waiting.Add(-1) }
}

// decide waits until there is a result. It tells nobody, and records nothing.
func (w *Watch) decide(ctx context.Context, wait Wait) (detect.Result, error) {
	s := w.session
	w.notes = append(w.notes, problem.Remark("Too many calls are waiting, so this one did not.").Then(problem.Wait).If(wait.cutShort))
	if wait.Until != nil {
		w.answers.Pattern = detect.Unmatched
	}
	w.wait, w.shell, s.dir = wait, s.status.Shell, ""
	if w.fromNow && wait.Until == nil { // a pattern may just as well come from a later command
		w.awaited = s.runningCommand()
	}
	w.wasRunning = w.cause == detect.RanCommand || !w.standing().IsOver && !s.text.Info.Exited && s.State() != terminal.Idle
	w.checkRecording()
	if notifier, ok := s.backend.(terminal.Notifier); ok {
		w.listener = notifier.Listen(s.id)
		defer w.listener.Stop()
	}
	return w.loop(ctx)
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

// loop is the only place where a command is waited for.
func (w *Watch) loop(ctx context.Context) (detect.Result, error) {
	w.waiter = detect.NewWaiter(w.cause, w.wait.Deadline, w.observe())
	w.waiter.QuietFor = w.wait.QuietFor
	if s := w.session; !w.hasTyped() && s.status.Foreground.Unread && !w.standing().HasSuccessor && s.isDrawingPrompt() { // it only looks idle
		if drawn, err := s.poll(ctx, time.Until(w.wait.Deadline), func() bool { return !s.isDrawingPrompt() }); !drawn {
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
			w.session.logDecision("wait", step.Rule, cmp.Or(string(step.Result.Outcome), string(step.Action)), o)
		}
		if step.Action == detect.Return {
			return step.Result, nil
		}
		err := w.take(ctx, step)
		if err == nil && time.Since(reportedAt) >= progressInterval {
			err, reportedAt = w.reportProgress(ctx), time.Now()
		}
		if feed := w.wait.Feed; err == nil && feed != nil && feed.Live && time.Since(fedAt) >= detect.FeedInterval(o.Abilities) {
			err, fedAt = w.feed(ctx), time.Now()
		}
		if err != nil {
			return detect.Result{}, err
		}
	}
}

func (w *Watch) observe() detect.Observation {
	var o detect.Observation
	if w.run == nil {
		o = w.session.Observe()
	} else {
		o = w.session.observeWith(w.run, w.readProgress())
	}
	o.Awaited, o.Known = w.standing(), w.session.knownQuestion()
	o.LastOutput, o.Answers, o.Abilities.Notifies = w.lastOutput, w.answers, w.notified
	return o
}

// reportProgress also notices a shell that has moved to a hidden directory.
func (w *Watch) reportProgress(ctx context.Context) error {
	s := w.session
	if err := w.wait.CheckVisible(ctx, s); err != nil {
		return err
	}
	s.dir = "" // so that the next check finds it anew
	s.keepRecording()
	w.wait.Progress(s)
	return nil
}

// resultAfterLoss is for a wait that failed with lost, because its terminal was not found. That counts as the end
// of the shell only if the backend says so again and the shell's process has ended. The terminal
// may instead be hidden now, be out of sight, or have died with its backend.
func (w *Watch) resultAfterLoss(ctx context.Context, lost error) (Result, error) {
	s, shell := w.session, w.shell
	_, gone := s.readBackend(ctx, 0, ledger.Ledger{})
	if !isClosed(gone) {
		return Result{}, lost
	}
	ended, err := s.poll(ctx, detect.UndoLimit, func() bool { return shell.PID == 0 || procs.Take(s.call.system()).Ended(shell) })
	if err != nil {
		return Result{}, err
	}
	if !ended {
		return Result{}, problem.Wrap("%s is no longer listed, but its shell (process %d) is still running; it may be a buried iTerm2 session, or its editor window may be reloading", problem.ID(s.id), shell.PID)
	}
	return Result{Outcome: detect.ShellEnded, Command: w.nonce(), Took: w.took(true), IsAboutCall: w.run == nil, Lost: gone}, nil
}
