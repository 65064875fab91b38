package wait

import (
	"cmp"
	"context"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/poll"
	"termpilot/internal/session"
	"termpilot/internal/session/run"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell/journal"
)

// take does what the waiter has asked for.
func (w *Watch) take(ctx context.Context, step detect.Step) (err error) {
	s := w.Session
	switch step.Action {
	case detect.Sleep:
		err = w.place.source.Wait(ctx, step.Limit)
		w.noteOutput()
	case detect.ReadProcess:
		s.ReadProcess()
		w.noteOutput()
	case detect.CheckRest:
		s.ReadProcess()
		w.answers.Rest, w.answers.OutputLags = s.Procs.Rest(), w.place.source.Lags(s.Record.LastInput().At)
		w.noteOutput()
	case detect.ReadScreen:
		w.noteOutput() // first, so that the read surely shows that output
		err = w.read(ctx, output.Reading{})
	case detect.AwaitChange:
		if step.Gather > 0 {
			_, err = poll.Until(ctx, step.Gather, poll.Every(detect.FloodPoll), w.Ended)
		}
		err = cmp.Or(err, w.read(ctx, output.Reading{AwaitChange: step.Limit}))
		w.noteOutput()
	case detect.CheckEndShown:
		_, w.answers.EndShown, err = s.Source.Transcript().SearchMarker(ctx, cmp.Or(w.subject.endMarker(), w.subject.id), true)
	case detect.AwaitPrompt:
		err = w.awaitPrompt(ctx)
	case detect.Withdraw:
		err = w.withdraw(ctx)
	case detect.TryPattern:
		err = w.tryPattern(ctx)
	case detect.TryPatternAfterEnd:
		err = w.tryPatternAfterEnd(ctx)
	case detect.ListJobs:
		s.ReadProcess()
		jobs, _ := s.BackgroundJobs() // if they cannot be listed, there is none to wait for
		w.answers.HasJobs = len(jobs) > 0
	case detect.CheckOutputBegun:
		w.answers.OutputBegun = w.outputHasBegun(ctx)
	case detect.CheckStarted:
		w.answers.Started = w.hasStarted(ctx)
	case detect.AskExitCode:
		w.answers.Asked, err = w.askExitCode(ctx)
	}
	return err
}

// noteOutput notes when the terminal was last written to. That says whether it is quiet, and whether its screen is worth reading.
func (w *Watch) noteOutput() {
	at, isNotified := w.place.source.LastOutput()
	if w.isNotified = isNotified; at.After(w.lastOutput) {
		w.lastOutput = at
	}
}

func (w *Watch) read(ctx context.Context, how output.Reading) error {
	s := w.Session
	w.promptBeforeRead = s.Hook().Prompt
	err := s.Read(ctx, how)
	if s.Info().Exited {
		s.ReadProcess()
	}
	return err
}

// outputHasBegun reports whether anything follows the echo of what was typed. A read that fails only puts off the answer.
func (w *Watch) outputHasBegun(ctx context.Context) bool {
	t, lookErr := w.currentText(ctx, false)
	changes, err := w.findChanges(ctx, t, false)
	return lookErr == nil && err == nil && changes.Start().Line < t.Recent.End
}

// hasStarted reports whether the shell has left its line editor to run the command. A read that fails only puts off the answer.
func (w *Watch) hasStarted(ctx context.Context) bool {
	t, _ := w.currentText(ctx, false)
	start := w.place.start
	if w.sentKeys() { // the start is kept up to date only for a command that the watch follows from its beginning
		start, _ = w.place.source.FindStart(ctx, t, w.command(false))
	}
	return start.IsFinal
}

// awaitPrompt lets the screen catch up with a command that has reported its end.
func (w *Watch) awaitPrompt(ctx context.Context) error {
	s, marker, deadline := w.Session, w.subject.endMarker(), w.options.Deadline
	if w.status().HasSuccessor { // no prompt is on its way
		return cmp.Or(w.place.source.CatchUp(ctx, marker, deadline), poll.Sleep(ctx, s.Abilities().Lag), s.ReadScreen(ctx))
	}
	return settle.End{Run: w.subject.run, Marker: marker, IsRemote: w.observe().CommandIsBehindRelay(), Deadline: deadline}.Await(ctx, s)
}

// askExitCode has a shell that is back at its prompt report $?. asked is false if the
// prompt is no longer the empty one that followed the command, so that $? may be another's.
func (w *Watch) askExitCode(ctx context.Context) (asked bool, err error) {
	s, promptLine := w.Session, w.Session.Text().End-1
	w.typed.Cause = detect.WatchesCommand // the text will no longer end as the command left it
	k, err := s.Lock(ctx)
	if err != nil {
		return false, err
	}
	defer k.Unlock()
	if err := s.Load(ctx); err != nil {
		return false, err
	}
	if err := w.options.CheckVisible(ctx, s); err != nil {
		return false, err
	}
	if !w.subject.run.Is(s.Record.Run) || s.Text().End-1 != promptLine {
		return false, nil
	}
	if err := w.endAt(ctx, promptLine); err != nil {
		return false, err
	}
	return run.AskExitCode(ctx, k, w.subject.run)
}

// withdraw settles a request that has not been answered. If the call that made it
// is alive, it holds the keyboard until it has an answer. Otherwise nobody is waiting for one.
func (w *Watch) withdraw(ctx context.Context) error {
	k, err := w.Session.Lock(ctx)
	if err != nil {
		return err
	}
	defer k.Unlock()
	if run.CloseRequest(ctx, k, w.subject.nonce()) != journal.Claimed {
		w.subject.progress = session.NeverRan
	}
	return nil
}
