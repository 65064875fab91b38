package control

import (
	"context"

	"termpilot/internal/problem"
	"termpilot/internal/session/seen"
	"termpilot/internal/session/stop"
)

// Escalation is a step that [Controller.Stop] may take.
type Escalation = stop.Escalation

// The steps, mildest first.
const (
	CtrlC     = stop.CtrlC
	Terminate = stop.Terminate
	Kill      = stop.Kill
)

// StopRequest names a terminal whose foreground job is to end.
type StopRequest struct {
	Terminal    string
	WaitSeconds float64 // for Ctrl-C to work
	// From and UpTo are the first step to take, and the last.
	From, UpTo Escalation
}

// Stopped is the result of [Controller.Stop].
type Stopped struct {
	Stopped   bool      `json:"stopped"`
	Method    string    `json:"method"`
	Remaining []Process `json:"remaining"`
	Redacted  int       `json:"redacted,omitempty"`
	Note      string    `json:"note,omitempty"`
}

// A Process is one that is still running.
type Process = stop.Process

// Stop ends a terminal's foreground job, checks that it has, and keeps the shell.
// It holds the keyboard throughout, so that no new command meets its Ctrl-C or its signals.
func (c *Controller) Stop(ctx context.Context, r StopRequest) (Stopped, error) {
	return acting(ctx, c, "stop", r.Terminal, func(ctx context.Context, cl *call) (Stopped, error) {
		cl.action.Entry.Detail = stop.ByNothing
		deadline, clamped, err := cl.deadline(r.WaitSeconds)
		if err != nil {
			return Stopped{}, err
		}
		s, err := cl.guard.FindToEnd(ctx, r.Terminal)
		if err != nil {
			return Stopped{}, err
		}
		if err := cl.guard.CheckMayType(ctx, s); err != nil {
			return Stopped{}, err
		}
		keyboard, err := stop.Lock(ctx, s)
		if err != nil {
			return Stopped{}, err
		}
		defer keyboard.Unlock()
		result, err := stop.Job(ctx, keyboard, stop.Plan{From: r.From, UpTo: r.UpTo, Deadline: deadline, Before: func(method string) error {
			cl.action.Entry.Detail = method
			return cl.action.WriteAhead()
		}})
		if markSeenIfRefused(s, err); err == nil {
			seen.Mark(s)
		}
		return Stopped{
			Stopped: result.Stopped, Method: result.Method, Remaining: append([]Process{}, result.Remaining...), Redacted: result.Secrets,
			Note: cl.caller.Words.Notes(append([]problem.Note{clamped, MaskedNote(result.Secrets)}, result.Notes...)...),
		}, err
	})
}
