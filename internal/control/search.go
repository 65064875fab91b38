package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"termpilot/internal/transcript"
	"termpilot/terminal"
)

const (
	maxContext = 100
)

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
	Matches   []transcript.Match `json:"matches"`
	Truncated bool               `json:"truncated"`
	Redacted  int                `json:"redacted,omitempty"`
	Note      string             `json:"note,omitempty"`
}

type search struct {
	SearchRequest
	pattern *transcript.Pattern
	search  transcript.Search
	found   Matches
}

// Search finds matching lines: the last active terminal first, and in each the newest first.
func (c *Controller) Search(ctx context.Context, r SearchRequest) (Matches, error) {
	return guarded(ctx, c, nil, func(ctx context.Context, k *call) (Matches, error) {
		s := search{SearchRequest: r, found: Matches{Matches: []transcript.Match{}}}
		var err, badLimit error
		s.pattern, err = transcript.Compile("pattern", r.Pattern)
		s.search.MaxBytes, badLimit = byteLimit(r.MaxBytes)
		if err = cmp.Or(err, badLimit); err != nil {
			return Matches{}, err
		}
		if s.pattern == nil || r.Context < 0 || r.Context > maxContext || r.MaxMatches < 1 {
			return Matches{}, refuse("give a pattern, a context from 0 to %d, and a max_matches of at least 1", maxContext)
		}
		s.search.Pattern, s.search.Context, s.search.MaxMatches, s.search.Matches = s.pattern, r.Context, r.MaxMatches, s.found.Matches
		views, err := s.scope(ctx, k)
		if err != nil {
			return Matches{}, err
		}
		for _, v := range views {
			if err := s.through(ctx, v); err != nil && !errors.Is(err, terminal.ErrGone) {
				return Matches{}, err
			}
		}
		s.found.Note = notes(s.found.Note, when(s.found.Truncated, "There is more: narrow the pattern, or raise max_matches or max_bytes."))
		return s.found, nil
	})
}

// scope returns views, with their text, of the terminals to search.
func (s *search) scope(ctx context.Context, k *call) ([]*view, error) {
	if s.Terminal != "" {
		v, err := k.find(ctx, s.Terminal)
		return []*view{v}, err
	}
	views, note := k.lookEverywhere(ctx)
	s.found.Note = note
	active := func(v *view) time.Time {
		return cmp.Or(v.text.Info.LastActivity, k.System.LastOutput(v.status.Job.TTY))
	}
	slices.SortStableFunc(views, func(a, b *view) int { return active(b).Compare(active(a)) })
	return views, nil
}

// lookEverywhere looks at every terminal, and notes any backend that could not be read.
func (k *call) lookEverywhere(ctx context.Context) (views []*view, note string) {
	listed, statuses := k.survey(ctx, k.Backends)
	for i, b := range k.Backends {
		mine := slices.DeleteFunc(slices.Clone(listed), func(v *view) bool { return v.traits.Name != statuses[i].Name })
		read, err := lookAtAll(ctx, b, mine)
		if err = cmp.Or(err, statuses[i].Err); err != nil && !terminal.Absent(err) {
			note = notes(note, "Not all of "+statuses[i].Name+" was searched: "+err.Error()+".")
		}
		// Only a read tells which pane, perhaps a hidden one, a terminal mirrors.
		views = append(views, slices.DeleteFunc(read, func(v *view) bool { return v.text.Info.MirrorsPID != 0 && v.checkVisible(ctx) != nil })...)
	}
	return views, note
}

// lookAtAll looks at terminals of one backend, and returns those that it could read.
func lookAtAll(ctx context.Context, b terminal.Backend, views []*view) (read []*view, err error) {
	batch, ok := b.(terminal.BatchReader)
	if !ok || len(views) == 0 {
		for _, v := range views {
			if failed := v.look(ctx); failed == nil {
				read = append(read, v)
			} else if !errors.Is(failed, terminal.ErrGone) {
				err = failed
			}
		}
		return read, err
	}

	slices.SortFunc(views, func(a, b *view) int { return strings.Compare(a.id, b.id) }) // so that two searches cannot deadlock
	ids := make([]string, len(views))
	for i, v := range views {
		unlock, err := v.store.LockLedger(ctx, v.id)
		if err != nil {
			return nil, err
		}
		defer unlock()
		ids[i] = v.id
	}
	texts, err := batch.ReadBatch(ctx, ids)
	for _, text := range texts {
		if i := slices.Index(ids, text.Info.ID); i >= 0 {
			read, err = append(read, views[i]), cmp.Or(err, views[i].number(text, true))
		}
	}
	return read, err
}

// through searches one terminal from its end, a page at a time.
func (s *search) through(ctx context.Context, v *view) error {
	if gaps := v.text.Info.Gaps; !strings.Contains(s.found.Note, gaps) {
		s.found.Note = notes(s.found.Note, v.id+": "+gaps)
	}
	err := s.search.Through(ctx, v.transcript())
	s.found.Matches, s.found.Truncated, s.found.Redacted = s.search.Matches, s.search.Truncated, s.search.Secrets
	return err
}
