package session

import (
	"cmp"
	"context"
	"errors"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
)

// addOutput adds to a result the output, and all that depends on it.
func (w *Watch) addOutput(ctx context.Context, r *Result, decided detect.Result) error {
	s, over := w.session, decided.Outcome.EndsCommand()
	if w.recording != nil && !over { // or the cursor would come before some of the output
		if err := s.ReadScreen(ctx); err != nil {
			return err
		}
	}
	t := w.source(over)
	site, err := w.findOutput(ctx, t, decided)
	if err != nil {
		return err
	}
	if trackingOf(w.run) == detect.Untracked {
		if site, err = w.addUntrackedResult(ctx, r, site); err != nil {
			return err
		}
		t, r.Gaps = s.Transcript(), s.text.Info.Gaps
	}
	if r.Output, err = w.cutOutput(ctx, t, site, decided); err != nil {
		return err
	}
	if took := w.progress.took; took != nil && r.ExitCode != nil && !w.progress.stopped &&
		detect.ExitCodeIsInDoubt(*r.ExitCode, w.lastOfOutput(r.Output), *took) {
		r.Outcome, r.ExitCode = detect.Interrupted, nil
	}
	if decided.Outcome.WantsKeys() && site.To == t.Recent.End && w.wait.Match == nil && !r.Output.Folded {
		if r.View, err = t.View(ctx, site.From, r.Output.Text); err != nil {
			return err
		}
	}
	if r.Output.Missed || over && r.ExitCode == nil {
		r.Gaps = s.text.Info.Gaps
	}
	r.Gaps = cmp.Or(w.gaps(t, over), r.Gaps)
	w.notes = append(w.notes, echoNote.If(site.ByEcho))
	if err := w.addCursors(ctx, r, t); err != nil {
		return err
	}
	return w.placeCursor(ctx, r, t, site, decided.PastEnd)
}

// lastOfOutput returns some text that ends as the output does, even if a feed has taken all of that.
func (w *Watch) lastOfOutput(out output.Output) string {
	if out.Text == "" && w.wait.Feed != nil {
		return w.wait.Feed.LastLine
	}
	return out.Text
}

// cutOutput returns the output at a site, less what the caller's feed has taken.
func (w *Watch) cutOutput(ctx context.Context, t output.Transcript, site output.Site, decided detect.Result) (out output.Output, err error) {
	t, over := t.EndingAt(site), decided.Outcome.EndsCommand()
	if feed := w.wait.Feed; feed != nil && (over || !t.Recent.Alternate || t.Numbering.Exact) {
		finished := site.To
		if !over {
			finished = min(finished, output.FinishedLines(t.Recent))
		}
		if goesOn := decided.Outcome == detect.StillRunning || decided.Outcome == detect.MayBeAsking; !goesOn {
			err = feed.Give(ctx, t, site.From, finished, true)
		}
		site.From = feed.Rest(site.From)
	}
	shape := output.Shape{MaxBytes: w.wait.MaxBytes, Match: w.wait.Match, Keep: w.scanner.Found}
	if err == nil {
		out, err = t.Output(ctx, site.From, site.To, shape)
	}
	if errors.Is(err, output.ErrTooSlow) {
		w.notes = append(w.notes, problem.Remark("There was no time to try %s on all of the output, so it was not used.", problem.Argument("match")))
		shape.Match = nil
		out, err = t.Output(ctx, site.From, site.To, shape)
	}
	// With no marker to show that the output is whole, repeated lines may have hidden some.
	showsStart, _ := w.session.showsMarkers(w.run)
	out.Missed = out.Missed || !site.Found || !showsStart && t.Numbering.Uncertain()
	out.Missed = out.Missed || w.progress.outputLost
	return out, err
}

