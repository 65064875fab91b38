package transcript

import (
	"context"
	"strings"

	"termpilot/internal/redact"
	"termpilot/terminal"
)

// A Size limits an [Excerpt].
type Size struct {
	Lines int // zero is no limit
	Bytes int
}

// An Excerpt is as much of some text as fits a [Size].
type Excerpt struct {
	Lines   int
	Cut     bool   // some of what was asked for did not fit
	Missed  bool   // the terminal no longer has some of it
	Partial bool   // it starts partway through a line
	Cursor  string // at its end

	masked string
	first  int64 // the line that it starts on
}

// Text returns the excerpt, and the number of secrets that are masked in it.
func (e Excerpt) Text() (text string, secrets int) { return redact.Render(e.masked) }

// Since returns the start of what is new since a cursor was given out.
func (t Transcript) Since(ctx context.Context, cursor string, size Size) (Excerpt, error) {
	from, err := t.Resolve(ctx, cursor)
	if err != nil {
		return Excerpt{}, err
	}
	from, wiped := t.skipWiped(from)
	e, err := t.startOf(ctx, from, terminal.Latest, size)
	e.Missed = e.Missed || wiped || t.Numbering.uncertain
	if err == nil && e.Lines == 0 {
		e.Cursor, err = t.EndCursor(ctx)
	}
	return e, err
}

// Screen returns what is on the screen, or as much of its end as fits.
func (t Transcript) Screen(ctx context.Context, maxBytes int) (Excerpt, error) {
	return t.endOf(ctx, Position{Line: t.Recent.ScreenTop}, terminal.Latest, Size{Bytes: maxBytes})
}

// Last returns the last lines, having left skip lines off the end.
func (t Transcript) Last(ctx context.Context, skip int, size Size) (Excerpt, error) {
	var top Position
	if t.Recent.Clipped {
		top.Line = -1 // there was text before line zero
	}
	e, err := t.endOf(ctx, top, max(t.Recent.End-int64(skip), 0), size)
	hasLostAny := t.Recent.Clipped || t.Recent.Rows == nil // lines that were read by rows need not start at zero
	e.Missed = e.Missed && hasLostAny && !e.Cut            // after a cut, what is lost would not have fitted anyway
	return e, err
}

// startOf returns the start of the text from a position up to a line. It ends on a whole line if it can.
func (t Transcript) startOf(ctx context.Context, from Position, to int64, size Size) (Excerpt, error) {
	text, skipped, err := t.linesFrom(ctx, from, terminal.Span{To: to, Lines: size.Lines, Bytes: size.Bytes})
	if size.Lines > 0 {
		text.Lines = text.Lines[:min(len(text.Lines), size.Lines)]
	}
	all := strings.Join(text.Lines, "\n")
	e := Excerpt{masked: Head(all, size.Bytes), first: text.Start, Partial: skipped != "", Missed: from.Line < text.First}
	if i := strings.LastIndexByte(e.masked, '\n'); i > 0 && len(e.masked) < len(all) && all[len(e.masked)] != '\n' {
		e.masked = e.masked[:i]
	}
	if len(text.Lines) == 0 {
		return e, err
	}
	e.Lines = 1 + strings.Count(e.masked, "\n")
	last, lastText := text.Start+int64(e.Lines)-1, e.masked[strings.LastIndexByte(e.masked, '\n')+1:]
	lastIsWhole := len(lastText) == len(text.Lines[e.Lines-1])
	e.Cut = !lastIsWhole || last+1 < min(to, t.Recent.End)
	switch {
	case lastIsWhole && e.Cut:
		e.Cursor = t.cursorAt(last+1, "")
	case e.Lines == 1:
		e.Cursor = t.cursorAt(last, skipped+lastText)
	default:
		e.Cursor = t.cursorAt(last, lastText)
	}
	return e, err
}

// endOf returns the end of the text from a position up to a line. It starts on a whole line where that costs little.
func (t Transcript) endOf(ctx context.Context, from Position, to int64, size Size) (Excerpt, error) {
	text, _, err := t.linesFrom(ctx, from, terminal.Span{To: to, Lines: size.Lines, Bytes: size.Bytes, Tail: true})
	all := strings.Join(text.Lines, "\n")
	e := Excerpt{masked: tail(all, size.Bytes), Cursor: t.cursorAfter(text)}
	e.Partial = len(e.masked) < len(all) && all[len(all)-len(e.masked)-1] != '\n'
	if stub, rest, ok := strings.Cut(e.masked, "\n"); ok && e.Partial && len(stub) <= size.Bytes/10 {
		e.masked, e.Partial = rest, false
	}
	if len(text.Lines) > 0 {
		e.Lines = 1 + strings.Count(e.masked, "\n")
	}
	e.first = lineAfter(text) - int64(e.Lines)
	firstWanted := from.Line
	if size.Lines > 0 {
		firstWanted = max(firstWanted, min(to, text.End)-int64(size.Lines))
	}
	e.Cut = len(e.masked) < len(all) || e.first > max(firstWanted, text.First) && len(all) >= size.Bytes
	e.Missed = firstWanted < text.First
	return e, err
}
