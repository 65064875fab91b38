package control

import (
	"context"
	"slices"
	"strings"

	"termpilot/internal/policy"
	"termpilot/terminal"
)

// An excerpt is a stretch of masked text that fits a cap.
type excerpt struct {
	text    string
	lines   int
	cut     bool   // the cap left out some of what was asked for
	missed  bool   // the backend no longer has some of it
	partial bool   // it starts partway through a line
	first   int64  // the line that it starts on
	next    string // the cursor at its end
}

// lines returns lines with their secrets masked. All text that leaves the package comes from here.
func (v *view) lines(ctx context.Context, span terminal.Span) (terminal.Text, error) {
	text, err := v.raw(ctx, span)
	if err != nil || !v.settings.Redact || len(text.Lines) == 0 {
		return text, err
	}
	// A secret can start above the lines asked for, or be known only by what follows them.
	end := text.Start + int64(len(text.Lines))
	before, err := v.context(ctx, terminal.Span{To: text.Start, Tail: true}, text.Lines[0])
	if err != nil {
		return text, err
	}
	after, err := v.context(ctx, terminal.Span{From: end, To: terminal.Latest}, text.Last())
	masked := policy.Mask(slices.Concat(before, text.Lines, after), text.Columns)
	text.Lines = masked[len(before) : len(masked)-len(after)]
	return text, err
}

// context returns the neighbours of edge that masking needs, which are usually just one.
func (v *view) context(ctx context.Context, span terminal.Span, edge string) ([]string, error) {
	span.Lines, span.Bytes = 1, 32<<10
	text, err := v.raw(ctx, span)
	if err == nil && (policy.NeedsContext(edge, text.Columns) || policy.NeedsContext(text.Last(), text.Columns)) {
		span.Lines = policy.KeyLines
		text, err = v.raw(ctx, span)
	}
	return text.Lines, err
}

// stretch returns the masked lines from a position to a line, and the part of
// the first that comes before the position. A line of which nothing is left is dropped.
func (v *view) stretch(ctx context.Context, from position, span terminal.Span) (text terminal.Text, skipped string, err error) {
	span.From = from.line
	if from.column > 0 {
		span.Bytes += from.column
		if span.Lines > 0 && !span.Tail {
			span.Lines++
		}
	}
	if text, err = v.lines(ctx, span); err != nil || from.column == 0 || text.Start != from.line || len(text.Lines) == 0 {
		return text, "", err
	}
	skipped = headOf(text.Lines[0], from.column)
	if len(skipped) == len(text.Lines[0]) {
		text.Start, text.Lines = text.Start+1, text.Lines[1:]
		return text, "", nil
	}
	text.Lines = append([]string{text.Lines[0][len(skipped):]}, text.Lines[1:]...)
	return text, skipped, nil
}

// forward returns the start of the text from a position to a line. A count of zero is no limit.
func (v *view) forward(ctx context.Context, from position, to int64, count, limit int) (excerpt, error) {
	text, skipped, err := v.stretch(ctx, from, terminal.Span{To: to, Lines: count, Bytes: limit})
	if count > 0 {
		text.Lines = text.Lines[:min(len(text.Lines), count)]
	}
	all := strings.Join(text.Lines, "\n")
	e := excerpt{text: headOf(all, limit), first: text.Start, partial: skipped != "", missed: from.line < text.First}
	if i := strings.LastIndexByte(e.text, '\n'); i > 0 && len(e.text) < len(all) && all[len(e.text)] != '\n' {
		e.text = e.text[:i]
	}
	if len(text.Lines) == 0 {
		return e, err
	}
	e.lines = 1 + strings.Count(e.text, "\n")
	last, prefix := text.Start+int64(e.lines)-1, e.text[strings.LastIndexByte(e.text, '\n')+1:]
	whole := len(prefix) == len(text.Lines[e.lines-1])
	e.cut = !whole || last+1 < min(to, v.text.End)
	switch {
	case whole && e.cut:
		e.next = v.cursorAt(last+1, "")
	case e.lines == 1:
		e.next = v.cursorAt(last, skipped+prefix)
	default:
		e.next = v.cursorAt(last, prefix)
	}
	return e, err
}

// backward returns the end of the text from a position to a line. A count of zero is no limit.
func (v *view) backward(ctx context.Context, from position, to int64, count, limit int) (excerpt, error) {
	text, _, err := v.stretch(ctx, from, terminal.Span{To: to, Lines: count, Bytes: limit, Tail: true})
	all := strings.Join(text.Lines, "\n")
	e := excerpt{text: tailOf(all, limit), next: v.cursorAfter(text)}
	e.partial = len(e.text) < len(all) && all[len(all)-len(e.text)-1] != '\n'
	if stub, rest, ok := strings.Cut(e.text, "\n"); ok && e.partial && len(stub) <= limit/10 {
		e.text, e.partial = rest, false // start on a whole line, where that costs little
	}
	if len(text.Lines) > 0 {
		e.lines = 1 + strings.Count(e.text, "\n")
	}
	e.first = text.Start + int64(len(text.Lines)-e.lines)
	wanted := from.line
	if count > 0 {
		wanted = max(wanted, min(to, text.End)-int64(count))
	}
	e.cut = len(e.text) < len(all) || e.first > max(wanted, text.First) && len(all) >= limit
	e.missed = wanted < text.First
	return e, err
}

// endCursor returns the cursor after all the text of the last look.
func (v *view) endCursor(ctx context.Context) (string, error) {
	text, err := v.lines(ctx, terminal.Span{To: terminal.Latest, Lines: 1, Tail: true})
	return v.cursorAfter(text), err
}
