package output

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A shell prints a marker after a command's output, and often one before it. Each holds the command's nonce. It is an
// invisible [terminal.Mark] where termpilot sees the bytes, and elsewhere text such as "[termpilot k3vq7xna, exit 0]".

// hidden stands for a line that holds only a marker. The line keeps its number, and is left out of all that callers get.
const hidden = "\x02"

func isHidden(line string) bool { return line == hidden }

func countShown(lines []string) (n int) {
	for _, line := range lines {
		if !isHidden(line) {
			n++
		}
	}
	return n
}

// hideMarkers returns lines with their markers taken out.
func (t Transcript) hideMarkers(lines []string) []string {
	without, cloned := lines, false
	for i, line := range lines {
		m, rest, ok := shell.CutMarker(line)
		if !ok || t.OnlyMarkersOf != nil && !slices.Contains(t.OnlyMarkersOf, m.Nonce) {
			continue
		}
		if !cloned {
			without, cloned = slices.Clone(lines), true
		}
		if without[i] = cmp.Or(rest, hidden); m.AfterBreak && i > 0 && lines[i-1] == "" {
			without[i-1] = hidden
		}
	}
	return without
}

func withoutHidden(text string) string {
	if !strings.Contains(text, hidden) {
		return text
	}
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), isHidden), "\n")
}

// EndsInText reports whether a command's visible end marker is in the middle of its output, and so may have erased some of that.
func EndsInText(text terminal.Text, nonce string) bool {
	return slices.ContainsFunc(text.Lines[max(len(text.Lines)-2*PromptLines, 0):], func(line string) bool {
		m, _, _ := shell.CutMarker(line)
		return m.InText && m.Nonce == nonce
	})
}

// HasStrayed reports whether a command's end mark says that it drew above its own output.
func HasStrayed(text terminal.Text, nonce string) bool {
	return slices.ContainsFunc(text.Marks, func(m terminal.Mark) bool { return m.Strayed && strings.HasPrefix(m.Label, nonce+" ") })
}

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

// ShowsMarkers reports whether the text will have a command's start marker, and its end marker.
func (t Transcript) ShowsMarkers(run *store.Run) (start, end bool) {
	if run == nil || run.Nonce == "" {
		return false, false
	}
	end = run.Markers != shell.Invisible || t.HasMarks
	return end && run.Markers != shell.EndLine, end
}

// BetweenMarkers returns the output of a command, if text holds its start marker, and its end marker or no end so far.
func BetweenMarkers(text terminal.Text, id string, isRunning bool) (site Site, ok bool) {
	start, started := FindStart(text, id)
	if end, _, ended := FindEnd(text, id); started && ended {
		return Site{From: Position{Line: start}, To: max(start, end), Found: true}, true
	}
	return Site{From: Position{Line: start}, To: text.End, Found: isRunning}, started && (isRunning || text.Behind)
}

// searchedBytes is how much of a terminal's text is looked through for a command's echo or its visible marker.
const searchedBytes = 1 << 20

// Searchable returns as much of the text as is looked through for an echo or a marker, with no secret masked.
func (t Transcript) Searchable(ctx context.Context) (terminal.Text, error) {
	if t.Recent.Start <= t.Recent.First {
		return t.Recent, nil
	}
	return t.Fetch(ctx, terminal.Span{To: t.Recent.End, Bytes: searchedBytes, Tail: true, AllMarks: true})
}

// SearchMarker returns the line of a command's start marker or, with isEnd, of its end marker. It also looks above the latest lines.
func (t Transcript) SearchMarker(ctx context.Context, nonce string, isEnd bool) (line int64, found bool, err error) {
	if line, _, found = findMarker(t.Recent, nonce, isEnd); found || nonce == "" {
		return line, found, nil
	}
	text, err := t.Searchable(ctx)
	line, _, found = findMarker(text, nonce, isEnd)
	return line, found && line <= t.Recent.End, err
}

// IsMarker reports whether a line is a command's start marker or, with isEnd, its end marker.
func IsMarker(line, nonce string, isEnd bool) bool {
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
		if line, m, ok := MarkerOn(text, i); ok && m.Nonce == nonce && m.End == isEnd {
			return line, m.ExitCode, true
		}
	}
	return 0, nil, false
}

// MarkerOn reads the marker on text.Lines[i]. line is where the output starts or, for an end marker, the line after it.
func MarkerOn(text terminal.Text, i int) (line int64, m shell.Marker, ok bool) {
	m, rest, ok := shell.CutMarker(text.Lines[i])
	line = text.Start + int64(i)
	switch {
	case !m.End, rest != "": // an end marker may share the output's last line
		line++
	case m.AfterBreak && i > 0 && text.Lines[i-1] == "":
		line--
	}
	return line, m, ok
}
