package policy

import (
	"context"
	"slices"
	"strings"

	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/terminal"
)

// Expand returns the id of the terminal that a person means by ref: an id, a unique name, or the start of only one id.
// What looks like an id is returned as it is if it fits no terminal, since the call that uses it can best say why.
// If the terminal is to be acted on, a match does not count while a backend that may have another has failed to answer.
func (g *Guard) Expand(ctx context.Context, ref string, toAct bool) (id string, err error) {
	start := strings.ToLower(strings.TrimSpace(ref))
	// The id of a closed tmux pane can be the start of another's, and must not lead there.
	if start == "" || g.call.IsWholeID(start) {
		return ref, nil
	}
	listings := g.List(ctx, g.call.Backends...)
	ids := session.IDs(withName(ref, listings))
	// Without the dash, a name that has gone, such as "sh", would lead to some other terminal.
	if len(ids) == 0 && strings.Contains(start, "-") {
		listings = slices.DeleteFunc(listings, func(l session.Listing) bool { return l.Backend.Traits().Name != terminal.BackendOf(start) })
		ids = session.IDs(session.Where(func(s *session.Session) bool { return strings.HasPrefix(s.ID, start) }, listings...))
	}
	failed := slices.IndexFunc(listings, func(l session.Listing) bool { return l.Failure() != nil })
	_, malformed := g.call.ByID(ref)
	switch {
	case len(ids) == 0 && malformed != nil:
		return "", session.NotFound(ref)
	case len(ids) == 0, slices.Contains(ids, start):
		return ref, nil
	case len(ids) > 1:
		return "", problem.New(problem.Invalid, "%.100q fits %d terminals; use one of their ids: %s",
			ref, len(ids), strings.Join(ids, ", "))
	case toAct && failed >= 0:
		return "", problem.New(problem.Invalid,
			"%.100q fits %s, but not all of %s could be listed, so it may fit another too; use the whole id",
			ref, ids[0], listings[failed].Backend.Traits().Name)
	}
	return ids[0], nil
}
