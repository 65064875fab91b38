package screen

import (
	"sort"
	"strings"
)

const (
	chunkBytes = 32 << 10
	// maxLineBytes is where a line that never ends is broken.
	maxLineBytes = 1 << 20
)

// history holds the lines that have scrolled off the screen, packed into chunks
// so that a line costs its own bytes and one more. The oldest chunk is reused
// for the newest, so a flood makes no garbage.
type history struct {
	limit, size int
	chunks      []chunk
	first, end  int64  // it holds lines [first, end)
	written     int64  // the number after the last line that is not blank
	open        []byte // the start of a line whose rest is still on the screen

	indexed int64 // the first line of the chunk that index splits
	index   []string
}

type chunk struct {
	first int64
	size  int    // the bytes that it counts as, which is its capacity before it was packed
	text  []byte // lines, each ending in a line feed; nil once it is packed
	// packed is the text, compressed.
	packed []byte
}

// add takes the text of a row that has left the screen. If that ends a line, it loses any white space at its end, unless exact is set.
func (h *history) add(text []byte, wrapped, exact bool) {
	if wrapped || len(h.open) > 0 {
		h.open = append(h.open, text...)
		if wrapped && len(h.open) < maxLineBytes {
			return
		}
		text, h.open = h.open, h.open[:0]
	}
	trimmed := trimEnd(text)
	if !exact && !wrapped {
		text = trimmed
	}
	c := h.room(len(text) + 1)
	c.text = append(append(c.text, text...), '\n')
	h.end++
	if len(trimmed) > 0 {
		h.written = h.end
	}
}

func trimEnd(text []byte) []byte {
	for n := len(text); n > 0 && (text[n-1] == ' ' || text[n-1] == '\t'); n-- {
		text = text[:n-1]
	}
	return text
}

// room returns the last chunk, having made sure that it can take n more bytes.
func (h *history) room(n int) *chunk {
	if last := len(h.chunks) - 1; last >= 0 && len(h.chunks[last].text)+n <= cap(h.chunks[last].text) {
		return &h.chunks[last]
	}
	n = max(n, chunkBytes)
	var text []byte
	for len(h.chunks) > 0 && h.size+n > h.limit {
		text = h.dropOldest()[:0]
	}
	if cap(text) < n || cap(text) > 2*n {
		text = make([]byte, 0, n)
	}
	h.size += cap(text)
	h.chunks = append(h.chunks, chunk{first: h.end, size: cap(text), text: text})
	h.first = h.chunks[0].first
	return &h.chunks[len(h.chunks)-1]
}

// dropOldest removes the first chunk, and returns its text for reuse. The caller must set h.first.
func (h *history) dropOldest() []byte {
	oldest := h.chunks[0]
	h.size -= oldest.size
	h.chunks[0] = chunk{}
	h.chunks = h.chunks[1:]
	return oldest.text
}

func (h *history) clear() {
	*h = history{limit: h.limit, first: h.end, end: h.end}
}

// line returns line n, which must be held. It is quick for neighbouring lines.
func (h *history) line(n int64) string {
	if n < h.indexed || n >= h.indexed+int64(len(h.index)) {
		c := h.chunks[sort.Search(len(h.chunks), func(i int) bool { return h.chunks[i].first > n })-1]
		h.indexed, h.index = c.first, h.index[:0]
		for line := range strings.Lines(string(c.unpacked())) {
			h.index = append(h.index, line[:len(line)-1])
		}
	}
	return h.index[n-h.indexed]
}
