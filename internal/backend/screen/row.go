package screen

import (
	"slices"
	"unicode/utf8"

	"termpilot/internal/backend/screen/look"
)

// A cell is a rune, or one of these.
const (
	wideTail     rune = 0                // the second column of a wide character
	firstCluster rune = utf8.MaxRune + 1 // and up: an index into clusters
)

// maxPrinted bounds the bytes kept for one row, to which tabs and characters of no width could be added for ever.
const maxPrinted = 64 << 10

// A row holds its cells up to the last one written; the rest are blank.
//
// Cells cannot tell a tab from spaces, or a printed space from a blank. So for as long as a row
// is only printed on from left to right, it also keeps the very bytes.
type row struct {
	cells   []rune
	styles  []look.Style // of the first cells; the rest are plain
	wrapped bool         // the line goes on in the next row

	printed  []byte
	next     int  // the column at which printed ends, or -1 once the row has been changed in any other way
	finished bool // a command's line feed has ended it, so white space at its end is a part of the output
}

func newRows(n int) []*row {
	rows := make([]*row, n)
	for y := range rows {
		rows[y] = new(row)
	}
	return rows
}

func (r *row) reset() {
	r.cells = r.cells[:0]
	r.styles = r.styles[:0]
	r.printed = r.printed[:0]
	r.next, r.wrapped, r.finished = 0, false, false
}

func (r *row) isAsPrinted() bool { return r.next >= 0 }

// keepsEndSpaces reports whether any white space at the row's end was printed by a command, and so is part of its line.
func (r *row) keepsEndSpaces() bool { return r.finished && r.isAsPrinted() }

// keep adds to the printed bytes those that took the cursor from one column to another.
func (r *row) keep(text []byte, from, to int) {
	if from != r.next || len(r.printed) > maxPrinted {
		r.next = -1
		return
	}
	r.printed = append(r.printed, text...)
	r.next = to
}

// changeFrom notes that the cells from column x on are about to be erased or moved.
func (r *row) changeFrom(x int) {
	if x < r.next {
		r.next = -1
	}
	r.split(x)
}

func (r *row) blank() bool {
	return !slices.ContainsFunc(r.cells, func(c rune) bool { return c != ' ' })
}

// used returns the number of rows through the last that is not blank.
func used(rows []*row) int {
	n := len(rows)
	for n > 0 && rows[n-1].blank() {
		n--
	}
	return n
}

func (r *row) styleAt(x int) look.Style {
	if x < len(r.styles) {
		return r.styles[x]
	}
	return look.Style{}
}

// split blanks the wide character, if any, that straddles the left edge of column x.
func (r *row) split(x int) {
	if 0 < x && x < len(r.cells) && r.cells[x] == wideTail {
		r.cells[x-1], r.cells[x] = ' ', ' '
	}
}

// claim gives a style to cells [from, to), and returns them for the caller to overwrite.
func (r *row) claim(from, to int, style look.Style) []rune {
	r.split(from)
	r.split(to)
	for len(r.cells) < from {
		r.cells = append(r.cells, ' ')
	}
	if n := len(r.cells); n < to {
		r.cells = slices.Grow(r.cells, to-n)[:to]
	}
	if style != (look.Style{}) && len(r.styles) < to {
		r.styles = append(r.styles, make([]look.Style, to-len(r.styles))...)
	}
	for x := from; x < min(to, len(r.styles)); x++ {
		r.styles[x] = style
	}
	return r.cells[from:to]
}

// erase blanks cells [from, to), and leaves a colour behind them.
func (r *row) erase(from, to int, background look.Colour) {
	r.changeFrom(from)
	if to >= len(r.cells) && background == 0 {
		r.truncate(from)
		return
	}
	cells := r.claim(from, to, look.Style{Background: background})
	for i := range cells {
		cells[i] = ' '
	}
}

func (r *row) truncate(x int) {
	r.changeFrom(x)
	r.cells, r.styles = r.cells[:min(x, len(r.cells))], r.styles[:min(x, len(r.styles))]
}

// insert opens n blank cells at x, and drops what that pushes past the margin.
func (r *row) insert(x, n, columns int) {
	if x >= len(r.cells) {
		return
	}
	r.changeFrom(x)
	n = min(n, columns)
	r.cells = slices.Insert(r.cells, x, slices.Repeat([]rune{' '}, n)...)
	if x < len(r.styles) {
		r.styles = slices.Insert(r.styles, x, make([]look.Style, n)...)
	}
	r.truncate(columns)
}

func (r *row) delete(x, n int) {
	if x >= len(r.cells) {
		return
	}
	r.changeFrom(x)
	r.split(x + n)
	r.cells = slices.Delete(r.cells, x, min(x+n, len(r.cells)))
	if x < len(r.styles) {
		r.styles = slices.Delete(r.styles, x, min(x+n, len(r.styles)))
	}
}
