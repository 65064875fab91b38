package output

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"

	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// The echo of some input is the terminal showing what was typed. Output starts after
// it. Input may hold secrets, so only its hashes are kept to find the echo by.

const (
	// maxEchoes is how many lines of one input are looked for.
	maxEchoes = 32
	// maxEchoBytes is how far into a line the end of an echo is looked for.
	maxEchoBytes = 4 * shell.MaxLine
	// PromptLines is how far above its last line a prompt may be redrawn when a command is entered.
	PromptLines = 4
)

// Fingerprint returns what is needed to find the echo of input that is about to be typed.
func (t Transcript) Fingerprint(input string) store.Typed {
	typed := store.Typed{Line: max(t.Recent.End-1, t.Recent.First), Column: len(t.Recent.Last())}
	for line := range strings.FieldsFuncSeq(input, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if echo := EchoOf(line); echo.Size > 0 && len(typed.Echoes) < maxEchoes {
			typed.Echoes = append(typed.Echoes, echo)
		}
	}
	return typed
}

// EchoOf returns what recognises one typed line on the screen.
func EchoOf(line string) store.Echo {
	line = withoutSpaces(line)
	return store.Echo{Size: len(line), Hash: crc32.ChecksumIEEE([]byte(line))}
}

// EndsWith reports whether a line of the screen ends in an echo. Any line ends in the zero Echo.
func EndsWith(line string, e store.Echo) bool { return endsWithEcho(withoutSpaces(line), e) }

// withoutSpaces removes the spaces, which line editors add and terminals trim.
func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func endsWithEcho(text string, e store.Echo) bool {
	return len(text) >= e.Size && crc32.ChecksumIEEE([]byte(text[len(text)-e.Size:])) == e.Hash
}

// An EchoSite is what the terminal shows where some input was typed.
type EchoSite struct {
	Echoed bool
	// After is the position that follows the echo of its first line or, if there is none, where the text ended before the input.
	After Position

	text  terminal.Text
	typed store.Typed
}

// FindEcho looks at the place where some input was typed.
func (t Transcript) FindEcho(ctx context.Context, typed store.Typed) (EchoSite, error) {
	span := terminal.Span{From: typed.Line - PromptLines, To: terminal.Latest, Lines: 48, Bytes: 16 << 10}
	if len(typed.Echoes) > 1 {
		span.Lines, span.Bytes = 2000, 1<<20 // behind ssh, a long command is typed as many lines
	}
	text, err := t.unmasked(ctx, span)
	site := EchoSite{After: Position{typed.Line, typed.Column}, text: text, typed: typed}
	if len(typed.Echoes) > 0 {
		if after, echoed := afterEcho(text, typed.Line, typed.Echoes[0]); echoed {
			site.After, site.Echoed = after, true
		}
	}
	return site, err
}

// ChangesAfter returns what has appeared since some input was typed, apart from the echo of its first line.
func (t Transcript) ChangesAfter(ctx context.Context, typed store.Typed) (Changes, error) {
	site, err := t.FindEcho(ctx, typed)
	if site.Echoed {
		site.After = site.afterBlankRow(site.After)
	}
	c, index := t.findCursor(typed.Cursor)
	if err != nil || index < 0 {
		return Changes{From: site.After}, err
	}
	news, err := t.ChangesSince(ctx, typed.Cursor)
	if site.Echoed && !c.alternate {
		news.From = site.After
	}
	return news, err
}

// StartMarker is [FindStart] among the lines that follow the input.
func (l EchoSite) StartMarker(nonce string) (line int64, ok bool) { return FindStart(l.text, nonce) }

// A CommandEcho is how much of a command has been echoed.
type CommandEcho int

// The amounts.
const (
	NoEcho   CommandEcho = iota
	SomeEcho             // its first lines
	AllEcho
)

