package screen

import (
	"slices"
	"unicode/utf8"

	"termpilot/internal/backend/screen/look"
	"termpilot/terminal"
)

// lineDrawing is the DEC special graphics set, from '_' to '~'.
var lineDrawing = []rune(" ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

// printASCII prints a run of printable ASCII, a row's worth at a time.
func (s *Screen) printASCII(text []byte) {
	c := &s.cursor
	if s.modes.insert || s.modes.noWrap || c.graphics[c.shifted] {
		for _, b := range text {
			s.print(rune(b))
		}
		return
	}
	s.last = rune(text[len(text)-1])
	for len(text) > 0 {
		if c.x >= s.columns {
			s.wrap()
		}
		n := min(len(text), s.columns-c.x)
		cells := s.claim(text[:n], n)
		for i, b := range text[:n] {
			cells[i] = rune(b)
		}
		text = text[n:]
	}
}

func (s *Screen) print(r rune) {
	c := &s.cursor
	if c.graphics[c.shifted] && '_' <= r && r <= '~' {
		r = lineDrawing[r-'_']
	}
	width, text := terminal.RuneWidth(r), utf8.AppendRune(make([]byte, 0, utf8.UTFMax), r)
	if width == 0 {
		s.rows[c.y].keep(text, c.x, c.x)
		s.combine(r)
		return
	}
	s.last = r
	if c.x+width > s.columns {
		if s.modes.noWrap {
			c.x = s.columns - width
		} else {
			s.wrap()
		}
	}
	if s.modes.insert {
		s.rows[c.y].insert(c.x, width, s.columns)
	}
	cells := s.claim(text, width)
	cells[width-1] = wideTail
	cells[0] = r
}

// claim moves the cursor past some text, which must fit its row, and returns the cells for the caller to put that in.
func (s *Screen) claim(text []byte, width int) []rune {
	c := &s.cursor
	r, from := s.rows[c.y], c.x
	c.x += width
	if c.y < s.output.row && s.primary == nil {
		s.output.strayed = true
	}
	r.keep(text, from, c.x)
	return r.claim(from, c.x, c.pen)
}

// printTab moves to the next tab stop. At the end of a row's text that is a character, and elsewhere only a movement.
func (s *Screen) printTab() {
	r, from := s.rows[s.cursor.y], s.cursor.x
	s.tab(1)
	if from == r.next && s.primary == nil {
		r.keep([]byte{'\t'}, from, s.cursor.x)
	}
}

// combine adds a rune of no width to the character before the cursor.
func (s *Screen) combine(r rune) {
	cells, x := s.rows[s.cursor.y].cells, s.cursor.x-1
	if x < 0 || x >= len(cells) {
		return
	}
	if cells[x] == wideTail {
		x--
	}
	s.clusters.makeRoom(s.rows, s.primary)
	cells[x] = s.clusters.extend(cells[x], r)
}

func (s *Screen) wrap() {
	s.rows[s.cursor.y].wrapped = true
	s.cursor.x = 0
	s.lineFeed()
}

// newLine ends the line with a line feed that a program has printed.
func (s *Screen) newLine() {
	s.rows[s.cursor.y].finished = s.output.begun && s.primary == nil
	s.lineFeed()
}

func (s *Screen) lineFeed() {
	switch y := s.cursor.y; {
	case y == s.end-1:
		s.scrollUp(1)
	case y < len(s.rows)-1:
		s.cursor.y++
	}
}

func (s *Screen) reverseLineFeed() {
	switch y := s.cursor.y; {
	case y == s.top:
		s.insertRows(s.top, 1)
	case y > 0:
		s.cursor.y--
	}
}

func (s *Screen) backspace() {
	switch c := &s.cursor; {
	case c.x > 0:
		c.x--
	case c.y > 0 && s.rows[c.y-1].wrapped:
		c.x, c.y = s.columns-1, c.y-1
	}
}

// tab moves to the next tab stop in the direction of step, or to the margin.
func (s *Screen) tab(step int) {
	c := &s.cursor
	for x := c.x + step; 0 <= x && x < s.columns; x += step {
		c.x = x
		if s.tabs[x] {
			return
		}
	}
}

// moveTo puts the cursor as near to a cell as the grid allows.
func (s *Screen) moveTo(x, y int) {
	s.cursor.x = min(max(x, 0), s.columns-1)
	s.cursor.y = min(max(y, 0), len(s.rows)-1)
}

// address moves the cursor to a cell that a program has named. In origin mode, rows count from the top of the scroll region.
func (s *Screen) address(x, y int) {
	if s.cursor.origin {
		y = min(s.top+y, s.end-1)
	}
	s.moveTo(x, y)
}

// moveDown moves n rows, or up if n is negative, without leaving the scroll region.
func (s *Screen) moveDown(n int) {
	y := s.cursor.y + n
	if s.cursor.y >= s.top {
		y = max(y, s.top)
	}
	if s.cursor.y < s.end {
		y = min(y, s.end-1)
	}
	s.moveTo(s.cursor.x, y)
}

// retire copies a row into the history.
func (s *Screen) retire(r *row) {
	s.history.add(s.textOf(r), r.wrapped, r.keepsEndSpaces())
	s.output.row = max(s.output.row-1, 0)
}

func (s *Screen) scrollUp(n int) {
	for range min(n, s.end-s.top) {
		if s.primary == nil && s.top == 0 {
			s.retire(s.rows[0])
		}
		s.deleteRow(s.top)
	}
}

// deleteRow moves the rest of the scroll region up over row y. Only row headers move.
func (s *Screen) deleteRow(y int) {
	gone := s.rows[y]
	gone.reset()
	copy(s.rows[y:s.end], s.rows[y+1:s.end])
	s.rows[s.end-1] = gone
}

func (s *Screen) insertRows(y, n int) {
	s.unwrapAbove(y)
	for range min(n, s.end-y) {
		gone := s.rows[s.end-1]
		gone.reset()
		copy(s.rows[y+1:s.end], s.rows[y:s.end])
		s.rows[y] = gone
	}
}

// unwrapAbove makes row y the start of a line.
func (s *Screen) unwrapAbove(y int) {
	switch {
	case y > 0:
		s.rows[y-1].wrapped = false
	case s.primary == nil && len(s.history.open) > 0:
		s.history.add(nil, false, false)
	}
}

func (s *Screen) eraseRows(from, to int) {
	if from < to {
		s.unwrapAbove(from)
	}
	for y := from; y < to; y++ {
		s.rows[y].reset()
		s.rows[y].erase(0, s.columns, s.cursor.pen.Background)
	}
}

func (s *Screen) eraseInLine(mode int) {
	switch c := s.cursor; {
	case mode == 2, mode == 0 && c.x == 0:
		s.eraseRows(c.y, c.y+1)
	case mode == 0 && c.x < s.columns:
		s.rows[c.y].erase(c.x, max(s.columns, len(s.rows[c.y].cells)), c.pen.Background)
		s.rows[c.y].wrapped = false
	case mode == 1:
		s.rows[c.y].erase(0, min(c.x+1, s.columns), c.pen.Background)
	}
}

func (s *Screen) eraseInDisplay(mode int) {
	switch c := s.cursor; {
	case mode == 2, mode == 0 && c.x == 0 && c.y == 0:
		s.clear()
	case mode == 0:
		s.eraseInLine(0)
		s.eraseRows(c.y+1, len(s.rows))
	case mode == 1:
		s.eraseRows(0, c.y)
		s.eraseInLine(1)
	case mode == 3:
		s.history.clear()
	}
}

// clear blanks the grid. The main one's text moves to the history, so that its
// line numbers are not given to other text.
func (s *Screen) clear() {
	if s.primary == nil {
		n := used(s.rows)
		if s.lastMarkedLine() > s.history.end {
			n = max(n, s.cursor.y, min(s.output.row, len(s.rows)))
		}
		for y := range n {
			s.retire(s.rows[y])
		}
	}
	s.eraseRows(0, len(s.rows))
}

// fillForAlignment carries out DECALN, which covers the screen with the letter E.
func (s *Screen) fillForAlignment() {
	s.top, s.end = 0, len(s.rows)
	s.clear()
	for _, r := range s.rows {
		r.next = -1
		copy(r.claim(0, s.columns, look.Style{}), slices.Repeat([]rune{'E'}, s.columns))
	}
}

// setAlternate changes grids. Each has a saved cursor of its own, and withCursor uses the main one's.
func (s *Screen) setAlternate(on, withCursor bool) {
	switch {
	case on && s.primary == nil:
		s.primary, s.rows = s.rows, newRows(len(s.rows))
		s.saved, s.savedOther = s.savedOther, s.saved
		if withCursor {
			s.savedOther = s.cursor
		}
	case !on && s.primary != nil:
		s.primary, s.rows = nil, s.primary
		s.saved, s.savedOther = s.savedOther, s.saved
		if withCursor {
			s.restore(s.saved)
		}
	}
}

// restore goes back to a saved cursor, at which a wrap may be pending.
func (s *Screen) restore(c cursor) {
	s.cursor = c
	s.cursor.x, s.cursor.y = min(c.x, s.columns), min(c.y, len(s.rows)-1)
}

func (s *Screen) softReset() {
	s.modes = modes{}
	s.top, s.end = 0, len(s.rows)
	s.cursor = cursor{x: s.cursor.x, y: s.cursor.y}
	s.saved = cursor{}
}

func (s *Screen) reset() {
	s.setAlternate(false, false)
	s.softReset()
	s.resetTabs()
	s.clear()
	s.moveTo(0, 0)
}

func (s *Screen) clearTabs(mode int) {
	switch {
	case mode == 3:
		s.tabs = slices.Repeat([]bool{false}, s.columns)
	case mode == 0 && s.cursor.x < s.columns:
		s.tabs[s.cursor.x] = false
	}
}
