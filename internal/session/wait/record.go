package wait

import (
	"context"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/output"
	"termpilot/internal/session/seen"
	"termpilot/internal/session/settle"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// This file records what a result tells its caller, so that later calls know what that caller knows.

// recordDelivered saves that the caller has been told of the command's end, of a match in its output, or that it wants a secret.
func (w *Watch) recordDelivered(decided detect.Result) error {
	s, run, caller := w.Session, w.subject.run, w.Session.Call.Caller()
	switch {
	case run == nil || run.EndDelivered && run.AwaitedBy != caller:
		return nil
	case decided.Outcome == detect.WantsSecret:
		return s.Record.UpdateRun(run, func(_ *store.Record, run *store.Run) { run.SecretPromptAt = s.Text().End })
	case decided.Outcome == detect.PatternFound && run.AwaitedBy == caller && !run.IsOptional:
		return s.Record.UpdateRun(run, func(_ *store.Record, run *store.Run) { run.IsOptional = true })
	case !decided.Outcome.EndsCommand():
		return nil
	}
	promptHeight := s.Source.Transcript().PromptHeight
	return s.Record.UpdateRun(run, func(r *store.Record, run *store.Run) {
		if r.PromptHeight = promptHeight; w.typed.NewPrompt != 0 {
			r.RememberPrompt(w.typed.NewPrompt)
		}
		if w.typed.Cause == detect.RanCommand {
			run.TextEnd = s.Text().End
		}
		if decided.ExitCode != nil && run == r.Run {
			run.Doubtful, r.MayHaveOpenedShell = false, false
		}
		if decided.ExitCode != nil && run.Shell.HasNoHook {
			run.ExitCode = decided.ExitCode
		}
		r.MarkDelivered(run, caller)
	})
}

// recordCovered saves where the output starts that a full-screen program is hiding, so that it is given once the program has gone.
func (w *Watch) recordCovered(t output.Transcript) error {
	if w.subject.run == nil {
		return nil
	}
	cursor := w.place.since
	if w.sentKeys() {
		cursor = w.subject.input.Cursor
	}
	return w.Session.Record.UpdateRun(w.subject.run, func(_ *store.Record, run *store.Run) {
		run.CoveredFrom = max(t.FirstUnread(cursor), run.CoveredFrom, run.Line+1)
	})
}

// recordLine saves the line as a caller's input has left it, once the screen has come to rest.
func (w *Watch) recordLine(outcome detect.Outcome) error {
	s := w.Session
	isAtRest := outcome == detect.PromptReturned || outcome.WantsInput()
	if !isAtRest && (outcome != detect.PatternFound || s.Text().CaretLine().Text() == "") {
		return nil
	}
	name, hash := seen.PromptName(s, 0), seen.LineHash(s)
	if !w.hasTyped() && w.origin.state == terminal.Waiting && w.origin.line == hash { // the person has had time to type on it
		return nil
	}
	isOwn := isAtRest && outcome != detect.WantsSecret && w.typed.OwnPrompt != "" && (w.typed.LeavesText || name == w.typed.OwnPrompt)
	if !isOwn && w.subject.run == nil && !w.sentKeys() {
		return nil
	}
	return s.Record.Update(func(r *store.Record) {
		if isOwn {
			r.OwnLine = store.OwnLine{Prompt: name, Hash: hash}
		}
		if r.Sent != nil && r.Sent.Left == 0 {
			r.Sent.Left = hash
		} else if r.Sent == nil && r.Run != nil && r.Run.Left == 0 {
			r.Run.Left = hash
		}
	})
}

// markSeen notes who the result shows to be reading the keyboard.
func (w *Watch) markSeen(ctx context.Context, outcome detect.Outcome) {
	s, c := w.Session, w.subject
	isSettled, isLeaving := outcome.EndsCommand() || outcome.WantsInput(), w.typed.Expected.Kind == reader.Leaving
	switch {
	case !w.hasTyped() && outcome.EndsCommand() && w.status().HasSuccessor:
		// The result is of an earlier command, and shows nothing of what reads now.
	case outcome == detect.Finished && c.run != nil && c.run.InJournal && c.progress.EndMarker == c.run.Nonce:
		// The command's own shell has reported its end, and whatever runs by now is no part of this result.
		seen.MarkReader(s, seen.PromptOf(c.run.Shell.LocalProcess()))
	case isLeaving && isSettled && s.Procs.Foreground.Relay && s.Screen().Remote().Look == reader.Output:
		// The connection has yet to close.
	case isLeaving && !isSettled:
		if w.readerHasStayed(ctx) {
			seen.Mark(s)
		}
	case isSettled, !w.hasTyped():
		if outcome.EndsCommand() {
			s.ReadProcess()
		}
		seen.Mark(s)
	default:
		s.ReadProcess()
		seen.MarkReader(s, w.readerSoFar(outcome))
	}
	if outcome.WantsInput() {
		seen.MarkQuestion(s)
	}
	if w.hasTyped() && seen.Recall(s).Connection.Shell.Process != "" && outcome != detect.NoExitCode {
		seen.Change(s, func(shown *store.Seen) { shown.Connection.Line = s.Text().End })
	}
}

// readerHasStayed gives a program that has been told to end a moment to do so. It reports whether that is waiting for more input instead.
func (w *Watch) readerHasStayed(ctx context.Context) bool {
	s := w.Session
	hasGone := func(detect.Observation) bool { return s.Procs.Job.Group != w.typed.Expected.Job }
	if settle.Process(ctx, s, detect.HandoverLimit, hasGone) != nil || hasGone(s.Observe()) || s.ReadScreen(ctx) != nil {
		return false
	}
	return s.Text().Alternate || s.Screen().WaitingPrompt() != 0
}

// readerSoFar is for a result that came before the caller's input had had its effect. That does not tell of a program's end.
func (w *Watch) readerSoFar(outcome detect.Outcome) reader.Reader {
	s, r := w.Session, w.typed.Expected
	switch now := seen.Reader(s); {
	case now.Kind == reader.Prompt && s.Screen().AtEmptyPrompt():
		return now
	case now.Kind == reader.Prompt, now.Kind == reader.Starting, now.Kind == "":
	case r.Kind == reader.Starting && outcome != detect.PatternFound && time.Since(s.Record.LastInput().At) < detect.InstantLimit:
	case r.Kind == reader.Starting, now.Remote.Look != "" && now.Remote.Look != reader.Output && now.Remote != r.Remote:
		now.Kind = reader.Working
		return now
	}
	return r
}
