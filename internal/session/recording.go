package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A command's output comes from the best of three places:
//
//   - the terminal's own text, between invisible marks, if its backend sees every byte;
//   - a [terminal.Recording] with the same marks, if this process has one;
//   - the terminal's text from the command's echo to its end marker or, if that was invisible, to the next prompt.

// markersFor returns the way to mark the output of a line that a hooked shell is about to get.
func (s *Session) markersFor(line string) shell.Markers {
	switch {
	case s.traits.Marks || s.text.Info.Recordable:
		return shell.Invisible
	case s.traits.Redraws || output.NeedsStartMarker(line, s.text):
		return shell.BothLines
	}
	return shell.EndLine
}

// showsMarkers reports whether the terminal's own text will have a command's start marker, and its end marker.
func (s *Session) showsMarkers(run *store.Run) (start, end bool) {
	if run == nil || run.Nonce == "" {
		return false, false
	}
	end = run.Markers != shell.Invisible || s.traits.Marks
	return end && run.Markers != shell.EndLine, end
}

// latestRecording returns the terminal's latest recording, or nil if this process has none. One is of no
// use once the terminal has another size, since a program that redraws its lines goes by that.
func (s *Session) latestRecording() terminal.Recording {
	recorder, ok := s.backend.(terminal.Recorder)
	if !ok {
		return nil
	}
	r := recorder.Recording(s.id)
	if r == nil {
		return nil
	}
	if !s.hasSizeOf(r) {
		r.Stop()
		return nil
	}
	return r
}

// keepRecording keeps the terminal's latest recording from expiring, as one does if nobody asks for it.
func (s *Session) keepRecording() { s.latestRecording() }

func (s *Session) hasSizeOf(r terminal.Recording) bool {
	columns, rows := r.Size()
	return columns == s.text.Columns && rows == s.text.Height
}

// recordingOf returns the recording of the command with a nonce, or nil.
func (s *Session) recordingOf(nonce string) terminal.Recording {
	if r := s.latestRecording(); r != nil && r.Nonce() == nonce {
		return r
	}
	return nil
}

// stopRecording stops the recording of the command with a nonce, if there is one.
func (s *Session) stopRecording(nonce string) {
	if r := s.recordingOf(nonce); r != nil {
		r.Stop()
	}
}

// finishRecording lets the recording of a command that has ended catch up with its end marker, if it has one.
// It waits for as long as output keeps coming, but not much past a deadline.
func (s *Session) finishRecording(ctx context.Context, nonce, endMarker string, deadline time.Time) error {
	r := s.recordingOf(nonce)
	if r == nil {
		return nil
	}
	defer r.Stop()
	began := time.Now()
	_, err := s.poll(ctx, max(time.Until(deadline), detect.EndMarkerLimit), func() bool {
		_, _, found := output.FindEnd(r.Text(terminal.Span{}), endMarker)
		hasStalled := min(time.Since(began), time.Since(r.LastOutput())) >= detect.EndMarkerLimit
		return found || endMarker == "" || terminal.IsDone(r) || hasStalled
	})
	return err
}

// transcriptOf returns a recording's text as it is now.
func (s *Session) transcriptOf(r terminal.Recording) output.Transcript {
	recent, t := recentText, s.Transcript()
	recent.AllMarks = true
	t.Recording, t.Recent, t.Numbering, t.AtPrompt = r.Nonce(), r.Text(recent), output.Numbering{Exact: true}, false
	t.OnlyMarkersOf = []string{t.Recording}
	t.Fetch = func(_ context.Context, span terminal.Span) (terminal.Text, error) { return r.Text(span), nil }
	return t
}

// findInRecording returns where the output of the last command is in its recording, if id is that command's and the recording is whole.
func (s *Session) findInRecording(id string) (output.Transcript, output.Site) {
	r := s.recordingOf(id)
	if r == nil || s.record.Run == nil || s.record.Run.Nonce != id {
		return output.Transcript{}, output.Site{}
	}
	stopped, t := terminal.IsDone(r), s.transcriptOf(r)
	start, started := output.FindStart(t.Recent, id)
	end, _, ended := output.FindEnd(t.Recent, id)
	if !ended {
		end = t.Recent.End
	}
	return t, output.Site{From: output.Position{Line: start}, To: end, Found: started && (ended || !stopped && !s.isOver(id))}
}

