package wait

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

// patternLimit is how long past the end of a wait its pattern may still be tried on the output.
const patternLimit = 2 * time.Second

// tryPattern looks for the caller's pattern in the new output. If that takes too long, the pattern is dropped.
func (w *Watch) tryPattern(ctx context.Context) error {
	first, err := w.scan(ctx)
	result := first
	if first.found && first.mayBeOld && err == nil { // the program may be halfway through printing its old text again
		if err := w.awaitStillScreen(ctx); err != nil {
			return err
		}
		if result, err = w.scan(ctx); !result.found && result.mayBeOld {
			result = first
		}
	}
	if errors.Is(err, output.ErrTooSlow) {
		const why = "There was no time to try %s on all of the output; give a simpler pattern, or a later %s."
		w.answers.Pattern = detect.NoPattern
		w.notes = append(w.notes, problem.Remark(why, problem.Argument("until"), problem.Argument("since")))
		return nil
	}
	if w.place.scanner = result.scanner; result.found {
		w.answers.Pattern = detect.Found
		w.Session.ReadProcess() // to tell whether the last line is a prompt
	}
	return err
}

// awaitStillScreen reads the screen until it has stopped growing, or for at most [detect.ReprintLimit].
func (w *Watch) awaitStillScreen(ctx context.Context) error {
	reread := func(ctx context.Context, _ time.Duration) error {
		return cmp.Or(poll.Sleep(ctx, detect.PromptStableFor), w.read(ctx, output.Reading{}))
	}
	end := int64(-1)
	_, err := poll.Until(ctx, detect.ReprintLimit, reread, func() bool {
		before := end
		end = w.place.source.Transcript().Recent.End
		return end == before
	})
	return err
}

// A scanned is the result of one try of the pattern.
type scanned struct {
	found    bool
	mayBeOld bool           // the screen has been erased, and its text has not come again so far
	scanner  output.Scanner // for the next try
}

func (w *Watch) scan(ctx context.Context) (_ scanned, err error) {
	t, err := w.currentText(ctx, false)
	var changes output.Changes
	if err == nil {
		changes, err = w.findChanges(ctx, t, false)
	}
	r := scanned{scanner: w.place.scanner}
	r.scanner.Pattern, r.scanner.Input, r.scanner.Resumed = w.options.Until, t.PlaceOf(w.subject.input), w.place.since != ""
	var reprint output.Reprint
	if err == nil {
		reprint, err = w.findReprint(ctx, t)
	}
	if err != nil {
		return r, err
	}
	past := r.scanner
	past.SkipTo(output.Position{Line: reprint.End})
	r.found, err = past.Scan(ctx, t, changes, time.Now().Add(max(time.Until(w.options.Deadline), 0)+patternLimit))
	if r.found || reprint.End == 0 { // what was passed over may yet turn out to be a second run
		r.scanner = past
	}
	r.mayBeOld = reprint.Erased && reprint.End == 0
	return r, err
}

// findReprint looks for text that the caller has had, and that the running program has printed again.
func (w *Watch) findReprint(ctx context.Context, t output.Transcript) (output.Reprint, error) {
	cursor, input := w.place.since, t.PlaceOf(w.subject.input)
	startsInProgram := w.origin.state != terminal.Idle && (w.place.isFromNow || !w.origin.hadHook || output.CommandOf(cursor) != "")
	if input == nil && !startsInProgram { // after `clear` at a prompt, the same text is another command's
		return output.Reprint{}, nil
	}
	if input != nil && (cursor == "" || input.Line >= t.PositionOf(cursor).Line-int64(t.Recent.Height)) {
		cursor = cmp.Or(input.Cursor, cursor) // the screen was whole then, and may not have been just afterwards
	}
	return t.FindReprint(ctx, cursor)
}

// tryPatternAfterEnd looks for the pattern in what a background job has printed since the command ended.
func (w *Watch) tryPatternAfterEnd(ctx context.Context) error {
	if err := cmp.Or(w.read(ctx, output.Reading{}), w.useTerminal(ctx)); err != nil {
		return err
	}
	end, err := w.findEnd(ctx, w.place.source.Transcript(), w.command(true))
	switch run := w.subject.run; {
	case err != nil || !end.Found:
		return err
	case !end.ByEcho:
		w.place.scanner.SkipTo(output.Position{Line: end.To})
	case run.EndDelivered: // a job that prints at the prompt makes that hard to find, so go by where the text ended then
		w.place.scanner.SkipTo(output.Position{Line: min(end.To, cmp.Or(run.TextEnd, end.To+1)-1)})
	}
	return w.tryPattern(ctx)
}
