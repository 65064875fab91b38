package wait

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session/commands"
	"termpilot/internal/session/seen"
)

// First waits on one or more watches at once, and returns the result of the first that has something new to tell. The others
// are left as if nobody had waited on them. If none has, it returns one that is still running, or else the first.
// The result's cursor also holds the place from which each of the others was watched.
func First(ctx context.Context, watches []*Watch, o Options) (*Watch, Result, error) {
	mayWait, done := watches[0].Session.Call.CountWait()
	defer done()
	if !mayWait {
		o.Deadline = time.Now()
	}
	cursors := make([]string, len(watches))
	for i, w := range watches {
		w.notes = append(w.notes, problem.Remark("Too many calls are waiting, so this one did not.").Then(problem.Wait).If(!mayWait))
		err := w.begin(ctx, o)
		if err == nil && len(watches) > 1 {
			cursors[i], err = w.startCursor(ctx)
		}
		if err != nil {
			return w, Result{}, err
		}
	}
	i, decided, err := race(ctx, watches)
	result, err := watches[i].conclude(ctx, decided, err)
	cursors[i] = result.Cursor
	result.Cursor = output.JoinTerminals(cursors)
	return watches[i], result, err
}

// race has each watch decide, and returns the index of the one whose result is to be given.
func race(ctx context.Context, watches []*Watch) (first int, _ detect.Result, _ error) {
	if len(watches) == 1 {
		decided, err := watches[0].decide(ctx)
		return 0, decided, err
	}
	racing, stop := context.WithCancel(ctx)
	defer stop()
	var (
		results  = make([]detect.Result, len(watches))
		errs     = make([]error, len(watches))
		finished = make(chan int, len(watches))
		waits    sync.WaitGroup
	)
	for i, w := range watches {
		waits.Go(func() {
			results[i], errs[i] = w.decide(racing)
			finished <- i
		})
	}
	first = -1
	for range watches {
		if i := <-finished; errs[i] != nil || watches[i].isNew(results[i].Outcome) {
			first = i
			break
		}
	}
	stop()
	waits.Wait()
	if first < 0 {
		first = max(slices.IndexFunc(results, func(r detect.Result) bool { return r.Outcome == detect.StillRunning }), 0)
	}
	return first, results[first], cmp.Or(errs[first], ctx.Err())
}

// startCursor returns a cursor with which a later watch would see all that this one does.
func (w *Watch) startCursor(ctx context.Context) (string, error) {
	s, c := w.Session, w.subject
	switch {
	case w.place.isFromNow:
		return output.WithCommand(w.place.since, commands.Running(s)), nil
	case w.place.since != "":
		return w.place.since, nil
	case c.run.EndDelivered && !c.isChosen:
		return commands.EndCursor(ctx, s)
	}
	t, line := w.place.source.Transcript(), int64(0)
	if typed := t.PlaceOf(&c.run.Typed); typed != nil { // otherwise all the text is the command's
		line = typed.Line
	}
	return output.WithCommand(t.CursorAtLine(line), c.id), nil
}

// isNew reports whether a wait has ended for a reason other than the time, or something that a caller has been told before.
func (w *Watch) isNew(outcome detect.Outcome) bool {
	s, c := w.Session, w.subject
	hasChanged := func() bool { return s.State() != w.origin.state || w.hasNewText() }
	switch {
	case outcome == detect.StillRunning, outcome == detect.NoEvidence:
		return false
	case outcome == detect.NothingRunning: // the pattern has not come, but a command may have ended since the last call
		return !w.place.isFromNow && w.hasNewText()
	case outcome == detect.PatternFound, outcome == detect.Quiet:
		return true
	case outcome.WantsInput():
		known := seen.Question(s)
		return (c.run != nil || hasChanged()) && (!known.IsKnown || known.End != s.Text().End) || !known.IsKnown && !w.place.isFromNow
	case c.isChosen:
		return true
	case c.run == nil:
		return hasChanged()
	}
	// Another caller may have been told of a command that this one's cursor comes before.
	return !c.run.EndDelivered || w.place.since != "" && s.Source.Transcript().PositionOf(w.place.since).Line <= c.run.Line
}

// hasNewText reports whether the terminal has more lines than it had where the watch's text begins.
func (w *Watch) hasNewText() bool { return w.Session.Text().End != w.origin.textEnd }
