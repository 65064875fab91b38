package control

import (
	"context"
	"errors"
	"slices"

	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/terminal"
)

const maxContext = 100

// SearchRequest says what to look for.
type SearchRequest struct {
	Pattern    string
	Terminal   string // an id or a name; "" for all
	Context    int
	MaxMatches int
	MaxBytes   int
}

// Matches is the result of [Controller.Search].
type Matches struct {
	Matches   []output.Match `json:"matches"`
	Truncated bool           `json:"truncated"`
	Redacted  int            `json:"redacted,omitempty"`
	Note      string         `json:"note,omitempty"`
}

// Search finds matching lines: the last active terminal first, and in each the newest first.
func (c *Controller) Search(ctx context.Context, r SearchRequest) (Matches, error) {
	return reading(ctx, c, func(ctx context.Context, cl *call) (Matches, error) {
		search, err := r.compile()
		if err != nil {
			return Matches{}, err
		}
		sessions, notes, err := cl.findToSearch(ctx, r.Terminal)
		if err != nil {
			return Matches{}, err
		}
		var clipped []string
		gapsSaid := map[string]bool{"": true}
		for _, s := range sessions {
			if gaps := s.Info().Gaps; !gapsSaid[gaps] {
				gapsSaid[gaps] = true
				notes = append(notes, problem.Remark("%s: %s", problem.ID(s.ID), gaps))
			}
			if err := search.Through(ctx, s.Source.Transcript()); err != nil && !errors.Is(err, terminal.ErrGone) {
				return Matches{}, err
			}
			if s.Source.Transcript().HasLostText() {
				clipped = append(clipped, s.ID)
			}
		}
		notes = append(notes, problem.Remark("Older text is gone from %s, and was not searched.", nameSome(clipped)).
			If(clipped != nil && !search.Truncated))
		more := problem.Remark("There is more: narrow the pattern, or raise %s or %s.",
			problem.Argument("max_matches"), problem.Argument("max_bytes"))
		notes = append(notes, more.If(search.Truncated), MaskedNote(search.Secrets))
		return Matches{search.Matches, search.Truncated, search.Secrets, cl.caller.Words.Notes(notes...)}, nil
	})
}

func (r SearchRequest) compile() (search output.Search, err error) {
	search = output.Search{Context: r.Context, MaxMatches: r.MaxMatches, Matches: []output.Match{}}
	if search.Pattern, err = output.Compile(problem.Say("pattern"), r.Pattern); err != nil {
		return search, err
	}
	if search.Pattern == nil || r.Context < 0 || r.Context > maxContext || r.MaxMatches < 1 {
		return search, invalid("give a pattern, a %s from 0 to %d, and a %s of at least 1",
			problem.Argument("context"), maxContext, problem.Argument("max_matches"))
	}
	search.MaxBytes, err = byteLimit(r.MaxBytes)
	return search, err
}

// findToSearch returns one terminal or, if ref is "", all of them. notes name the backends that could not be read.
func (cl *call) findToSearch(ctx context.Context, ref string) (sessions []*session.Session, notes []problem.Note, err error) {
	if ref != "" {
		s, err := cl.guard.Find(ctx, ref)
		return []*session.Session{s}, nil, err
	}
	listings := cl.guard.ReadAll(ctx)
	for _, l := range listings {
		if l.Err != nil && !terminal.Absent(l.Err) {
			notes = append(notes, problem.Remark("Not all of %s was searched: %v.", l.Backend.Traits().Name, l.Err))
		}
	}
	sessions = session.Sessions(listings)
	slices.SortStableFunc(sessions, func(a, b *session.Session) int { return b.LastActive().Compare(a.LastActive()) })
	return sessions, notes, nil
}
