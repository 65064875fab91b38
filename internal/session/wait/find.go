package wait

import (
	"context"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/session"
	"termpilot/internal/session/commands"
)

// These find where a watch's output is, in a text from [Watch.currentText]. They change nothing.

// findOutput returns where the output is. isWhole is false if the command has ended, and the screen has yet to show that.
func (w *Watch) findOutput(ctx context.Context, t output.Transcript, decided detect.Result) (site output.Site, isWhole bool, err error) {
	text, c := t.Recent, w.command(decided.Outcome.EndsCommand())
	nothing := output.Site{From: output.Position{Line: text.End}, To: text.End}
	if text.Alternate && !c.IsOver {
		site, err = w.findFullScreen(ctx, t)
		return site, true, err
	}
	if p := w.subject.progress; p.Ending != detect.Reported && p.Superseded { // what follows its line is another command's
		nothing.Found = p.Ending == detect.NeverRan
		return nothing, true, nil
	}
	changes, err := w.findChanges(ctx, t, c.IsOver)
	if err != nil {
		return site, false, err
	}
	end, err := w.findEnd(ctx, t, c)
	if err != nil {
		return site, false, err
	}
	site, isWhole = output.Site{From: changes.Start(), To: text.End, Found: !w.place.start.IsLost}, true
	switch {
	case w.place.end != 0:
		site.To = w.place.end
	case end.Found && !decided.PastEnd:
		site.To, site.ToColumn, site.ByEcho = end.To, end.ToColumn, end.ByEcho
	case w.subject.nonce() != "" && c.HasSuccessor && !decided.PastEnd: // nothing tells its output from that of the later commands
		return nothing, true, nil
	case decided.AtPrompt:
		site.To--
		if isWhole = decided.Outcome != detect.Finished || w.showsNextPrompt(); c.Run != nil {
			site, err = t.EndBeforePrompt(ctx, site, c.Run)
		}
	case w.sentKeys() && decided.Outcome.WantsKeys() && showsMenu(t, changes):
		site.From, err = w.findMenuStart(ctx, t, c)
	}
	site.To = max(site.To, site.From.Line)
	return site, isWhole, err
}

// findChanges returns the part of a text that the caller has not had.
func (w *Watch) findChanges(ctx context.Context, t output.Transcript, isOver bool) (changes output.Changes, err error) {
	if changes.From = w.place.start.Position; w.sentKeys() {
		changes, err = w.findAnswer(ctx, t, isOver)
	}
	if w.place.since == "" || err != nil {
		return changes, err
	}
	since, err := t.ChangesSince(ctx, w.place.since) // anew each time, since its lines may have been redrawn
	return since.After(changes.From), err
}

// findAnswer returns what has appeared since the call sent its keys.
func (w *Watch) findAnswer(ctx context.Context, t output.Transcript, isOver bool) (output.Changes, error) {
	c := w.subject
	changes, err := t.ChangesAfter(ctx, *t.PlaceOf(c.input))
	// The keys may have gone to the shell before it started the command, or a lagging screen may have put them above its echo.
	if marker, marked := output.FindStart(t.Recent, c.nonce()); marked {
		return changes.After(output.Position{Line: marker}), err
	}
	if isOver && c.run != nil && c.run.CoveredFrom != 0 && err == nil {
		if start, _ := w.place.source.FindStart(ctx, t, w.command(isOver)); start.Line < t.Recent.End { // if it fails, none is found
			return changes.After(start.Position), nil
		}
	}
	return changes, err
}

// findEnd returns where the output of a command ends, if it has reported its end.
func (w *Watch) findEnd(ctx context.Context, t output.Transcript, c output.Command) (output.Site, error) {
	if !c.HasEnded || c.EndMarker == "" {
		return output.Site{}, nil
	}
	return w.place.source.FindEnd(ctx, t, c)
}

// showsNextPrompt reports whether a prompt has followed the command, where it was to have no end marker.
func (w *Watch) showsNextPrompt() bool {
	s, run := w.Session, w.subject.run
	_, showsEnd := s.Source.Transcript().ShowsMarkers(run)
	return !showsEnd && s.Text().End-1 != run.Line && s.Screen().LooksLikePrompt()
}

// findFullScreen returns the output of a full-screen program, which is its screen. What was printed before comes first, if it can be read.
func (w *Watch) findFullScreen(ctx context.Context, t output.Transcript) (site output.Site, err error) {
	site = output.Site{From: output.Position{Line: t.Recent.ScreenTop}, To: t.Recent.End, Found: true}
	if t.Losses.MainScreen {
		return site, nil
	}
	changes, err := w.findChanges(ctx, t, false)
	if changes.Start().Before(site.From) {
		site.From = changes.Start()
	}
	return site, err
}

// showsMenu reports whether keys have made a program redraw its part of the screen, or have changed no text where some is selected.
func showsMenu(t output.Transcript, changes output.Changes) bool {
	text := t.Recent
	nothingIsNew := !changes.From.Before(output.Position{Line: text.End - 1, Column: len(text.Last())})
	return len(changes.Redrawn) > 0 || nothingIsNew && text.Look != nil && len(text.Look.Selected) > 0
}

// findMenuStart returns the first position on the screen that the running program may have drawn on.
func (w *Watch) findMenuStart(ctx context.Context, t output.Transcript, c output.Command) (_ output.Position, err error) {
	var start output.Start
	if c.Run != nil {
		start, err = w.place.source.FindStart(ctx, t, c)
	}
	return output.Later(start.Position, output.Position{Line: t.Recent.ScreenTop}), err
}

// findInTerminal returns where the output of any command in the journal is, in the terminal's text as it was last read.
func findInTerminal(ctx context.Context, s *session.Session, id string) (output.Site, error) {
	return s.Source.Find(ctx, s.Source.Transcript(), id, commands.History(s, id))
}
