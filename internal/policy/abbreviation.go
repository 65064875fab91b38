package policy

import (
	"context"
	"slices"
	"strings"

	"termpilot/internal/problem"
	"termpilot/internal/session"
)

// Expand returns the id of the terminal that a person means by ref: an id, a unique name, or the start of only one id.
// What looks like an id is returned as it is if it fits no terminal, since the call that uses it can best say why.
func (g *Guard) Expand(ctx context.Context, ref string) (id string, err error) {
	start := strings.ToLower(strings.TrimSpace(ref))
	// The id of a closed tmux pane can be the start of another's, and must not lead there.
	if start == "" || g.call.IsWholeID(start) {
		return ref, nil
	}
	all := session.Sessions(g.List(ctx, g.call.Backends()...))
	for _, fits := range []func(*session.Session) bool{
		func(s *session.Session) bool { return s.ID() == start },
		func(s *session.Session) bool { return slices.Contains(s.Names(), ref) },
		func(s *session.Session) bool {
			return strings.HasPrefix(s.ID(), start) || slices.ContainsFunc(s.Names(), func(name string) bool { return strings.EqualFold(name, start) })
		},
	} {
		var ids []string
		for _, s := range all {
			if fits(s) {
				ids = append(ids, s.ID())
			}
		}
		switch {
		case len(ids) == 1:
			return ids[0], nil
		case len(ids) > 1:
			return "", problem.New(problem.Invalid, "%.100q fits %d terminals; use one of their ids: %s", ref, len(ids), strings.Join(ids, ", "))
		}
	}
	if _, err := g.call.ByID(ref); err != nil {
		return "", session.NotFound(ref)
	}
	return ref, nil
}
