package output

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"termpilot/internal/problem"
	"termpilot/internal/shell"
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
	source string // the [Transcript.Command] of its text
	at     Position
	prefix uint16 // a checksum of its line up to that position, which shows if the line has been redrawn
	owner  uint16 // a checksum of the terminal's id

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
	if c.source != "" {
		text = c.source + sourceSeparator + text
	}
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

// parseCursor reads one terminal's part of a caller's cursor.
func parseCursor(text string) (c cursor, ok bool) {
	const lastLine = 1 << 60
	text = WithCommand(text, "")
	// A stored cursor may be two joined by a plus. The one that starts with "r" is for a recording that has gone with its process.
	if first, second, isJoined := strings.Cut(text, "+"); isJoined {
		if text = first; strings.HasPrefix(first, "r") {
			text = second
		}
	}
	place := text
	if source, rest, named := strings.Cut(text, sourceSeparator); named {
		m, _ := shell.ParseLabel(source)
		c.source, place = m.Nonce, rest
	}
	fields, numbers := strings.Split(place, "."), c.numbers()
	for i, field := range fields[:min(len(fields), len(numbers))] {
		_, _ = fmt.Sscanf(field, "%x", numbers[i]) // whatever goes wrong, the cursor then reads back differently
	}
	c.alternate = len(fields) >= len(numbers)-1
	return c, c.String() == text && min(c.at.Line, int64(c.at.Column), c.mainEnd) >= 0 && max(c.at.Line, c.mainEnd) <= lastLine
}

// checksum goes by how a text looks, since not every source has its tabs and trailing spaces.
func checksum(text string) uint16 { return uint16(crc32.ChecksumIEEE([]byte(terminal.AsShown(text)))) }

// What a caller gets as one cursor may have a part for each of several terminals, with commas between:
//
//	9.4.5c3b.fb90@k3vq7xna,w2hd5qpe:2.0.0.6e6d@w2hd5qpe
//
// A part ends with the id of the command that was running, if one was. It starts with a
// command's id if its numbers are those of that command's own text, and not the terminal's.
const (
	terminalSeparator = ","
	commandSeparator  = "@"
	sourceSeparator   = ":"
)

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

// RecordingOf returns the id of the command whose recording one terminal's cursor is in, or "" if it is in the terminal's text.
func RecordingOf(cursor string) string {
	c, _ := parseCursor(cursor)
	return c.source
}

// OwnPart returns the part of a caller's cursor that is for this terminal, whichever of its sources that is in, or "".
func (t Transcript) OwnPart(text string) string {
	for part := range strings.SplitSeq(strings.TrimSpace(text), terminalSeparator) {
		if c, ok := parseCursor(part); ok && c.owner == checksum(t.Terminal) {
			return part
		}
	}
	return ""
}

// ownCursor returns the part of a caller's cursor that is for this very text.
func (t Transcript) ownCursor(text string) (c cursor, ok bool) {
	c, ok = parseCursor(t.OwnPart(text))
	return c, ok && c.source == t.Command
}

// NotOwnCursor returns the error for a cursor that has no part for this terminal.
func (t Transcript) NotOwnCursor() error {
	return problem.New(problem.Invalid, "%s is not a cursor of %s", problem.Argument("since"), problem.ID(t.Terminal)).
		Then(problem.Say("pass one from an earlier result for that terminal, unchanged"))
}

// PositionOf returns the position of this transcript's cursor in text.
func (t Transcript) PositionOf(text string) Position {
	c, _ := t.ownCursor(text)
	return c.at
}

// FirstUnread returns the first line of the main screen that the holder of a cursor has not had, or zero if it is not for this text.
func (t Transcript) FirstUnread(text string) int64 {
	switch c, ok := t.ownCursor(text); {
	case !ok:
		return 0
	case c.alternate:
		return c.mainEnd
	default:
		return c.at.Line + int64(min(c.at.Column, 1))
	}
}

// CursorAtLine returns the cursor at the start of a line.
func (t Transcript) CursorAtLine(line int64) string { return t.cursorAt(max(line, 0), "") }

// cursorAt returns the cursor that follows prefix, the masked start of a line.
func (t Transcript) cursorAt(line int64, prefix string) string {
	return t.newCursor(line, prefix).String()
}

func (t Transcript) newCursor(line int64, prefix string) cursor {
	return cursor{source: t.Command, at: Position{line, len(prefix)}, prefix: checksum(prefix), owner: checksum(t.Terminal)}
}

// EndCursor returns the cursor that follows all the text.
// It also remembers the screen, so that a line there counts as new once it has changed.
func (t Transcript) EndCursor(ctx context.Context) (string, error) {
	text, err := t.lines(ctx, terminal.Span{To: terminal.Latest, Lines: 1, Tail: true})
	if err != nil {
		return "", err
	}
	c := t.newCursor(lastLine(text), text.Last())
	c.above, c.screen, err = t.rememberScreenAbove(ctx, c.at.Line)
	switch c.alternate = t.Recent.Alternate; {
	case t.Losses.MainScreen:
		c.mainEnd = cmp.Or(t.CoveredFrom, t.Losses.MainEnd, t.Recent.ScreenTop)
	case c.alternate && err == nil:
		c.mainEnd = t.Recent.ScreenTop
		c.mainLast, err = t.checksumOfLine(ctx, c.mainEnd-1)
	}
	return c.String(), err
}

func (t Transcript) checksumOfLine(ctx context.Context, line int64) (uint16, error) {
	text, err := t.linesToHash(ctx, terminal.Span{From: line, To: line + 1})
	return checksum(text.Last()), err
}
