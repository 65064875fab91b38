package policy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/state/config"
	"termpilot/procs"
)

// CheckMayType fails unless the terminal may be typed into or signalled.
func (g *Guard) CheckMayType(ctx context.Context, s *session.Session) error {
	shown, shownErr := g.Shown(ctx, s)
	return cmp.Or(g.checkNotSelf(s, shown, shownErr), g.CheckMayChange(s), checkSharedInFull(shown...), g.checkNotOuter(ctx, s))
}

// CheckMayClose fails unless the terminal may be closed. Closing sends no keys to the
// panes that it shows, so those matter only if the agent could be running in one of them.
func (g *Guard) CheckMayClose(ctx context.Context, s *session.Session) error {
	shown, shownErr := g.Shown(ctx, s)
	if errors.Is(shownErr, errUnknownServer) && !g.policy.runsUnder(g.policy.Multiplexer.ClientProgram()) {
		shownErr = nil
	}
	err := cmp.Or(g.checkNotSelf(s, shown, shownErr), g.CheckMayChange(s))
	if inner, _ := g.wrappedIn(ctx, s); inner != nil { // unlike a pane, it would end too
		err = cmp.Or(err, checkSharedInFull(inner))
	}
	return err
}

// CheckMayChange fails if the person has shared the terminal only for reading, or if the
// access mode allows acting only on terminals that termpilot opened, and this is not one.
func (g *Guard) CheckMayChange(s *session.Session) error {
	if g.settings.Access == config.Own && !s.Record.Owned {
		return problem.New(problem.Forbidden, "refused: termpilot's access mode is %q, and %s was not opened through it",
			config.Own, problem.ID(s.ID)).Then(problem.Open)
	}
	return checkSharedInFull(s)
}

// checkNotSelf fails if the agent runs in s or in a terminal that s shows. shownErr is why shown may be incomplete, or nil.
func (g *Guard) checkNotSelf(s *session.Session, shown []*session.Session, shownErr error) error {
	if g.policy.ancestors() == nil {
		shownErr = errors.New("the process table cannot be read")
	}
	var refusal *problem.Error
	switch id := problem.ID(s.ID); {
	case g.IsSelf(s, shown...):
		refusal = problem.New(problem.Forbidden,
			"%s is the terminal that this agent runs in, which is never typed into, signalled or closed", id)
	case shownErr != nil:
		refusal = problem.New(problem.Forbidden, "%s is not safe to act on: %w", id, shownErr)
	default:
		return nil
	}
	return refusal.Then(problem.UseAnother, problem.Open)
}

// IsSelf reports whether the agent runs in a terminal, or in one of those that it shows.
func (g *Guard) IsSelf(s *session.Session, shown ...*session.Session) bool {
	return g.runsIn(s) || slices.ContainsFunc(shown, g.runsIn)
}

// runsIn reports whether termpilot descends from a process in the terminal.
func (g *Guard) runsIn(s *session.Session) bool {
	system := g.policy.System
	ttys := []uint64{system.Device(s.Info().TTY), s.Procs.Job.TTY}
	if wrapper := s.Info().Wrapper; wrapper != nil {
		ttys = append(ttys, system.Device(wrapper.OuterTTY))
	}
	if pid := s.Info().MirrorsPID; pid != 0 {
		mirrored, _ := system.Process(pid)
		ttys = append(ttys, mirrored.TTY)
	}
	return slices.ContainsFunc(g.policy.ancestors(), func(p procs.Process) bool { return p.TTY != 0 && slices.Contains(ttys, p.TTY) })
}

// runsUnder reports whether termpilot descends from a program. Case is ignored, since screen's server calls itself SCREEN.
func (p *Policy) runsUnder(program string) bool {
	return slices.ContainsFunc(p.ancestors(), func(a procs.Process) bool { return strings.EqualFold(a.Program(), program) })
}

// ancestors returns termpilot's process and those that it descends from, or nil if they cannot be read now.
func (p *Policy) ancestors() []procs.Process {
	if known := p.lineage.Load(); known != nil {
		return *known
	}
	found := procs.Take(p.System).Ancestors()
	if found != nil {
		p.lineage.Store(&found)
	}
	return found
}
