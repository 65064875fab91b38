package session

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"termpilot/internal/detect"
)

// WaitForFirst waits on several watches at once, and returns the result of the first that has news. The others
// are left as if nobody had waited on them. If none has any, it returns one that is still running, or else the first.
func WaitForFirst(ctx context.Context, watches []*Watch, wait Wait) (*Watch, Result, error) {
	if len(watches) == 1 {
		result, err := watches[0].Wait(ctx, wait)
		return watches[0], result, err
	}
	defer watches[0].session.call.countWait(&wait)()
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
	return d.watch, result, err
}

// isNews reports whether a wait has ended for a reason other than the time, or something that a caller has been told before.
func (w *Watch) isNews(decided detect.Result) bool {
	switch outcome := decided.Outcome; {
	case outcome == detect.StillRunning, outcome == detect.NothingRunning, outcome == detect.NoEvidence:
		return false
	case outcome == detect.PatternFound, outcome == detect.Quiet:
		return true
	case w.run == nil:
		return w.session.State() != w.firstState || w.session.text.End != w.firstTextEnd
	case outcome.WantsInput():
		return w.run.ToldOfInputAt != w.session.text.End
	}
	return !w.run.Told
}
