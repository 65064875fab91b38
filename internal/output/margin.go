package output

import (
	"slices"
	"strings"

	"termpilot/terminal"
)

// When typing reaches the margin, zsh moves to the next row by itself. The terminal then does not know that the two rows are
// one line, so the echo of a long command is several lines of the text. With 20 columns:
//
//	$ go test ./internal
//	/redact

// splitEcho returns the part of a typed line that is on the first of some lines, and how many more
// lines have the rest. If the lines do not show it split at the margin, that is all of it, and none.
func splitEcho(lines []string, typed string, columns int) (head string, more int) {
	for more = 1; more < len(lines) && lines[more] != "" && strings.Contains(typed, lines[more]); more++ {
		if strings.HasSuffix(lines[0], typed) || !reachesMargin(lines[more-1], columns) {
			break
		}
		if head, ok := cutEnds(typed, lines[1:more+1]); ok && head != "" && strings.HasSuffix(lines[0], head) {
			return head, more
		}
	}
	return typed, 0
}

// mostSpaces is how many spaces a row or a prompt is taken to end in, at most. The text leaves them out.
const mostSpaces = 2

// reachesMargin reports whether a line may have filled its last row.
func reachesMargin(line string, columns int) bool {
	return line != "" && (terminal.Width(line)+mostSpaces)%max(columns, 1) <= mostSpaces
}

// cutEnds returns text without the pieces that it ends in, or the spaces before each. ok is false if it does not end in them.
func cutEnds(text string, pieces []string) (head string, ok bool) {
	for _, piece := range slices.Backward(pieces) {
		if text, ok = strings.CutSuffix(text, piece); !ok {
			return "", false
		}
		text = strings.TrimRight(text, " ")
	}
	return text, true
}

// linesOfEcho returns how many of some lines, from the first, are the echo of a command.
// That includes the blank row that a line editor leaves after a command that ends just at the margin.
func linesOfEcho(lines []string, command string, columns int) (count int) {
	for typed := range strings.SplitSeq(command, "\n") {
		_, more := splitEcho(lines[count:], strings.TrimSpace(typed), columns)
		count = min(count+1+more, len(lines))
	}
	if count < len(lines) && lines[count] == "" && terminal.FillsRow(terminal.WithoutRightPrompt(lines[count-1], columns), columns) {
		count++
	}
	return count
}
