package transcript

import (
	"strings"

	"termpilot/internal/shell"
	"termpilot/terminal"
)

// A shell prints a marker before and after a command's output. Each holds the command's nonce. It is a
// line such as "[termpilot k3vq7xna exit 0]" or, in termpilot's own terminals, an invisible [terminal.Mark].

// FindStart returns the first line of a command's output, if text holds its start marker.
func FindStart(text terminal.Text, nonce string) (line int64, ok bool) {
	line, _, ok = findMarker(text, nonce, false)
	return line, ok
}

// FindEnd returns the line that follows a command's output, if text holds its end marker.
// exitCode is what the marker says, or nil if it has none.
func FindEnd(text terminal.Text, nonce string) (line int64, exitCode *int, ok bool) {
	return findMarker(text, nonce, true)
}

// isMarker reports whether a line is a command's start marker or, with isEnd, its end marker.
func isMarker(line, nonce string, isEnd bool) bool {
	_, _, ok := findMarker(terminal.Text{Lines: []string{line}}, nonce, isEnd)
	return ok
}

func findMarker(text terminal.Text, nonce string, isEnd bool) (line int64, exitCode *int, ok bool) {
	if nonce == "" { // a command that was sent as keys has no markers
		return 0, nil, false
	}
	for _, mark := range text.Marks {
		if !strings.HasPrefix(mark.Label, nonce) {
			continue
		}
		if m, ok := shell.ParseLabel(mark.Label); ok && m.Nonce == nonce && m.End == isEnd {
			return mark.Line, m.ExitCode, true
		}
	}
	for i, l := range text.Lines {
		if !strings.Contains(l, nonce) {
			continue
		}
		if line, m, ok := markerOn(text, i); ok && m.Nonce == nonce && m.End == isEnd {
			return line, m.ExitCode, true
		}
	}
	return 0, nil, false
}

// markerOn reads the marker on text.Lines[i]. line is where the output starts or, for an end marker, the line after it.
func markerOn(text terminal.Text, i int) (line int64, m shell.Marker, ok bool) {
	m, ok = shell.ParseMarker(text.Lines[i])
	line = text.Start + int64(i)
	switch {
	case !m.End:
		line++
	case i > 0 && text.Lines[i-1] == "": // an end marker starts with a line break of its own
		line--
	}
	return line, m, ok
}
