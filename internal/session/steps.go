package session

import (
	"cmp"
	"context"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/poll"
	"termpilot/internal/shell/journal"
	"termpilot/terminal"
)

// These are the things that a Watch does at its waiter's request.

// take does what a step asks for.
func (w *Watch) take(ctx context.Context, step detect.Step) (err error) {
	s := w.session
	switch step.Action {
	case detect.Sleep:
		err = w.sleep(ctx, step.Limit)
		w.readLastOutput()
	case detect.ReadProcess:
		s.readProcess()
		w.readLastOutput()
	case detect.ReadScreen:
		w.readLastOutput()
		return w.readScreen(ctx, 0)
	case detect.AwaitChange:
		for left := step.Gather; left > 0 && !w.Ended(); left -= detect.FloodPoll {
			if err := poll.Sleep(ctx, min(left, detect.FloodPoll)); err != nil {
				return err
			}
		}
		return w.readScreen(ctx, step.Limit)
	case detect.CheckEndShown:
		_, w.answers.EndShown, err = s.Transcript().LocateEnd(ctx, cmp.Or(w.endMarker(), w.awaited))
	case detect.AwaitPrompt:
		if w.standing().HasSuccessor { // no prompt is on its way
			return cmp.Or(s.finishRecording(ctx, w.nonce(), w.endMarker(), w.wait.Deadline), poll.Sleep(ctx, s.abilities().Lag), s.ReadScreen(ctx))
		}
		return s.awaitPromptAfterEnd(ctx, w.run, w.endMarker(), w.observe().CommandIsBehindRelay(), w.wait.Deadline)
	case detect.Withdraw:
		return w.withdraw(ctx)
	case detect.TryPattern:
		return w.tryPattern(ctx)
	case detect.TryPatternAfterEnd:
		return w.tryPatternAfterEnd(ctx)
	case detect.ListJobs:
		s.readProcess()
		jobs, _ := s.backgroundJobs() // if they cannot be listed, there is none to wait for
		w.answers.HasJobs = len(jobs) > 0
	case detect.CheckOutputBegun:
		t := w.source(false)
		news, err := w.findNews(ctx, t, false)
		w.answers.OutputBegun = err == nil && news.Start().Line < t.Recent.End // a read that fails only puts off the answer
	case detect.CheckStarted:
		_, _ = w.findCommandStart(ctx, w.source(false), false) // a read that fails only puts off the answer
		w.answers.Started = w.outputStart != nil
	case detect.AskExitCode:
		w.answers.Asked, err = w.askExitCode(ctx)
	}
	return err
}

func (w *Watch) isRecording() bool { return w.recording != nil && !terminal.IsDone(w.recording) }

// sleep pauses, but not past the end of the command's recording.
func (w *Watch) sleep(ctx context.Context, d time.Duration) error {
	if !w.isRecording() || d < time.Millisecond {
		return w.session.pause(ctx, d)
	}
	select {
	case <-w.recording.Done():
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// readLastOutput notes when the terminal was last written to, which says whether it is quiet, and whether a screen that has to be polled is worth reading.
func (w *Watch) readLastOutput() {
	s := w.session
	if s.abilities().Wakes {
		w.noteOutput(s.text.Info.LastActivity)
		return
	}
	w.noteOutput(s.call.system().LastOutput(s.status.Job.TTY))
	var at time.Time
	if at, w.notified = w.listener.LastChange(); w.isRecording() {
		at, w.notified = w.recording.LastOutput(), true
	}
	w.noteOutput(at)
}

func (w *Watch) noteOutput(at time.Time) {
	if at.After(w.lastOutput) {
		w.lastOutput = at
	}
}

func (w *Watch) readScreen(ctx context.Context, awaitChange time.Duration) error {
	s := w.session
	err := s.readScreen(ctx, screenRead{awaitChange: awaitChange})
	if s.text.Info.Exited {
		s.readProcess()
	}
	if s.abilities().Wakes {
		w.readLastOutput()
	}
	return err
}

// askExitCode has a shell that is back at its prompt report $?. asked is false if the
// prompt is no longer the empty one that followed the command, so that $? may be another's.
func (w *Watch) askExitCode(ctx context.Context) (asked bool, err error) {
	s, promptLine := w.session, w.session.text.End-1
	w.cause = detect.WatchesCommand // the text will no longer end as the command left it
	k, err := s.Lock(ctx)
	if err != nil {
		return false, err
	}
	defer k.Unlock()
	if err := s.Load(ctx); err != nil {
		return false, err
	}
	if err := w.wait.CheckVisible(ctx, s); err != nil {
		return false, err
	}
	isLatest := s.record.Run != nil && s.record.Run.Nonce == w.run.Nonce
	if !isLatest || s.text.End-1 != promptLine {
		return false, nil
	}
	w.leaveRecording()
	w.outputEnd = promptLine
	return s.trackerFor(w.run.Shell).askExitCode(ctx, k, w.run)
}

// withdraw settles a request that has not been answered. If the call that made it
// is alive, it holds the keyboard until it has an answer. Otherwise nobody is waiting for one.
func (w *Watch) withdraw(ctx context.Context) error {
	k, err := w.session.Lock(ctx)
	if err != nil {
		return err
	}
	defer k.Unlock()
	if w.session.closeRequest(ctx, w.run.Nonce) != journal.Claimed {
		w.progress = neverRan
	}
	return nil
}
