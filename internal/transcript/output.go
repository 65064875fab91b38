package transcript

import (
	"context"
	"fmt"

	"termpilot/internal/redact"
)

// Output is what a command printed. If that is too long, its middle is left out.
type Output struct {
	Text    string
	Secrets int  // that are masked in Text
	Missed  bool // the terminal no longer has some of it

	OmittedCursor string // where the middle starts, if it was left out
	OmittedLines  int64  // the whole lines that were left out
	CutInLine     bool   // the part after the middle starts partway through a line
}

// Output returns the text from a position up to a line. If that is over maxBytes, it
// returns the start and a longer end, since that is where errors and summaries are.
func (t Transcript) Output(ctx context.Context, from Position, to int64, maxBytes int) (Output, error) {
	from, wiped := t.skipWiped(from)
	end, err := t.endOf(ctx, from, to, Size{Bytes: maxBytes})
	out, masked := Output{Missed: wiped || end.Missed}, end.masked
	if err == nil && end.Cut {
		const gapBytes = 40
		room := max(maxBytes-gapBytes, 0)
		var start Excerpt
		if start, err = t.startOf(ctx, from, to, Size{Bytes: max(room*3/10, 1)}); err != nil {
			return Output{}, err
		}
		end, err = t.endOf(ctx, from, to, Size{Bytes: max(room-len(start.masked), 1)})
		out.OmittedLines = max(end.first-start.first-int64(start.Lines), 0)
		if start.Missed && t.Numbering.Exact {
			out.OmittedLines += start.first - from.Line // those that have left the scrollback
		}
		out.Missed, out.OmittedCursor, out.CutInLine = out.Missed || start.Missed, start.Cursor, end.Partial
		masked = tail(start.masked+"\n"+Gap(out.OmittedLines)+"\n"+end.masked, maxBytes)
	}
	out.Text, out.Secrets = redact.Render(masked)
	return out, err
}

// Gap returns the line that stands in an [Output] for its omitted middle.
func Gap(omittedLines int64) string {
	if omittedLines == 0 {
		return "[… cut …]"
	}
	return fmt.Sprintf("[… %d lines cut …]", omittedLines)
}
