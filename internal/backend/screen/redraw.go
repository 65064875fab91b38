package screen

import "fmt"

// Redraw returns output that brings another terminal of the same size to this
// one's text, colours, cursor and input modes.
func (s *Screen) Redraw() []byte {
	out := []byte("\x1b[0m\x1b[r")
	if s.primary != nil {
		out = append(out, "\x1b[?1049h"...)
	}
	out = append(out, "\x1b[H\x1b[2J"...)
	for y, r := range s.rows {
		out = fmt.Appendf(out, "\x1b[%dH", y+1)
		for _, run := range s.runs(r) {
			out = append(appendStyle(out, run.Style), run.Text...)
		}
	}
	out = appendStyle(out, s.cursor.pen)
	if s.modes.cursorKeys {
		out = append(out, "\x1b[?1h"...)
	}
	if s.modes.paste {
		out = append(out, "\x1b[?2004h"...)
	}
	if s.top > 0 || s.end < len(s.rows) {
		out = fmt.Appendf(out, "\x1b[%d;%dr", s.top+1, s.end)
	}
	return fmt.Appendf(out, "\x1b[%d;%dH", s.cursor.y+1, s.cursor.x+1)
}
