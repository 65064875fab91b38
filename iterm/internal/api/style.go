package api

import (
	"unicode/utf16"

	"termpilot/internal/backend/screen/look"
	"termpilot/iterm/internal/wire"
)

// Runs returns the row's text, split where its style changes. ok is false if it has text but no styles, as before iTerm2 3.5.6.
func (r Row) Runs() (runs []look.Run, ok bool) {
	const stylesField, cellsField = 4, 22
	text, sizes := utf16.Encode([]rune(r.Text)), r.cellSizes()
	for _, style := range r.encoded.Each(stylesField) {
		cells, size := int(min(max(style.Int(cellsField), 0), int64(len(sizes)))), 0
		for _, n := range sizes[:cells] {
			size = min(size+n, len(text))
		}
		runs = append(runs, look.Run{Text: string(utf16.Decode(text[:size])), Cells: cells, Style: styleOf(style)})
		text, sizes = text[size:], sizes[cells:]
	}
	return runs, runs != nil || r.Text == ""
}

// maxCells bounds the width of a row.
const maxCells = 10_000

// cellSizes returns how much of the row's text is in each cell. iTerm2 calls these code points, but counts UTF-16 units.
func (r Row) cellSizes() (sizes []int) {
	const sizesField, sizeField, cellsField = 2, 1, 2
	for _, run := range r.encoded.Each(sizesField) {
		size := 1
		if run.Has(sizeField) {
			size = int(min(max(run.Int(sizeField), 0), maxCells))
		}
		for range min(run.Int(cellsField), int64(maxCells-len(sizes))) {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

var attributeFields = map[wire.Field]look.Attributes{9: look.Bold, 10: look.Faint, 13: look.Underline, 16: look.Inverse}

func styleOf(encoded wire.Reader) look.Style {
	colour := func(indexField, rgbField wire.Field) look.Colour {
		switch rgb := encoded.Nested(rgbField); {
		case encoded.Has(indexField):
			return look.Indexed(int(encoded.Int(indexField)))
		case encoded.Has(rgbField):
			return look.RGB(int(rgb.Int(1)), int(rgb.Int(2)), int(rgb.Int(3)))
		}
		return 0
	}
	style := look.Style{Foreground: colour(1, 3), Background: colour(5, 7)}
	for field, attribute := range attributeFields {
		if encoded.Int(field) != 0 {
			style.Attributes |= attribute
		}
	}
	return style
}
