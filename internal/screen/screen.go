// Package screen is a terminal emulator that keeps text and nothing else.
//
// It does no I/O and no locking. Feed a [Screen] a program's output with Write,
// and read it back as numbered lines with Text. A line keeps its number for
// good, however much scrolls past. Where terminals differ, it follows tmux.
package screen

import (
	"slices"
	"strings"

	"termpilot/terminal"
)

const (
	maxMarks    = 256  // two for each command on record, and some to spare
	latestMarks = 4    // are given out whichever lines are read
	maxReplies  = 1024 // bytes of answers held for a program that does not collect them
)

// A Screen is a grid of characters and the history that has scrolled off it.
type Screen struct {
	parser
	history  history
	clusters clusters

	columns   int
	rows      []row // the grid that is showing
	primary   []row // the main grid while the alternate one shows, else nil
	cursor    cursor
	saved     cursor // by DECSC
	savedMain cursor // on entering the alternate screen
	top, end  int    // the scroll region is rows [top, end)
	tabs      []bool
	last      rune // the last character printed, for REP
	modes     modes

	title   string
	marks   []terminal.Mark
	replies []byte
	scratch []byte
}

// A cursor's x equals the number of columns while a wrap is pending.
type cursor struct {
	x, y     int
	origin   bool    // y is addressed from the top of the scroll region
	graphics [2]bool // whether G0 and G1 hold the line-drawing set
	shifted  int     // which of the two is in use
}

type modes struct {
	noWrap, insert, cursorKeys, paste bool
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
		s.primary = s.fit(s.primary, rows, &s.savedMain, true)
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
func (s *Screen) fit(grid []row, n int, c *cursor, keep bool) []row {
	for len(grid) > n && len(grid)-1 > c.y && grid[len(grid)-1].blank() {
		grid = grid[:len(grid)-1]
	}
	for ; len(grid) > n; grid = grid[1:] {
		if keep {
			s.retire(&grid[0])
		}
		c.y = max(c.y-1, 0)
	}
	return append(slices.Clone(grid), make([]row, n-len(grid))...)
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

// Replies returns and forgets the answers owed to the program's queries.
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
// it shows, follow those of the main one.
func (s *Screen) Text(span terminal.Span) terminal.Text {
	live, top := s.liveLines(len(s.rows))
	for len(live) > 0 && live[len(live)-1] == "" {
		live = live[:len(live)-1]
	}
	h := &s.history
	text := terminal.Text{
		First:      h.first,
		End:        h.end + int64(len(live)),
		Columns:    s.columns,
		Alternate:  s.primary != nil,
		CursorKeys: s.modes.cursorKeys,
	}
	if len(live) == 0 {
		text.End = max(h.written, h.first)
	}
	text.ScreenTop = min(h.end+int64(top), text.End)
	text.Fill(span, func(n int64) string {
		if n < h.end {
			return h.line(n)
		}
		return live[n-h.end]
	})
	for i, m := range s.marks {
		if span.AllMarks || i >= len(s.marks)-latestMarks || text.Start <= m.Line && m.Line <= text.Start+int64(len(text.Lines)) {
			text.Marks = append(text.Marks, m)
		}
	}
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
func (s *Screen) join(lines []string, begun []byte, rows []row) []string {
	line := slices.Clone(begun)
	for y := range rows {
		line = s.clusters.appendText(line, rows[y].cells)
		if !rows[y].wrapped || y == len(rows)-1 {
			lines = append(lines, strings.TrimRight(string(line), " "))
			line = line[:0]
		}
	}
	return lines
}

// mark labels the cursor's line, first moving to a fresh one if it holds text,
// so that a mark always falls between two lines.
func (s *Screen) mark(label string) {
	if !s.rows[s.cursor.y].blank() {
		s.lineFeed()
	}
	s.cursor.x = 0
	s.unwrapAbove(s.cursor.y)
	lines, _ := s.liveLines(s.cursor.y)
	if len(s.marks) == maxMarks {
		s.marks = slices.Delete(s.marks, 0, 1)
	}
	s.marks = append(s.marks, terminal.Mark{Line: s.history.end + int64(len(lines)), Label: label})
}
