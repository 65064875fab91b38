package scraped

import (
	"context"
	"slices"

	"termpilot/internal/output"
	"termpilot/internal/output/scraped/ledger"
	"termpilot/terminal"
)

// A terminal that can be read by rows costs the same to read however long its scrollback is.
// Each read starts where the ledger's text does, a little above the screen of the read before,
// so every new line is seen and counted once. The lines above that are read only when they are asked for.
//
// Rows only say where to read. Their numbers do not last, so the text that they give is always checked.

// A rowReader reads one terminal by rows.
type rowReader struct {
	backend terminal.DumpReader
	id      string
}

// readAfter returns a dump that reaches back far enough to be numbered from a ledger.
func (r rowReader) readAfter(ctx context.Context, old ledger.Ledger) (terminal.Text, error) {
	switch {
	case old.Count == 0:
		return r.backend.ReadFromRow(ctx, r.id, terminal.Latest)
	case old.Tail != nil:
		dump, err := r.backend.ReadFromRow(ctx, r.id, old.Tail.Row)
		if _, inPlace := ledgerInPlace(dump, old); err != nil || inPlace || rowsAbove(dump) == 0 {
			return dump, err
		}
	}
	return r.backend.ReadFromRow(ctx, r.id, 0)
}

// readBack returns a numbered text with enough earlier lines added to it for span. If they are no longer there, its First says so.
func (r rowReader) readBack(ctx context.Context, text terminal.Text, span terminal.Span) (terminal.Text, error) {
	for rows := guessRows(text, span); ; rows *= 2 {
		if _, complete := text.Select(span); complete {
			return text, nil
		}
		earlier, err := r.backend.ReadFromRow(ctx, r.id, max(text.Rows.Starts[0]-rows, 0))
		if err != nil {
			return text, err
		}
		longer := prepend(text, earlier)
		if longer.Start == text.Start {
			longer.First = text.Start
		}
		text = longer
	}
}

// guessRows returns how many rows above a text are likely to hold the rest of span.
func guessRows(text terminal.Text, span terminal.Span) int64 {
	const bytesPerLine = 20
	from, to := max(span.From, text.First), min(span.To, text.End)
	if span.Tail && span.Lines > 0 {
		from = max(from, to-int64(span.Lines))
	}
	if span.Tail && span.Bytes > 0 {
		from = max(from, to-int64(span.Bytes/bytesPerLine))
	}
	lines := max(text.Start-from, 0)
	return lines + lines/4 + terminal.ContextRows // some are wrapped
}

// prepend adds to a numbered text the lines above it that another read has, if both show its first line on the same row.
func prepend(text, other terminal.Text) terminal.Text {
	if text.Rows == nil || other.Rows == nil || len(text.Lines) == 0 {
		return text
	}
	to, found := slices.BinarySearch(other.Rows.Starts, text.Rows.Starts[0])
	if !found || other.Lines[to] != text.Lines[0] || other.Start+int64(to) > other.ScreenTop {
		return text
	}
	firstRow := max(text.Rows.First, other.Rows.First)
	held, _ := slices.BinarySearch(other.Rows.Starts[:to], firstRow)
	from := max(held, to-int(text.Start-text.First))

	text.Lines, text.Start = slices.Concat(other.Lines[from:to], text.Lines), text.Start-int64(to-from)
	text.Rows = &terminal.Rows{Starts: slices.Concat(other.Rows.Starts[from:to], text.Rows.Starts), First: firstRow}
	text.First = max(text.First, text.Start-rowsAbove(text))
	return text
}

// rowsAbove returns how many rows the terminal holds above a text, which is the most lines that can be there.
func rowsAbove(text terminal.Text) int64 {
	if text.Rows == nil || len(text.Lines) == 0 {
		return 0
	}
	return max(text.Rows.Starts[0]-text.Rows.First, 0)
}

// ledgerInPlace returns the index of the dump's line at which a ledger's text begins, if that is still on the same row.
func ledgerInPlace(dump terminal.Text, l ledger.Ledger) (index int, ok bool) {
	if dump.Rows == nil || l.Tail == nil || dump.Columns != l.Tail.Columns {
		return 0, false
	}
	index, ok = slices.BinarySearch(dump.Rows.Starts, l.Tail.Row)
	return index, ok && l.Begins(dump.Lines[index:])
}

// linesBeforeLedger returns how many of a dump's lines come before a ledger's text. If that text
// is there more than once, it returns them all, so that the dump is taken for one that is wholly new.
func linesBeforeLedger(dump terminal.Text, l ledger.Ledger) int {
	if index, ok := ledgerInPlace(dump, l); ok {
		return index
	}
	if l.Floor() >= l.Start() || l.Scrolled == 0 || hasDroppedRowsOf(dump, l) {
		return 0
	}
	var places []int
	for i := range dump.Lines {
		if l.Begins(dump.Lines[i:]) {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return 0
	}
	if len(places) > 1 { // the screen may tell them apart
		places = slices.DeleteFunc(places, func(i int) bool { return !l.BeginsWhole(dump.Lines[i:]) })
	}
	if len(places) != 1 {
		return len(dump.Lines)
	}
	return places[0]
}

// hasDroppedRowsOf reports whether the start of a ledger's text has left the scrollback.
func hasDroppedRowsOf(dump terminal.Text, l ledger.Ledger) bool {
	return dump.Rows != nil && l.Tail != nil && dump.Rows.First > l.Tail.Row
}

// mayHaveSlipped reports whether a ledger's text could as well be a few lines further down a dump whose rows may have moved.
func mayHaveSlipped(dump terminal.Text, at int, l ledger.Ledger) bool {
	const longestCycle = 8
	if dump.Rows == nil || !dump.Rows.MayHaveMoved || l.Tail == nil {
		return false
	}
	for next := at + 1; next <= min(at+longestCycle, len(dump.Lines)); next++ {
		if l.Begins(dump.Lines[next:]) {
			return true
		}
	}
	return false
}

// tailOf returns the part of a numbered text that its ledger is to remember, and what that needs to know about the rest.
func tailOf(text terminal.Text) (terminal.Text, *ledger.Tail) {
	const keptMarks = 8
	if len(text.Lines) == 0 {
		return text, nil
	}
	scrolled, starts := int(text.ScreenTop-text.Start), text.Rows.Starts
	marks := slices.Clone(text.Marks)
	for i := range scrolled {
		line, marker, ok := output.MarkerOn(text, i)
		if ok && !slices.ContainsFunc(text.Marks, func(m terminal.Mark) bool { return m.Label == marker.Label() }) {
			marks = append(marks, terminal.Mark{Line: line, Label: marker.Label()})
		}
	}
	slices.SortStableFunc(marks, func(a, b terminal.Mark) int { return int(a.Line - b.Line) })

	first, _ := slices.BinarySearch(starts, starts[min(scrolled, len(starts)-1)]-terminal.ContextRows)
	first = max(min(first, scrolled-1), 0)
	marks = marks[max(len(marks)-keptMarks, 0):]
	return withoutFirst(text, first), &ledger.Tail{Row: starts[first], Columns: text.Columns, Floor: text.First, Marks: marks}
}

// withoutFirst returns a text without its first n lines.
func withoutFirst(text terminal.Text, n int) terminal.Text {
	n = min(n, len(text.Lines))
	text.Lines, text.Start = text.Lines[n:], text.Start+int64(n)
	text.ScreenTop = max(text.ScreenTop, text.Start)
	if text.Rows != nil {
		text.Rows = &terminal.Rows{Starts: text.Rows.Starts[n:], First: text.Rows.First}
	}
	return text
}
