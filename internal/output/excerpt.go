package output

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"termpilot/internal/output/redact"
	"termpilot/terminal"
)

// A Size limits an [Excerpt].
type Size struct {
	Lines int // zero is no limit
	Bytes int
	Match *Pattern // if set, only the lines that match it are taken, and count towards the limits
}

// An Excerpt is as much of some text as fits a [Size].
type Excerpt struct {
	Lines   int
	Cut     bool   // some of what was asked for did not fit
	Missed  bool   // the terminal no longer has some of it
	Partial bool   // it starts partway through a line
	Cursor  string // at its end

	masked string
	first  int64 // the line that it starts on
	rows   int   // how many lines it covers, counting the hidden ones that Lines leaves out
}

// Text returns the excerpt, and the number of secrets that are masked in it.
func (e Excerpt) Text() (text string, secrets int) { return redact.Render(withoutHidden(e.masked)) }

// count sets the numbers of lines, for an excerpt that is not empty.
func (e *Excerpt) count() {
	e.rows = 1 + strings.Count(e.masked, "\n")
	e.Lines = e.rows - strings.Count(e.masked, hidden)
}

// Since returns the start of what is new since a cursor was given out.
func (t Transcript) Since(ctx context.Context, cursor string, size Size) (Excerpt, error) {
	changes, err := t.ChangesSince(ctx, cursor)
	if err != nil {
		return Excerpt{}, err
	}
	from, wiped := t.skipWiped(changes.Start())
	e, err := t.startOf(ctx, from, terminal.Latest, size)
	e.Missed = e.Missed || wiped || t.Losses.NewLines
	if t.Losses.MainScreen { // what the full-screen program covers is still to be given, even if another caller has read it
		t.CoveredFrom = max(t.FirstUnread(cursor), t.Recent.ScreenTop)
	}
	if err == nil && !e.Cut {
		e.Cursor, err = t.EndCursor(ctx)
	}
	return e, err
}

// Continue adds to an excerpt from another source what is new since a cursor of this one, as far as that fits the same size.
func (t Transcript) Continue(ctx context.Context, e Excerpt, cursor string, size Size) (Excerpt, error) {
	if e.Lines > 0 {
		size.Bytes -= len(e.masked) + 1
	}
	if isFull := size.Bytes < utf8.UTFMax || size.Lines > 0 && size.Lines <= e.Lines; isFull && e.Lines > 0 {
		e.Cursor, e.Cut = cursor, true
		return e, nil
	}
	size.Lines = max(size.Lines-e.Lines, 0)
	rest, err := t.Since(ctx, cursor, size)
	if e.Lines > 0 && rest.Lines > 0 {
		e.masked += "\n"
	}
	e.masked, e.Lines, e.Cut, e.Missed, e.Cursor = e.masked+rest.masked, e.Lines+rest.Lines, rest.Cut, e.Missed || rest.Missed, rest.Cursor
	return e, err
}

// Screen returns what is on the screen, or as much of its end as fits.
func (t Transcript) Screen(ctx context.Context, size Size) (Excerpt, error) {
	e, err := t.endOf(ctx, Position{Line: t.Recent.ScreenTop}, terminal.Latest, size)
	if err == nil {
		e.Cursor, err = t.EndCursor(ctx)
	}
	return e, err
}

// Last returns the last lines, having left skip lines off the end.
func (t Transcript) Last(ctx context.Context, skip int, size Size) (Excerpt, error) {
	var top Position
	if t.Recent.Clipped {
		top.Line = -1 // there was text before line zero
	}
	to := t.Recent.End - int64(skip)
	if skip > 0 {
		const mostLookedAt = 5000 // for markers, which do not count
		skipped, err := t.shownLines(ctx, terminal.Span{To: terminal.Latest, Lines: min(skip, mostLookedAt), Bytes: pageBytes, Tail: true})
		if to -= int64(len(skipped.Lines) - countShown(skipped.Lines)); err != nil {
			return Excerpt{}, err
		}
	}
	e, err := t.endOf(ctx, top, max(to, 0), size)
	e.Missed = e.Missed && t.HasLostText() && !e.Cut // after a cut, what is lost would not have fitted anyway
	if err == nil && skip == 0 {
		e.Cursor, err = t.EndCursor(ctx)
	}
	return e, err
}

