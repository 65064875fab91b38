package session

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"termpilot/internal/detect"
	"termpilot/internal/output"
)

// WaitForFirst waits on several watches at once, and returns the result of the first that has news. The others
// are left as if nobody had waited on them. If none has any, it returns one that is still running, or else the first.
// The result's cursor also holds the place from which each of the others was watched.
func WaitForFirst(ctx context.Context, watches []*Watch, wait Wait) (*Watch, Result, error) {
	if len(watches) == 1 {
		result, err := watches[0].Wait(ctx, wait)
		return watches[0], result, err
	}
	defer watches[0].session.call.countWait(&wait)()
	cursors := make([]string, len(watches))
	for i, w := range watches {
		var err error
		if cursors[i], err = w.startCursor(ctx); err != nil {
			return w, Result{}, err
		}
	}
	type decision struct {
		watch   *Watch
		decided detect.Result
		err     error
	}
	racing, stop := context.WithCancel(ctx)
	defer stop()
	var (
		decisions = make([]decision, len(watches))
		finished  = make(chan int, len(watches))
		waits     sync.WaitGroup
	)
	for i, w := range watches {
		waits.Go(func() {
			decided, err := w.decide(racing, wait)
			decisions[i] = decision{w, decided, err}
			finished <- i
		})
	}
	first := -1
	for range watches {
		if i := <-finished; decisions[i].err != nil || watches[i].isNews(decisions[i].decided) {
			first = i
			break
		}
	}
	stop()
	waits.Wait()
	if first < 0 {
		first = max(slices.IndexFunc(decisions, func(d decision) bool { return d.decided.Outcome == detect.StillRunning }), 0)
	}
	d := decisions[first]
	result, err := d.watch.conclude(ctx, d.decided, cmp.Or(d.err, ctx.Err()))
	cursors[first] = result.Cursor
	result.Cursor = output.JoinTerminals(cursors)
	return d.watch, result, err
}

// startCursor returns a cursor with which a later watch would see all that this one does.
func (w *Watch) startCursor(ctx context.Context) (string, error) {
	s := w.session
	switch {
	case w.fromNow:
		return s.PointIntoCommand(w.since), nil
	case w.since != "":
		return w.since, nil
	case w.run.EndDelivered && !w.isChosen:
		return s.EndCursor(ctx)
	}
	cursor := s.Transcript().CursorAtLine(w.run.Line)
	if w.recording != nil {
		cursor = output.JoinCursors(cursor, s.transcriptOf(w.recording).CursorAtLine(0))
	}
	return output.WithCommand(cursor, w.awaited), nil
}

// isNews reports whether a wait has ended for a reason other than the time, or something that a caller has been told before.
func (w *Watch) isNews(decided detect.Result) bool {
	switch outcome := decided.Outcome; {
	case outcome == detect.StillRunning, outcome == detect.NoEvidence:
		return false
	case outcome == detect.NothingRunning: // the pattern has not come, but a command may have ended since the last call
		return !w.fromNow && w.hasNewText()
	case outcome == detect.PatternFound, outcome == detect.Quiet:
		return true
	case outcome.WantsInput():
		known := w.session.knownQuestion()
		isNew := w.run != nil || w.session.State() != w.firstState || w.hasNewText()
		return isNew && (!known.IsKnown || known.End != w.session.text.End) || !known.IsKnown && !w.fromNow
	case w.isChosen:
		return true
	case w.run == nil:
		return w.session.State() != w.firstState || w.hasNewText()
	}
	// Another caller may have been told of a command that this one's cursor comes before.
	return !w.run.EndDelivered || w.since != "" && w.session.Transcript().LineOf(w.since) <= w.run.Line
}
