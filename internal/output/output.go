package output

import (
	"context"
	"fmt"
	"strings"

	"termpilot/internal/output/redact"
	"termpilot/terminal"
)

// Output is what a command printed. If that is too long, runs of equal lines are folded, and then its middle is left out.
type Output struct {
	Text    string
	Secrets int  // that are masked in Text
	Missed  bool // the terminal no longer has some of it
	Folded  bool

	OmittedCursor string // where the middle starts, if it was left out
	OmittedLines  int64  // the whole lines that were left out
}

// A Shape says what to keep of an output.
type Shape struct {
	MaxBytes int
	Match    *Pattern // if set, only the lines that match it
	// Keep, if set, is a masked line that must be shown even if it is in the middle.
	Keep string
}

// kept returns the lines that show Keep where it would otherwise be left out.
func (s Shape) kept() string {
	if s.Keep == "" || s.Match != nil {
		return ""
	}
	return Head(Head(s.Keep, s.MaxBytes/4)+"\n"+Gap(0)+"\n", s.MaxBytes)
}

func (s Shape) isLackingIn(text string) bool {
	return s.kept() != "" && !strings.Contains(text, s.Keep)
}

// Output returns the text from a position up to a line. Where it has to cut,
// it keeps the start and a longer end, since that is where errors and summaries are.
func (t Transcript) Output(ctx context.Context, from Position, to int64, shape Shape) (out Output, err error) {
	from, wiped := t.skipWiped(from)
	var whole Excerpt
	if shape.Match == nil {
		if whole, err = t.endOf(ctx, from, to, Size{Bytes: shape.MaxBytes}); err != nil {
			return out, err
		}
		out = Output{Text: withoutHidden(whole.masked), Missed: whole.Missed}
	}
	if shape.Match != nil || whole.Cut {
		d, err := t.digest(ctx, from, to, shape)
		if err != nil {
			return Output{}, err
		}
		out = t.fit(d, shape)
	}
	out.Missed = out.Missed || wiped
	if kept := shape.kept(); out.Missed && out.OmittedCursor == "" && shape.isLackingIn(out.Text) { // a flood has pushed it out
		out.Text = kept + tail(out.Text, max(shape.MaxBytes-len(kept), 0))
	}
	out.Text, out.Secrets = redact.Render(out.Text)
	return out, nil
}

// fit returns as much of a digest as there is room for, still masked.
func (t Transcript) fit(d digest, shape Shape) Output {
	const gapBytes = 40
	texts := d.texts()
	out := Output{Text: strings.Join(texts, "\n"), Missed: d.lost > 0, Folded: d.folded}
	if d.headEnd == len(d.lines) && d.tailStart == 0 && len(out.Text) <= shape.MaxBytes {
		return out
	}

	all := Transcript{Recent: terminal.Text{Lines: texts, End: int64(len(d.lines))}}
	room := max(shape.MaxBytes-gapBytes, 0)
	kept := shape.kept()
	// These lines are all in memory, so neither call can fail.
	head, _ := all.startOf(context.Background(), Position{}, int64(d.headEnd), Size{Bytes: max((room-len(kept))*3/10, 1)})
	rest := Size{Bytes: max(room-len(kept)-len(head.masked), 1)}
	end, _ := all.endOf(context.Background(), Position{Line: int64(d.tailStart)}, terminal.Latest, rest)
	if !shape.isLackingIn(head.masked + "\n" + end.masked) {
		kept = ""
	}

	omittedFrom, omittedTo := d.from, d.to
	out.OmittedCursor = t.CursorAtLine(omittedFrom)
	if head.rows > 0 {
		last := d.lines[head.rows-1]
		omittedFrom, out.OmittedCursor = last.next, t.CursorAtLine(last.next)
		if part := head.masked[strings.LastIndexByte(head.masked, '\n')+1:]; part != last.text {
			out.OmittedCursor = t.cursorAt(last.line, d.skippedOn(last.line)+part)
		}
	}
	if end.rows > 0 {
		omittedTo = d.lines[end.first].line
	}
	if out.OmittedLines = max(omittedTo-omittedFrom, 0); !t.Losses.LineCount {
		out.OmittedLines += d.lost
	}
	out.Text = tail(head.masked+"\n"+Gap(out.OmittedLines)+"\n"+kept+end.masked, shape.MaxBytes)
	return out
}

// Gap returns the line that stands in an [Output] for its omitted middle.
func Gap(omittedLines int64) string {
	if omittedLines == 0 {
		return "[… cut …]"
	}
	return fmt.Sprintf("[… %d lines cut …]", omittedLines)
}
