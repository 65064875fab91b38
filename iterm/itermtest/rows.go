package itermtest

import (
	"fmt"
	"strings"

	"termpilot/iterm/internal/wire"
	"termpilot/terminal"
)

// screenRows is the height of a terminal of package pty.
const screenRows = 50

type row struct {
	text    string
	wrapped bool
}

// rowsOf wraps a session's lines into rows again. Those before first count as dropped.
func (s *Server) rowsOf(session *session) (rows []row, first int) {
	text, _ := s.ptys.Read(session.pty, terminal.Span{To: terminal.Latest}) // it was found only a moment ago
	top := -1
	for i, line := range text.Lines {
		if text.Start+int64(i) == text.ScreenTop {
			top = len(rows)
		}
		from, width := 0, 0
		for at, r := range line {
			if width += terminal.RuneWidth(r); width > text.Columns {
				rows = append(rows, row{line[from:at], true})
				from, width = at, terminal.RuneWidth(r)
			}
		}
		rows = append(rows, row{line[from:], false})
	}
	if top < 0 { // the screen is blank
		top = len(rows)
	}
	rows = append(rows, make([]row, max(top+screenRows-len(rows), 0))...)
	return rows, max(len(rows)-screenRows-s.scrollback, 0)
}

func (s *Server) countRows(session *session, request wire.Reader) message {
	if request.Text(2) != "number_of_lines" {
		return status(1)
	}
	rows, first := s.rowsOf(session)
	return message{}.Text(2, fmt.Sprintf(`{"overflow": %d, "history": %d, "grid": %d}`, first, len(rows)-screenRows-first, screenRows))
}

// readRows has two of iTerm2's traps: it repeats a range that it has clipped, and it gives blank cells as NUL.
func (s *Server) readRows(session *session, request wire.Reader) message {
	rows, first := s.rowsOf(session)
	which := request.Nested(2)
	from, to := max(len(rows)-int(which.Int(2)), first), len(rows)
	if bounds := which.Nested(3).Nested(1); which.Has(3) {
		from, to = int(bounds.Nested(1).Int(2)), int(bounds.Nested(2).Int(2))
	}
	point := func(y int) message { return message{}.Int(1, 0).Int(2, int64(y)) }
	reply := message{}.Nest(6, message{}.Nest(1, message{}.Nest(1, point(from)).Nest(2, point(to))))
	for y := max(from, first); y < min(to, len(rows)); y++ {
		content := message{}.Text(1, strings.ReplaceAll(rows[y].text, "  ", "\x00\x00"))
		if rows[y].wrapped {
			content = content.Int(3, 2)
		}
		reply = reply.Nest(3, content)
	}
	return reply
}
