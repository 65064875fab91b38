package output

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"math"

	"termpilot/terminal"
)

// Changes are what has appeared in a terminal since some moment.
type Changes struct {
	From Position // all that follows it is new
	// Redrawn are the lines above From that have changed, in order.
	Redrawn []int64
	// Moved are those of them that only show what another line did, as when a full-screen program scrolls.
	Moved []int64
}

// Start returns the position of the first thing that is new.
func (n Changes) Start() Position {
	if len(n.Redrawn) > 0 {
		return Position{Line: n.Redrawn[0]}
	}
	return n.From
}

// After returns the changes that follow a position.
func (n Changes) After(p Position) Changes {
	for len(n.Redrawn) > 0 && n.Redrawn[0] < p.Line {
		n.Redrawn = n.Redrawn[1:]
	}
	return Changes{Later(n.From, p), n.Redrawn, n.Moved}
}

// Newer returns whichever changes start later, and m if they start together.
func Newer(n, m Changes) Changes {
	if m.From.Before(n.From) {
		return n
	}
	return m
}

// Screens remembers hashes of the lines that were on a terminal's screen, for a while.
type Screens interface {
	SaveScreen(terminal string, key uint32, hashes []byte)
	// LoadScreen returns nil for a screen that has been forgotten.
	LoadScreen(terminal string, key uint32) []byte
}

const hashBytes = 4

// hashesOf hashes lines as they look. White space at the end shows only once a line is finished, and not every source has tabs.
func hashesOf(lines []string) (hashes []byte) {
	for _, line := range lines {
		hashes = binary.LittleEndian.AppendUint32(hashes, crc32.ChecksumIEEE([]byte(terminal.AsShown(line))))
	}
	return hashes
}

// linesToHash returns lines in the same form for every caller.
// They are masked, since a short secret could be worked out from a cursor's checksum.
func (t Transcript) linesToHash(ctx context.Context, span terminal.Span) (terminal.Text, error) {
	t.OnlyMarkersOf = nil
	return t.lines(ctx, span)
}

// rememberScreenAbove saves the lines of the screen that are above a line. It returns their number, and the key to find them by.
func (t Transcript) rememberScreenAbove(ctx context.Context, line int64) (lines uint8, key uint32, err error) {
	text, err := t.linesToHash(ctx, terminal.Span{From: t.Recent.ScreenTop, To: line, Lines: math.MaxUint8, Tail: true})
	if err != nil || len(text.Lines) == 0 {
		return 0, 0, err
	}
	hashes := hashesOf(text.Lines)
	key = crc32.ChecksumIEEE(hashes)
	t.Screens.SaveScreen(t.Terminal, key, hashes)
	return uint8(len(text.Lines)), key, nil
}

// ChangesSince returns what is new since a cursor was given out.
func (t Transcript) ChangesSince(ctx context.Context, since string) (Changes, error) {
	c, ok := t.ownCursor(since)
	if !ok {
		return Changes{}, t.NotOwnCursor()
	}
	// Once a full-screen program has gone, other lines have the numbers that its own had.
	if c.alternate {
		changes, err := t.changesAfterFullScreen(ctx, c)
		mainHasGrown := !t.Losses.MainScreen && t.Recent.ScreenTop > changes.From.Line
		if !t.Recent.Alternate || mainHasGrown || err != nil {
			return changes, err
		}
	}
	changes := Changes{From: c.at}
	var err error
	if changes.Redrawn, changes.Moved, err = t.redrawnAbove(ctx, c); err != nil || c.at.Column == 0 || c.at.Line < t.Recent.First {
		return changes, err
	}
	if c.at.Line >= t.Recent.End { // its line has been erased
		changes.From = Position{Line: max(min(t.Recent.ScreenTop, c.at.Line), t.Recent.First)}
		if c.above > 0 {
			changes.From.Line = t.Recent.End
		}
		return changes, nil
	}
	text, err := t.lines(ctx, terminal.Span{From: c.at.Line, To: c.at.Line + 1})
	if line := text.Last(); c.at.Column > len(line) || checksum(line[:c.at.Column]) != c.prefix {
		changes.From.Column = 0 // its line was redrawn, so all of that is new
	}
	return changes, err
}

// changesAfterFullScreen is for a cursor on the screen of a program that may since have gone. The last line
// that this was hiding may have been unfinished, as git's "Waiting for your editor" is, and is new if it has changed.
func (t Transcript) changesAfterFullScreen(ctx context.Context, c cursor) (Changes, error) {
	changes := Changes{From: Position{Line: c.mainEnd}}
	if c.mainLast == 0 || c.mainEnd <= t.Recent.First {
		return changes, nil
	}
	now, err := t.checksumOfLine(ctx, c.mainEnd-1)
	if now != c.mainLast {
		changes.From.Line--
	}
	return changes, err
}

// redrawnAbove returns the lines above a cursor that have changed, and those of them that have only moved.
// If its screen has been forgotten, any may have changed.
func (t Transcript) redrawnAbove(ctx context.Context, c cursor) (redrawn, moved []int64, err error) {
	top := c.at.Line - int64(c.above)
	if c.above == 0 || c.at.Line <= t.Recent.First {
		return nil, nil, nil
	}
	text, err := t.linesToHash(ctx, terminal.Span{From: top, To: c.at.Line})
	now := hashesOf(text.Lines)
	if err != nil || crc32.ChecksumIEEE(now) == c.screen {
		return nil, nil, err
	}
	then := t.Screens.LoadScreen(t.Terminal, c.screen)
	displaced := map[string]int{} // the old text of the lines that have changed
	for i := range text.Lines {
		line := text.Start + int64(i)
		if old := hashAt(then, int(line-top)); old != hashAt(now, i) {
			redrawn = append(redrawn, line)
			displaced[old]++
		}
	}
	for _, line := range redrawn {
		i := int(line - text.Start)
		wasLast := len(text.Lines[i]) == c.at.Column && checksum(text.Lines[i]) == c.prefix && t.Recent.Last() != text.Lines[i]
		if displaced[hashAt(now, i)]--; displaced[hashAt(now, i)] >= 0 || wasLast {
			moved = append(moved, line)
		}
	}
	return redrawn, moved, nil
}

// hashAt returns the hash of one line among some, or "" if there are not so many.
func hashAt(hashes []byte, line int) string {
	if (line+1)*hashBytes > len(hashes) {
		return ""
	}
	return string(hashes[line*hashBytes:][:hashBytes])
}

// Translate takes a cursor from another source, and returns this text's cursor for the same place, or "" if that cannot be found.
// It looks from a line on for the screen that the cursor remembers. If that shows twice it takes the first, so that no text is skipped.
func (t Transcript) Translate(ctx context.Context, other string, from int64) (translated string, err error) {
	c, _ := parseCursor(other)
	text, err := t.linesToHash(ctx, terminal.Span{From: from, To: terminal.Latest, Bytes: searchedBytes})
	then, now := t.Screens.LoadScreen(t.Terminal, c.screen), hashesOf(text.Lines)
	best := 0
	for i, line := range text.Lines {
		above := min(i, int(c.above))
		if !bytes.HasSuffix(then, now[(i-above)*hashBytes:i*hashBytes]) {
			continue
		}
		// The cursor's own line may have grown since, or have been redrawn. In the second case all of it is new.
		score, read := 2*above, ""
		for _, prefix := range []string{line, line[:min(c.at.Column, len(line))]} {
			if checksum(prefix) == c.prefix {
				score, read = 2*above+1, prefix
			}
		}
		if score > best {
			best, translated = score, t.cursorAt(text.Start+int64(i), read)
		}
	}
	return translated, err
}
