package screen

import (
	"bytes"
	"compress/flate"
	"io"
	"slices"
	"sync"
)

// compressors are kept from one chunk to the next, since each takes a megabyte.
var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // it fails only for a level that does not exist
	return w
}}

// PackHistory compresses one chunk of the scrollback, the newest that it can, and reports whether there was one. Packed lines read
// as before, though more slowly. Once more than keep bytes are packed, it drops the oldest lines instead.
func (s *Screen) PackHistory(keep int) (packed bool) {
	h := &s.history
	h.index = nil // it holds on to a chunk's text
	if cap(h.open) > 2*len(h.open) {
		h.open = bytes.Clone(h.open) // it has held a long line
	}
	if last := len(h.chunks) - 1; last >= 0 && h.chunks[last].size > chunkBytes {
		h.room(chunkBytes) // so that a long line is not in the last chunk, which stays as it is to be filled
	}
	for i := len(h.chunks) - 2; i >= 0; i-- {
		c := &h.chunks[i]
		if c.packed == nil {
			c.pack()
			return true
		}
		if keep -= len(c.packed); keep < 0 {
			for range i + 1 {
				h.dropOldest()
			}
			h.first = h.chunks[0].first
			break
		}
	}
	return false
}

func (c *chunk) pack() {
	var packed bytes.Buffer
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(c.text) // a buffer takes any write
	_ = w.Close()
	c.text, c.packed = nil, slices.Clone(packed.Bytes())
}

func (c chunk) unpacked() []byte {
	if c.packed == nil {
		return c.text
	}
	text := bytes.NewBuffer(make([]byte, 0, c.size+bytes.MinRead))
	_, _ = io.Copy(text, flate.NewReader(bytes.NewReader(c.packed))) // only pack has written it
	return text.Bytes()
}
