package control

import (
	"context"
	"errors"
	"time"

	"termpilot/internal/transcript"
)

// matchLimit is how long past the end of a wait until may still be tried on its output.
const matchLimit = 2 * time.Second

// matches reports whether until has appeared in the output. If that takes too long to find out, until is dropped.
func (w *watch) matches(ctx context.Context) (bool, error) {
	if w.until == nil {
		return false, nil
	}
	from, err := w.outputStart(ctx, false)
	if err != nil {
		return false, err
	}
	w.scanner.Pattern, w.scanner.Input, w.scanner.Resumed = w.until, w.sent, w.since != ""
	if w.run != nil {
		w.scanner.Nonce = w.run.Nonce
	}
	found, err := w.scanner.Scan(ctx, w.transcript(), from, time.Now().Add(max(time.Until(w.deadline), 0)+matchLimit))
	if errors.Is(err, transcript.ErrTooSlow) {
		w.until, w.note = nil, notes(w.note, "There was no time to try until on all of the output; give a simpler pattern, or a later since.")
		return false, nil
	}
	return found, err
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
	w.scanner.SkipTo(end)
	w.outlived = true
	return w.matches(ctx)
}
