package terminal

import "strings"

// A Look is what the styles and the cursor of a screen show, that its text does not.
type Look struct {
	// Caret is the cursor. It is an empty piece, and may lie beyond the text.
	Caret Piece
	// Selected is the text that is drawn as selected, in screen order.
	Selected []Piece `json:",omitempty"`
	// Suggestion is the dim text that starts at the caret, or an empty piece. At a shell's prompt, nobody has typed it.
	Suggestion Piece `json:",omitzero"`
}

// A Piece is a part of one line. Line counts from [Text.ScreenTop]. From and To are
// each the [Width] of the line's text before that end of the piece.
type Piece struct{ Line, From, To int }

// Typing says whether the person has begun a line. It is empty if that is not known, as on a backend that does not see their keys.
type Typing string

// The values.
const (
	NoKeys     Typing = "none"   // they have typed nothing since the line was last entered or cleared
	Entered    Typing = "enter"  // the same, but their Enter was the last key, and a picker such as fzf may have filled the line in
	HiddenKeys Typing = "unseen" // they have, but it does not show: a program has taken it, or it is a secret
	HalfTyped  Typing = "half"
)

// A CaretLine is the line that the cursor is on, less any right-hand prompt and any suggestion.
type CaretLine struct {
	Number        int64
	Before, After string // the cursor. Before keeps the spaces at its end.
}

// Text returns the whole line, with no white space at its end.
func (l CaretLine) Text() string { return strings.TrimRight(l.Before+l.After, " \t") }

// CaretLine returns the line that keys would go to. Where the cursor cannot be seen, it is taken to follow the last line.
func (t Text) CaretLine() CaretLine {
	if t.Look == nil {
		return CaretLine{Number: t.End - 1, Before: WithoutRightPrompt(t.Last(), t.Columns)}
	}
	l := CaretLine{Number: t.ScreenTop + int64(t.Look.Caret.Line)}
	line := WithoutRightPrompt(t.Line(l.Number), t.Columns)
	at, beyond := Offset(line, t.Look.Caret.To)
	if l.Before = line[:at] + strings.Repeat(" ", beyond); t.Look.Suggestion == (Piece{}) {
		l.After = line[at:]
	}
	return l
}
