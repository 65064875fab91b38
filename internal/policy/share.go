package policy

import (
	"cmp"
	"context"
	"errors"

	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/state/config"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// Sharing returns how the person has shared a terminal. Starting `termpilot shell` is one way to share it in full.
// A profile that runs it in every iTerm2 tab is not, since that says nothing about any one of them.
func (*Guard) Sharing(s *session.Session) store.Sharing {
	wrapper := s.Info().Wrapper
	isWrapped := wrapper != nil && wrapper.Tab == "" || terminal.BackendOf(s.ID) == terminal.WrapperBackend
	if choice := s.Record.Sharing(); choice != store.NotChosen || !isWrapped || s.Record.Owned {
		return choice
	}
	return store.Shared
}

// isUnshared reports whether the person's choices keep a terminal from agents.
func (g *Guard) isUnshared(s *session.Session) bool {
	sharing := g.Sharing(s)
	return sharing == store.Unshared || sharing == store.NotChosen && g.settings.OnlyShared && !s.Record.Owned
}

// checkSharedInFull fails if the person has limited agents in any of some terminals.
func checkSharedInFull(sessions ...*session.Session) (err error) {
	for _, s := range sessions {
		err = cmp.Or(err, errSharing(s.ID, s.Record.Sharing(), config.Own))
	}
	return err
}

// errSharing returns the refusal of a call that needs an access mode, in a terminal for which the person has made a choice, or nil.
func errSharing(id string, choice store.Sharing, need config.Access) error {
	switch {
	case choice == store.Unshared:
		return session.NotFound(id)
	case choice == store.ReadOnly && need > config.Read:
		return problem.New(problem.Forbidden, "refused: the person has shared %s only for reading", problem.ID(id)).
			Then(problem.UseAnother, problem.Open)
	}
	return nil
}

// checkStillShared fails if the person has limited a terminal since this call began to use it.
func (g *Guard) checkStillShared() error {
	for id, was := range g.using.Range {
		if now := g.policy.Sessions.Store.Sharing(id.(string)); now != was {
			if err := errSharing(id.(string), now, g.need); err != nil {
				return err
			}
		}
	}
	return nil
}

// Share saves the person's choice for a terminal, and returns the terminals that it has been saved for.
//
// A `termpilot shell` and its outer terminal are one tab to the person, so a choice for the outer one
// is also made for the shell. The other way round only unsharing is, since the outer one has older text too.
func (g *Guard) Share(ctx context.Context, s *session.Session, choice store.Sharing) (ids []string, err error) {
	other, err := g.wrappedIn(ctx, s)
	if other == nil && choice == store.Unshared {
		other, err = g.Outer(ctx, s)
	}
	if err != nil {
		err = problem.Wrap("%s was changed, but not the other entry for the same tab: %w", problem.ID(s.ID), err)
	}
	for _, each := range []*session.Session{s, other} {
		if each == nil {
			continue
		}
		if failed := each.Call.Store.SetSharing(each.ID, choice, each.Procs.RootName()); failed != nil {
			return ids, errors.Join(failed, err)
		}
		ids = append(ids, each.ID)
	}
	return ids, err
}