// matching returns the lines of a walk that match, for as long as they fit. The first is cut down if need be.
func (t Transcript) matching(ctx context.Context, w walk, size Size) (e Excerpt, err error) {
	var lines []string
	w.match, e.Cursor = size.Match, t.CursorAtLine(w.to)
	room := size.Bytes + 1
	trail, err := t.walk(ctx, w, func(line int64, text string) bool {
		if size.Lines > 0 && len(lines) == size.Lines || len(lines) > 0 && len(text) >= room {
			if e.Cut = !w.backwards || len(lines) != size.Lines; !w.backwards {
				e.Cursor = t.CursorAtLine(line)
			}
			return false
		}
		lines, room = append(lines, Shorten(text, max(size.Bytes-len("…"), 1))), room-len(text)-1
		return true
	})
	if w.backwards {
		slices.Reverse(lines)
	}
	e.masked, e.Lines, e.Missed = strings.Join(lines, "\n"), len(lines), trail.lost > 0 && (!w.backwards || !trail.stopped)
	return e, err
}

// startOf returns the start of the text from a position up to a line. It ends on a whole line if it can.
func (t Transcript) startOf(ctx context.Context, from Position, to int64, size Size) (Excerpt, error) {
	if size.Match != nil {
		return t.matching(ctx, walk{from: from, to: to}, size)
	}
	text, skipped, err := t.linesFrom(ctx, from, terminal.Span{To: to, Lines: size.Lines, Bytes: size.Bytes})
	if size.Lines > 0 && countShown(text.Lines) > size.Lines {
		text.Lines = text.Lines[:len(text.Lines)-1]
	}
	all := strings.Join(text.Lines, "\n")
	e := Excerpt{masked: Head(all, size.Bytes), first: text.Start, Partial: skipped != "", Missed: from.Line < text.First}
	if i := strings.LastIndexByte(e.masked, '\n'); i > 0 && len(e.masked) < len(all) && all[len(e.masked)] != '\n' {
		e.masked = e.masked[:i]
	}
	if len(text.Lines) == 0 {
		return e, err
	}
	e.count()
	last, lastText := text.Start+int64(e.rows)-1, e.masked[strings.LastIndexByte(e.masked, '\n')+1:]
	lastIsWhole := len(lastText) == len(text.Lines[e.rows-1])
	e.Cut = !lastIsWhole || last+1 < min(to, t.Recent.End)
	switch {
	case lastIsWhole && e.Cut:
		e.Cursor = t.cursorAt(last+1, "")
	case e.rows == 1:
		e.Cursor = t.cursorAt(last, skipped+lastText)
	default:
		e.Cursor = t.cursorAt(last, lastText)
	}
	return e, err
}

// endOf returns the end of the text from a position up to a line. It starts on a whole line where that costs little.
func (t Transcript) endOf(ctx context.Context, from Position, to int64, size Size) (Excerpt, error) {
	if size.Match != nil {
		return t.matching(ctx, walk{from: from, to: to, backwards: true}, size)
	}
	text, _, err := t.linesFrom(ctx, from, terminal.Span{To: to, Lines: size.Lines, Bytes: size.Bytes, Tail: true})
	all := strings.Join(text.Lines, "\n")
	e := Excerpt{masked: tail(all, size.Bytes), Cursor: t.cursorAt(lastLine(text), text.Last())}
	e.Partial = len(e.masked) < len(all) && all[len(all)-len(e.masked)-1] != '\n'
	if stub, rest, ok := strings.Cut(e.masked, "\n"); ok && e.Partial && len(stub) <= size.Bytes/10 {
		e.masked, e.Partial = rest, false
	}
	if len(text.Lines) > 0 {
		e.count()
	}
	e.first = text.After() - int64(e.rows)
	firstWanted := from.Line
	if size.Lines > 0 {
		firstWanted = max(firstWanted, min(to, text.End)-int64(size.Lines))
	}
	// Earlier lines can be missing even if the text is under size.Bytes: the read counts the
	// last line as it is now, but the text has it as it was in t.Recent, when it may have been shorter.
	e.Cut = len(e.masked) < len(all) || e.first > max(firstWanted, text.First)
	e.Missed = firstWanted < text.First
	return e, err
}
