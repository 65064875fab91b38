// Package redact hides the secrets in terminal text, and leaves source code as it is.
//
// It takes two steps. [Mask] overwrites each secret with filler of the same
// length, before any text is searched or cut, so that no offset moves and no
// part of a secret survives a cut. [Render] then puts a label in the filler's place.
//
// To see how secrets are found, start with scan.go. It goes through each line once, and calls a rule
// wherever it meets a hint such as "password", "ghp_" or "://". Every rule takes time in proportion to the text.
package redact

import (
	"slices"
	"strings"

	"termpilot/terminal"
)

const (
	// Margin is how many lines [Mask] must be given on each side of a line, to treat it as it would in the whole text.
	Margin = 8
	// WideMargin takes the place of Margin where [NeedsContext] says so.
	WideMargin = maxKeyLines + Margin
)

// NeedsContext reports whether a line and those in its margin on one side may be
// part of something that goes on beyond them: a private key, or text that wraps over many rows.
func NeedsContext(lines []string, columns int) bool {
	fullRows := 0
	for _, line := range lines {
		if terminal.FillsRow(line, columns) {
			fullRows++
		}
	}
	return fullRows > 1 || slices.ContainsFunc(lines, hasLongBase64)
}

// Mask returns lines with their secrets overwritten. The last line is taken to be still growing, so
// the mere start of a secret is masked there. A line that fills a row of columns is also read as running
// on into the next, since editors and multiplexers wrap text without saying so.
func Mask(lines []string, columns int) []string {
	return overwrite(lines, append(find(lines, true), findWrapped(lines, columns)...))
}

// Text masks and renders a piece of text that is complete, and will not be cut.
func Text(text string) (redacted string, secrets int) {
	lines := strings.Split(text, "\n")
	return Render(strings.Join(overwrite(lines, find(lines, false)), "\n"))
}

// A span is the part of one line that holds a secret.
type span struct {
	row, from, to int
	filler        byte
}

// overwrite returns lines with filler in each of spans. It does not change the slice that it is given.
func overwrite(lines []string, spans []span) []string {
	if len(spans) == 0 {
		return lines
	}
	masked := slices.Clone(lines)
	slices.SortStableFunc(spans, func(a, b span) int { return a.row - b.row })
	for len(spans) > 0 {
		row := spans[0].row
		line := []byte(lines[row])
		for ; len(spans) > 0 && spans[0].row == row; spans = spans[1:] {
			for i := spans[0].from; i < spans[0].to; i++ {
				line[i] = spans[0].filler
			}
		}
		masked[row] = string(line)
	}
	return masked
}
