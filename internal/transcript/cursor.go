package transcript

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"

	"termpilot/internal/problem"
	"termpilot/terminal"
)

// A Position is a place in a terminal's text.
type Position struct {
	Line   int64
	Column int // in bytes
}

// Later returns whichever of two positions comes last.
func Later(p, q Position) Position {
	if p.Line < q.Line || p.Line == q.Line && p.Column < q.Column {
		return q
	}
	return p
}

// A cursor is a position that is given to callers, as four hexadecimal numbers.
type cursor struct {
	at     Position
	prefix uint16 // a checksum of its line up to that position, which shows if the line has been redrawn
	owner  uint16 // a checksum of the terminal's id
}

const cursorFormat = "%x.%x.%x.%x"

func (c cursor) String() string {
	return fmt.Sprintf(cursorFormat, c.at.Line, c.at.Column, c.prefix, c.owner)
}

func checksum(text string) uint16 { return uint16(crc32.ChecksumIEEE([]byte(text))) }

// cursorAt returns the cursor that follows prefix, the masked start of a line.
func (t Transcript) cursorAt(line int64, prefix string) string {
	return cursor{Position{line, len(prefix)}, checksum(prefix), checksum(t.Terminal)}.String()
}

// cursorAfter returns the cursor at the end of some masked lines.
func (t Transcript) cursorAfter(text terminal.Text) string {
	return t.cursorAt(max(lineAfter(text)-1, text.Start), text.Last())
}

// EndCursor returns the cursor that follows all the text.
func (t Transcript) EndCursor(ctx context.Context) (string, error) {
	text, err := t.lines(ctx, terminal.Span{To: terminal.Latest, Lines: 1, Tail: true})
	return t.cursorAfter(text), err
}

// CheckCursor fails unless text is a cursor of this terminal.
func (t Transcript) CheckCursor(text string) error {
	_, err := t.parseCursor(text)
	return err
}

func (t Transcript) parseCursor(text string) (c cursor, err error) {
	text = strings.TrimSpace(text)
	_, err = fmt.Sscanf(text, cursorFormat, &c.at.Line, &c.at.Column, &c.prefix, &c.owner)
	if err != nil || c.at.Line < 0 || c.at.Line > 1<<60 || c.at.Column < 0 || c.owner != checksum(t.Terminal) || text != c.String() {
		return c, problem.New(problem.Invalid, "%s is not a cursor of %s", problem.Argument("since"), problem.ID(t.Terminal)).
			Then(problem.Say("pass one from an earlier result for that terminal, unchanged"))
	}
	return c, nil
}

// Resolve returns the position to read from, to get all that is new since a cursor was given out.
func (t Transcript) Resolve(ctx context.Context, since string) (Position, error) {
	c, err := t.parseCursor(since)
	at := c.at
	if err != nil || at.Column == 0 || at.Line < t.Recent.First {
		return at, err
	}
	if at.Line >= t.Recent.End { // its line was erased, so any of the screen may be new
		return Position{Line: t.Recent.ScreenTop}, nil
	}
	text, err := t.lines(ctx, terminal.Span{From: at.Line, To: at.Line + 1})
	if line := text.Last(); at.Column > len(line) || checksum(line[:at.Column]) != c.prefix {
		at.Column = 0 // its line was redrawn, so all of that is new
	}
	return at, err
}
