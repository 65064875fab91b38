package redact

import (
	"encoding/base64"
	"regexp"
	"strings"
)

const (
	// maxKeyLines is the most lines that a private key is taken to have.
	maxKeyLines = 256
	// fullKeyLine is the least that any line of a key holds, bar its last ones.
	fullKeyLine = 40
	// base64OfBegin is how a PEM file starts when it is encoded once more, as in a Kubernetes secret.
	base64OfBegin = "LS0tLS1CRUdJTi"
)

var (
	// A key's line may end in a string's quotes, a table's edge or what cat -A shows for a line's end.
	lineEnding = regexp.MustCompile(`(?:\\[rn]|\^M|["', \t$|│\\]| \+)*$`)
	keyHeader  = regexp.MustCompile(`^[^A-Za-z]*$|(?:Proc-Type|DEK-Info|Version|Comment): `)
	// inlineKeyBytes are those of a key on one line, as JSON and environment variables hold it.
	inlineKeyBytes = newByteSet(alphanumeric + "+/=\\ \t")
)

// keyMarker masks the body of a private key, given the "KEY-----" of its BEGIN or END line.
// It works from both ends of each key, since either may be out of sight.
func (s *scan) keyMarker(at int) {
	const longestMarker = len("-----BEGIN SSH2 ENCRYPTED PRIVATE ")
	before, after := tail(s.line[:at], longestMarker), at+strings.Index(s.line[at:], "-----")+len("-----")
	switch {
	case !strings.HasSuffix(before, "PRIVATE "):
	case strings.Contains(before, "-----END "):
		if at < 2*window && strings.Index(s.line, "-----") >= at-longestMarker { // and so the key is on the lines above
			s.maskLastKeyLines()
		}
	case !strings.Contains(before, "-----BEGIN "):
	case len(s.line)-after < fullKeyLine/4 && !alphanumerics.any(withoutLineEnding(s.line[after:])):
		s.maskKeyLines(s.row+1, +1)
	default:
		s.maskInlineKey(after)
	}
}

// puttyKey masks what follows "Private-Lines: N" in a PuTTY key file.
func (s *scan) puttyKey(at int) {
	if strings.HasSuffix(s.line[:at], "Priva") && len(s.line)-at < len("te-Lines: 1000") {
		s.maskKeyLines(s.row+1, +1)
	}
}

// encodedKey masks a PEM file in base64, if that is a private key.
func (s *scan) encodedKey(at int) {
	const enoughForMarker = 56
	marker, _ := base64.StdEncoding.DecodeString(head(s.line[at:], enoughForMarker)) // what it decodes before any error will do
	if strings.Contains(string(marker), "PRIVATE KEY") {
		end := base64Bytes.skip(s.line, at)
		if s.mask(at, end); end == len(s.line) {
			s.maskKeyLines(s.row+1, +1)
		}
	}
}

// maskInlineKey masks a key that follows its BEGIN marker on the same line.
func (s *scan) maskInlineKey(from int) {
	to := inlineKeyBytes.skip(s.line, from)
	if n := strings.Index(s.line[from:], "-----"); n >= 0 && strings.HasPrefix(s.line[from+n:], "-----END") {
		to = from + n // which takes in the headers of an encrypted key
	}
	if body := s.line[from:to]; hasLongBase64(body) || s.isCutShort(s.row, to) && looksRandom(strings.TrimSpace(body)) {
		s.mask(from, to)
	}
}

// maskKeyLines masks the lines of a key from a row on, going down or up.
func (s *scan) maskKeyLines(first, step int) {
	for row := first; 0 <= row && row < len(s.lines) && (row-first)*step < maxKeyLines; row += step {
		line := s.lines[row]
		if strings.Contains(line, "-----") || strings.Contains(line, "Private-") || strings.Contains(line, base64OfBegin) {
			return
		}
		if from, to := longBase64(line); from < to {
			s.maskBlock(row, from, to)
			continue
		}
		if (row-first)*step < Margin/2 && keyHeader.MatchString(head(line, window)) {
			continue
		}
		// A short line is the key's last, or is half printed, or is the code that follows a marker in a string.
		from, to := lastBase64(line)
		text, isAlone := line[from:to], from < to && blanks.all(line[:from])
		isLast := row != first && strings.HasSuffix(text, "=") || isAlone && len(text)%4 == 0 && looksRandom(text)
		if step > 0 && (isLast || isGenerated(text) || isAlone && s.isCutShort(row, to) && !smalls.all(text)) {
			s.maskBlock(row, from, to)
		}
		return
	}
}

// maskLastKeyLines masks the key that ends at the current line. Its last line may be short, and in PGP a checksum follows that.
func (s *scan) maskLastKeyLines() {
	const mostShortLines = 2
	firstShort := s.row
	for firstShort > max(s.row-mostShortLines, 0) && isShortKeyLine(s.lines[firstShort-1]) {
		firstShort--
	}
	hasBody := hasLongBase64(s.lineAt(firstShort - 1))
	if hasBody {
		s.maskKeyLines(firstShort-1, -1)
	}
	// With no full line in sight, it may be code that has the marker in a string.
	isBare := !quotes.any(s.line)
	for row := firstShort; row < s.row; row++ {
		from, to := lastBase64(s.lines[row])
		text := s.lines[row][from:to]
		if hasBody || isBare && len(text) >= 4 && !smalls.all(text) && from <= s.sharedPrefix(row)+1 {
			s.maskBlock(row, from, to)
		}
	}
}

func isShortKeyLine(line string) bool {
	from, to := lastBase64(line)
	return from < to && !hasLongBase64(line)
}

func withoutLineEnding(line string) string {
	return line[:len(line)-len(lineEnding.FindString(tail(line, window)))]
}

// lastBase64 returns the place of the base64 that a line ends with.
func lastBase64(line string) (from, to int) {
	to = len(withoutLineEnding(line))
	return base64Bytes.skipBack(line, to), to
}

func hasLongBase64(line string) bool {
	from, to := longBase64(line)
	return from < to
}

// longBase64 returns the place of a line's last run of base64 that is long enough to be a line of a key, or an empty place.
// There may be a log's prefix, a diff's sign or a string's quotes around it.
func longBase64(line string) (from, to int) {
	// Any such run covers one of the bytes that are tried, so most of the line is never looked at.
	for i := len(line) - fullKeyLine; i >= 0; i = from - fullKeyLine {
		from, to = base64Bytes.skipBack(line, i+1), base64Bytes.skip(line, i)
		if to-from >= fullKeyLine && !hexDigits.all(line[from:to]) {
			return from, to
		}
	}
	return 0, 0
}
