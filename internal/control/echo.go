package control

import (
	"context"
	"hash/crc32"
	"strings"
	"time"

	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

const (
	maxEchoes = 32
	// promptLines is how far above its last line a prompt may be redrawn when a command is entered.
	promptLines = 4
)

// squeeze removes the spaces, which editors add and terminals trim.
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// typing returns the record of text being typed at the end of the last look.
func (v *view) typing(text string) store.Typed {
	t := store.Typed{Line: max(v.text.End-1, v.text.First), Column: len(v.text.Last()), At: time.Now(), NotHiddenBy: v.settings.Hide}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if line = squeeze(line); line != "" && len(t.Echoes) < maxEchoes {
			t.Echoes = append(t.Echoes, store.Echo{Size: len(line), Hash: crc32.ChecksumIEEE([]byte(line))})
		}
	}
	return t
}

func endsWithEcho(squeezed string, e store.Echo) bool {
	return len(squeezed) >= e.Size && crc32.ChecksumIEEE([]byte(squeezed[len(squeezed)-e.Size:])) == e.Hash
}

// afterEcho returns the position that follows an echo near the start of text.
// The echo ends a line, or else a row: one that fills its row exactly is joined
// to the output beneath it.
func afterEcho(text terminal.Text, typed store.Typed) (position, bool) {
	if len(typed.Echoes) == 0 {
		return position{}, false
	}
	from, e, seen := typed.Line, typed.Echoes[0], ""
	for i, line := range text.Lines {
		n := text.Start + int64(i)
		if n < from {
			continue
		}
		if endsWithEcho(seen+squeeze(line), e) || endsWithEcho(seen+squeeze(shell.Left(line, text.Columns)), e) {
			return position{line: n + 1}, true
		}
		width := 0
		for column, r := range headOf(line, 2*shell.MaxLine) {
			if width > 0 && width%max(text.Columns, 1) == 0 && endsWithEcho(seen+squeeze(line[:column]), e) {
				return position{n, column}, true
			}
			width += terminal.RuneWidth(r)
		}
		// Go on only while this line could be the prompt, or part of the echo.
		if seen += squeeze(line); n > from+promptLines && len(seen) > e.Size {
			break
		}
	}
	return position{}, false
}

// around returns the lines that hold the echo of something typed, and any start marker after it.
func (v *view) around(ctx context.Context, typed store.Typed) (terminal.Text, error) {
	span := terminal.Span{From: typed.Line - promptLines, To: terminal.Latest, Lines: 48, Bytes: 16 << 10}
	if len(typed.Echoes) > 1 {
		span.Lines, span.Bytes = 2000, 1<<20 // a long inline command takes many
	}
	return v.raw(ctx, span)
}

// withoutEchoes blanks the first line that echoes each of echoes.
func withoutEchoes(lines []string, echoes []store.Echo) []string {
	if len(echoes) == 0 {
		return lines
	}
	lines = append([]string(nil), lines...)
	for i := 0; i < len(lines) && len(echoes) > 0; i++ {
		if endsWithEcho(squeeze(lines[i]), echoes[0]) {
			lines[i], echoes = "", echoes[1:]
		}
	}
	return lines
}
