package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/terminal"
)

// `termpilot shell` in an iTerm2 tab or a tmux pane is listed twice: as the outer terminal,
// which only shows it, and as the shell. They have the same text, so each guard covers both.

// wrappedIn returns the terminal that `termpilot shell` runs in the foreground of s, or nil.
func (g *Guard) wrappedIn(ctx context.Context, s *session.Session) (*session.Session, error) {
	if !mayShowOthers(s) {
		return nil, nil
	}
	for _, p := range s.Procs.OfJob() {
		if !slices.Contains(g.policy.System.Args(p.PID), "shell") {
			continue
		}
		listing := g.surveyed(ctx, terminal.WrapperBackend)
		if inner := session.Where(func(other *session.Session) bool { return other.Info().Wrapper.PID == p.PID }, listing); len(inner) > 0 {
			return inner[0], nil
		}
		if err := listing.Incomplete(); err != nil && p.Program() == "termpilot" {
			return nil, fmt.Errorf("it runs `termpilot shell`, and those cannot all be listed (%s)", err.Error())
		}
	}
	return nil, nil
}

// mayShowOthers is false for a terminal whose foreground process cannot be one that shows another. Those take single keys.
func mayShowOthers(s *session.Session) bool {
	p := s.Procs.Foreground
	return p.PID != 0 && p.Role != detect.Shell && p.Input != detect.Lines
}

// Outer returns the terminal in which `termpilot shell` runs s, whether or not it is hidden. It is nil if no backend has one.
func (g *Guard) Outer(ctx context.Context, s *session.Session) (_ *session.Session, err error) {
	wrapper := s.Info().Wrapper
	if wrapper == nil || wrapper.OuterTTY == "" {
		return nil, nil
	}
	for _, name := range wrapper.OuterBackends {
		listing := g.surveyed(ctx, name)
		isOuter := func(other *session.Session) bool { return other.Info().TTY == wrapper.OuterTTY }
		if outer := session.Where(isOuter, listing); len(outer) > 0 {
			return outer[0], nil
		}
		err = cmp.Or(err, listing.Failure())
	}
	return nil, err
}

// checkNotOuter fails for a terminal that runs `termpilot shell`. Keys sent there would reach
// the shell unchecked, and a signal would end the wrapper instead of the shell's job.
func (g *Guard) checkNotOuter(ctx context.Context, s *session.Session) error {
	inner, _ := g.wrappedIn(ctx, s) // Shown gives the same error
	if inner == nil {
		return nil
	}
	return problem.New(problem.Busy, "%s only shows `termpilot shell`", problem.ID(s.ID)).Then(problem.Say("use %s", problem.ID(inner.ID)))
}
