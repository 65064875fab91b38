package screen

import (
	"slices"
	"unicode/utf8"
)

// A cell is a rune, or one of these.
const (
	wideTail     rune = 0                // the second column of a wide character
	firstCluster rune = utf8.MaxRune + 1 // and up: an index into clusters
)

// A row holds its cells up to the last one written; the rest are blank.
type row struct {
	cells   []rune
	wrapped bool // the line goes on in the next row
}

func (r *row) reset() { r.cells, r.wrapped = r.cells[:0], false }

func (r *row) blank() bool {
	return !slices.ContainsFunc(r.cells, func(c rune) bool { return c != ' ' })
}

// used returns the number of rows through the last that is not blank.
func used(rows []row) int {
	n := len(rows)
	for n > 0 && rows[n-1].blank() {
		n--
	}
	return n
}

// split blanks the wide character, if any, that straddles the left edge of column x.
func (r *row) split(x int) {
	if 0 < x && x < len(r.cells) && r.cells[x] == wideTail {
		r.cells[x-1], r.cells[x] = ' ', ' '
	}
}

// claim returns cells [from, to) for the caller to overwrite.
func (r *row) claim(from, to int) []rune {
	r.split(from)
	r.split(to)
	for len(r.cells) < from {
		r.cells = append(r.cells, ' ')
	}
	if n := len(r.cells); n < to {
		r.cells = slices.Grow(r.cells, to-n)[:to]
	}
	return r.cells[from:to]
}

// erase blanks cells [from, to).
func (r *row) erase(from, to int) {
	if to >= len(r.cells) {
		r.truncate(from)
		return
	}
	cells := r.claim(from, to)
	for i := range cells {
		cells[i] = ' '
	}
}

func (r *row) truncate(x int) {
	r.split(x)
	r.cells = r.cells[:min(x, len(r.cells))]
}

// insert opens n blank cells at x, and drops what that pushes past the margin.
func (r *row) insert(x, n, columns int) {
	if x < len(r.cells) {
		r.split(x)
		r.cells = slices.Insert(r.cells, x, slices.Repeat([]rune{' '}, min(n, columns))...)
		r.truncate(columns)
	}
}

func (r *row) delete(x, n int) {
	if x < len(r.cells) {
		to := min(x+n, len(r.cells))
		r.split(x)
		r.split(to)
		r.cells = slices.Delete(r.cells, x, to)
	}
}

// Past these bounds, combining characters are dropped.
const (
	maxClusters     = 1 << 15
	maxClusterBytes = 64
)

// clusters interns the characters that are made of several runes, which lets a
// cell stay four bytes wide.
type clusters struct {
	text  []string
	cells map[string]rune
}

// extend returns the cell for the character in cell followed by r.
func (c *clusters) extend(cell, r rune) rune {
	text := string(utf8.AppendRune(c.appendText(nil, []rune{cell}), r))
	if known, ok := c.cells[text]; ok {
		return known
	}
	if len(c.text) == maxClusters || len(text) > maxClusterBytes {
		return cell
	}
	if c.cells == nil {
		c.cells = map[string]rune{}
	}
	c.cells[text] = firstCluster + rune(len(c.text))
	c.text = append(c.text, text)
	return c.cells[text]
}

func (c *clusters) appendText(text []byte, cells []rune) []byte {
	for _, cell := range cells {
		switch {
		case cell == wideTail:
		case cell < utf8.RuneSelf:
			text = append(text, byte(cell))
		case cell < firstCluster:
			text = utf8.AppendRune(text, cell)
		default:
			text = append(text, c.text[cell-firstCluster]...)
		}
	}
	return text
}
