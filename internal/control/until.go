package control

import (
	"context"
	"strings"
	"time"

	"termpilot/terminal"
)

// matchLimit is how long past the end of a wait until may still be tried on its output.
const matchLimit = 2 * time.Second

// matches reports whether until has appeared in the output. If that takes too long to find out, until is dropped.
func (w *watch) matches(ctx context.Context) (bool, error) {
	if w.until == nil {
		return false, nil
	}
	matching, cancel := context.WithTimeout(ctx, max(time.Until(w.deadline), 0)+matchLimit)
	defer cancel()
	from, err := w.outputStart(ctx, false)
	start := from
	if w.sent != nil && err == nil {
		var after position
		if after, err = w.after(ctx, *w.sent); from.before(after) {
			from = after
		}
	}
	if from.before(w.scanned) {
		from = w.scanned
	}
	from, _ = w.pastClearing(from)
	for err == nil && from.line < w.text.End {
		var (
			page terminal.Text
			told string // the start of the first line, which the caller has had
		)
		if page, told, err = w.stretch(ctx, from, terminal.Span{To: terminal.Latest, Bytes: pageBytes}); len(page.Lines) == 0 {
			break
		}
		if w.until.matches(matching, strings.Join(w.searchable(page), "\n")) ||
			w.since != "" && from == start && w.completes(matching, told, page.Lines[0]) {
			return true, nil
		}
		if matching.Err() != nil {
			w.until, w.note = nil, notes(w.note, "There was no time to try until on all of the output; give a simpler pattern, or a later since.")
			return false, ctx.Err()
		}
		from = position{line: page.Start + int64(len(page.Lines))}
		w.scanned = position{line: min(from.line, w.text.ScreenTop) - 1} // the screen may yet be redrawn
	}
	return false, err
}

// completes reports whether until appears in a line only with the rest of it.
func (w *watch) completes(ctx context.Context, start, rest string) bool {
	return start != "" && !w.until.matches(ctx, start) && w.until.matches(ctx, start+rest)
}

// searchable returns a page's lines without those that are ours rather than the program's.
func (w *watch) searchable(page terminal.Text) []string {
	lines := page.Lines
	if w.sent != nil && len(w.sent.Echoes) > 1 {
		lines = withoutEchoes(lines, w.sent.Echoes[1:])
	}
	if !w.hooked() {
		return lines
	}
	if end, _, ok := findMarker(page, w.run.Nonce, true); ok {
		// Only a background job's lines can follow: skip the marker's and the prompt's.
		i := int(min(max(end-page.Start, 0), int64(len(lines))))
		kept := append([]string(nil), lines[:i]...)
		for _, line := range lines[i:] {
			if !strings.Contains(line, w.run.Nonce) {
				kept = append(kept, line)
			}
		}
		return kept
	}
	return lines
}

// outlivesCommand reports whether until is still worth waiting for after the
// command's end, because it left a job in the background.
func (w *watch) outlivesCommand() bool {
	if w.until == nil || w.sending || w.run == nil || !w.run.Backgrounds || !time.Now().Before(w.deadline) {
		return false
	}
	w.inspect()
	jobs, _ := w.backgroundJobs()
	w.outlived = w.outlived || len(jobs) > 0
	return len(jobs) > 0
}

// matchesAfterEnd reports whether until is in what a background job printed before it too ended.
func (w *watch) matchesAfterEnd(ctx context.Context) (bool, error) {
	if w.until == nil || !w.outlived && !w.run.Over {
		return false, nil
	}
	if err := w.refresh(ctx, 0); err != nil {
		return false, err
	}
	end, _, marked := findMarker(w.text, w.run.Nonce, true)
	if !marked {
		return false, nil
	}
	w.scanned, w.outlived = position{line: end}, true
	return w.matches(ctx)
}
