package policy

import (
	"context"
	"slices"
	"time"

	"termpilot/internal/session"
	"termpilot/terminal"
)

// surveyLimit is how old a survey may be.
const surveyLimit = time.Second

// A survey is what a guard has lately asked the backends, to learn which terminals show which.
// Without it, a list would ask them again for each terminal.
type survey struct {
	at       time.Time
	listings map[string]session.Listing // by the backend's name

	// These are the multiplexer's, once it has been asked.
	panes   *session.Listing
	clients map[string][]string
}

func (g *Guard) currentSurvey() *survey {
	if time.Since(g.survey.at) > surveyLimit {
		g.survey = survey{at: time.Now(), listings: map[string]session.Listing{}}
	}
	return &g.survey
}

func (g *Guard) remember(listing session.Listing) {
	listing.Sessions = slices.Clone(listing.Sessions)
	g.currentSurvey().listings[listing.Backend.Traits().Name] = listing
}

// surveyed returns all the terminals of the backend with a name, even if this process does not serve it.
// One that does not exist has none. The caller must not change the slice.
func (g *Guard) surveyed(ctx context.Context, name string) session.Listing {
	listing, known := g.currentSurvey().listings[name]
	all := slices.Concat(g.call.Backends, g.policy.Unserved)
	if i := slices.IndexFunc(all, func(b terminal.Backend) bool { return b.Traits().Name == name }); !known && i >= 0 {
		listing = g.call.List(ctx, all[i])[0]
		g.remember(listing)
	}
	return listing
}

// AsListed returns a terminal as its app lists it, whether or not it is hidden. It is nil if the app leaves it out, or cannot be asked.
func (g *Guard) AsListed(ctx context.Context, s *session.Session) *session.Session {
	for _, listed := range g.surveyed(ctx, terminal.BackendOf(s.ID)).Sessions {
		if listed.ID == s.ID && !listed.Info().AppNotAsked {
			return listed
		}
	}
	return nil
}

// surveyedPanes returns all of tmux's panes, even if this process does not serve tmux.
func (g *Guard) surveyedPanes(ctx context.Context) session.Listing {
	s := g.currentSurvey()
	if s.panes == nil {
		s.panes = &g.call.List(ctx, g.policy.Multiplexer)[0]
	}
	return *s.panes
}

// surveyedClients returns what [terminal.Multiplexer.Clients] does.
func (g *Guard) surveyedClients(ctx context.Context) map[string][]string {
	s := g.currentSurvey()
	if s.clients == nil {
		s.clients = g.policy.Multiplexer.Clients(ctx)
	}
	return s.clients
}
