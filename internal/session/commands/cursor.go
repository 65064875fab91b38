package commands

import (
	"context"

	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
)

// EndCursor returns the cursor that follows all of the terminal's text. It points into the command that is running, if one is.
func EndCursor(ctx context.Context, s *session.Session) (string, error) {
	cursor, err := s.Source.Transcript().EndCursor(ctx)
	return output.WithCommand(cursor, Running(s)), err
}

// Since returns the start of what is new since a cursor was given out, and any note that must go with it.
func Since(ctx context.Context, s *session.Session, cursor string, size output.Size) (e output.Excerpt, _ problem.Note, err error) {
	own := s.Source.Transcript().OwnPart(cursor)
	id := output.RecordingOf(own)
	switch t := sourceOf(s, id).Transcript(); {
	case id == "":
		e, err = t.Since(ctx, cursor, size)
		return e, problem.Note{}, err
	case t.Command == id:
		return sinceInRecording(ctx, s, t, own, size)
	}
	if cursor, err = Restart(ctx, s, id); err == nil {
		e, err = s.Source.Transcript().Since(ctx, cursor, size)
	}
	return e, RestartNote, err
}

// sinceInRecording reads on in one command's recording. After the last of that, the next cursor is in the terminal's text.
// The excerpt goes on there too if the cursor was given out while the command ran, and was not for the cut middle of its output.
func sinceInRecording(
	ctx context.Context, s *session.Session, recording output.Transcript, cursor string, size output.Size,
) (e output.Excerpt, note problem.Note, err error) {
	e, err = recording.Since(ctx, cursor, size)
	pointedInto := output.CommandOf(cursor)
	if _, _, ended := output.FindEnd(recording.Recent, recording.Command); e.Cut || !ended || err != nil {
		e.Cursor = output.WithCommand(e.Cursor, pointedInto)
		return e, note, err
	}
	var repeats bool
	if e.Cursor, repeats, err = afterRecording(ctx, s, recording.Command, e.Cursor); err == nil && pointedInto != "" {
		e, err = s.Source.Transcript().Continue(ctx, e, e.Cursor, size)
	}
	return e, repeatNote.If(repeats), err
}

var repeatNote = problem.Remark("The end of the command's output cannot be found in the terminal, so what follows may repeat some of it.")

// afterRecording takes the cursor at the end of a command's recording, and returns the same place in the terminal's text.
// The next prompt will not do for that, since a background job may have printed before it.
func afterRecording(ctx context.Context, s *session.Session, id, end string) (cursor string, repeats bool, err error) {
	site, err := Locate(ctx, s, id)
	if err != nil {
		return "", false, err
	}
	if !site.Found && site.IsEmpty() { // any lines that look like its own may be a later command's
		cursor, err = Restart(ctx, s, id)
		return cursor, true, err
	}
	t := s.Source.Transcript()
	if cursor, err = t.Translate(ctx, end, site.From.Line); cursor != "" && t.PositionOf(cursor).Line < site.To {
		return cursor, false, err
	}
	return t.CursorAtLine(site.From.Line), !site.IsEmpty(), err
}

// RestartNote goes with text that follows a cursor from [Restart].
var RestartNote = problem.Remark("The cursor was for a recording that cannot be used now, " +
	"so the text starts again at the command's first line.")

// Restart returns a cursor in the terminal's text at the first line of a command's output. It takes
// the place of any cursor in that command's own text, for a caller who no longer has that. Text is then repeated, but none is lost.
func Restart(ctx context.Context, s *session.Session, id string) (cursor string, err error) {
	t := s.Source.Transcript()
	line := t.Recent.First - 1 // if the command cannot be found, any of the text may be its output
	if run := s.Record.FindID(id); run != nil {
		c := output.Command{ID: id, Run: run, History: func() output.History { return History(s, id) }}
		var start output.Start
		start, err = s.Source.FindStart(ctx, t, c)
		if line = start.Line; !start.IsFinal {
			line = min(line, run.Line+1)
		}
	} else if site, findErr := s.Source.Find(ctx, t, id, History(s, id)); site.Found || findErr != nil {
		line, err = site.From.Line, findErr
	}
	if t.Losses.MainScreen {
		line = min(line, t.Recent.ScreenTop)
	}
	return t.CursorAtLine(line), err
}
