package control

import (
	"context"
	"fmt"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/transcript"
	"termpilot/terminal"
)

// WaitRequest says what to wait for.
type WaitRequest struct {
	Terminal    string // an id or a name
	Until       string
	Since       string
	WaitSeconds float64
	MaxBytes    int
}

// Wait returns when a terminal's command ends, Until appears, input is wanted or time is up.
func (c *Controller) Wait(ctx context.Context, r WaitRequest) (Progress, error) {
	return reading(ctx, c, func(ctx context.Context, cl *call) (Progress, error) {
		plan, err := cl.planWait(r.WaitSeconds, r.MaxBytes, r.Until)
		if err != nil {
			return Progress{}, err
		}
		s, err := cl.guard.Find(ctx, r.Terminal)
		if err != nil {
			return Progress{}, err
		}
		watch, err := s.Watch(ctx, r.Since)
		if err != nil {
			return Progress{}, err
		}
		return cl.await(ctx, watch, plan)
	})
}

// A waitPlan is the checked form of the arguments that all waiting calls share.
type waitPlan struct {
	wait    session.Wait
	clamped problem.Note
}

func (cl *call) planWait(seconds float64, maxBytes int, until string) (p waitPlan, err error) {
	if p.wait.Deadline, p.clamped, err = cl.deadline(seconds); err != nil {
		return p, err
	}
	if p.wait.MaxBytes, err = byteLimit(maxBytes); err != nil {
		return p, err
	}
	p.wait.Until, err = transcript.Compile(problem.Say("%s", problem.Argument("until")), until)
	return p, err
}

// await waits on a watch as planned, and returns the result in the front end's vocabulary.
func (cl *call) await(ctx context.Context, w *session.Watch, p waitPlan) (Progress, error) {
	id := w.Session().ID()
	p.wait.CheckVisible = cl.guard.CheckVisible
	p.wait.Progress = func(state terminal.State) {
		if cl.caller.Progress != nil {
			cl.caller.Progress(time.Since(cl.began), fmt.Sprintf("%s: %s", id, state))
		}
	}
	result, err := w.Wait(ctx, p.wait)
	if err != nil {
		return Progress{}, err
	}
	return cl.progress(id, result, p.clamped), nil
}
