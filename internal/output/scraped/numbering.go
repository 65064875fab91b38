package scraped

import (
	"termpilot/internal/output"
	"termpilot/internal/output/scraped/ledger"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

// number gives a dump's lines numbers that follow on from the ledger of the dump before, and returns the ledger for this one.
// A dump is all the text, or its end if it was read by rows.
func number(dump terminal.Text, old ledger.Ledger) (terminal.Text, ledger.Ledger, output.Losses) {
	skipped := linesBeforeLedger(dump, old)
	match := old.Align(dump.Lines[skipped:])
	floor, marks := old.Floor(), old.Marks()
	switch {
	case match.Found && old.Count > 0:
		// If rows have dropped and yet nothing seems to have moved, the text repeats itself.
		seemsStill := match.First == old.Start() && hasDroppedRowsOf(dump, old)
		match.Ambiguous = match.Ambiguous || seemsStill || mayHaveSlipped(dump, skipped, old)
	case !match.Found && skipped == 0 && (dump.Alternate || dump.ScreenTop == dump.Start && old.Count <= 1):
		match.First = old.Start() // a full-screen program hides the text, or there was only a prompt and it was redrawn
	default: // the lines get new numbers, with room for any above them
		room := int64(skipped) + rowsAbove(dump)
		if match.Clearing != old.Clearing && match.Clearing != (ledger.Clearing{}) {
			match.Clearing.To += room
		}
		floor, marks, match.First = match.First, nil, match.First+room
	}
	losses := output.Losses{
		MainScreen: dump.Alternate, MainEnd: old.End(), LineCount: true, NewLines: match.Ambiguous,
		WipedFrom: match.Clearing.From, WipedTo: match.Clearing.To,
	}

	text := numberFrom(dump, match.First-int64(skipped), floor)
	if text.Rows != nil {
		text.Marks = marks
	}
	if text.Alternate {
		return text, old, losses
	}
	return text, record(text, match.Clearing), losses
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
