package output

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"termpilot/internal/problem"
	"termpilot/terminal"
)

// A Position is a place in a terminal's text.
type Position struct {
	Line   int64
	Column int // in bytes
}

// Before reports whether p comes before q.
func (p Position) Before(q Position) bool {
	return p.Line < q.Line || p.Line == q.Line && p.Column < q.Column
}

// Later returns whichever of two positions comes last.
func Later(p, q Position) Position {
	if p.Before(q) {
		return q
	}
	return p
}

// A cursor is a position that is given to callers, as hexadecimal numbers with dots between them.
// There are four, then two more if it knows the screen above it, and then one or two more if that was the alternate screen.
type cursor struct {
	at     Position
	prefix uint16 // a checksum of its line up to that position, which shows if the line has been redrawn
	owner  uint16 // a checksum of the transcript's name

	above  uint8  // how many lines of the screen were above it
	screen uint32 // a checksum of those

	alternate bool
	mainEnd   int64  // the line after the text that the alternate screen was hiding
	mainLast  uint16 // a checksum of that text's last line, or zero if it could not be read
}

func (c *cursor) numbers() []any {
	return []any{&c.at.Line, &c.at.Column, &c.prefix, &c.owner, &c.above, &c.screen, &c.mainEnd, &c.mainLast}
}

func (c cursor) String() string {
	text := fmt.Sprintf("%x.%x.%x.%x", c.at.Line, c.at.Column, c.prefix, c.owner)
	if c.above > 0 || c.alternate {
		text += fmt.Sprintf(".%x.%x", c.above, c.screen)
	}
	if c.alternate {
		text += fmt.Sprintf(".%x", c.mainEnd)
	}
	if c.mainLast != 0 {
		text += fmt.Sprintf(".%x", c.mainLast)
	}
	return text
}

// parse reads what String wrote.
func (c *cursor) parse(text string) (ok bool) {
	const lastLine = 1 << 60
	fields, numbers := strings.Split(text, "."), c.numbers()
	for i, field := range fields[:min(len(fields), len(numbers))] {
		_, _ = fmt.Sscanf(field, "%x", numbers[i]) // whatever goes wrong, the cursor then reads back differently
	}
	c.alternate = len(fields) >= len(numbers)-1
	return c.String() == text && min(c.at.Line, int64(c.at.Column), c.mainEnd) >= 0 && max(c.at.Line, c.mainEnd) <= lastLine
}

func checksum(text string) uint16 { return uint16(crc32.ChecksumIEEE([]byte(text))) }

// What a caller gets as one cursor may have several parts:
//
//	3.0.0.6e6d+r2.0.0.78b2@k3vq7xna,9.4.5c3b.fb90
//
// A comma comes between the parts for different terminals. Within one, a plus joins two cursors of the same place: one in
// the terminal's text, and one in a [terminal.Recording], which has a letter before it. Last comes the id of the command that was running.
const (
	terminalSeparator = ","
	cursorSeparator   = "+"
	commandSeparator  = "@"
	recordingLetter   = "r"
)

// JoinCursors returns two cursors of one place as one. A read uses the first, if it can.
func JoinCursors(first, second string) string { return first + cursorSeparator + second }

// JoinTerminals returns the cursors of several terminals as one.
func JoinTerminals(cursors []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(cursors), func(c string) bool { return c == "" }), terminalSeparator)
}

// WithCommand returns one terminal's cursor, pointing into the command with an id. For "" it points into none.
func WithCommand(cursor, id string) string {
	if cursor, _, _ = strings.Cut(cursor, commandSeparator); id == "" || cursor == "" {
		return cursor
	}
	return cursor + commandSeparator + id
}

// CommandOf returns the id of the command that one terminal's cursor points into, or "".
func CommandOf(cursor string) string {
	_, id, _ := strings.Cut(cursor, commandSeparator)
	return id
}

// letter returns what goes before the transcript's cursors.
func (t Transcript) letter() string {
	if t.Recording != "" {
		return recordingLetter
	}
	return ""
}

func (t Transcript) owner() uint16 { return checksum(cmp.Or(t.Recording, t.Terminal)) }

