package shell

import (
	"crypto/rand"
	"regexp"
	"strconv"
	"strings"
)

// The printf formats of the markers. A start takes a nonce; an end takes the
// nonce and a status. A visible end begins a new line, whether or not the
// output ended one, so that it neither joins nor overwrites it.
const (
	visibleStart   = `\033[2m[termpilot %s]\033[0m\n`
	visibleEnd     = `\r\n\033[2m[termpilot %s exit %s]\033[0m\r\n`
	invisibleStart = `\033]7770;%s\007`
	invisibleEnd   = `\033]7770;%s exit %s\007`
)

// NewNonce returns a name for one command, which no earlier output can contain.
func NewNonce() string { return strings.ToLower(rand.Text()[:8]) }

// A Marker shows where a command's output starts or ends.
type Marker struct {
	Nonce    string
	End      bool
	ExitCode *int // nil if whoever wrote the marker did not know it
}

// label matches a nonce, or the id of one of the person's commands, and then any exit code.
var label = regexp.MustCompile(`^([a-z2-7]{8}(?:-\d+)?)(?: exit (\d{1,3}|\?))?$`)

// ParseLabel reads the label of an invisible marker.
func ParseLabel(text string) (Marker, bool) {
	m := label.FindStringSubmatch(text)
	if m == nil {
		return Marker{}, false
	}
	marker := Marker{Nonce: m[1], End: m[2] != ""}
	if code, err := strconv.Atoi(m[2]); err == nil {
		marker.ExitCode = &code
	}
	return marker, true
}

// Label is the inverse of [ParseLabel].
func (m Marker) Label() string {
	switch {
	case !m.End:
		return m.Nonce
	case m.ExitCode == nil:
		return m.Nonce + " exit ?"
	}
	return m.Nonce + " exit " + strconv.Itoa(*m.ExitCode)
}

// ParseMarker reads a visible marker. It may follow an echo that filled its row exactly.
func ParseMarker(line string) (Marker, bool) {
	line, closed := strings.CutSuffix(line, "]")
	const opening = "[termpilot "
	if i := strings.LastIndex(line, opening); closed && i >= 0 {
		return ParseLabel(line[i+len(opening):])
	}
	return Marker{}, false
}
