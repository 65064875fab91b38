package transcript

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"

	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

// The echo of some input is the terminal showing what was typed. Output starts after
// it. Input may hold secrets, so only its hashes are kept to find the echo by.

const (
	// maxEchoes is how many lines of one input are looked for.
	maxEchoes = 32
	// PromptLines is how far above its last line a prompt may be redrawn when a command is entered.
	PromptLines = 4
)

// Fingerprint returns what is needed to find the echo of input that is about to be typed.
func (t Transcript) Fingerprint(input string) store.Typed {
	typed := store.Typed{Line: max(t.Recent.End-1, t.Recent.First), Column: len(t.Recent.Last())}
	for line := range strings.FieldsFuncSeq(input, func(r rune) bool { return r == '\r' || r == '\n' }) {
		line = withoutSpaces(line)
		if line != "" && len(typed.Echoes) < maxEchoes {
			typed.Echoes = append(typed.Echoes, store.Echo{Size: len(line), Hash: crc32.ChecksumIEEE([]byte(line))})
		}
	}
	return typed
}

// withoutSpaces removes the spaces, which line editors add and terminals trim.
func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func endsWithEcho(text string, e store.Echo) bool {
	return len(text) >= e.Size && crc32.ChecksumIEEE([]byte(text[len(text)-e.Size:])) == e.Hash
}

// An EchoSite is what the terminal shows where some input was typed.
type EchoSite struct {
	Echoed bool
	// After is the position that follows the echo or, if there is none, where the text ended before the input.
	After Position

	text terminal.Text
}

// FindEcho looks at the place where some input was typed.
func (t Transcript) FindEcho(ctx context.Context, typed store.Typed) (EchoSite, error) {
	span := terminal.Span{From: typed.Line - PromptLines, To: terminal.Latest, Lines: 48, Bytes: 16 << 10}
	if len(typed.Echoes) > 1 {
		span.Lines, span.Bytes = 2000, 1<<20 // behind ssh, a long command is typed as many lines
	}
	text, err := t.unmasked(ctx, span)
	after, echoed := afterEcho(text, typed)
	if !echoed {
		after = Position{typed.Line, typed.Column}
	}
	return EchoSite{echoed, after, text}, err
}

// StartMarker is [FindStart] among the lines that follow the input.
func (l EchoSite) StartMarker(nonce string) (line int64, ok bool) { return FindStart(l.text, nonce) }

// afterEcho returns the position that follows the echo of the input's first line. The echo usually ends a
// line. One that fills its row exactly is joined to the output beneath it, so row ends are tried too.
func afterEcho(text terminal.Text, typed store.Typed) (Position, bool) {
	if len(typed.Echoes) == 0 {
		return Position{}, false
	}
	echo, above := typed.Echoes[0], ""
	ends := func(text string) bool { return endsWithEcho(above+withoutSpaces(text), echo) }
	for i, line := range text.Lines {
		n := text.Start + int64(i)
		if n < typed.Line {
			continue
		}
		if ends(line) || ends(terminal.WithoutRightPrompt(line, text.Columns)) {
			return Position{Line: n + 1}, true
		}
		width := 0
		for column, r := range Head(line, 2*shell.MaxLine) {
			if width > 0 && width%max(text.Columns, 1) == 0 && ends(line[:column]) {
				return Position{n, column}, true
			}
			width += terminal.RuneWidth(r)
		}
		// Go on only while this line could be the prompt, or part of the echo.
		above += withoutSpaces(line)
		if n > typed.Line+PromptLines && len(above) > echo.Size {
			break
		}
	}
	return Position{}, false
}

// withoutEchoes returns lines with the first that shows each of echoes left blank.
func withoutEchoes(lines []string, echoes []store.Echo) []string {
	if len(echoes) == 0 {
		return lines
	}
	lines = slices.Clone(lines)
	for i := 0; i < len(lines) && len(echoes) > 0; i++ {
		if endsWithEcho(withoutSpaces(lines[i]), echoes[0]) {
			lines[i], echoes = "", echoes[1:]
		}
	}
	return lines
}