// gaps says why some of a command's output may not be in a text, or is "".
func (w *Watch) gaps(t output.Transcript, over bool) string {
	switch {
	case !over, w.standing().HasSuccessor && !w.endIsUnseen && t.Numbering.Exact && t.Recording == "": // the screen is a later command's
	case t.Recent.Alternate && !w.session.text.Alternate:
		return "It ended on the alternate screen, which keeps no scrollback, so this may be incomplete."
	case t.Recent.Alternate:
		return "The terminal is still on its alternate screen, which keeps no scrollback, so this may be incomplete; run `tput rmcup`."
	case w.endIsUnseen:
		return cmp.Or(w.session.text.Info.Gaps, "The screen has not shown the end of its output, so this may be incomplete.")
	case w.run != nil && w.run.InJournal && w.session.hookedShell().Can.Redirected:
		return "The shell's own output is redirected, so some of this command's may come late or not at all."
	case output.EndsInText(t.Recent, w.endMarker()):
		return "It left the cursor in text that it had printed, so the end of that line, and any below it, may be missing."
	case output.HasStrayed(t.Recent, w.endMarker()):
		return "It also drew above its own output; read the screen to see that."
	}
	return ""
}

// addCursors adds the cursor that follows all the text. Where the output came from a recording, the cursors hold a place in that too.
func (w *Watch) addCursors(ctx context.Context, r *Result, t output.Transcript) (err error) {
	s := w.session
	if t.Recording == "" {
		r.Cursor, err = s.Transcript().EndCursor(ctx)
		return err
	}
	if err := s.allowForFlood(ctx, w.run, t.Recent); err != nil {
		return err
	}
	if r.Outcome == detect.Finished && !w.progress.superseded {
		w.promptHeight = s.measurePrompt(ctx, w.run, t.Recent)
	}
	if r.Cursor, err = s.Transcript().EndCursor(ctx); err != nil {
		return err
	}
	if r.Output.OmittedCursor != "" {
		if r.Output.OmittedCursor, err = s.alsoInTerminal(ctx, t, r.Output.OmittedCursor, w.run); err != nil {
			return err
		}
	}
	if !r.Outcome.EndsCommand() {
		var recorded string
		recorded, err = t.EndCursor(ctx)
		r.Cursor = output.JoinCursors(r.Cursor, recorded)
	}
	return err
}

// placeCursor has the result's cursor point into a command that has yet to be reported as over.
// If later commands have run, it moves the cursor back to before them, so that reading on from it loses nothing.
func (w *Watch) placeCursor(ctx context.Context, r *Result, t output.Transcript, site output.Site, pastEnd bool) (err error) {
	s := w.session
	switch over := r.Outcome.EndsCommand(); {
	case !over && w.awaited != "" && !pastEnd:
		r.Cursor = output.WithCommand(r.Cursor, w.awaited)
	case !over:
		r.Cursor = s.PointIntoCommand(r.Cursor)
	case r.Command != "" && s.standingOf(r.Command, w.run).HasSuccessor && r.Outcome != detect.NotRun:
		if t.Recording != "" {
			site, err = s.locateIn(ctx, s.Transcript(), r.Command)
		}
		if site.To < s.text.End && (site.Found || site.To > site.From.Line) {
			r.Cursor = s.Transcript().CursorAtLine(site.To)
		}
		w.notes = append(w.notes, problem.Remark("Other commands have been entered since.").If(!w.hasTyped()))
	}
	return err
}

// feed passes on the lines that the command has finished.
func (w *Watch) feed(ctx context.Context) error {
	if w.run == nil {
		return nil
	}
	if err := w.readScreen(ctx, 0); err != nil {
		return err
	}
	t := w.source(false)
	from, err := w.findCommandStart(ctx, t, false)
	if err != nil || w.outputStart == nil || w.Ended() { // once it has ended, the text may have the next prompt
		return err
	}
	if err := w.wait.CheckVisible(ctx, w.session); err != nil {
		return err
	}
	return w.wait.Feed.Give(ctx, t, from, output.FinishedLines(t.Recent), false)
}
