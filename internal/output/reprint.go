package output

import (
	"bytes"
	"context"

	"termpilot/terminal"
)

// Some programs, chat programs among them, erase the screen and print all their text again whenever it
// grows. Its old lines then have new numbers. They are known by the screen that a cursor remembers, which they end with.

// A Reprint says whether a program has printed the text before a cursor again.
type Reprint struct {
	// Erased is set if the cursor's screen is no longer where it was, so that its text may yet come again.
	Erased bool
	// End is the line that follows the second printing, or zero if there is none. It is also zero if the same text
	// and the same prompt are back, with nothing added: the program has then done its work twice, as a test watcher does.
	End int64
}

// FindReprint looks for a second printing of the text before a cursor, if that is one of this transcript's.
func (t Transcript) FindReprint(ctx context.Context, since string) (Reprint, error) {
	c, ok := t.ownCursor(since)
	if !ok || c.above == 0 || c.alternate || t.Recent.Alternate || t.Recent.Clipped {
		return Reprint{}, nil
	}
	top := c.at.Line - int64(c.above)
	upper, err := t.linesToHash(ctx, terminal.Span{From: top, To: top + (int64(c.above)+1)/2})
	then := t.Screens.LoadScreen(t.Terminal, c.screen)
	if err != nil {
		return Reprint{}, err
	}
	// Clearing the screen may only move its text into the scrollback. A copy then comes after that.
	from, isInPlace := top, upper.Start == top && len(upper.Lines) > 0 && bytes.HasPrefix(then, hashesOf(upper.Lines))
	if isInPlace {
		from = c.at.Line + 1
	}
	if isInPlace && t.Recent.ScreenTop < from {
		return Reprint{}, nil
	}
	text, err := t.linesToHash(ctx, terminal.Span{From: from, To: terminal.Latest, Bytes: searchedBytes / 4, Tail: true})
	if err != nil || text.Start > max(from, text.First) && isInPlace { // so much text is a flood
		return Reprint{}, err
	}
	oldEnd, newEnd, equal := bestOverlap(then, hashesOf(text.Lines))
	wasCleared := t.Recent.End-t.Recent.ScreenTop < int64(t.Recent.Height)/2
	if isInPlace && !wasCleared && equal < max(t.Recent.Height/2, 2) {
		return Reprint{}, nil
	}
	hasGrown := len(text.Lines)-newEnd > int(c.above)+1-oldEnd
	isRerun := !hasGrown && len(text.Last()) == c.at.Column && checksum(text.Last()) == c.prefix
	r := Reprint{Erased: !isRerun}
	if end := text.Start + int64(newEnd); newEnd > 0 && end != top+int64(oldEnd) && !isRerun { // or the lines are still where they were
		r.End = end
	}
	return r, nil
}

// bestOverlap takes the hashes of two texts, and slides the old one along the new until most lines are equal; some may have been
// changed, as a time is. It returns where in each the last equal line then ends, and how many there are. Blank lines do not count.
func bestOverlap(old, now []byte) (oldEnd, newEnd, equal int) {
	places := map[string][]int{}
	for i := range len(old) / hashBytes {
		places[hashAt(old, i)] = append(places[hashAt(old, i)], i)
	}
	delete(places, string(hashesOf([]string{""})))
	equalAt := map[int]int{} // by how far the old text is moved
	for n := range len(now) / hashBytes {
		for _, i := range places[hashAt(now, n)] {
			if equalAt[n-i]++; equalAt[n-i] >= equal {
				equal, oldEnd, newEnd = equalAt[n-i], i+1, n+1
			}
		}
	}
	return oldEnd, newEnd, equal
}
