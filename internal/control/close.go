package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"termpilot/internal/poll"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/lifecycle"
	"termpilot/internal/state/config"
	"termpilot/terminal"
)

// CloseRequest names what to close.
type CloseRequest struct {
	Terminal string
	Scope    string // terminal (the default), tab or window
	Force    bool
}

// Closed is the result of [Controller.Close].
type Closed struct {
	Closed []string `json:"closed"`
}

// Close closes a terminal, its tab or its window. If any part of that may not be closed, none is.
func (c *Controller) Close(ctx context.Context, r CloseRequest) (Closed, error) {
	return acting(ctx, c, "close", r.Terminal, func(ctx context.Context, cl *call) (Closed, error) {
		sessions, err := cl.findToClose(ctx, r.Terminal, cmp.Or(strings.ToLower(r.Scope), "terminal"))
		if err != nil {
			return Closed{}, withEffect(err, problem.NothingClosed)
		}
		keyboards, err := lifecycle.LockToClose(ctx, r.Force, sessions...)
		if err != nil {
			return Closed{}, withEffect(err, problem.NothingClosed)
		}
		defer keyboards.Unlock()
		if !r.Force {
			if err := checkNoneBusy(ctx, keyboards); err != nil {
				return Closed{}, err
			}
		}

		ids := session.IDs(sessions)
		cl.action.Entry.Detail = strings.Join(ids, " ")
		if err := cl.action.WriteAhead(); err != nil {
			return Closed{}, withEffect(err, problem.NothingClosed)
		}
		lifecycle.Prune(ctx, cl.terminals, cl.backendOf(sessions[0]))
		for i, keyboard := range keyboards {
			if err := lifecycle.Close(ctx, keyboard); err != nil && i == 0 {
				return Closed{}, err
			} else if err != nil {
				return Closed{ids[:i]}, problem.Wrap("closed %v, but not %s: %w", ids[:i], problem.ID(ids[i]), err)
			}
		}
		return Closed{ids}, nil
	})
}

// findToClose returns the terminals in the same scope as that with an id, if all of them may be closed.
func (cl *call) findToClose(ctx context.Context, id, scope string) ([]*session.Session, error) {
	if !slices.Contains([]string{"terminal", "tab", "window"}, scope) {
		return nil, invalid("%s must be terminal, tab or window", problem.Argument("scope"))
	}
	place := func(s *session.Session) string {
		return map[string]string{"tab": s.Info().Tab, "window": s.Info().Window}[scope]
	}
	target, err := cl.guard.FindToEnd(ctx, id)
	if err != nil {
		return nil, err
	}
	isAlone := scope == "terminal" || place(target) == "" && !target.Info().AppNotAsked
	if err := cl.guard.CheckMayClose(ctx, target); err != nil || isAlone {
		return []*session.Session{target}, err
	}

	listing := cl.terminals.List(ctx, cl.backendOf(target))[0]
	if err := listing.Incomplete(); err != nil {
		return nil, err
	}
	// Tabs may have moved since the target was found, so take its place from this listing too.
	i := slices.Index(session.IDs(listing.Sessions), target.ID)
	if i < 0 {
		return nil, session.NotFound(target.ID)
	}
	targetPlace := place(listing.Sessions[i])
	sessions := slices.DeleteFunc(listing.Sessions, func(s *session.Session) bool {
		return s.ID != target.ID && (targetPlace == "" || place(s) != targetPlace)
	})
	oneByOne := problem.Say("close its terminals one by one")
	if slices.ContainsFunc(sessions, func(s *session.Session) bool { return cl.guard.CheckVisible(ctx, s) != nil }) {
		return nil, problem.New(problem.Forbidden, "the person's settings do not allow closing this whole %s", scope).Then(oneByOne)
	}
	if scope == "window" && slices.ContainsFunc(sessions, func(s *session.Session) bool { return s.Info().InSeveralWindows }) {
		return nil, problem.New(problem.Forbidden,
			"some of this tmux session's windows belong to another session too, which would lose them").Then(oneByOne)
	}
	for _, s := range sessions {
		if err := cl.guard.CheckMayClose(ctx, s); err != nil {
			return nil, err
		}
	}
	return sessions, nil
}

// backendOf returns a terminal's backend as it is for all of its terminals, which s.Backend need not be.
func (cl *call) backendOf(s *session.Session) terminal.Backend {
	b, _ := cl.terminals.Backend(terminal.BackendOf(s.ID)) // s was found through it
	return b
}

// checkNoneBusy fails if closing any of the terminals would destroy work. It names each as the person would find it.
func checkNoneBusy(ctx context.Context, keyboards lifecycle.Keyboards) error {
	var busy []problem.Text
	for _, keyboard := range keyboards {
		s, tab := keyboard.Session, ""
		if index := s.Info().TabIndex; index > 0 {
			tab = fmt.Sprint(", tab ", index)
		}
		if reason := lifecycle.BusyReason(ctx, keyboard); reason != "" {
			busy = append(busy, problem.Say("%s (%q%s) %s", problem.ID(s.ID), s.Name(), tab, reason))
		}
	}
	if len(busy) == 0 {
		return nil
	}
	return problem.New(problem.Busy, "%s", problem.Join(busy, "; ")).With(problem.NothingClosed).Then(problem.Stop, problem.Force)
}

// sweepInterval is how often scratch terminals are checked for having expired.
const sweepInterval = 30 * time.Second

// CloseExpired closes scratch terminals as their time runs out, until ctx ends.
// Servers and the PTY host all run it, since any of them may be the last one left.
func (c *Controller) CloseExpired(ctx context.Context) {
	for ctx.Err() == nil {
		for _, id := range lifecycle.MayHaveExpired(c.sessions) {
			c.closeIfExpired(ctx, id)
		}
		_ = poll.Sleep(ctx, sweepInterval) // the loop's condition sees a cancellation
	}
}

// closeIfExpired reports no error, since there is no caller to tell and the next sweep tries again.
func (c *Controller) closeIfExpired(ctx context.Context, id string) {
	guard, err := c.policy.Admit(config.Own)
	if err != nil {
		return
	}
	defer guard.End()
	if s, err := guard.Call().ByID(id); err == nil && lifecycle.HasExpired(ctx, s) && guard.CheckMayClose(ctx, s) == nil {
		lifecycle.CloseIfUnused(ctx, s, c.policy.NewAction("termpilot", "close", id).WriteAhead)
	}
}
