package wait

import (
	"cmp"
	"context"
	"errors"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/commands"
)

// addOutput adds to a result the output, and all that depends on it.
func (w *Watch) addOutput(ctx context.Context, r *Result, decided detect.Result) error {
	s, isOver := w.Session, decided.Outcome.EndsCommand()
	t, err := w.currentText(ctx, isOver)
	if err != nil {
		return err
	}
	site, isWhole, err := w.findOutput(ctx, t, decided)
	if err == nil && t.Losses.MainScreen && !isOver {
		err = w.recordCovered(t)
		t.CoveredFrom = w.place.source.Transcript().CoveredFrom // for the cursor
	}
	if err == nil && session.TrackingOf(w.subject.run) == detect.Untracked {
		site, isWhole, err = w.addUntracked(ctx, r, site)
		t, r.Gaps = s.Source.Transcript(), s.Info().Gaps
	}
	if err != nil {
		return err
	}

	if r.Output, err = w.cutOutput(ctx, t, site, decided); err != nil {
		return err
	}
	if w.exitCodeIsInDoubt(r) {
		r.Outcome, r.ExitCode = detect.Interrupted, nil
	}
	if decided.Outcome.WantsKeys() && site.To == t.Recent.End && w.options.Match == nil && !r.Output.Folded {
		if r.View, err = t.View(ctx, site.From, r.Output.Text); err != nil {
			return err
		}
	}
	if r.Output.Missed || isOver && r.ExitCode == nil {
		r.Gaps = s.Info().Gaps
	}
	if isOver {
		r.Gaps = cmp.Or(w.gaps(t, isWhole), r.Gaps)
	}
	w.notes = append(w.notes, commands.EchoNote.If(site.ByEcho))
	return w.addCursor(ctx, r, t, site, decided.PastEnd)
}

// exitCodeIsInDoubt reports whether Ctrl-C may have kept the command from running, so that its exit code is an earlier one's.
func (w *Watch) exitCodeIsInDoubt(r *Result) bool {
	p, last := w.subject.progress, r.Output.Text
	if feed := w.options.Feed; last == "" && feed != nil { // it has taken all the output
		last = feed.LastLine
	}
	return p.Took != nil && r.ExitCode != nil && !p.Stopped && detect.ExitCodeIsInDoubt(*r.ExitCode, last, *p.Took)
}

// cutOutput returns the output at a site, less what the caller's feed has taken.
func (w *Watch) cutOutput(
	ctx context.Context, t output.Transcript, site output.Site, decided detect.Result,
) (out output.Output, err error) {
	t, isOver := t.EndingAt(site), decided.Outcome.EndsCommand()
	if feed := w.options.Feed; feed != nil && (isOver || !t.Losses.MainScreen) {
		finished := site.To
		if !isOver {
			finished = min(finished, output.FinishedLines(t.Recent))
		}
		if goesOn := decided.Outcome == detect.StillRunning || decided.Outcome == detect.MayBeAsking; !goesOn {
			err = feed.Give(ctx, t, site.From, finished, true)
		}
		site.From = feed.Rest(site.From)
	}
	shape := output.Shape{MaxBytes: w.options.MaxBytes, Match: w.options.Match, Keep: w.place.scanner.Found}
	if err == nil {
		out, err = t.Output(ctx, site.From, site.To, shape)
	}
	if errors.Is(err, output.ErrTooSlow) {
		const why = "There was no time to try %s on all of the output, so it was not used."
		w.notes, shape.Match = append(w.notes, problem.Remark(why, problem.Argument("match"))), nil
		out, err = t.Output(ctx, site.From, site.To, shape)
	}
	// With no marker to show that the output is whole, repeated lines may have hidden some.
	showsStart, _ := t.ShowsMarkers(w.subject.run)
	out.Missed = out.Missed || !site.Found || !showsStart && t.Losses.NewLines || w.subject.progress.OutputLost
	return out, err
}

// gaps says why some of the output of a command that is over may not be in a text, or is "".
func (w *Watch) gaps(t output.Transcript, isWhole bool) string {
	s, c := w.Session, w.subject
	entry, isLatest, _ := s.Journal.Log().Command(c.nonce())
	// A later command may have brought up the alternate screen. That does no harm if the main one can still be read.
	isStillReadable := w.status().HasSuccessor && isWhole && !t.Losses.MainScreen
	switch {
	case t.Recent.Alternate && !s.Text().Alternate:
		return "It ended on the alternate screen, which keeps no scrollback, so this may be incomplete."
	case t.Recent.Alternate && !isStillReadable:
		return "The terminal is still on its alternate screen, which keeps no scrollback, so this may be incomplete; run `tput rmcup`."
	case !isWhole:
		return cmp.Or(s.Info().Gaps, "The screen has not shown the end of its output, so this may be incomplete.")
	case entry.Redirected, isLatest && s.Hook().Can.Redirected:
		return "The shell's own output is redirected, so some of this command's may come late or not at all."
	case output.EndsInText(t.Recent, c.endMarker()):
		return "It left the cursor in text that it had printed, so the end of that line, and any below it, may be missing."
	case output.HasStrayed(t.Recent, c.endMarker()):
		return "It also drew above its own output; read the screen to see that."
	}
	return ""
}

// addCursor adds the cursor to go on from. It points into a command that has yet to be reported as over.
// pastEnd says that the output has run on past the end of the command that was waited for.
func (w *Watch) addCursor(ctx context.Context, r *Result, t output.Transcript, site output.Site, pastEnd bool) (err error) {
	s, c := w.Session, w.command(r.Outcome.EndsCommand())
	c.HasSuccessor = r.Outcome != detect.NotRun && commands.Status(s, r.Command, c.Run).HasSuccessor
	r.Cursor, err = w.place.source.CursorAfter(ctx, t, c, site)
	switch {
	case c.IsOver:
		w.notes = append(w.notes, problem.Remark("Other commands have been entered since.").If(c.HasSuccessor && !w.hasTyped()))
	case c.ID != "" && !pastEnd:
		r.Cursor = output.WithCommand(r.Cursor, c.ID)
	default:
		r.Cursor = output.WithCommand(r.Cursor, commands.Running(s))
	}
	return err
}

// feed passes on the lines that the command has finished.
func (w *Watch) feed(ctx context.Context) error {
	if w.subject.run == nil {
		return nil
	}
	if err := w.read(ctx, output.Reading{}); err != nil {
		return err
	}
	t, err := w.currentText(ctx, false)
	if err != nil || !w.place.start.IsFinal || w.Ended() { // once it has ended, the text may have the next prompt
		return err
	}
	if err := w.options.CheckVisible(ctx, w.Session); err != nil {
		return err
	}
	return w.options.Feed.Give(ctx, t, w.place.start.Position, output.FinishedLines(t.Recent), false)
}