// AfterCommand returns the position that follows the echo of all of a command's lines, and its shell's preamble.
// It also looks a little above the prompt's line, since some themes redraw a tall prompt as a short one when a command is entered.
func (l EchoSite) AfterCommand(run *store.Run) (Position, CommandEcho) {
	if len(l.typed.Echoes) == 0 {
		return Position{}, NoEcho
	}
	after, ok := l.After, l.Echoed
	prompt, _ := l.text.Select(terminal.Span{From: l.typed.Line, To: l.typed.Line + 1})
	isUntouched := l.text.End-1 == l.typed.Line && len(prompt.Last()) == l.typed.Column
	for n := min(l.typed.Line, lineAfter(l.text)) - 1; !ok && !isUntouched && n >= l.text.Start; n-- {
		line := l.text.Lines[n-l.text.Start]
		if m, _, isMarker := shell.CutMarker(line); isMarker && m.Nonce != run.Nonce {
			break // what is above it belongs to an earlier command
		}
		after, ok = Position{Line: n + 1}, endsWithEcho(withoutSpaces(terminal.WithoutRightPrompt(line, l.text.Columns)), l.typed.Echoes[0])
	}
	if !ok {
		return Position{}, NoEcho
	}
	if run.Nonce == "" { // it was sent as keys, so each of its lines runs before the next is echoed
		return l.afterBlankRow(after), AllEcho
	}
	for _, echo := range l.typed.Echoes[1:] {
		next, echoed := afterEcho(l.text, after.Line, echo)
		if !echoed {
			return after, SomeEcho
		}
		after = next
	}
	if run.Shell.Editing && run.Shell.Dialect.Traits().SkipsRow {
		after = l.afterBlankRow(after)
	}
	if run.Preamble > 0 {
		after = Position{Line: after.Line + int64(run.Preamble)}
	}
	return after, AllEcho
}

// afterBlankRow moves the position that follows an echo past a blank row that is no output.
// After an echo that fills its row, most line editors have moved to the next one before Enter does.
func (l EchoSite) afterBlankRow(after Position) Position {
	around, _ := l.text.Select(terminal.Span{From: after.Line - 1, To: after.Line + 1})
	if after.Column == 0 && len(around.Lines) == 2 && terminal.FillsRow(around.Lines[0], l.text.Columns) && around.Last() == "" {
		after.Line++
	}
	return after
}

// afterEcho returns the position that follows an echo that begins on a line, or a little below. The echo usually
// ends a line. One that fills its row exactly is joined to the output beneath it, so row ends are tried too.
func afterEcho(text terminal.Text, from int64, echo store.Echo) (Position, bool) {
	var above string
	ends := func(text string) bool { return endsWithEcho(above+withoutSpaces(text), echo) }
	for i, line := range text.Lines {
		n := text.Start + int64(i)
		if n < from {
			continue
		}
		if ends(line) || ends(terminal.WithoutRightPrompt(line, text.Columns)) {
			return Position{Line: n + 1}, true
		}
		width := 0
		for column, r := range Head(line, maxEchoBytes) {
			if width > 0 && width%max(text.Columns, 1) == 0 && ends(line[:column]) {
				return Position{n, column}, true
			}
			width += terminal.RuneWidth(r)
		}
		// Go on only while this line could be the prompt, or part of the echo.
		above += withoutSpaces(line)
		if n > from+PromptLines && len(above) > echo.Size {
			break
		}
	}
	return Position{}, false
}

// NeedsStartMarker reports whether the echo of a command could not be relied on to show where its output starts. A line editor shows only as much as fits the screen.
func NeedsStartMarker(command string, text terminal.Text) bool {
	const leastUsualHeight = 24
	rows := PromptLines + 1
	for line := range strings.SplitSeq(command, "\n") {
		rows += terminal.RowsOf(line, text.Columns)
	}
	redraws := strings.ContainsFunc(command, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
	return rows > min(cmp.Or(text.Height, leastUsualHeight), maxEchoes) || len(command) > maxEchoBytes/2 || redraws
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
