// Package screen is a terminal emulator that keeps text, and the styles of what is showing.
//
// It does no I/O and no locking. Feed a [Screen] a program's output with Write,
// and read it back as numbered lines with Text. A line keeps its number for
// good, however much scrolls past. Where terminals differ, it follows tmux.
package screen

import (
	"slices"
	"strings"

	"termpilot/internal/backend/screen/look"
	"termpilot/terminal"
)

// maxReplies is the bytes of answers that are held for a program that does not collect them.
const maxReplies = 1024

// A Screen is a grid of characters and the history that has scrolled off it.
type Screen struct {
	parser
	history  history
	clusters clusters

	columns    int
	rows       []*row // the grid that is showing
	primary    []*row // the main grid while the alternate one shows, else nil
	cursor     cursor
	saved      cursor // by DECSC
	savedOther cursor // the same for the grid that is not showing
	top, end   int    // the scroll region is rows [top, end)
	tabs       []bool
	last       rune // the last character printed, for REP
	modes      modes

	title   string
	marks   []terminal.Mark
	output  output
	replies []byte
	scratch []byte
}

// A cursor's x equals the number of columns while a wrap is pending.
type cursor struct {
	x, y     int
	pen      look.Style
	origin   bool    // y is addressed from the top of the scroll region
	graphics [2]bool // whether G0 and G1 hold the line-drawing set
	shifted  int     // which of the two is in use
}

type modes struct {
	noWrap, insert, cursorKeys, paste bool
	inFrame                           bool // between the two ends of a synchronized update
}

// New returns a blank screen that keeps about historyBytes of scrollback.
func New(columns, rows, historyBytes int) *Screen {
	s := &Screen{history: history{limit: historyBytes}}
	s.Resize(columns, rows)
	return s
}

// Resize changes the size of the grid. Text is not reflowed, and none is lost.
func (s *Screen) Resize(columns, rows int) {
	columns, rows = max(columns, 2), max(rows, 1)
	if s.primary != nil {
		s.primary = s.fit(s.primary, rows, &s.savedOther, true)
	}
	s.rows = s.fit(s.rows, rows, &s.cursor, s.primary == nil)
	if columns != s.columns {
		s.columns = columns
		s.cursor.x = min(s.cursor.x, columns-1)
		s.resetTabs()
	}
	s.top, s.end = 0, rows
}

// fit gives grid n rows. It sheds blank ones from below the cursor before any from the top.
func (s *Screen) fit(grid []*row, n int, c *cursor, keep bool) []*row {
	for len(grid) > n && len(grid)-1 > c.y && grid[len(grid)-1].blank() {
		grid = grid[:len(grid)-1]
	}
	for ; len(grid) > n; grid = grid[1:] {
		if keep {
			s.retire(grid[0])
		}
		c.y = max(c.y-1, 0)
	}
	return append(slices.Clone(grid), newRows(n-len(grid))...)
}

func (s *Screen) resetTabs() {
	s.tabs = make([]bool, s.columns)
	for x := 8; x < s.columns; x += 8 {
		s.tabs[x] = true
	}
}

// Title returns the window title that the program last set.
func (s *Screen) Title() string { return s.title }

// BracketedPaste reports whether the program wants pastes bracketed.
func (s *Screen) BracketedPaste() bool { return s.modes.paste }

// Replies returns and forgets the answers to the program's queries.
func (s *Screen) Replies() []byte {
	replies := s.replies
	s.replies = nil
	return replies
}

func (s *Screen) reply(answer string) {
	if len(s.replies)+len(answer) <= maxReplies {
		s.replies = append(s.replies, answer...)
	}
}

// Text returns the lines that span selects. The alternate screen's lines, while
// it shows, follow those of the main one. Blank lines at the end are left out, unless a mark follows them.
func (s *Screen) Text(span terminal.Span) terminal.Text {
	live, top := s.liveLines(len(s.rows))
	h, marked := &s.history, s.lastMarkedLine()
	for n := len(live); n > 0 && h.end+int64(n) > marked && strings.Trim(live[n-1], " \t") == ""; n-- {
		live = live[:n-1]
	}
	text := terminal.Text{
		First:      h.first,
		End:        h.end + int64(len(live)),
		Columns:    s.columns,
		Height:     len(s.rows),
		Look:       s.Look(),
		Alternate:  s.primary != nil,
		CursorKeys: s.modes.cursorKeys,
		Unfinished: s.modes.inFrame,
	}
	if len(live) == 0 {
		text.End = max(h.written, h.first, min(marked, h.end))
	}
	text.ScreenTop = min(h.end+int64(top), text.End)
	if isInHistory := span.To <= h.end || !span.Tail && span.From < h.end; span.Holding != "" && isInHistory {
		text.Sifted = h.sift(span)
		return text
	} else if span.Holding != "" {
		span.From = max(span.From, h.end) // the next read can sift the rest
	}
	text.Fill(span, func(n int64) string {
		if n < h.end {
			return h.line(n)
		}
		return live[n-h.end]
	})
	text.Marks = s.marksFor(text, span.AllMarks)
	return text
}

// liveLines returns the lines that follow the history, through the first n
// rows of the grid, and the index of the first that is showing.
func (s *Screen) liveLines(n int) (lines []string, top int) {
	begun := s.history.open
	if s.primary != nil {
		lines = s.join(nil, begun, s.primary[:used(s.primary)])
		begun, top = nil, len(lines)
	}
	return s.join(lines, begun, s.rows[:n]), top
}

// join appends rows to lines, with wrapped ones joined and begun before the first.
func (s *Screen) join(lines []string, begun []byte, rows []*row) []string {
	line := append(make([]byte, 0, len(begun)+len(rows)*s.columns), begun...)
	for y, r := range rows {
		line = append(line, s.textOf(r)...)
		if r.wrapped && y < len(rows)-1 {
			continue
		}
		if !r.keepsEndSpaces() {
			line = trimEnd(line)
		}
		lines, line = append(lines, string(line)), line[:0]
	}
	return lines
}

// textOf returns a row's text, which is valid until the screen is next used.
func (s *Screen) textOf(r *row) []byte {
	if r.isAsPrinted() {
		return r.printed
	}
	s.scratch = s.clusters.appendText(s.scratch[:0], r.cells)
	return s.scratch
}
