package wait

import (
	"context"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/session/commands"
)

// A place says which source a watch takes its output from, and what is known of where that is.
type place struct {
	source    output.Source
	since     string // a cursor of that source; all that comes before it is ignored
	isFromNow bool   // the caller gave no cursor, and since is where the text then ended
	start     output.Start
	end       int64 // the line after the output, if no marker shows it, and otherwise zero
	scanner   output.Scanner
}

// startAtCursor has the watch's text start at a caller's cursor, in the source that the cursor belongs to.
func (w *Watch) startAtCursor(ctx context.Context, cursor string) error {
	w.place.since = cursor
	if id := output.RecordingOf(cursor); id != "" && id == w.place.source.Transcript().Command {
		return nil
	}
	err := w.useTerminal(ctx)
	w.origin.textEnd = w.Session.Source.Transcript().PositionOf(w.place.since).Line + 1
	return err
}

// startWithoutCursor is for a command that no caller entered, or for none. The text starts with the command's, or else now.
func (w *Watch) startWithoutCursor(ctx context.Context) (err error) {
	s, p := w.Session, &w.place
	if p.isFromNow = w.subject.id == ""; !p.isFromNow {
		site, err := commands.Locate(ctx, s, w.subject.id)
		if p.start.IsLost = !site.Found; err != nil || site.Found || !site.IsEmpty() {
			p.since = s.Source.Transcript().CursorAtLine(site.From.Line)
			return err
		}
	}
	p.since, err = s.Source.Transcript().EndCursor(ctx)
	return err
}

// sourceWillDo reports whether the source knows where the last input went, and will have all the text that the wait is for.
func (w *Watch) sourceWillDo() bool {
	c := w.subject
	mayOutliveCommand := w.options.Until != nil && c.run != nil && c.run.Backgrounds
	return !mayOutliveCommand && (c.input == nil || w.place.source.Transcript().PlaceOf(c.input) != nil)
}

// useTerminal has the watch take its output from the terminal's own text. A cursor from another
// source means nothing there, so the text then starts again at the first line of that cursor's command.
func (w *Watch) useTerminal(ctx context.Context) (err error) {
	s, p := w.Session, &w.place
	if p.source != s.Source {
		*p = place{source: s.Source, since: p.since, scanner: output.Scanner{Found: p.scanner.Found}}
	}
	other := p.since
	id := output.RecordingOf(other)
	if id == "" {
		return nil
	}
	w.notes = append(w.notes, commands.RestartNote.If(w.subject.run == nil || w.subject.id == id))
	if p.since, err = commands.Restart(ctx, s, id); err != nil {
		return err
	}
	// A pattern is not to match what the caller has read before, if that can be told.
	t := s.Source.Transcript()
	read, err := t.Translate(ctx, other, t.PositionOf(p.since).Line)
	p.scanner.SkipTo(t.PositionOf(read))
	return err
}

// endAt fixes the end of the output at a line of the terminal's text, before termpilot types a line of its own there.
func (w *Watch) endAt(ctx context.Context, line int64) error {
	err := w.useTerminal(ctx)
	w.place.end = line
	return err
}

// currentText returns the text that the output is in, and brings its place up to date. That turns to the terminal's
// own text if a recording has been lost. isOver says that the caller is being told of the end.
func (w *Watch) currentText(ctx context.Context, isOver bool) (t output.Transcript, err error) {
	p, c := &w.place, w.command(isOver)
	if !p.source.Has(c) {
		err = w.useTerminal(ctx)
	}
	if t = p.source.Transcript(); w.subject.nonce() != "" {
		t.OnlyMarkersOf = []string{w.subject.nonce(), c.EndMarker}
	}
	if err == nil && c.Run != nil && !w.sentKeys() && !p.start.IsFinal {
		p.start, err = p.source.FindStart(ctx, t, c)
	}
	return t, err
}

// command returns what a source is told about the command.
func (w *Watch) command(isOver bool) output.Command {
	s, c := w.Session, w.subject
	return output.Command{
		ID: c.id, Run: c.run, EndMarker: c.endMarker(), HasEnded: c.progress.Ended, IsOver: isOver, HasSuccessor: w.status().HasSuccessor,
		MayYetStart: c.run != nil && c.run.Shell.HasNoHook || w.waiter.ProcessStableFor() < detect.StartMarkerLimit,
		History:     func() output.History { return commands.History(s, c.id) },
	}
}
