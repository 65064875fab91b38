package screen

import (
	"fmt"

	"termpilot/internal/backend/screen/look"
	"termpilot/terminal"
)

// turnsOff has the attributes that each parameter of SGR, the sequence that sets the style, turns off.
var turnsOff = map[int]look.Attributes{
	22: look.Bold | look.Faint, 23: look.Italic, 24: look.Underline, 25: look.Blink, 27: look.Inverse, 28: look.Concealed, 29: look.Struck,
}

// setStyle carries out SGR.
func (s *Screen) setStyle() {
	pen := &s.cursor.pen
	for i := 0; i <= s.lastParam; i++ {
		p, details := s.params[i], s.detailsOf(i)
		i += len(details)
		switch {
		case p == 0:
			*pen = look.Style{}
		case p == 4 && len(details) > 0 && details[0] == 0:
			pen.Attributes &^= look.Underline
		case p <= 9:
			pen.Attributes |= 1 << p
		case p <= 29:
			pen.Attributes &^= turnsOff[p]
		case p <= 39:
			pen.Foreground = colour(p-30, details)
		case p <= 49:
			pen.Background = colour(p-40, details)
		case 90 <= p && p <= 97:
			pen.Foreground = look.Indexed(p - 90 + 8)
		case 100 <= p && p <= 107:
			pen.Background = look.Indexed(p - 100 + 8)
		}
	}
}

// The ways in which a colour beyond the first sixteen is given.
const byRGB, byIndex = 2, 5

// detailsOf returns the parameters that belong to parameter i of SGR: those joined to it by colons, or those of a colour.
func (s *Screen) detailsOf(i int) []int {
	rest, n := s.params[i+1:s.lastParam+1], 0
	for n < len(rest) && s.afterColon&(1<<(i+1+n)) != 0 {
		n++
	}
	switch p := s.params[i]; {
	case n > 0 || len(rest) == 0 || p != 38 && p != 48 && p != 58:
	case rest[0] == byIndex:
		n = 2
	case rest[0] == byRGB:
		n = 4
	}
	return rest[:min(n, len(rest))]
}

// colour returns the colour that the last digit of a parameter names, with its details.
func colour(digit int, details []int) look.Colour {
	switch n := len(details); {
	case digit < 8:
		return look.Indexed(digit)
	case n >= 2 && details[0] == byIndex:
		return look.Indexed(details[1])
	case n >= 4 && details[0] == byRGB:
		return look.RGB(details[n-3], details[n-2], details[n-1])
	}
	return 0
}

// appendStyle appends the SGR that sets a style, whatever the one before was.
func appendStyle(out []byte, style look.Style) []byte {
	out = append(out, "\x1b[0"...)
	for p := 1; p <= 9; p++ {
		if style.Attributes&(1<<p) != 0 {
			out = fmt.Appendf(out, ";%d", p)
		}
	}
	return append(appendColour(appendColour(out, 30, style.Foreground), 40, style.Background), 'm')
}

// appendColour appends a colour's parameters. black is 30 for the text, and 40 for its background.
func appendColour(out []byte, black int, c look.Colour) []byte {
	if r, g, b, ok := c.RGB(); ok {
		return fmt.Appendf(out, ";%d;%d;%d;%d;%d", black+8, byRGB, r, g, b)
	}
	switch n, ok := c.Index(); {
	case !ok:
		return out
	case n < 8:
		return fmt.Appendf(out, ";%d", black+int(n))
	default:
		return fmt.Appendf(out, ";%d;%d;%d", black+8, byIndex, n)
	}
}

// runs returns a row's text, split where its style changes.
func (s *Screen) runs(r *row) (runs []look.Run) {
	cells := r.cells[:min(len(r.cells), s.columns)]
	for from, to := 0, 1; from < len(cells); to++ {
		if to == len(cells) || r.styleAt(to) != r.styleAt(from) {
			s.scratch = s.clusters.appendText(s.scratch[:0], cells[from:to])
			runs, from = append(runs, look.Run{Text: string(s.scratch), Cells: to - from, Style: r.styleAt(from)}), to
		}
	}
	return runs
}

// Look returns what the styles and the cursor show.
func (s *Screen) Look() *terminal.Look {
	rows := make([]look.Row, len(s.rows))
	for y, r := range s.rows {
		rows[y] = look.Row{Runs: s.runs(r), Wrapped: r.wrapped}
	}
	return look.Of(rows, s.cursor.y, s.cursor.x)
}
