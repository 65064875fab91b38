package mcpserver

import (
	"bytes"
	"io"
)

// maxMessageBytes bounds a message, which mcp-go does not.
const maxMessageBytes = 32 << 20

// A lineLimiter drops the rest of any line past maxMessageBytes. What is left
// of it is not JSON, and so gets a parse error.
type lineLimiter struct {
	r      io.Reader
	length int // of the line so far
}

func (l *lineLimiter) Read(p []byte) (kept int, err error) {
	for kept == 0 && err == nil {
		var n int
		n, err = l.r.Read(p)
		for piece := range bytes.Lines(p[:n]) {
			ends := bytes.HasSuffix(piece, []byte("\n"))
			if l.length < maxMessageBytes {
				kept += copy(p[kept:], piece)
			} else if ends {
				kept += copy(p[kept:], "\n")
			}
			l.length += len(piece)
			if ends {
				l.length = 0
			}
		}
	}
	return kept, err
}
