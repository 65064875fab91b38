//go:build unix

package itermtest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"termpilot/iterm/internal/wire"
	"termpilot/terminal"
)

// screenRows is the height of a terminal of package pty.
const screenRows = 50

type row struct {
	text    string
	wrapped bool
}

// A scrollback is the rows that have left a session's screen.
type scrollback struct {
	rows     []row
	dropped  int   // rows before those
	nextLine int64 // the emulator's number for the line that follows them
}

func wrap(lines []string, columns int) (rows []row) {
	for _, line := range lines {
		line = terminal.AsShown(line) // as iTerm2's cells give it
		from, width := 0, 0
		for at, r := range line {
			if width += widthOf(r); width > columns {
				rows = append(rows, row{line[from:at], true})
				from, width = at, widthOf(r)
			}
		}
		rows = append(rows, row{line[from:], false})
	}
	return rows
}

// widthOf is [terminal.RuneWidth], but quick for ASCII. With the race detector on,
// measuring a line of megabytes would otherwise hold up every request for seconds.
func widthOf(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return terminal.RuneWidth(r)
}

// add takes in the first lines of a text, which have scrolled off its screen, and keeps at most limit rows.
func (b *scrollback) add(text terminal.Text, scrolled int64, limit int) {
	if text.Start > b.nextLine { // a flood has pushed all out
		b.dropped, b.rows = b.dropped+len(b.rows)+int(text.Start-b.nextLine), nil
	} else if text.First == text.ScreenTop { // the scrollback has been cleared
		b.rows = nil
	}
	b.rows, b.nextLine = append(b.rows, wrap(text.Lines[:scrolled], text.Columns)...), text.Start+scrolled
	if over := len(b.rows) - limit; over > 0 {
		b.dropped, b.rows = b.dropped+over, b.rows[over:]
	}
}

// rowsOf returns the rows that a session holds, and the number of the first. The emulator keeps lines, so they are wrapped again.
func (s *Server) rowsOf(session *session) (rows []row, first int) {
	above := &session.scrollback
	// It was found only a moment ago.
	span := terminal.Span{From: above.nextLine, To: terminal.Latest, Lines: s.scrollback + screenRows, Tail: true}
	text, _ := s.ptys.Read(session.pty, span)
	scrolled := max(text.ScreenTop-text.Start, 0)
	if !text.Alternate { // which hides the main screen, and does not scroll it away
		above.add(text, scrolled, s.scrollback)
	}
	screen := wrap(text.Lines[scrolled:], text.Columns)
	return slices.Concat(above.rows, screen, make([]row, max(screenRows-len(screen), 0))), above.dropped
}

func (s *Server) countRows(session *session, request wire.Reader) message {
	if request.Text(2) != "number_of_lines" {
		return status(1)
	}
	rows, first := s.rowsOf(session)
	return message{}.Text(2, fmt.Sprintf(`{"overflow": %d, "history": %d, "grid": %d}`, first, len(rows)-screenRows, screenRows))
}

// readRows has two of iTerm2's traps: it repeats a range that it has clipped, and it gives blank cells as NUL.
func (s *Server) readRows(session *session, request wire.Reader) message {
	rows, first := s.rowsOf(session)
	which := request.Nested(2)
	end := first + len(rows)
	from, to := max(end-int(which.Int(2)), first), end
	if bounds := which.Nested(3).Nested(1); which.Has(3) {
		from, to = int(bounds.Nested(1).Int(2)), int(bounds.Nested(2).Int(2))
	}
	point := func(y int) message { return message{}.Int(1, 0).Int(2, int64(y)) }
	reply := message{}.Nest(6, message{}.Nest(1, message{}.Nest(1, point(from)).Nest(2, point(to))))
	for y := max(from, first); y < min(to, end); y++ {
		content := message{}.Text(1, strings.ReplaceAll(rows[y-first].text, "  ", "\x00\x00"))
		if rows[y-first].wrapped {
			content = content.Int(3, 2)
		}
		reply = reply.Nest(3, content)
	}
	return reply
}
