package transcript

import (
	"fmt"
	"slices"
	"strings"

	"termpilot/terminal"
)

// Erasure returns the escape sequences that take a typed line off the screen, along with the upper
// lines of its prompt. The cursor must be on the last line of text, which is the next prompt.
// It is left at the same place in that prompt. left is the text without those lines. ok is false if the line is not all on the screen.
func Erasure(text terminal.Text, typed string) (sequences string, left terminal.Text, ok bool) {
	last := len(text.Lines) - 1
	// A shell that wraps a long line by itself leaves it as several.
	start, echo := Head(strings.TrimSpace(typed), 16), last-1
	for echo >= 0 && !strings.Contains(text.Lines[echo], start) {
		echo--
	}
	if echo < 0 || text.Start+int64(echo) < text.ScreenTop || last-echo > 2*PromptLines {
		return "", text, false
	}
	rows := func(lines []string) (n int) {
		for _, line := range lines {
			n += 1 + (max(terminal.Width(line), 1)-1)/max(text.Columns, 1)
		}
		return n
	}
	// If the two prompts have the same line above them, all that lies between is a repeat. Otherwise the new one needs its upper lines.
	doomed := text.Lines[echo:last]
	if echo+1 < last && (echo == 0 || !resembles(text.Lines[echo-1], text.Lines[last-1])) {
		doomed = doomed[:1]
	}
	left = text
	left.Lines, left.End = slices.Concat(text.Lines[:echo], text.Lines[echo+len(doomed):]), text.End-int64(len(doomed))
	const saveCursor, up, deleteRows, restoreCursor = "\x1b7", "\x1b[%dA", "\x1b[%dM", "\x1b8"
	return fmt.Sprintf(saveCursor+up+deleteRows+restoreCursor+up, rows(text.Lines[echo:])-1, rows(doomed), rows(doomed)), left, true
}
