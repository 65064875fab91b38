package output

import (
	"cmp"
	"hash/crc32"
	"iter"
	"strings"
	"unicode"

	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// The echo of a line is the terminal showing it as it is typed. A line may hold secrets, so its echo is recognised by a hash.
// Spaces do not count, since line editors add them and terminals trim them. Nor do line breaks: when typing reaches
// the margin, zsh moves to the next row by itself, and the terminal does not know that the two are one line.
//
//	$ go test ./internal
//	/redact

const (
	// maxEchoes is how many lines of one input are looked for.
	maxEchoes = 32
	// MaxEchoBytes is how far into a line the end of an echo is looked for.
	MaxEchoBytes = 4 * shell.MaxLine
	// PromptLines is how many lines a prompt is taken to have, at most, above the one that is typed on.
	PromptLines = 4
)

// EchoOf returns what recognises one typed line on the screen.
func EchoOf(line string) store.Echo {
	line = withoutSpaces(line)
	return store.Echo{Size: len(line), Hash: crc32.ChecksumIEEE([]byte(line))}
}

// EndsWith reports whether some text ends in an echo. Any text ends in the zero Echo.
func EndsWith(text string, e store.Echo) bool {
	text = withoutSpaces(text)
	return len(text) >= e.Size && crc32.ChecksumIEEE([]byte(text[len(text)-e.Size:])) == e.Hash
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

// An EchoSite is where a text shows a typed line.
type EchoSite struct {
	Prompt string   // what comes before the echo, on the first line that was looked at
	After  Position // where the output would start
}

// FindEcho returns the first place where a text shows a typed line, starting on one of the lines first to last.
func FindEcho(text terminal.Text, first, last int64, typed store.Echo) (site EchoSite, ok bool) {
	first = max(first, text.Start)
	var (
		above    string // the lines that have been passed, without their spaces
		mayStart int    // how much of that is from the lines up to last
	)
	for n := first; n < text.After() && (n <= last || len(above)-mayStart < typed.Size); n++ {
		line := text.Line(n)
		for shown, after := range possibleEnds(line, n, n == first, text.Columns) {
			joined := above + withoutSpaces(shown)
			if start := len(joined) - typed.Size; (n <= last || start < mayStart) && EndsWith(joined, typed) {
				return EchoSite{Prompt: beforeNonSpace(text.Line(first), start), After: after}, true
			}
		}
		if above += withoutSpaces(line); n <= last {
			mayStart = len(above)
		}
	}
	return EchoSite{}, false
}

// possibleEnds gives each start of the line with the number n that an echo could end with, and the position that would follow the echo.
func possibleEnds(line string, n int64, isTypedOn bool, columns int) iter.Seq2[string, Position] {
	return func(yield func(string, Position) bool) {
		nextLine := Position{Line: n + 1}
		if !yield(line, nextLine) || !yield(terminal.WithoutRightPrompt(line, columns), nextLine) {
			return
		}
		// A right-hand prompt may be only one space away.
		if gap := columns - terminal.Width(Head(line, MaxEchoBytes)); isTypedOn && 0 <= gap && gap <= 1 {
			for end := strings.LastIndexByte(line, ' '); end > 0; end = strings.LastIndexByte(line[:end], ' ') {
				if !yield(line[:end], nextLine) {
					return
				}
			}
		}
		// An echo that fills its row exactly is joined to the output beneath it.
		width := 0
		for column, r := range Head(line, MaxEchoBytes) {
			if width > 0 && width%max(columns, 1) == 0 && !yield(line[:column], Position{n, column}) {
				return
			}
			width += terminal.RuneWidth(r)
		}
	}
}

// beforeNonSpace returns the start of a line, up to where it has had so many bytes that are not spaces, and another follows.
func beforeNonSpace(line string, count int) string {
	for i, r := range line {
		if unicode.IsSpace(r) {
			continue
		}
		if count -= len(string(r)); count < 0 {
			return line[:i]
		}
	}
	return line
}

// SkipBlankRow moves the position that follows an echo past a blank row that is no output.
// After an echo that fills its row, most line editors have moved to the next one before Enter does.
func SkipBlankRow(text terminal.Text, after Position) Position {
	echo := terminal.WithoutRightPrompt(text.Line(after.Line-1), text.Columns)
	if after.Column == 0 && after.Line < text.After() && text.Line(after.Line) == "" && terminal.FillsRow(echo, text.Columns) {
		after.Line++
	}
	return after
}

// NeedsStartMarker reports whether the echo of a command could not be relied on to show where its output starts.
// A line editor shows only as much of a command as fits the screen.
func NeedsStartMarker(command string, text terminal.Text) bool {
	const leastUsualHeight = 24
	rows := PromptLines + 1
	for line := range strings.SplitSeq(command, "\n") {
		rows += terminal.RowsOf(line, text.Columns)
	}
	redraws := strings.ContainsFunc(command, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
	return rows > min(cmp.Or(text.Height, leastUsualHeight), maxEchoes) || len(command) > MaxEchoBytes/2 || redraws
}
