package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"termpilot/internal/session"
	"termpilot/terminal"
)

// A terminal can show others, and pass keys on to them: through a tmux client,
// through `termpilot attach` or `termpilot shell`, or as iTerm2's mirror of a tmux pane. Every check
// must hold for those others too.

// otherMultiplexers cannot be asked what their clients show.
var otherMultiplexers = []string{"screen", "zellij"}

var errUnknownServer = errors.New("it shows a tmux server that cannot be asked which panes its keys would reach; " +
	"its socket is outside tmux's directory, or it is newer than any tmux that termpilot can find")

// Shown returns the terminals that s shows, and those that they show in turn, whether
// or not they are hidden. An error means that there may be more, which could not be found.
func (g *Guard) Shown(ctx context.Context, s *session.Session) ([]*session.Session, error) {
	all := []*session.Session{s}
	for i := 0; i < len(all); i++ {
		next, err := g.shownDirectly(ctx, all[i])
		for _, other := range next {
			if !includes(all, other.ID) {
				all = append(all, other)
			}
		}
		if err != nil {
			return all[1:], err
		}
	}
	return all[1:], nil
}

func includes(sessions []*session.Session, id string) bool {
	return slices.ContainsFunc(sessions, func(s *session.Session) bool { return s.ID == id })
}

func (g *Guard) shownDirectly(ctx context.Context, s *session.Session) ([]*session.Session, error) {
	multiplexer, system := g.policy.Multiplexer, g.policy.System
	if pid := s.Info().MirrorsPID; pid != 0 && multiplexer != nil {
		return g.mirroredPane(ctx, pid)
	}
	if !mayShowOthers(s) {
		return nil, nil
	}
	if inner, err := g.wrappedIn(ctx, s); err != nil {
		return nil, err
	} else if inner != nil {
		return []*session.Session{inner}, nil
	}
	for _, p := range s.Procs.OfJob() { // a script may have started the program, so it need not lead the job
		switch program := p.Program(); {
		case multiplexer != nil && program == multiplexer.ClientProgram():
			return g.clientPanes(ctx, s.Procs.Job.TTY)
		case program == "termpilot" && slices.Contains(system.Args(p.PID), "attach"):
			return g.attached(ctx, system.Args(p.PID))
		case slices.Contains(otherMultiplexers, program) && g.policy.runsUnder(program):
			return nil, fmt.Errorf("it shows %s, which this agent runs inside", program)
		}
	}
	return nil, nil
}

// mirroredPane returns the pane whose process is pid. There is none if its server is on another machine.
func (g *Guard) mirroredPane(ctx context.Context, pid int) ([]*session.Session, error) {
	listing := g.surveyedPanes(ctx)
	panes := session.Where(func(pane *session.Session) bool { return pane.Info().PID == pid }, listing)
	if err := listing.Failure(); len(panes) == 0 && err != nil {
		return nil, fmt.Errorf("it mirrors a pane, and the panes cannot be listed (%s)", err.Error())
	}
	return panes, nil
}

// clientPanes returns the panes that the multiplexer's client on a tty can reach.
func (g *Guard) clientPanes(ctx context.Context, tty uint64) ([]*session.Session, error) {
	var ids []string
	for path, reached := range g.surveyedClients(ctx) {
		if g.policy.System.Device(path) == tty {
			ids = reached
		}
	}
	panes := session.Where(func(pane *session.Session) bool { return slices.Contains(ids, pane.ID) }, g.surveyedPanes(ctx))
	if len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return !includes(panes, id) }) {
		return panes, errUnknownServer
	}
	return panes, nil
}

// attached returns the terminal that `termpilot attach`, started with args, is showing.
func (g *Guard) attached(ctx context.Context, args []string) ([]*session.Session, error) {
	for _, arg := range args {
		id := strings.ToLower(strings.TrimSpace(arg))
		listing := g.surveyed(ctx, terminal.BackendOf(id))
		if named := session.Where(func(s *session.Session) bool { return s.ID == id }, listing); len(named) > 0 {
			return named, nil
		}
	}
	return nil, errors.New("it is attached to a terminal that cannot be listed")
}
