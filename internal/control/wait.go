package control

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/wait"
)

// maxAlso is how many more terminals one call may wait on.
const maxAlso = 16

// A Feed takes a command's output as it comes.
type Feed = output.Feed

// WaitRequest says what to wait for.
type WaitRequest struct {
	Terminal     string   // an id or a name
	Also         []string // more of them
	Command      string   // the id of one of Terminal's commands, or "last"
	Until        string
	Since        string // a cursor of any or all of the terminals
	WaitSeconds  float64
	QuietSeconds float64
	Match        string
	MaxBytes     int
	Feed         *Feed // the one that the command was run with, if any
}

// Wait returns when a terminal's command ends, Until appears, input is wanted, it has been quiet or time is up.
func (c *Controller) Wait(ctx context.Context, r WaitRequest) (Progress, error) {
	return reading(ctx, c, func(ctx context.Context, cl *call) (Progress, error) {
		plan, err := cl.planWait(r.WaitSeconds, r.MaxBytes, r.Until, r.Match)
		switch valid := r.QuietSeconds >= 0; { // NaN is not
		case err != nil:
			return Progress{}, err
		case !valid:
			return Progress{}, invalid("%s must not be negative", problem.Argument("quiet_seconds"))
		case len(r.Also) > maxAlso:
			return Progress{}, invalid("%s has over %d entries", problem.Argument("also"), maxAlso)
		}
		const never = 1e9 // seconds, which a Duration can still hold
		plan.options.QuietFor, plan.options.Feed = time.Duration(min(r.QuietSeconds, never)*float64(time.Second)), r.Feed
		target := wait.Target{Command: r.Command, Since: r.Since, HasPattern: r.Until != ""}
		watches, err := cl.watchAll(ctx, append([]string{r.Terminal}, r.Also...), target)
		if err != nil {
			return Progress{}, err
		}
		watch, result, err := wait.First(ctx, watches, plan.options)
		if err != nil {
			return Progress{}, err
		}
		return cl.progress(watch.Session, result, plan.clamped), nil
	})
}

// watchAll starts to watch each of some terminals once. The target's command is the first
// one's, and its cursor applies to those that it covers.
func (cl *call) watchAll(ctx context.Context, refs []string, target wait.Target) ([]*wait.Watch, error) {
	var sessions []*session.Session
	for _, ref := range refs {
		s, err := cl.guard.Find(ctx, ref)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(session.IDs(sessions), s.ID) {
			sessions = append(sessions, s)
		}
	}
	isCovered := func(s *session.Session) bool { return s.Source.Transcript().OwnPart(target.Since) != "" }
	if target.Since != "" && !slices.ContainsFunc(sessions, isCovered) {
		return nil, sessions[0].Source.Transcript().NotOwnCursor()
	}
	watches := make([]*wait.Watch, len(sessions))
	for i, s := range sessions {
		own := wait.Target{Since: s.Source.Transcript().OwnPart(target.Since), HasPattern: target.HasPattern}
		if i == 0 {
			own.Command = target.Command
		}
		var err error
		if watches[i], err = wait.On(ctx, s, own); err != nil {
			return nil, err
		}
	}
	return watches, nil
}

// A waitPlan is the checked form of the arguments that all waiting calls share.
type waitPlan struct {
	options wait.Options
	clamped problem.Note
}

func (cl *call) planWait(seconds float64, maxBytes int, until, match string) (p waitPlan, err error) {
	if p.options.Deadline, p.clamped, err = cl.deadline(seconds); err != nil {
		return p, err
	}
	if p.options.MaxBytes, err = byteLimit(maxBytes); err != nil {
		return p, err
	}
	if p.options.Until, err = compile("until", until); err != nil {
		return p, err
	}
	var oneAtATime sync.Mutex // for a wait on several terminals
	p.options.CheckVisible = func(ctx context.Context, s *session.Session) error {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		return cl.guard.CheckVisible(ctx, s)
	}
	p.options.Progress = func(s *session.Session) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if cl.caller.Progress != nil {
			cl.caller.Progress(time.Since(cl.began), fmt.Sprintf("%s: %s", s.ID, s.Procs.Foreground.Guess().State))
		}
	}
	p.options.Match, err = compile("match", match)
	return p, err
}

// compile returns the pattern that an argument holds, or nil if that is empty.
func compile(argument problem.Argument, expression string) (*output.Pattern, error) {
	return output.Compile(problem.Say("%s", argument), expression)
}

// await waits on a watch as planned, and returns the result in the front end's vocabulary.
func (cl *call) await(ctx context.Context, w *wait.Watch, p waitPlan) (Progress, error) {
	result, err := w.Wait(ctx, p.options)
	if err != nil {
		return Progress{}, err
	}
	return cl.progress(w.Session, result, p.clamped), nil
}
