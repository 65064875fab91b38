// Package ledger gives lasting numbers to the lines of a terminal that can only
// be read as a whole, and whose old lines drop off the top.
//
// A [Ledger] remembers hashes of the last text that it saw. Given the next, it finds how many lines have dropped
// by sliding the one over the other. Say that it remembers these five lines, as 40 to 44, and the next read is on the right:
//
//	40  $ make
//	41  cc a.c
//	42  cc b.c       cc b.c    the top line is not compared, since it may have lost its first rows
//	43  cc c.c       cc c.c    the same
//	44  50%          done      nor is the last old line, which may have been redrawn
//	                 $
//
// With no line dropped, or with one, the lines that are compared differ. With two they agree, so the new
// text starts at 42, and "$" is line 45. If no shift fits, the new text starts at 46: the gap shows that text was lost.
//
// A program may redraw any line on the screen, so a shift can also fit with some lines changed. It then scores less,
// and the best score wins. A line above the screen cannot be redrawn, so a change there rules a shift out.
//
// Where a terminal can be read from a given row on, the ledger remembers only its last lines, and a [Tail] says where they are.
package ledger

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"reflect"
	"slices"
	"strings"
)

const (
	window  = 2048 // lines remembered
	version = 1
	// shortOverlapPenalty makes a short overlap count for less than a long one with a few redrawn lines.
	shortOverlapPenalty = 8
)

// A Ledger is the memory of one terminal's text. The zero Ledger has seen none.
type Ledger struct {
	header
	hashes []uint32 // of the text's last lines
	// Tail is set if the terminal held lines above those that are remembered, or may have.
	Tail *Tail
}

type header struct {
	Version  int32
	First    int64    // the number of the text's first line
	Count    int64    // its length
	Scrolled int64    // how many of its lines are above the screen
	Clearing Clearing // the latest
	Firm     int64    // how many of its lines can no longer change
	Lead     uint32   // the hash of its last line's first word, which survives typing
	LeadSize int32
}

func hash(line string) uint32 {
	h := fnv.New32a()
	_, _ = h.Write([]byte(strings.TrimRight(line, " \t"))) // white space there shows only once a line is finished
	return h.Sum32()
}

// A Clearing is a screen's text being wiped, and not scrolled away. All lines get new numbers then.
type Clearing struct {
	From int64 // the old number of the screen's first line
	To   int64 // the new number of the first line written since
}

// Record remembers lines as match numbered them. scrolled is how many of them
// are above the screen, and firm is how many, from the top, are never redrawn.
func Record(lines []string, match Match, scrolled, firm int) Ledger {
	l := Ledger{header: header{
		Version: version, First: match.First, Count: int64(len(lines)), Scrolled: int64(scrolled), Firm: int64(firm),
		Clearing: match.Clearing,
	}}
	l.hashes = make([]uint32, 0, min(len(lines), window))
	for _, line := range lines[max(len(lines)-window, 0):] {
		l.hashes = append(l.hashes, hash(line))
	}
	if len(lines) > 0 {
		lead, _, _ := strings.Cut(lines[len(lines)-1], " ")
		l.Lead, l.LeadSize = hash(lead), int32(len(lead))
	}
	return l
}

// Start returns the number that the first remembered line had.
func (l Ledger) Start() int64 { return l.First }

// End returns the number after that of the last remembered line.
func (l Ledger) End() int64 { return l.First + l.Count }

// Emptied returns the ledger for a terminal that has lost all the lines that l remembers, and some more.
func (l Ledger) Emptied() Ledger { return Ledger{header: header{Version: version, First: l.End() + 1}} }

// Equal reports whether two ledgers remember the same.
func (l Ledger) Equal(m Ledger) bool {
	return l.header == m.header && slices.Equal(l.hashes, m.hashes) && reflect.DeepEqual(l.Tail, m.Tail)
}

// A Match is the result of [Ledger.Align].
type Match struct {
	First int64 // the number of the new text's first line
	// Found is false if the texts share nothing. First then leaves a gap after the old numbers.
	Found bool
	// Ambiguous is set if the text repeats itself so that more may have dropped.
	Ambiguous bool
	Clearing  Clearing // the latest, now or before
}

// Align numbers a newer text of the same terminal.
func (l Ledger) Align(lines []string) Match {
	if l.Count == 0 {
		return Match{First: l.First, Found: true}
	}
	hashes := make([]uint32, len(lines))
	for i, line := range lines {
		hashes[i] = hash(line)
	}
	match, score := l.align(lines, hashes)
	match.Clearing = l.Clearing
	if cleared, better := l.clearing(lines, hashes); better > score && match.First != l.First {
		return cleared
	}
	return match
}

