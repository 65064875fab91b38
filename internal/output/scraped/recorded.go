package scraped

import (
	"context"
	"slices"
	"strings"

	"termpilot/internal/output"
	"termpilot/internal/output/marked"
	"termpilot/internal/output/scraped/ledger"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// SourceOf implements [output.Terminal]. A command whose bytes this process has recorded needs no scraping.
func (s *Terminal) SourceOf(id string) output.Source {
	if tape := s.latestRecording(); tape != nil && tape.Nonce() == id {
		return recorded{marked.OpenRecording(tape, s, s.Env), tape, s}
	}
	return s
}

func (s *Terminal) latestRecording() terminal.Recording {
	if recorder, ok := s.backend.(terminal.Recorder); ok {
		return recorder.Recording(s.id)
	}
	return nil
}

// stopRecordingIfResized gives up a recording for good, even if the terminal later gets its size back. Programs draw for the size they see.
func (s *Terminal) stopRecordingIfResized() {
	if tape := s.latestRecording(); tape != nil && !terminal.IsDone(tape) {
		if recorded := tape.Text(terminal.Span{}); recorded.Columns != s.text.Columns || recorded.Height != s.text.Height {
			tape.Stop()
		}
	}
}

// A recorded is the source for a recorded command. A recording tells just how many lines were printed, which no dump does,
// so it also corrects the terminal's line numbers after a flood, and measures its prompt.
type recorded struct {
	*marked.Recording
	tape   terminal.Recording
	dumped *Terminal
}

// CursorAfter implements [output.Source].
func (r recorded) CursorAfter(ctx context.Context, t output.Transcript, c output.Command, site output.Site) (string, error) {
	start, _ := output.FindStart(t.Recent, c.ID)
	printed, s := max(t.Recent.End-start, 0), r.dumped
	var err error
	switch {
	case s.hidesFlood(c.Run, printed):
		s.text.Rows = nil
		err = s.readAfter(ctx, output.Reading{}, ledger.Ledger.Emptied)
	case !c.IsOver && !r.tape.LastOutput().Before(s.readAt): // so that the rest of the result is of a screen that has all this output
		err = s.Read(ctx, output.Reading{})
	case c.IsOver && c.HasEnded && !c.HasSuccessor:
		s.promptHeight = s.measurePrompt(ctx, c.Run, printed)
	}
	if err != nil {
		return "", err
	}
	return r.Recording.CursorAfter(ctx, t, c, site)
}

// hidesFlood reports whether a command has printed more lines than the terminal holds, and yet those seem
// not to have moved. That is how the same long output looks when it comes a second time.
func (s *Terminal) hidesFlood(run *store.Run, printed int64) bool {
	return s.text.Clipped && s.text.First <= run.Line && printed > s.text.End-s.text.First
}

// measurePrompt returns how many lines come between the output of a command that has just ended and the
// line that is typed on, or nil. That helps to find the output of commands that have no recording.
func (s *Terminal) measurePrompt(ctx context.Context, run *store.Run, printed int64) *int {
	if run.Line-output.PromptLines < s.text.Start && s.text.Start > s.text.First { // it is not worth another read
		return nil
	}
	t := s.Transcript()
	site, err := t.FindInput(ctx, run.Typed)
	start, echoed := afterCommand(site, run)
	height := int(s.text.End - 1 - start.Line - printed)
	isPossible := 0 <= height && height <= min(output.PromptLines, len(s.text.Lines)-1)
	if err != nil || echoed != allEchoed || !t.Look().AtEmptyPrompt() || !isPossible {
		return nil
	}
	prompt := strings.TrimSpace(s.text.CaretLine().Before)
	if slices.ContainsFunc(t.Look().Tail(height + 1)[:height], func(line string) bool { return strings.HasPrefix(line, prompt) }) {
		return nil // the person has brought another prompt since
	}
	return &height
}
