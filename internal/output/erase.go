package output

import (
	"fmt"
	"slices"
	"strings"

	"termpilot/terminal"
)

// Erasable returns a line that is to be typed after an empty prompt, in a form whose rows [Erasure] can count.
// After a line that ends just at the margin, zsh leaves a blank row that no text shows, and bash does not. So such a line is made longer.
func Erasable(prompt, line string, columns int) string {
	if !reachesMargin(terminal.WithoutRightPrompt(prompt, columns)+line, columns) {
		return line
	}
	return line + strings.Repeat(" ", mostSpaces) + ";"
}

// Erasure returns the escape sequences that take some typed lines off the screen, along with what lies between them and the
// upper lines of their prompt. The cursor must be on the last line of text, which is the next prompt. It is left
// at the same place in that prompt. left is the text without those lines. ok is false if they are not all on the screen.
func Erasure(text terminal.Text, typed ...string) (sequences string, left terminal.Text, ok bool) {
	last := len(text.Lines) - 1
	// A shell that wraps a long line by itself leaves it as several.
	start, echo := Head(strings.TrimSpace(typed[0]), 24), last-1
	for echo >= 0 && !strings.Contains(text.Lines[echo], start) {
		echo--
	}
	if echo < 0 || text.Start+int64(echo) < text.ScreenTop || last-echo > 2*PromptLines*len(typed) {
		return "", text, false
	}
	rows := func(lines []string) (n int) {
		for _, line := range lines {
			n += terminal.RowsOf(line, text.Columns)
		}
		return n
	}
	// If the two prompts have the same line above them, all that lies between is a repeat. Otherwise the new one needs its upper lines.
	doomed := text.Lines[echo:last]
	if echo+1 < last && (echo == 0 || !resembles(text.Lines[echo-1], text.Lines[last-1])) {
		doomed = doomed[:linesThrough(doomed, typed[len(typed)-1])]
	}
	left = text
	left.Lines, left.End = slices.Concat(text.Lines[:echo], text.Lines[echo+len(doomed):]), text.End-int64(len(doomed))
	const saveCursor, up, deleteRows, restoreCursor = "\x1b7", "\x1b[%dA", "\x1b[%dM", "\x1b8"
	return fmt.Sprintf(saveCursor+up+deleteRows+restoreCursor+up, rows(text.Lines[echo:])-1, rows(doomed), rows(doomed)), left, true
}

// linesThrough returns how many of lines there are up to the end of some typed text, or 1 if that does not show.
func linesThrough(lines []string, typed string) int {
	for n := 1; n <= len(lines); n++ {
		if strings.HasSuffix(withoutSpaces(strings.Join(lines[:n], "")), tail(withoutSpaces(typed), 24)) {
			return n
		}
	}
	return 1
}
