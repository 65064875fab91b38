package ledger

import (
	"bytes"
	"encoding/json"
	"hash/crc32"

	"termpilot/terminal"
)

// A Tail describes a ledger that remembers only a terminal's last lines: where those are, and what is known of the ones above.
type Tail struct {
	Row     int64           `json:"row"`             // the terminal's row on which the first remembered line began
	Columns int             `json:"columns"`         // its width then; at any other, Row means nothing
	Floor   int64           `json:"floor"`           // no line that the terminal holds has a lower number
	Marks   []terminal.Mark `json:"marks,omitempty"` // for the latest markers that have scrolled off the screen
}

// Floor returns the lowest number that a line above the ledger's text can have.
func (l Ledger) Floor() int64 {
	if l.Tail == nil {
		return l.First
	}
	return l.Tail.Floor
}

// Marks returns those of the ledger's [Tail], if it has one.
func (l Ledger) Marks() []terminal.Mark {
	if l.Tail == nil {
		return nil
	}
	return l.Tail.Marks
}

// Begins reports whether lines begin as the ledger's text did, for as far as that was above the screen.
func (l Ledger) Begins(lines []string) bool {
	if l.Count > window || l.Scrolled > int64(min(len(lines), len(l.hashes))) {
		return false
	}
	for i := range l.Scrolled {
		if hash(lines[i]) != l.hashes[i] {
			return false
		}
	}
	return true
}

// BeginsWhole reports whether lines begin with all of the ledger's text. Only its last line may have changed, by being typed on.
func (l Ledger) BeginsWhole(lines []string) bool {
	l.Scrolled = l.Count - 1
	return l.Begins(lines) && l.lastLineSurvives(lines)
}

// A storedTail follows the rest of a ledger, where releases that know nothing of it do not look.
// They leave it there when they overwrite the rest, so it says which ledger it belongs to.
type storedTail struct {
	Tail
	Checksum uint32 `json:"checksum"`
}

// appendTo appends t, unless it is nil, to the rest of a stored ledger.
func (t *Tail) appendTo(rest []byte) []byte {
	if t == nil {
		return rest
	}
	stored, _ := json.Marshal(storedTail{*t, crc32.ChecksumIEEE(rest)}) // these types cannot fail
	return append(rest, stored...)
}

// tailAfter returns the tail that follows the first n bytes of a stored ledger, or nil.
func tailAfter(data []byte, n int) *Tail {
	var stored storedTail
	isReadable := n < len(data) && json.NewDecoder(bytes.NewReader(data[n:])).Decode(&stored) == nil
	if !isReadable || stored.Checksum != crc32.ChecksumIEEE(data[:n]) {
		return nil
	}
	return &stored.Tail
}
