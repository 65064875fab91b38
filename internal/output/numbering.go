package output

import (
	"termpilot/internal/output/scraped/ledger"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

// A Numbering gives lasting line numbers to a terminal that has none, such as a tmux pane. The
// top of its text drops away as it scrolls, so each dump of that text is compared with a
// [ledger.Ledger] of the one before. A dump is all the text, or its end if it was read
// by rows (see rows.go). The zero Numbering is ready to use.
type Numbering struct {
	// Exact is set if the backend numbers its own lines, so that none of this is needed.
	Exact bool

	uncertain bool            // for some dump, repeated lines hid how far the text had scrolled
	lastEnd   int64           // the line after the text, when it was last read with no full-screen program hiding it
	clearing  ledger.Clearing // the lines that were lost when the screen was last wiped
}

// Number returns a dump with its lines numbered to follow on from the ledger old, and the ledger for that dump.
func (n *Numbering) Number(dump terminal.Text, old ledger.Ledger) (terminal.Text, ledger.Ledger) {
	skipped := linesBeforeLedger(dump, old)
	match := old.Align(dump.Lines[skipped:])
	floor, marks := old.Floor(), old.Marks()
	switch {
	case match.Found && old.Count > 0:
		// If rows have dropped and yet nothing seems to have moved, the text repeats itself.
		match.Ambiguous = match.Ambiguous || match.First == old.Start() && hasDroppedRowsOf(dump, old) || mayHaveSlipped(dump, skipped, old)
	case !match.Found && skipped == 0 && (dump.Alternate || dump.ScreenTop == dump.Start && old.Count <= 1):
		match.First = old.Start() // a full-screen program hides the text, or there was only a prompt and it was redrawn
	default: // the lines get new numbers, with room for any above them
		room := int64(skipped) + rowsAbove(dump)
		if match.Clearing != old.Clearing && match.Clearing != (ledger.Clearing{}) {
			match.Clearing.To += room
		}
		floor, marks, match.First = match.First, nil, match.First+room
	}
	n.uncertain, n.clearing, n.lastEnd = n.uncertain || match.Ambiguous, match.Clearing, old.End()

	text := numberFrom(dump, match.First-int64(skipped), floor)
	if text.Rows != nil {
		text.Marks = marks
	}
	if text.Alternate {
		return text, old
	}
	return text, record(text, match.Clearing)
}

// numberFrom gives a dump's first line a number. It leaves out any lines that would be numbered below floor.
func numberFrom(dump terminal.Text, start, floor int64) terminal.Text {
	text := dump.From(start)
	if start < floor {
		text = withoutFirst(text, int(floor-start))
	}
	text.First = max(text.Start-rowsAbove(text), floor)
	return text
}

// record returns the ledger for a numbered text.
func record(text terminal.Text, clearing ledger.Clearing) ledger.Ledger {
	var tail *ledger.Tail
	if text.Rows != nil {
		text, tail = tailOf(text)
	}
	// Lines that have scrolled off the screen can no longer change, and nor can those above a marker.
	scrolled := int(text.ScreenTop - text.Start)
	final := scrolled
	for i := len(text.Lines) - 1; i >= final; i-- {
		if _, _, ok := shell.CutMarker(text.Lines[i]); ok {
			final = i + 1
		}
	}
	l := ledger.Record(text.Lines, ledger.Match{First: text.Start, Clearing: clearing}, scrolled, final)
	l.Tail = tail
	return l
}

// skipWiped moves a position that was on a screen which has since been wiped, as by
// `clear`, to what was written next. Reading on from where it was would take in all the scrollback.
func (t Transcript) skipWiped(p Position) (_ Position, moved bool) {
	if c := t.Numbering.clearing; c.From <= p.Line && p.Line < t.Recent.First && c.To > t.Recent.First {
		return Position{Line: c.To}, true
	}
	return p, false
}

// Uncertain reports whether some new lines may have been taken for old ones, because the text repeated itself.
func (n Numbering) Uncertain() bool { return n.uncertain }
