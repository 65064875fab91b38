package output

import (
	"cmp"
	"context"
	"time"

	"termpilot/terminal"
)

// matchLimit is how long a walk may spend on a pattern. It then fails with [ErrTooSlow].
const matchLimit = 5 * time.Second

// A walk goes through masked lines one at a time, and reads them a page at a time. It passes over markers.
type walk struct {
	from      Position
	to        int64
	backwards bool
	match     *Pattern // if set, it passes over the lines that do not match
	firstPage int      // in bytes, for a walk that may be short
}

// A trail says where a walk has been.
type trail struct {
	first, last int64  // the lines that it came to first and last
	skipped     string // the start of the line that it began partway through
	lost        int64  // how many of its lines the terminal no longer has
	stopped     bool   // by its visitor, before its end
}

func (t Transcript) walk(ctx context.Context, w walk, visit func(line int64, text string) (goOn bool)) (trail, error) {
	matching, cancel := context.WithTimeout(ctx, matchLimit)
	defer cancel()
	tr, begun := trail{first: w.from.Line, last: w.from.Line - 1}, false
	w.to = min(w.to, t.Recent.End)
	sieve := t.newSieve(w.match, 0, w.backwards)
	for size := cmp.Or(w.firstPage, firstPageBytes); w.from.Line < w.to; size = min(4*size, pageBytes) {
		start, end, err := sieve.next(ctx, w.from.Line, w.to)
		if !w.backwards {
			tr.lost += sieve.lost(w.from.Line, start)
			w.from = Later(w.from, Position{Line: start})
		} else if start == end {
			tr.lost += sieve.lost(w.from.Line, w.to)
		}
		if start == end || err != nil {
			return tr, err
		}
		span := terminal.Span{To: end, Bytes: size, Tail: w.backwards}
		page, skipped, err := sieve.linesFrom(ctx, Later(w.from, Position{Line: start}), span)
		if err != nil {
			return tr, err
		}
		if !w.backwards || page.Start <= page.First {
			tr.lost += max(min(page.First, end)-w.from.Line, 0)
		}
		tr.skipped = cmp.Or(tr.skipped, skipped)
		for i := range page.Lines {
			if w.backwards {
				i = len(page.Lines) - 1 - i
			}
			if tr.last = page.Start + int64(i); !begun {
				tr.first, begun = tr.last, true
			}
			if text := page.Lines[i]; !isHidden(text) && (w.match == nil || w.match.matches(matching, text)) && !visit(tr.last, text) {
				tr.stopped = true
				return tr, nil
			}
		}
		switch {
		case ctx.Err() != nil:
			return tr, ctx.Err()
		case w.match != nil && matching.Err() != nil:
			return tr, ErrTooSlow
		case w.backwards && page.Start > page.First && len(page.Lines) > 0:
			w.to = page.Start
		case !w.backwards && page.After() > w.from.Line:
			w.from = Position{Line: min(page.After(), end)}
		default:
			return tr, nil
		}
	}
	return tr, nil
}
