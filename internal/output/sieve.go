package output

import (
	"context"
	"slices"

	"termpilot/internal/output/redact"
	"termpilot/terminal"
)

// linesAtOnce is how many lines a sieve looks through at a time, if it has them already.
const linesAtOnce = 4096

// A sieve passes over the lines that a pattern cannot match, so that they need not be fetched or masked. It goes by the
// unmasked text. That is sound, since masking only overwrites, and the pattern is still tried on masked lines alone.
type sieve struct {
	// Transcript is the one that is being sifted. It fetches no lines that the sieve has.
	Transcript

	source    Transcript
	needles   terminal.Needles
	around    int64 // how many lines on each side of one are needed to mask it and to show it
	backwards bool

	batch terminal.Text // the last that was sifted
}

// newSieve returns a sieve for lines that will be shown with some context. With no pattern, it lets every line through.
func (t Transcript) newSieve(p *Pattern, neighbours int, backwards bool) *sieve {
	s := &sieve{Transcript: t, source: t, around: int64(neighbours + redact.Margin), backwards: backwards, batch: t.Recent}
	if p != nil && p.needles != "" && t.Recent.Unreadable == "" {
		s.needles, s.Fetch, s.batch.Sifted = p.needles, s.fetch, &terminal.Sifted{}
	}
	return s
}

// next returns the first stretch of the lines [from, to) that may have a match, or the last if the sieve goes backwards. It is
// empty, and at their far end, if there is none.
func (s *sieve) next(ctx context.Context, from, to int64) (start, end int64, err error) {
	for s.needles != "" && from < to && err == nil {
		sifted, edge := s.batch.Sifted, from
		if s.backwards {
			edge = to - 1
		}
		if edge < sifted.From || edge >= sifted.To {
			err = s.sift(ctx, from, to)
			continue
		}
		first, _ := slices.BinarySearch(sifted.Found, from)
		last, _ := slices.BinarySearch(sifted.Found, to)
		switch {
		case first < last:
			from, to = s.stretchOf(sifted.Found[first:last])
			return from, to, nil
		case s.backwards:
			to = max(sifted.From, from)
		default:
			from = min(sifted.To, to)
		}
	}
	return from, to, err
}

// stretchOf returns the first few of some lines, or the last few, for as far as their surroundings meet.
func (s *sieve) stretchOf(found []int64) (start, end int64) {
	first, last := 0, 0
	if s.backwards {
		first, last = len(found)-1, len(found)-1
	}
	for first > 0 && found[first]-found[first-1] <= 2*s.around {
		first--
	}
	for last < len(found)-1 && found[last+1]-found[last] <= 2*s.around {
		last++
	}
	return found[first], found[last] + 1
}

// sift makes a new batch of the first of the lines [from, to), or the last.
func (s *sieve) sift(ctx context.Context, from, to int64) (err error) {
	recent, span := s.source.Recent, terminal.Span{From: from, To: to, Tail: s.backwards, Lines: linesAtOnce}
	text, _ := recent.Select(span)
	if isRecent := from >= recent.Start || s.backwards && to > recent.Start; !isRecent && recent.First < recent.Start {
		to = min(to, recent.Start)
		span = terminal.Span{From: from, To: to, Tail: s.backwards, Bytes: pageBytes, Holding: s.needles, Around: int(s.around)}
		if text, err = s.source.Fetch(ctx, span); err != nil {
			return err
		}
	}
	if text.Sifted == nil {
		sifted := &terminal.Sifted{From: from, To: to, Runs: []terminal.Run{{Start: text.Start, Lines: text.Lines}}}
		if len(text.Lines) > 0 && s.backwards {
			sifted.From = text.Start
		} else if len(text.Lines) > 0 {
			sifted.To = text.After()
		}
		for i, line := range text.Lines {
			if s.needles.In(line) {
				sifted.Found = append(sifted.Found, text.Start+int64(i))
			}
		}
		text.Sifted = sifted
	}
	s.batch = text
	return ctx.Err()
}

// lost returns how many of the lines [from, to) the terminal no longer had, when it was last sifted.
func (s *sieve) lost(from, to int64) int64 { return max(min(s.batch.First, to)-from, 0) }

func (s *sieve) fetch(ctx context.Context, span terminal.Span) (terminal.Text, error) {
	for _, run := range s.batch.Sifted.Runs {
		text := s.batch
		text.Start, text.Lines, text.Sifted = run.Start, run.Lines, nil
		if max(span.From, text.First) >= run.Start && span.To <= text.After() {
			text, _ = text.Select(span)
			return text, nil
		}
	}
	return s.source.Fetch(ctx, span)
}
