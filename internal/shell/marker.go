package shell

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Markers is a way to show where a command's output starts and ends.
type Markers string

// The ways.
const (
	// Invisible marks are escape sequences, for a terminal whose bytes termpilot can see.
	Invisible Markers = "invisible"
	// EndLine is one dim line after the output, which then starts at the command's echo.
	EndLine Markers = "end"
	// BothLines adds one before it, for a command that is too tall for its echo to be relied on.
	BothLines Markers = "both"
)

// markerRoom is more than the length of any end marker. [visibleEnd] moves back by as much.
const markerRoom = "                               "

// The printf formats of the markers. A start takes a nonce, and an end the nonce and a status.
const (
	invisibleStart = `\033]7770;%s\007`
	invisibleEnd   = `\033]7770;%s exit %s\007`
	noStart        = `%.0s`
	visibleStart   = `\033[2m[termpilot %s]\033[0m\n`
	// visibleEnd is printed wherever the output has left the cursor, since a line break first would mostly leave a blank line.
	// It makes room by inserting spaces, so it overwrites nothing, and moves to the next row if it would not fit. It also undoes
	// what would spoil the next command's output: the line-drawing characters, a scroll region, and text below the cursor.
	visibleEnd = `\033(B\033[4h ` + markerRoom + `\033[4l\033[31D\033[2m[termpilot %s, exit %s]\033[0m\r\n\0337\033[r\0338\033[J`
)

// Formats returns the printf formats of the start marker and of the end marker, each as one word.
func (m Markers) Formats() (start, end string) {
	start, end = noStart, visibleEnd
	switch m {
	case Invisible:
		start, end = invisibleStart, invisibleEnd
	case BothLines:
		start = visibleStart
	}
	return strings.ReplaceAll(start, " ", `\040`), strings.ReplaceAll(end, " ", `\040`)
}

// NewNonce returns a name for one command, which no earlier output can contain.
func NewNonce() string { return strings.ToLower(rand.Text()[:8]) }

// A Marker shows where a command's output starts or ends.
type Marker struct {
	Nonce    string
	End      bool
	ExitCode *int // nil if whoever wrote the marker did not know it
	// AfterBreak is set for an end marker that starts with a line break of its own, as an editor's does.
	AfterBreak bool
	// InText is set if text follows it on its line, so that the command had left the cursor in that.
	InText bool
}

var (
	// label matches a nonce, or the id of one of the person's commands, and then any exit code.
	label = regexp.MustCompile(`^([a-z2-7]{8}(?:-\d+)?)(?: exit (\d{1,3}|\?))?$`)
	// visible matches a marker line. That of [visibleEnd] may have output on both sides.
	visible = regexp.MustCompile(`\[termpilot ([a-z2-7]{8})(?:, exit (\d{1,3}|\?)\]|(?: exit (\d{1,3}|\?))?\]$)`)
	// editorsMarker matches the marker lines that the editor's extension writes.
	editorsMarker = regexp.MustCompile(`(?:\r\n)?\[termpilot ([a-z2-7]{8})( exit (?:\d{1,3}|\?))?\]\r\n`)
)

func newMarker(nonce, status string) Marker {
	m := Marker{Nonce: nonce, End: status != ""}
	if code, err := strconv.Atoi(status); err == nil {
		m.ExitCode = &code
	}
	return m
}

// ParseLabel reads the label of an invisible marker.
func ParseLabel(text string) (Marker, bool) {
	m := label.FindStringSubmatch(text)
	if m == nil {
		return Marker{}, false
	}
	return newMarker(m[1], m[2]), true
}

// Label returns the text inside an invisible marker, such as "abcdefgh exit 0".
func (m Marker) Label() string {
	switch {
	case !m.End:
		return m.Nonce
	case m.ExitCode == nil:
		return m.Nonce + " exit ?"
	}
	return m.Nonce + " exit " + strconv.Itoa(*m.ExitCode)
}

// CutMarker reads the last visible marker in a line, and returns the rest of the line.
func CutMarker(line string) (m Marker, rest string, ok bool) {
	const start = "[termpilot "
	if !strings.Contains(line, start) { // that is far quicker than a search from the end
		return m, line, false
	}
	at := strings.LastIndex(line, start)
	parts := visible.FindStringSubmatch(line[at:])
	if parts == nil {
		return m, line, false
	}
	m = newMarker(parts[1], parts[2]+parts[3])
	before := strings.TrimSuffix(line[:at], " ")
	after := strings.TrimPrefix(line[at+len(parts[0]):], markerRoom[min(len(parts[0]), len(markerRoom)):])
	m.AfterBreak, m.InText = parts[3] != "", strings.TrimSpace(after) != ""
	return m, strings.TrimRight(before+after, " \t"), true
}

// AddMarks takes raw output with the editor's marker lines in it, and puts an invisible mark on the command's side of each.
func AddMarks(output string) string {
	return editorsMarker.ReplaceAllStringFunc(output, func(line string) string {
		parts := editorsMarker.FindStringSubmatch(line)
		nonce, exit := parts[1], parts[2]
		mark := fmt.Sprintf("\x1b]7770;%s%s\a", nonce, exit)
		if exit == "" {
			return line + mark
		}
		return mark + line
	})
}
