package output

import (
	"cmp"
	"context"
	"strings"

	"termpilot/internal/output/redact"
	"termpilot/terminal"
)

// maxShownLine is how many bytes of one line a match shows.
const maxShownLine = 1000

// A Match is a matching line with its neighbours. Its cursor is at the start of that line.
type Match struct {
	Terminal string `json:"terminal"`
	Cursor   string `json:"cursor"`
	Text     string `json:"text"`
}

// A Search collects the lines that match a pattern, from any number of transcripts, until it is full.
type Search struct {
	Pattern    *Pattern
	Context    int // lines to show either side
	MaxMatches int
	MaxBytes   int

	Matches   []Match
	Secrets   int  // that are masked in Matches
	Truncated bool // there was a match that did not fit
	bytes     int  // in Matches
}

// Through searches one transcript, newest lines first.
func (s *Search) Through(ctx context.Context, t Transcript) error {
	sieve, size := t.newSieve(s.Pattern, s.Context, true), firstPageBytes
	for to := t.Recent.End; to > t.Recent.First && !s.Truncated; size = min(4*size, pageBytes) {
		start, end, err := sieve.next(ctx, t.Recent.First, to)
		if err != nil || start == end {
			return err
		}
		page, err := sieve.lines(ctx, terminal.Span{From: start, To: end, Bytes: size, Tail: true})
		if err = cmp.Or(err, ctx.Err()); err != nil || len(page.Lines) == 0 {
			return err
		}
		for i := len(page.Lines) - 1; i >= 0 && !s.Truncated; i-- {
			if isHidden(page.Lines[i]) || !s.Pattern.matches(ctx, page.Lines[i]) {
				continue
			}
			if err := s.add(ctx, sieve.Transcript, page, page.Start+int64(i)); err != nil {
				return err
			}
		}
		to = page.Start
	}
	return ctx.Err() // the pattern finds nothing once ctx has ended
}

// add adds the match on a line of page. The first match is always added, cut down if need be.
func (s *Search) add(ctx context.Context, t Transcript, page terminal.Text, line int64) error {
	if len(s.Matches) == s.MaxMatches {
		s.Truncated = true
		return nil
	}
	shown, err := s.withContext(ctx, t, page, line)
	if err != nil || shown == nil {
		return err
	}
	masked, room := withoutHidden(strings.Join(shown, "\n")), s.MaxBytes-s.bytes
	if len(masked) > room {
		s.Truncated = true
		if len(s.Matches) > 0 {
			return nil
		}
		masked = Head(s.aroundMatch(ctx, page.Lines[line-page.Start], room), room)
	}
	text, secrets := redact.Render(masked)
	s.bytes += len(text)
	s.Secrets += secrets
	s.Matches = append(s.Matches, Match{Terminal: t.Terminal, Cursor: t.cursorAt(line, ""), Text: text})
	return nil
}

// withContext returns a line and its neighbours, each shortened, or nil if the
// line has left the scrollback. If searched lacks some, it reads a page at a time, since they may be huge.
func (s *Search) withContext(ctx context.Context, t Transcript, searched terminal.Text, line int64) (shown []string, err error) {
	from, to := line-int64(s.Context), min(line+int64(s.Context)+1, t.Recent.End)
	if searched.Start <= from && to <= searched.After() {
		for _, l := range searched.Lines[from-searched.Start : to-searched.Start] {
			shown = append(shown, s.aroundMatch(ctx, l, maxShownLine))
		}
		return shown, nil
	}
	for from < to {
		page, err := t.lines(ctx, terminal.Span{From: from, To: to, Bytes: pageBytes})
		if err != nil || from <= line && (line < page.Start || len(page.Lines) == 0) {
			return nil, err
		}
		if len(page.Lines) == 0 {
			break
		}
		for _, l := range page.Lines {
			shown = append(shown, s.aroundMatch(ctx, l, maxShownLine))
		}
		from = page.After()
	}
	return shown, nil
}

// aroundMatch keeps about n bytes of a long line: those around its match if it has one, and otherwise its start.
func (s *Search) aroundMatch(ctx context.Context, line string, n int) string {
	if len(line) <= n {
		return line
	}
	if at := s.Pattern.find(ctx, line); at > n/4 {
		return "…" + Shorten(tail(line, len(line)-at+n/4), n)
	}
	return Shorten(line, n)
}