// recordedLines returns how many lines of output a recording's text has, up to one of its lines.
func recordedLines(recorded terminal.Text, nonce string, upTo int64) int64 {
	start, _ := output.FindStart(recorded, nonce)
	return max(upTo-start, 0)
}

// allowForFlood gives new numbers to the terminal's lines if a command has printed more of them than it holds,
// and yet they seem not to have moved. That is how the same long output looks when it comes a second time.
func (s *Session) allowForFlood(ctx context.Context, run *store.Run, recorded terminal.Text) error {
	printed := recordedLines(recorded, run.Nonce, recorded.End)
	if !s.text.Clipped || s.text.First > run.Line || printed <= s.text.End-s.text.First {
		return nil
	}
	return s.readScreen(ctx, screenRead{allIsNew: true})
}

// alsoInTerminal takes a cursor in the recording of a command, and joins to it one for a process that
// does not have that. If the terminal has lost the command's echo, that one comes before all its text.
func (s *Session) alsoInTerminal(ctx context.Context, recorded output.Transcript, cursor string, run *store.Run) (string, error) {
	text, line := s.Transcript(), s.text.First-1
	site, err := text.FindEcho(ctx, run.Typed)
	if start, echo := site.AfterCommand(run); echo != output.NoEcho {
		line = start.Line + recordedLines(recorded.Recent, run.Nonce, recorded.LineOf(cursor))
	}
	return output.JoinCursors(cursor, text.CursorAtLine(min(line, s.text.End-1))), err
}

// measurePrompt takes the recording of a command that has just ended, and returns how many lines come between
// its output and the line that is typed on. That helps to find the output of commands that have no recording.
func (s *Session) measurePrompt(ctx context.Context, run *store.Run, recorded terminal.Text) *int {
	if run.Line-output.PromptLines < s.text.Start && s.text.Start > s.text.First { // it is not worth another read
		return nil
	}
	site, err := s.Transcript().FindEcho(ctx, run.Typed)
	start, echo := site.AfterCommand(run)
	height := int(s.text.End - 1 - start.Line - recordedLines(recorded, run.Nonce, recorded.End))
	isPossible := 0 <= height && height <= min(output.PromptLines, len(s.text.Lines)-1)
	if err != nil || echo != output.AllEcho || !s.screen().AtEmptyPrompt() || !isPossible {
		return nil
	}
	prompt := strings.TrimSpace(s.text.CaretLine().Before)
	if slices.ContainsFunc(s.screen().Tail(height + 1)[:height], func(line string) bool { return strings.HasPrefix(line, prompt) }) {
		return nil // the person has brought another prompt since
	}
	return &height
}

// ReadSince returns the start of what is new since a cursor was given out. If that was in the middle of
// a command's output, and this process still has the recording, it reads that as far as the output's end.
func (s *Session) ReadSince(ctx context.Context, cursor string, size output.Size) (output.Excerpt, error) {
	text, r := s.Transcript(), s.latestRecording()
	if r == nil || text.CheckCursor(cursor) != nil {
		return text.Since(ctx, cursor, size)
	}
	recorded := s.transcriptOf(r)
	_, preferred := recorded.HasCursor(cursor)
	if _, _, ended := output.FindEnd(recorded.Recent, r.Nonce()); !preferred || terminal.IsDone(r) && !ended {
		return text.Since(ctx, cursor, size)
	}

	e, err := recorded.Since(ctx, cursor, size)
	if err != nil {
		return e, err
	}
	line := text.LineOf(cursor)
	if line >= s.text.First {
		line += recorded.LineOf(e.Cursor) - recorded.LineOf(cursor)
	}
	if e.Cut || !terminal.IsDone(r) {
		e.Cursor = output.JoinCursors(e.Cursor, text.CursorAtLine(line))
		return e, nil
	}
	site, err := s.locate(ctx, r.Nonce())
	e.Cursor = s.Transcript().CursorAtLine(max(site.To, s.text.First))
	return e, err
}
