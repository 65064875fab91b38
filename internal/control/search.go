package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"termpilot/internal/policy"
	"termpilot/terminal"
)

const (
	// pageBytes is how much text is searched at a time.
	pageBytes  = 512 << 10
	maxContext = 100
	// maxMatchLine is how much of one line a match shows.
	maxMatchLine = 1000
)

// SearchRequest says what to look for.
type SearchRequest struct {
	Pattern    string
	Terminal   string // an id or a name; "" for all
	Context    int
	MaxMatches int
	MaxBytes   int
}

// A Match is a matching line with its neighbours. Its cursor is at the start of that line.
type Match struct {
	Terminal string `json:"terminal"`
	Cursor   string `json:"cursor"`
	Text     string `json:"text"`
}

// Matches is the result of [Controller.Search].
type Matches struct {
	Matches   []Match `json:"matches"`
	Truncated bool    `json:"truncated"`
	Redacted  int     `json:"redacted,omitempty"`
	Note      string  `json:"note,omitempty"`
}

type search struct {
	SearchRequest
	pattern *pattern
	room    int // bytes left
	found   Matches
}

// Search finds matching lines: the last active terminal first, and in each the newest first.
func (c *Controller) Search(ctx context.Context, r SearchRequest) (Matches, error) {
	return guarded(ctx, c, nil, func(ctx context.Context, k *call) (Matches, error) {
		s := search{SearchRequest: r, found: Matches{Matches: []Match{}}}
		var err, badLimit error
		s.pattern, err = compile("pattern", r.Pattern)
		s.room, badLimit = byteLimit(r.MaxBytes)
		if err = cmp.Or(err, badLimit); err != nil {
			return Matches{}, err
		}
		if s.pattern == nil || r.Context < 0 || r.Context > maxContext || r.MaxMatches < 1 {
			return Matches{}, refuse("give a pattern, a context from 0 to %d, and a max_matches of at least 1", maxContext)
		}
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
	for to := v.text.End; to > v.text.First && !s.found.Truncated; {
		page, err := v.lines(ctx, terminal.Span{To: to, Bytes: pageBytes, Tail: true})
		if err = cmp.Or(err, ctx.Err()); err != nil || len(page.Lines) == 0 {
			return err
		}
		for i := len(page.Lines) - 1; i >= 0 && !s.found.Truncated; i-- {
			if s.pattern.matches(ctx, page.Lines[i]) {
				if err := s.add(ctx, v, page.Start+int64(i), page.Lines[i]); err != nil {
					return err
				}
			}
		}
		to = page.Start
	}
	return ctx.Err() // the pattern finds nothing once ctx has ended
}

func (s *search) add(ctx context.Context, v *view, line int64, matching string) error {
	if len(s.found.Matches) == s.MaxMatches {
		s.found.Truncated = true
		return nil
	}
	shown, err := s.withContext(ctx, v, line)
	if err != nil || shown == nil {
		return err
	}
	masked := strings.Join(shown, "\n")
	if s.found.Truncated = len(masked) > s.room; s.found.Truncated {
		if len(s.found.Matches) > 0 {
			return nil
		}
		masked = headOf(s.shorten(ctx, matching, s.room), s.room)
	}
	text, secrets := policy.Render(masked)
	s.room -= len(text)
	s.found.Redacted += secrets
	s.found.Matches = append(s.found.Matches, Match{Terminal: v.id, Cursor: v.cursorAt(line, ""), Text: text})
	return nil
}

// withContext returns a line and its neighbours, each shortened, or nil if the
// line has left the scrollback. It reads a page at a time, since they may be huge.
func (s *search) withContext(ctx context.Context, v *view, line int64) (shown []string, err error) {
	for from, to := line-int64(s.Context), min(line+int64(s.Context)+1, v.text.End); from < to; {
		page, err := v.lines(ctx, terminal.Span{From: from, To: to, Bytes: pageBytes})
		if err != nil || from <= line && (line < page.Start || len(page.Lines) == 0) {
			return nil, err
		}
		if len(page.Lines) == 0 {
			break
		}
		for _, l := range page.Lines {
			shown = append(shown, s.shorten(ctx, l, maxMatchLine))
		}
		from = page.Start + int64(len(page.Lines))
	}
	return shown, nil
}

// shorten keeps about n bytes of a long line, around its match if it has one.
func (s *search) shorten(ctx context.Context, line string, n int) string {
	if len(line) <= n {
		return line
	}
	rest := line
	if at := s.pattern.find(ctx, line); at >= 0 {
		rest = tailOf(line, len(line)-at+n/4)
	}
	return when(len(rest) < len(line), "…") + headOf(rest, n) + when(len(rest) > n, "…")
}