// clearing looks for the old scrollback, with other text where the screen was.
func (l Ledger) clearing(lines []string, hashes []uint32) (_ Match, score float64) {
	onScreen := int(l.Count - l.Scrolled)
	if l.Scrolled <= 0 || onScreen < 1 || onScreen >= len(l.hashes) {
		return Match{}, 0
	}
	above := l
	above.Count, above.Firm, above.hashes = l.Scrolled+1, l.Scrolled, l.hashes[:len(l.hashes)-onScreen+1]
	match, score := above.align(lines, hashes)
	dropped, skipped := int(match.First-l.First), int(l.Count)-len(l.hashes)
	top := int(l.Scrolled) // in the old text; a few more lines may have scrolled off before the wipe
	for match.Found && top < int(l.Count) && top-dropped < len(hashes) && hashes[top-dropped] == l.hashes[top-skipped] {
		top++
	}
	// If all is the same up to the last firm line, the same output has come again and pushed the old out.
	if !match.Found || l.Firm > l.Scrolled && top >= int(l.Firm)-1 {
		return Match{}, 0
	}
	first := l.End() + 1
	return Match{First: first, Clearing: Clearing{From: l.First + l.Scrolled, To: first + int64(top-dropped)}}, score
}

// align returns the best fit, and a score from 0 to 1 for it.
func (l Ledger) align(lines []string, hashes []uint32) (Match, float64) {
	best, bestScore := Match{First: l.End() + 1}, 0.0
	for dropped := range int(l.Count) {
		same, changed := l.compare(hashes, dropped)
		if dropped == 0 && changed >= 0 && l.lastLineSurvives(lines) {
			same++
		}
		if same == 0 || changed < 0 {
			continue
		}
		if score := float64(same) / float64(same+changed+shortOverlapPenalty); score > bestScore {
			best, bestScore = Match{First: l.First + int64(dropped), Found: true}, score
		}
		if changed == 0 { // a later perfect match could only be shorter
			best.Ambiguous = len(lines) <= int(l.Count) && l.repeats(hashes, dropped)
			break
		}
	}
	return best, bestScore
}

// compare tries one shift: it assumes that dropped lines have left the top, and counts the old lines that are the same
// and those that differ. It skips the last one. changed is negative if a line that is never redrawn differs.
func (l Ledger) compare(hashes []uint32, dropped int) (same, changed int) {
	count := int(l.Count)
	skipped := count - len(l.hashes)
	from := dropped
	if dropped > 0 {
		from++ // the top line may have lost its first rows
	}
	for i := max(from, skipped); i < count-1; i++ {
		old := l.hashes[i-skipped]
		switch {
		case i-dropped < len(hashes) && hashes[i-dropped] == old:
			if old != hash("") {
				same++
			}
		case i == 0 && l.Scrolled > 1: // it has lost its first rows
		case i < int(l.Firm):
			return 0, -1
		default:
			changed++
		}
	}
	return same, changed
}

func (l Ledger) lastLineSurvives(lines []string) bool {
	if int(l.Count) > len(lines) {
		return false
	}
	line := lines[l.Count-1]
	return len(line) >= int(l.LeadSize) && hash(line[:l.LeadSize]) == l.Lead
}

// repeats reports whether a text with scrollback also fits with a few more lines dropped.
func (l Ledger) repeats(hashes []uint32, dropped int) bool {
	const longestCycle, leastOverlap = 32, 200
	for more := 1; more <= longestCycle; more++ {
		if same, changed := l.compare(hashes, dropped+more); changed == 0 && same >= leastOverlap {
			return true
		}
	}
	return false
}

// Marshal returns the ledger as it is stored. It holds none of the text.
func (l Ledger) Marshal() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, l.header) // fails only for types of no fixed size
	data, _ = binary.Append(data, binary.LittleEndian, l.hashes)
	return l.Tail.appendTo(data)
}

// Unmarshal reads a stored ledger. Anything else gives one that has seen nothing.
func Unmarshal(data []byte) Ledger {
	var l Ledger
	r := bytes.NewReader(data)
	if binary.Read(r, binary.LittleEndian, &l.header) != nil || l.Version != version ||
		l.Count < 0 || l.Count > 1<<30 || l.First < 0 || l.LeadSize < 0 {
		return Ledger{}
	}
	l.hashes = make([]uint32, min(l.Count, window))
	if binary.Read(r, binary.LittleEndian, l.hashes) != nil {
		return Ledger{}
	}
	l.Tail = tailAfter(data, len(data)-r.Len())
	return l
}
