package transcript

import (
	"termpilot/internal/ledger"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

// A Numbering gives lasting line numbers to a terminal that can only be read as a
// whole dump, such as a tmux pane. The dump's top drops away as it scrolls, so each
// dump is compared with a [ledger.Ledger] of the one before. The zero Numbering is ready to use.
type Numbering struct {
	// Exact is set if the backend numbers its own lines, so that none of this is needed.
	Exact bool

	uncertain bool            // for some dump, repeated lines hid how far the text had scrolled
	clearing  ledger.Clearing // the lines that were lost when the screen was last wiped
}

// Number returns a dump with its lines numbered to follow on from the ledger old, and the ledger for that dump.
func (n *Numbering) Number(dump terminal.Text, old ledger.Ledger) (terminal.Text, ledger.Ledger) {
	match := old.Align(dump.Lines)
	if !match.Found && (dump.Alternate || dump.ScreenTop == 0 && old.End()-old.Start() <= 1) {
		match.First = old.Start() // a full-screen program hides the text, or there was only a prompt and it was redrawn
	}
	n.uncertain, n.clearing = n.uncertain || match.Ambiguous, match.Clearing

	// Lines that have scrolled off the screen can no longer change, and nor can those above a marker.
	scrolled := int(dump.ScreenTop)
	final := scrolled
	for i := len(dump.Lines) - 1; i >= final; i-- {
		if _, ok := shell.ParseMarker(dump.Lines[i]); ok {
			final = i + 1
		}
	}
	dump.Start, dump.First = match.First, match.First
	dump.End += match.First
	dump.ScreenTop += match.First
	if dump.Alternate {
		return dump, old
	}
	return dump, ledger.Record(dump.Lines, match, scrolled, final)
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