// findCursor returns the transcript's own cursor in text, and its index among the cursors of the same place, or -1.
func (t Transcript) findCursor(text string) (c cursor, index int) {
	for part := range strings.SplitSeq(strings.TrimSpace(text), terminalSeparator) {
		for i, place := range strings.SplitN(WithCommand(part, ""), cursorSeparator, 2) {
			c = cursor{}
			if numbers, ok := strings.CutPrefix(place, t.letter()); ok && c.parse(numbers) && c.owner == t.owner() {
				return c, i
			}
		}
	}
	return c, -1
}

// OwnPart returns the part of a caller's cursor that is for this terminal, or "" if there is none.
func (t Transcript) OwnPart(text string) string {
	for part := range strings.SplitSeq(strings.TrimSpace(text), terminalSeparator) {
		if has, _ := t.HasCursor(part); has {
			return part
		}
	}
	return ""
}

// HasCursor reports whether text is, or holds, a cursor of this transcript. preferred says whether a read should use it.
func (t Transcript) HasCursor(text string) (has, preferred bool) {
	_, index := t.findCursor(text)
	return index >= 0, index == 0
}

// CheckCursor fails unless text is a cursor of this terminal.
func (t Transcript) CheckCursor(text string) error {
	_, err := t.parseCursor(text)
	return err
}

func (t Transcript) parseCursor(text string) (cursor, error) {
	c, index := t.findCursor(text)
	if index < 0 {
		return c, problem.New(problem.Invalid, "%s is not a cursor of %s", problem.Argument("since"), problem.ID(t.Terminal)).
			Then(problem.Say("pass one from an earlier result for that terminal, unchanged"))
	}
	return c, nil
}

// LineOf returns the line of this transcript's cursor in text.
func (t Transcript) LineOf(text string) int64 {
	c, _ := t.findCursor(text)
	return c.at.Line
}

// FirstUnread returns the first line of the main screen that the holder of a cursor has not seen, or zero if that is not this transcript's.
func (t Transcript) FirstUnread(text string) int64 {
	switch c, index := t.findCursor(text); {
	case index < 0:
		return 0
	case c.alternate:
		return c.mainEnd
	default:
		return c.at.Line + int64(min(c.at.Column, 1))
	}
}

// mainEnd returns the line after the text that a full-screen program is hiding, as far as callers have had that.
func (t Transcript) mainEnd() int64 {
	if t.Numbering.Exact {
		return t.Recent.ScreenTop
	}
	return cmp.Or(t.HiddenFrom, t.Numbering.lastEnd, t.Recent.ScreenTop)
}

// CursorAtLine returns the cursor at the start of a line.
func (t Transcript) CursorAtLine(line int64) string { return t.cursorAt(max(line, 0), "") }

// cursorAt returns the cursor that follows prefix, the masked start of a line.
func (t Transcript) cursorAt(line int64, prefix string) string {
	return t.letter() + t.newCursor(line, prefix).String()
}

func (t Transcript) newCursor(line int64, prefix string) cursor {
	return cursor{at: Position{line, len(prefix)}, prefix: checksum(prefix), owner: t.owner()}
}

// EndCursor returns the cursor that follows all the text. It also remembers the screen, so that a line there counts as new once it has changed.
func (t Transcript) EndCursor(ctx context.Context) (string, error) {
	text, err := t.lines(ctx, terminal.Span{To: terminal.Latest, Lines: 1, Tail: true})
	if err != nil {
		return "", err
	}
	c := t.newCursor(lastLine(text), text.Last())
	c.above, c.screen, err = t.rememberScreenAbove(ctx, c.at.Line)
	if c.alternate = t.Recent.Alternate; c.alternate {
		c.mainEnd = t.mainEnd()
	}
	if c.alternate && t.Numbering.Exact && err == nil {
		c.mainLast, err = t.checksumOfLine(ctx, c.mainEnd-1)
	}
	return t.letter() + c.String(), err
}

func (t Transcript) checksumOfLine(ctx context.Context, line int64) (uint16, error) {
	text, err := t.linesToHash(ctx, terminal.Span{From: line, To: line + 1})
	return checksum(strings.TrimRight(text.Last(), " \t")), err
}
