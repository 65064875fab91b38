package output

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"termpilot/internal/output/redact"
	"termpilot/terminal"
)

// The bounds on [View.Highlighted], which come on top of the text's own.
const maxHighlights, maxHighlightBytes = 50, 200

// A View is what a screen shows besides its text. It is empty where there are no styles.
type View struct {
	// Highlighted has the pieces of text that are drawn as selected, in screen order.
	Highlighted []string `json:"highlighted,omitempty"`
	Caret       *Caret   `json:"caret,omitempty"`
}

// A Caret is the place of the terminal's cursor in some text. Both numbers count from 1, and the column counts characters.
type Caret struct {
	Row    int `json:"row"`
	Column int `json:"column"`
}

// View returns the view of some text that is being given to a caller. That text must reach the end of the
// terminal's, and start at from unless it has been cut.
func (t Transcript) View(ctx context.Context, from Position, given string) (v View, err error) {
	look, top := t.Recent.Look, t.Recent.ScreenTop
	if look == nil {
		return v, nil
	}
	span := terminal.Span{From: top, To: terminal.Latest}
	plain, err := t.unmasked(ctx, span)
	if err != nil {
		return v, err
	}
	masked, err := t.lines(ctx, span)
	// cut returns the masked text of a piece, as far as that follows from, and how many columns of it lie beyond the line's end.
	cut := func(p terminal.Piece) (text string, beyond int) {
		if p.Line >= min(len(plain.Lines), len(masked.Lines)) {
			return "", p.To
		}
		line := masked.Lines[p.Line]
		start, _ := terminal.Offset(plain.Lines[p.Line], p.From)
		end, beyond := terminal.Offset(plain.Lines[p.Line], p.To)
		if end = min(end, len(line)); top+int64(p.Line) == from.Line {
			start = max(start, from.Column)
		}
		text, _ = redact.Render(strings.TrimPrefix(line[min(start, end):end], hidden))
		return text, beyond
	}

	for _, p := range look.Selected {
		text, _ := cut(p)
		if text = strings.TrimSpace(text); text != "" && top+int64(p.Line) >= from.Line && len(v.Highlighted) < maxHighlights {
			v.Highlighted = append(v.Highlighted, Shorten(text, maxHighlightBytes))
		}
	}
	// Count the caret's row from the end, since the start may have been cut.
	below := masked.Lines[min(look.Caret.Line+1, len(masked.Lines)):]
	row := 1 + strings.Count(given, "\n") - countShown(below) + max(look.Caret.Line+1-len(masked.Lines), 0)
	if given == "" && look.Caret.Line >= len(masked.Lines) {
		row--
	}
	if before, beyond := cut(terminal.Piece{Line: look.Caret.Line, To: look.Caret.To}); row >= 1 {
		v.Caret = &Caret{Row: row, Column: utf8.RuneCountInString(before) + beyond + 1}
	}
	return v, err
}

// withoutSuggestion returns a text without the dim text at its cursor.
func withoutSuggestion(text terminal.Text) terminal.Text {
	if text.Look == nil || text.Look.Suggestion == (terminal.Piece{}) {
		return text
	}
	p := text.Look.Suggestion
	i := text.ScreenTop + int64(p.Line) - text.Start
	if i < 0 || i >= int64(len(text.Lines)) {
		return text
	}
	line := text.Lines[i]
	from, _ := terminal.Offset(line, p.From)
	to, _ := terminal.Offset(line, p.To)
	text.Lines = slices.Clone(text.Lines)
	text.Lines[i] = strings.TrimRight(line[:from]+strings.Repeat(" ", p.To-p.From)+line[to:], " ") // a right-hand prompt may follow
	return text
}
