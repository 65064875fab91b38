package control

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"termpilot/internal/output/redact"
	"termpilot/internal/policy"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/seen"
	"termpilot/internal/state/config"
	"termpilot/terminal"
)

// A call is one use of a [Controller] that has been admitted.
type call struct {
	caller    Caller
	began     time.Time
	policy    *policy.Policy
	guard     *policy.Guard
	terminals *session.Call  // opens and lists terminals, and knows what the call has typed
	action    *policy.Action // what it is doing, for the audit log; nil if it only reads
}

// reading makes a call that only reads.
func reading[T any](ctx context.Context, c *Controller, work func(context.Context, *call) (T, error)) (T, error) {
	return makeCall(ctx, c, config.Read, nil, work)
}

// acting makes a call that acts on a terminal, and is audited under a name such as "run".
func acting[T any](ctx context.Context, c *Controller, name, terminalID string, work func(context.Context, *call) (T, error)) (T, error) {
	return makeCall(ctx, c, config.Own, c.policy.NewAction(callerOf(ctx).Name, name, terminalID), work)
}

func makeCall[T any](
	ctx context.Context, c *Controller, need config.Access, action *policy.Action, work func(context.Context, *call) (T, error),
) (result T, err error) {
	cl := &call{caller: callerOf(ctx), began: time.Now(), policy: c.policy, action: action}
	if cl.guard, err = c.policy.Admit(need); err != nil {
		if action != nil {
			action.Finish(err, session.NotTyped)
		}
		message, _ := redact.Text(cl.caller.Words.Error(err)) // it may quote the settings, which cannot say whether to mask
		return result, worded{message, err}
	}
	defer cl.guard.End()
	cl.terminals = cl.guard.Call()
	cl.terminals.IsCommandLine = cl.caller.IsCommandLine
	supervised, stop := cl.guard.Supervise(ctx)
	defer stop()

	if err = ctx.Err(); err == nil { // a call that was cancelled while it was queued still gets here
		result, err = work(supervised, cl)
	}
	if err != nil && errors.Is(err, supervised.Err()) {
		err = cl.whyEnded(supervised)
	}
	cl.finishAction(err)
	return result, cl.explain(ctx, err)
}

// newAction starts an action that is audited apart from the call's own, such as opening a terminal for its command.
func (cl *call) newAction(name, terminalID string) *policy.Action {
	return cl.policy.NewAction(cl.caller.Name, name, terminalID)
}

func (cl *call) finishAction(err error) {
	if cl.action != nil {
		cl.action.Finish(err, cl.terminals.Typed.Input)
	}
}

// whyEnded returns the reason that a call's context has ended, and names any terminal that it has typed into.
func (cl *call) whyEnded(ctx context.Context) error {
	if id := cl.terminals.Typed.Terminal; id != "" {
		return problem.Wrap("%s: %w", problem.ID(id), context.Cause(ctx))
	}
	return context.Cause(ctx)
}

// explain puts an error into the front end's vocabulary. It adds what was typed and, if a
// terminal is missing, which ones there are. It masks any secret.
func (cl *call) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	full := problem.Wrap("%w", err)
	full.Effect = cl.effect(full)
	if errors.Is(err, terminal.ErrGone) {
		full.Next = cl.suggestTerminals(ctx)
	}
	message, _ := cl.terminals.Redact(cl.caller.Words.Error(full))
	return worded{message, err}
}

// effect says what the call had done when it failed with err.
func (cl *call) effect(err *problem.Error) problem.Effect {
	if cl.action == nil {
		return "" // a call that only reads has no effect to speak of
	}
	typed := cl.terminals.Typed
	meantToType := slices.Contains([]string{"run", "send", "stop"}, cl.action.Entry.Action)
	switch {
	case typed.Input == session.AllTyped:
		return problem.InputTyped
	case typed.Input == session.MaybeTyped:
		return problem.MaybeTyped
	case err.Effect != "":
		return err.Effect
	case !meantToType && !errors.Is(err, terminal.ErrGone):
		return ""
	case typed.Terminal == "":
		return problem.NothingTyped
	}
	return problem.InputNotTyped // though termpilot typed keys of its own
}

// suggestTerminals returns the next steps for a caller who has named a terminal that is not there.
func (cl *call) suggestTerminals(ctx context.Context) []problem.Step {
	const (
		most  = 12
		limit = 2 * time.Second // a hung backend must not hold back an error for long
	)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	live := session.Sessions(cl.guard.List(ctx, cl.terminals.Backends...))
	if len(live) == 0 {
		return []problem.Step{problem.List, problem.Open}
	}
	ids := strings.Join(session.IDs(live[:min(len(live), most)]), ", ")
	return []problem.Step{problem.Say("%s; live ids include %s", problem.List, ids)}
}

// markSeenIfRefused notes that a refusal has told the caller what a terminal is doing.
func markSeenIfRefused(s *session.Session, err error) {
	if refusal, ok := errors.AsType[*problem.Error](err); ok && refusal.Code == problem.Busy {
		seen.Mark(s)
	}
}

// A worded error has been put into the front end's vocabulary.
type worded struct {
	message string
	cause   error
}

func (e worded) Error() string { return e.message }
func (e worded) Unwrap() error { return e.cause }

// withEffect adds an effect to err, unless err is about a missing terminal. All calls report that in the same words.
func withEffect(err error, effect problem.Effect) error {
	if errors.Is(err, terminal.ErrGone) {
		return err
	}
	return problem.Wrap("%w", err).With(effect)
}
