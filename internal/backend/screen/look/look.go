// Package look works out, from the styles on a screen, what a person would see at a glance:
// which text is selected, and which is only a suggestion. It does no I/O.
package look

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"termpilot/terminal"
)

// A Row is one row of a screen.
type Row struct {
	Runs    []Run
	Wrapped bool // its line goes on in the next row
}

// A Run is some neighbouring cells in one style.
type Run struct {
	Text  string
	Cells int
	Style Style
}

func (r Run) isBlank() bool { return strings.TrimSpace(r.Text) == "" }

// A stretch is the columns [from, to) of a row.
type stretch struct{ row, from, to int }

// Of returns the look of a screen whose cursor is at a row and a column, each from zero.
func Of(rows []Row, caretRow, caretColumn int) *terminal.Look {
	if caretRow < 0 || caretRow >= len(rows) {
		return nil
	}
	// starts holds the place in its line at which each row begins.
	starts := make([]terminal.Piece, len(rows)+1)
	for y, row := range rows {
		starts[y+1].Line = starts[y].Line + 1
		if row.Wrapped {
			starts[y+1] = terminal.Piece{Line: starts[y].Line, From: starts[y].From + row.cells()}
		}
	}
	inLine := func(s stretch) terminal.Piece {
		start := starts[s.row]
		return terminal.Piece{Line: start.Line, From: start.From + s.from, To: start.From + s.to}
	}

	caret := stretch{caretRow, caretColumn, caretColumn}
	l := &terminal.Look{Caret: inLine(caret)}
	if end := endOfDimText(rows, caret); caretColumn <= rows[caretRow].cells() && inLine(end).To > l.Caret.From {
		l.Suggestion = terminal.Piece{Line: l.Caret.Line, From: l.Caret.From, To: inLine(end).To}
	}
	selected := selectedByPaper(rows)
	selected = append(selected, selectedByInk(rows, selected)...)
	slices.SortFunc(selected, func(a, b stretch) int { return cmp.Or(a.row-b.row, a.from-b.from) })
	for _, s := range selected {
		l.Selected = append(l.Selected, inLine(s))
	}
	return l
}

func (r Row) cells() (n int) {
	for _, run := range r.Runs {
		n += run.Cells
	}
	return n
}

// endOfDimText returns the place where the dim text that starts at the caret ends, or the caret if there is none.
func endOfDimText(rows []Row, caret stretch) stretch {
	end := caret
	for y := caret.row; y < len(rows); y++ {
		x := 0
		for _, run := range rows[y].Runs {
			switch x += run.Cells; {
			case y == caret.row && x <= caret.from:
			case !run.Style.isDim():
				return end
			default:
				end = stretch{y, x, x}
			}
		}
		if !rows[y].Wrapped {
			break
		}
	}
	return end
}

// A patch is a stretch with one colour behind it.
type patch struct {
	stretch
	paper   Colour
	hasText bool
}

func (p patch) touches(q patch) bool {
	if p.row == q.row {
		return p.to == q.from || q.to == p.from
	}
	return max(p.row-q.row, q.row-p.row) == 1 && p.from < q.to && q.from < p.to
}

// maxPatches bounds the work on a screen that shows a picture, where nothing is selected.
const maxPatches = 1000

// selectedByPaper returns the text that has a colour behind it. It leaves out backdrops, such as the body of a
// dialog or of a pop-up menu: a colour is one if it is on most rows, or on more rows than another that it touches.
func selectedByPaper(rows []Row) (selected []stretch) {
	patches := patchesOf(rows)
	if len(patches) > maxPatches {
		return nil
	}
	rowsWith, lastRow := map[Colour]int{}, map[Colour]int{}
	for _, p := range patches {
		if p.hasText && lastRow[p.paper] != p.row+1 {
			rowsWith[p.paper]++
			lastRow[p.paper] = p.row + 1
		}
	}
	isBackdrop := map[Colour]bool{}
	for _, p := range patches {
		isUnder := func(q patch) bool { return q.hasText && rowsWith[q.paper] < rowsWith[p.paper] && p.touches(q) }
		isBackdrop[p.paper] = isBackdrop[p.paper] || rowsWith[p.paper] > len(rows)/2 || slices.ContainsFunc(patches, isUnder)
	}
	for _, p := range patches {
		if p.hasText && !isBackdrop[p.paper] {
			selected = append(selected, p.stretch)
		}
	}
	return selected
}

func patchesOf(rows []Row) (patches []patch) {
	for y, row := range rows {
		x := 0
		for _, run := range row.Runs {
			next := patch{stretch{y, x, x + run.Cells}, run.Style.paper(), !run.isBlank()}
			x = next.to
			switch last := len(patches) - 1; {
			case next.paper == 0:
			case last >= 0 && patches[last].row == y && patches[last].to == next.from && patches[last].paper == next.paper:
				patches[last].to, patches[last].hasText = next.to, patches[last].hasText || next.hasText
			default:
				patches = append(patches, next)
			}
		}
	}
	return patches
}

// An item is a row that could be an entry of a menu.
type item struct {
	stretch       // its text, with any pointer in front
	indent  int   // the column of its first letter or digit
	style   Style // of that
	uniform bool  // all its letters and digits have that style
}

// selectedByInk finds the selection in menus that change only the text's own colour or weight. In each list of rows that
// start in the same column, it finds the one that stands out. It skips a list that has a selection already.
func selectedByInk(rows []Row, already []stretch) (selected []stretch) {
	for y := 0; y < len(rows); y++ {
		list := listAt(rows, y)
		if len(list) == 0 {
			continue
		}
		first, last := y, y+len(list)-1
		y = last
		if len(list) < 2 || slices.ContainsFunc(already, func(s stretch) bool { return first <= s.row && s.row <= last }) {
			continue
		}
		if odd, ok := oddOneOut(list); ok {
			selected = append(selected, odd.stretch)
		}
	}
	return selected
}

// listAt returns the rows from y on whose words start in the same column.
func listAt(rows []Row, y int) (list []item) {
	for ; y < len(rows); y++ {
		it, ok := itemOn(rows[y], y)
		if !ok || len(list) > 0 && it.indent != list[0].indent {
			break
		}
		list = append(list, it)
	}
	return list
}

func itemOn(row Row, y int) (it item, hasWords bool) {
	it = item{stretch: stretch{y, 0, row.cells()}, uniform: true}
	x := 0
	for _, run := range row.Runs {
		switch at := strings.IndexFunc(run.Text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }); {
		case at < 0:
		case !hasWords:
			it.indent, it.style, hasWords = x+terminal.Width(run.Text[:at]), run.Style, true
		case run.Style != it.style:
			it.uniform = false
		}
		x += run.Cells
	}
	return it, hasWords
}

// oddOneOut returns the only item that has a colour of its own or, where there is none, that is bold or underlined.
func oddOneOut(list []item) (odd item, found bool) {
	count := map[Style]int{}
	for _, it := range list {
		count[it.style]++
	}
	isColoured := func(s Style) bool { return s.Foreground != 0 }
	isStressed := func(s Style) bool { return s.Attributes&(Bold|Underline) != 0 }
	for _, standsOut := range []func(Style) bool{isColoured, isStressed} {
		odd := slices.DeleteFunc(slices.Clone(list), func(it item) bool {
			return !it.uniform || count[it.style] > 1 || it.style.isDim() || !standsOut(it.style)
		})
		if len(odd) > 0 {
			return odd[0], len(odd) == 1
		}
	}
	return item{}, false
}
