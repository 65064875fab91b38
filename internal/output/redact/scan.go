package redact

import (
	"slices"
	"strings"
	"sync"
)

// A scan looks for the secrets in some lines.
type scan struct {
	lines   []string
	growing bool // the last line may be only half printed
	found   []span

	cursor
}

// A cursor is the line that is being scanned, and how far each rule has read it.
// A rule ignores hints in text that it has read already, so that it cannot be made to read the same text again and again.
type cursor struct {
	row  int
	line string

	maskedTo, namesTo, tokensTo int
	argumentsTo                 [len(programs)]int
}

// find returns the secrets in lines. growing says that the last line may be only half printed.
func find(lines []string, growing bool) []span {
	s := scan{lines: lines, growing: growing}
	s.scanAll()
	return s.found
}

// scanAll scans every line. Their order does not matter, so the parts of a long text are scanned at the same time.
func (s *scan) scanAll() {
	const linesPerPart = 1000
	found := make([][]span, len(s.lines)/linesPerPart+1)
	scanPart := func(i int) {
		part := scan{lines: s.lines, growing: s.growing}
		for row := i * linesPerPart; row < min((i+1)*linesPerPart, len(s.lines)); row++ {
			part.scanLine(row)
		}
		found[i] = part.found
	}
	var others sync.WaitGroup
	for i := 1; i < len(found); i++ {
		others.Go(func() { scanPart(i) })
	}
	scanPart(0)
	s.scanUnmarkedKeys()
	others.Wait()
	s.found = append(slices.Concat(found...), s.found...)
}

// A hint is some text, of at least three bytes, that a secret may be near.
type hint struct {
	text    string
	anyCase bool
	// rule looks for the secret, given the place of the text in the current line.
	rule func(s *scan, at int)
}

// A hintIndex finds hints by a hash of their first three bytes.
type hintIndex struct {
	groupOf [1 << 15]uint8
	groups  [][]hint // the first is empty
}

// roll adds a byte to a hash, whose low 15 bits then depend on the last three bytes but not on their case.
func roll(hash uint32, c byte) uint32 { return hash<<5 | uint32(c&31) }

func (x *hintIndex) add(h hint) {
	hash := roll(roll(roll(0, h.text[0]), h.text[1]), h.text[2])
	if x.groupOf[hash] == 0 {
		x.groupOf[hash], x.groups = uint8(len(x.groups)), append(x.groups, nil)
	}
	x.groups[x.groupOf[hash]] = append(x.groups[x.groupOf[hash]], h)
}

// next returns the first place in line, at or after from, where a group of hints may start. The group is zero if there is none.
func (x *hintIndex) next(line string, from int) (at int, group uint8) {
	if from+2 >= len(line) {
		return 0, 0
	}
	hash := roll(roll(0, line[from]), line[from+1])
	for i, c := range []byte(line[from+2:]) {
		hash = roll(hash, c)
		if group := x.groupOf[hash%uint32(len(x.groupOf))]; group != 0 {
			return from + i, group
		}
	}
	return 0, 0
}

var hints = sync.OnceValue(func() *hintIndex {
	x := &hintIndex{groups: [][]hint{nil}}
	for _, format := range tokenFormats {
		for prefix := range strings.FieldsSeq(format.prefixes) {
			x.add(hint{text: prefix, rule: func(s *scan, at int) { s.token(format, at, at+len(prefix)) }})
		}
	}
	for i, program := range programs {
		for name := range strings.SplitSeq(program.names, ",") {
			x.add(hint{text: name, rule: func(s *scan, at int) { s.arguments(i, at, at+len(name)) }})
		}
	}
	x.add(hint{text: "://", rule: (*scan).urlPassword})
	x.add(hint{text: "@tcp(", rule: (*scan).dataSourcePassword})
	x.add(hint{text: "user = ", rule: (*scan).curlUser})
	x.add(hint{text: "BUNDLE_", rule: (*scan).bundlerHost})
	x.add(hint{text: "KEY-----", rule: (*scan).keyMarker})
	x.add(hint{text: "KEY BLOCK-----", rule: (*scan).keyMarker})
	x.add(hint{text: "te-Lines: ", rule: (*scan).puttyKey})
	x.add(hint{text: base64OfBegin, rule: (*scan).encodedKey})
	x.add(hint{text: "identified by ", anyCase: true, rule: (*scan).sqlPassword})
	x.add(hint{text: "ConvertTo-SecureString ", rule: (*scan).secureString})
	for _, text := range stdinReaders {
		x.add(hint{text: text, rule: (*scan).pipedPassword})
	}
	for text := range strings.FieldsSeq(nameHints) {
		x.add(hint{text: text, anyCase: true, rule: (*scan).namedValue})
	}
	return x
})

func (s *scan) scanLine(row int) {
	s.cursor = cursor{row: row, line: s.lines[row]}
	x := hints()
	for at, group := x.next(s.line, 0); group != 0; at, group = x.next(s.line, max(at+1, s.maskedTo)) {
		for _, h := range x.groups[group] {
			if h.anyCase && hasPrefixFold(s.line[at:], h.text) || !h.anyCase && strings.HasPrefix(s.line[at:], h.text) {
				h.rule(s, at)
			}
		}
	}
	s.pgpassEntry()
}

// mask records a secret in the current line. The scan goes on after it.
func (s *scan) mask(from, to int) {
	s.maskOn(s.row, from, to)
	s.maskedTo = max(s.maskedTo, to)
}

// maskOn records a secret in any line, and does not move the scan.
func (s *scan) maskOn(row, from, to int) { s.found = append(s.found, span{row, from, to, filler}) }

// maskBlock records one line of a secret that has several.
func (s *scan) maskBlock(row, from, to int) {
	s.found = append(s.found, span{row, from, to, blockFiller})
}

// isCutShort reports whether what ends at this place may have more to come.
func (s *scan) isCutShort(row, end int) bool {
	return s.growing && row == len(s.lines)-1 && end == len(s.lines[row])
}

// lineAt returns a line, or "" if there is no such row.
func (s *scan) lineAt(row int) string {
	if row < 0 || row >= len(s.lines) {
		return ""
	}
	return s.lines[row]
}

// sharedPrefix returns the length of what a row starts with, just as the current line does: a log's prefix, say, or a line's number.
func (s *scan) sharedPrefix(row int) int {
	a, b := head(s.line, window), head(s.lines[row], window)
	i, j := 0, 0
	for i < len(a) && j < len(b) && (a[i] == b[j] || digits.has(a[i]) && digits.has(b[j])) {
		i, j = max(digits.skip(a, i), i+1), max(digits.skip(b, j), j+1)
	}
	return nameBytes.skipBack(b, j) // not the start of a word
}
