package policy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/terminal"
)

// List lists backends, and leaves out the terminals that are hidden or not shared.
func (g *Guard) List(ctx context.Context, backends ...terminal.Backend) []session.Listing {
	listings := g.call.List(ctx, backends...)
	for _, l := range listings {
		g.remember(l)
	}
	for i, l := range listings {
		listings[i].Sessions = slices.DeleteFunc(l.Sessions, func(s *session.Session) bool { return g.CheckVisible(ctx, s) != nil })
	}
	return listings
}

// ReadAll lists every backend, and reads the screen of each terminal that is not hidden.
func (g *Guard) ReadAll(ctx context.Context) []session.Listing {
	listings := g.List(ctx, g.call.Backends...)
	for i, l := range listings {
		read, err := l.ReadScreens(ctx)
		// Only a read tells which pane, perhaps a hidden one, a terminal mirrors.
		mirrorsHidden := func(s *session.Session) bool { return s.Info().MirrorsPID != 0 && g.CheckVisible(ctx, s) != nil }
		listings[i].Sessions = slices.DeleteFunc(read, mirrorsHidden)
		listings[i].Err = cmp.Or(err, l.Err)
	}
	return listings
}

// Find loads the terminal with an id or, failing that, with an exact and unique name.
func (g *Guard) Find(ctx context.Context, ref string) (*session.Session, error) {
	if s, err := g.FindID(ctx, ref); !errors.Is(err, terminal.ErrGone) || terminal.Absent(err) {
		return s, err
	}
	named := withName(ref, g.List(ctx, g.call.Backends...))
	switch len(named) {
	case 0:
		return nil, session.NotFound(ref)
	case 1:
		return named[0], g.load(ctx, named[0])
	}
	return nil, problem.New(problem.Invalid, "%d terminals are named %q; use one of their ids: %s",
		len(named), ref, strings.Join(session.IDs(named), ", "))
}

// withName returns the terminals that are listed under a name or, if none is, those that have it in another way,
// as a pane has its window's.
func withName(name string, listings []session.Listing) []*session.Session {
	if listed := session.Where(func(s *session.Session) bool { return name != "" && s.Name() == name }, listings...); len(listed) > 0 {
		return listed
	}
	return session.Where(func(s *session.Session) bool { return slices.Contains(s.Names(), name) }, listings...)
}

// FindID loads the terminal with an id.
func (g *Guard) FindID(ctx context.Context, id string) (*session.Session, error) {
	s, err := g.call.ByID(id)
	if err != nil {
		return nil, err
	}
	return s, g.load(ctx, s)
}

func (g *Guard) load(ctx context.Context, s *session.Session) error {
	g.survey = survey{} // the call may have waited for a lock since
	g.using.Store(s.ID, s.Record.Sharing())
	if err := s.Load(ctx); err != nil {
		if g.wasHidden(s) { // even the reason would show that it exists
			return session.NotFound(s.ID)
		}
		return err
	}
	return g.CheckVisible(ctx, s)
}

// LockToType returns the keyboard of a terminal that may be typed into. The checks are made with the
// keyboard held, since while another call has it, the shell may move to a hidden directory or attach to the agent's own pane.
func (g *Guard) LockToType(ctx context.Context, id string) (granted *session.Keyboard, err error) {
	s, err := g.call.ByID(id)
	if err != nil {
		return nil, err
	}
	k, err := s.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if granted == nil {
			k.Unlock()
		}
	}()
	if err := g.load(ctx, s); err != nil {
		return nil, err
	}
	if err := cmp.Or(g.CheckMayType(ctx, s), k.CheckTakesInput()); err != nil {
		return nil, err
	}
	return k, nil
}

// FindToEnd finds a terminal that is to be stopped or closed, by its id. If its screen has to be polled,
// it does without a read where it can, since a flood of output may have made that slow.
func (g *Guard) FindToEnd(ctx context.Context, id string) (*session.Session, error) {
	s, err := g.call.ByID(id)
	if err != nil {
		return nil, err
	}
	if !s.Abilities().Wakes {
		for _, listed := range session.Sessions(g.call.List(ctx, s.Backend)) {
			// A terminal with no tty, or with a command whose end was not reported, can be judged only by its text.
			if listed.ID == s.ID && listed.State() != terminal.Unknown {
				g.using.Store(s.ID, s.Record.Sharing())
				return listed, g.CheckVisible(ctx, listed)
			}
		}
	}
	return s, g.load(ctx, s)
}
