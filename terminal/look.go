package terminal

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
