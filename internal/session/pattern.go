package session

import (
	"cmp"
	"context"
	"errors"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/poll"
	"termpilot/internal/problem"
	"termpilot/terminal"
)

// tryPattern looks for the caller's pattern in the new output. If that takes too long, the pattern is dropped.
func (w *Watch) tryPattern(ctx context.Context) error {
	before := w.scanner
	found, mayBeOld, err := w.scan(ctx)
	if found && mayBeOld && err == nil { // the program may be halfway through printing its old text again
		if err := w.awaitStillScreen(ctx); err != nil {
			return err
		}
		match := w.scanner
		w.scanner = before
		if found, mayBeOld, err = w.scan(ctx); !found && mayBeOld {
			found, w.scanner = true, match
		}
	}
	if errors.Is(err, output.ErrTooSlow) {
		w.answers.Pattern = detect.NoPattern
		w.notes = append(w.notes, problem.Remark("There was no time to try %s on all of the output; give a simpler pattern, or a later %s.", problem.Argument("until"), problem.Argument("since")))
		return nil
	}
	if found {
		w.answers.Pattern = detect.Found
		w.session.readProcess() // to tell whether the last line is a prompt
	}
	return err
}

// awaitStillScreen reads the screen until it has stopped growing, or for at most [detect.ReprintLimit].
func (w *Watch) awaitStillScreen(ctx context.Context) (err error) {
	for began, end := time.Now(), int64(-1); err == nil && end != w.source(false).Recent.End && time.Since(began) < detect.ReprintLimit; {
		end = w.source(false).Recent.End
		err = cmp.Or(poll.Sleep(ctx, detect.PromptStableFor), w.readScreen(ctx, 0))
	}
	return err
}

// scan tries the pattern once. mayBeOld is set if the screen has been erased, and its text has not come again so far.
func (w *Watch) scan(ctx context.Context) (found, mayBeOld bool, err error) {
	t := w.source(false)
	news, err := w.findNews(ctx, t, false)
	if err != nil {
		return false, false, err
	}
	w.scanner.Pattern, w.scanner.Input, w.scanner.Resumed = w.wait.Until, w.inputIn(t), w.since != ""
	cursor := w.since
	if in := w.scanner.Input; in != nil && (cursor == "" || in.Line >= t.LineOf(cursor)-int64(t.Recent.Height)) {
		cursor = cmp.Or(in.Cursor, cursor) // the screen was whole then, and may not have been just afterwards
	}
	var reprint output.Reprint
	if w.input != nil || w.startsInProgram() { // after `clear` at a prompt, the same text is another command's
		if reprint, err = t.FindReprint(ctx, cursor); err != nil {
			return false, false, err
		}
	}
	scanner := w.scanner
	scanner.SkipTo(reprint.End)
	found, err = scanner.Scan(ctx, t, news, time.Now().Add(max(time.Until(w.wait.Deadline), 0)+patternLimit))
	if found || reprint.End == 0 { // what was passed over may yet turn out to be a second run
		w.scanner = scanner
	}
	return found, reprint.Erased && reprint.End == 0, err
}

// startsInProgram reports whether the watch's cursor may be from the program that is running.
func (w *Watch) startsInProgram() bool {
	return w.firstState != terminal.Idle && (w.fromNow || !w.hadHook || output.CommandOf(w.since) != "")
}

// tryPatternAfterEnd looks for the pattern in what a background job has printed since the command ended.
func (w *Watch) tryPatternAfterEnd(ctx context.Context) error {
	w.leaveRecording()
	if err := w.readScreen(ctx, 0); err != nil {
		return err
	}
	end, err := w.findCommandEnd(ctx, w.source(true))
	switch {
	case err != nil || !end.Found:
		return err
	case !end.ByEcho:
		w.scanner.SkipTo(end.To)
	case w.run.EndDelivered: // a job that prints at the prompt makes that hard to find, so go by where the text ended then
		w.scanner.SkipTo(min(end.To, cmp.Or(w.run.TextEnd, end.To+1)-1))
	}
	return w.tryPattern(ctx)
}
