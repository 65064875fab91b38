package output

import (
	"context"
	"fmt"
	"slices"
)

// foldBytes is how much text is looked through for runs of equal lines, from each end of an output.
const foldBytes = 1 << 20

// A digest is as much of both ends of an output as could be shown: the lines that match, with runs of equal ones folded.
type digest struct {
	lines []digestLine
	// The start of the output is lines[:headEnd], and its end lines[tailStart:]. If the two met, each is all of lines.
	headEnd, tailStart int
	folded             bool

	from, to int64  // the lines of the output that the terminal still holds
	lost     int64  // and how many come before those
	skipped  string // the part of line from that comes before the output
}

// A digestLine stands for the lines [line, next) of the terminal.
type digestLine struct {
	text       string
	line, next int64
}

// A repeat is a line that comes count times in a row, among the lines [line, next).
type repeat struct {
	digestLine
	count int64
}

// foldedBytes is about the length of the line that stands for a repeat's later lines.
const foldedBytes = 44

func (r repeat) bytes() int64     { return r.count * int64(len(r.text)+1) }
func (r repeat) isFoldable() bool { return r.count > 2 && r.bytes() > int64(len(r.text))+2*foldedBytes }

func (r repeat) leastBytes() int64 {
	if r.isFoldable() {
		return int64(len(r.text)) + foldedBytes
	}
	return r.bytes()
}

func (t Transcript) digest(ctx context.Context, from Position, to int64, shape Shape) (d digest, err error) {
	d.to = min(to, t.Recent.End)
	head, start, err := t.gather(ctx, walk{from: from, to: to}, shape)
	if err != nil {
		return d, err
	}
	d.from, d.lost, d.skipped = start.first, start.lost, start.skipped
	var end []repeat
	met := !start.stopped
	if !met {
		var rest trail
		if end, rest, err = t.gather(ctx, walk{from: Position{Line: start.last + 1}, to: to, backwards: true}, shape); err != nil {
			return d, err
		}
		slices.Reverse(end)
		met, d.lost = !rest.stopped && rest.lost == 0, max(d.lost, min(rest.lost, 1))
	}
	if last := len(head) - 1; met && len(end) > 0 && last >= 0 && head[last].text == end[0].text {
		head[last].count, head[last].next, end = head[last].count+end[0].count, end[0].next, end[1:]
	}

	var size int64
	for _, r := range slices.Concat(head, end) {
		size += r.bytes()
	}
	fold := !met || size-1 > int64(shape.MaxBytes)
	d.add(head, fold)
	d.headEnd, d.tailStart = len(d.lines), len(d.lines)
	if d.add(end, fold); met {
		d.headEnd, d.tailStart = len(d.lines), 0
	}
	return d, nil
}

// gather walks until it has more lines than could be shown, even folded.
func (t Transcript) gather(ctx context.Context, w walk, shape Shape) (repeats []repeat, _ trail, _ error) {
	var earlier, seen int64 // the least bytes of all the repeats but the last, and the bytes of all their lines
	w.match, w.firstPage = shape.Match, shape.MaxBytes+1
	trail, err := t.walk(ctx, w, func(line int64, text string) bool {
		if n := len(repeats); n == 0 || repeats[n-1].text != text {
			if n > 0 {
				earlier += repeats[n-1].leastBytes()
			}
			repeats = append(repeats, repeat{digestLine: digestLine{text, line, line}})
		}
		r := &repeats[len(repeats)-1]
		r.count, r.line, r.next = r.count+1, min(r.line, line), max(r.next, line+1)
		seen += int64(len(text) + 1)
		return earlier+r.leastBytes() <= int64(shape.MaxBytes) && seen < foldBytes
	})
	return repeats, trail, err
}

func (d *digest) add(repeats []repeat, fold bool) {
	for _, r := range repeats {
		if fold && r.isFoldable() {
			again := fmt.Sprintf("[… the same line %d more times …]", r.count-1)
			d.lines, d.folded = append(d.lines, digestLine{r.text, r.line, r.line + 1}, digestLine{again, r.line + 1, r.next}), true
			continue
		}
		for i := range r.count {
			d.lines = append(d.lines, digestLine{r.text, r.line + i, r.line + i + 1})
		}
	}
}

func (d *digest) texts() []string {
	texts := make([]string, len(d.lines))
	for i, l := range d.lines {
		texts[i] = l.text
	}
	return texts
}

func (d *digest) skippedOn(line int64) string {
	if line == d.from {
		return d.skipped
	}
	return ""
}
