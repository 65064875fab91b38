package screen

import (
	"slices"

	"termpilot/terminal"
)

const (
	// chunksAtOnce is how much history one read looks through, since the programs' output waits meanwhile.
	chunksAtOnce = 64
	// foundAtOnce is how many lines are enough for one read to find.
	foundAtOnce = 256
)

// sift looks for [terminal.Span.Holding] in the start of a span of the history, or with Tail in its end.
func (h *history) sift(span terminal.Span) *terminal.Sifted {
	sifted := &terminal.Sifted{From: span.From, To: min(span.To, h.end)}
	chunks := slices.All(h.chunks)
	if span.Tail {
		chunks = slices.Backward(h.chunks)
	}
	done := 0
	for i, c := range chunks {
		end := h.end
		if i+1 < len(h.chunks) {
			end = h.chunks[i+1].first
		}
		switch isEnough := done == chunksAtOnce || len(sifted.Found) >= foundAtOnce; {
		case c.first >= sifted.To || end <= sifted.From:
		case isEnough && span.Tail:
			sifted.From = end
		case isEnough:
			sifted.To = c.first
		default:
			done++
			for _, index := range span.Holding.LinesIn(c.unpacked()) {
				if n := c.first + int64(index); sifted.From <= n && n < sifted.To {
					sifted.Found = append(sifted.Found, n)
				}
			}
		}
	}
	slices.Sort(sifted.Found)
	sifted.Runs = h.runsAround(sifted.Found, int64(span.Around), span.Bytes)
	return sifted
}

// runsAround returns some lines and those around them, until it has more than so many bytes.
func (h *history) runsAround(lines []int64, around int64, room int) (runs []terminal.Run) {
	next := int64(-1) // the line after the last run
	for _, line := range lines {
		if from := max(line-around, h.first); from > next {
			runs, next = append(runs, terminal.Run{Start: from}), from
		}
		for run := &runs[len(runs)-1]; next < min(line+around+1, h.end); next++ {
			text := h.line(next)
			if room -= len(text) + 1; room < 0 {
				return runs
			}
			run.Lines = append(run.Lines, text)
		}
	}
	return runs
}
