package control

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"unicode/utf8"

	"termpilot/terminal"
)

// A position is a place in a terminal's text: a line's number, and a byte offset in it.
type position struct {
	line   int64
	column int
}

func (p position) before(q position) bool {
	return p.line < q.line || p.line == q.line && p.column < q.column
}

// A cursor is a position that is given out. It holds a digest of the text before
// it on its line, to notice that line being redrawn, and one of the terminal's id.
type cursor struct {
	position
	prefix, owner uint16
}

const cursorFormat = "%x.%x.%x.%x"

func digest(text string) uint16 { return uint16(crc32.ChecksumIEEE([]byte(text))) }

// cursorAt returns the cursor that follows prefix, which is masked, on a line.
func (v *view) cursorAt(line int64, prefix string) string {
	return fmt.Sprintf(cursorFormat, line, len(prefix), digest(prefix), digest(v.id))
}

// cursorAfter returns the cursor at the end of text.
func (v *view) cursorAfter(text terminal.Text) string {
	return v.cursorAt(max(text.Start+int64(len(text.Lines))-1, text.Start), text.Last())
}

func parseCursor(text, id string) (cursor, error) {
	var c cursor
	text = strings.TrimSpace(text)
	_, err := fmt.Sscanf(text, cursorFormat, &c.line, &c.column, &c.prefix, &c.owner)
	if err != nil || c.line < 0 || c.line > 1<<60 || c.column < 0 || c.owner != digest(id) ||
		text != fmt.Sprintf(cursorFormat, c.line, c.column, c.prefix, c.owner) {
		return c, refuse("since is not a cursor of %s; pass one from an earlier result for it, unchanged", id)
	}
	return c, nil
}

// resolve returns where to read from, to get all that follows a cursor.
func (v *view) resolve(ctx context.Context, since string) (position, error) {
	c, err := parseCursor(since, v.id)
	if err != nil || c.column == 0 || c.line < v.text.First {
		return c.position, err
	}
	if c.line >= v.text.End { // its line was erased, so any of the screen may be new
		return position{line: v.text.ScreenTop}, nil
	}
	text, err := v.lines(ctx, terminal.Span{From: c.line, To: c.line + 1})
	if line := text.Last(); c.column > len(line) || digest(line[:c.column]) != c.prefix {
		c.column = 0
	}
	return c.position, err
}

// headOf returns the longest start of text, in whole characters, within n bytes.
func headOf(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// tailOf returns the longest end of text, in whole characters, within n bytes.
func tailOf(text string, n int) string {
	i := max(len(text)-n, 0)
	for i < len(text) && !utf8.RuneStart(text[i]) {
		i++
	}
	return text[i:]
}
