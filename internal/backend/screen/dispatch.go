package screen

import (
	"fmt"
	"strings"
)

// control carries out a C0 control character.
func (s *Screen) control(b byte) {
	switch b {
	case '\r':
		s.cursor.x = 0
	case '\n', '\v', '\f':
		s.newLine()
	case '\b':
		s.backspace()
	case '\t':
		s.printTab()
	case 0x0e:
		s.cursor.shifted = 1
	case 0x0f:
		s.cursor.shifted = 0
	}
}

// escape carries out ESC final.
func (s *Screen) escape(final byte) {
	if i := strings.IndexByte("()", s.intermediate); i >= 0 {
		s.cursor.graphics[i] = final == '0'
	}
	if s.intermediate == '#' && final == '8' {
		s.fillForAlignment()
	}
	if s.intermediate != 0 {
		return
	}
	switch final {
	case '7':
		s.saved = s.cursor
	case '8':
		s.restore(s.saved)
	case 'D':
		s.lineFeed()
	case 'E':
		s.cursor.x = 0
		s.lineFeed()
	case 'H':
		s.tabs[min(s.cursor.x, s.columns-1)] = true
	case 'M':
		s.reverseLineFeed()
	case 'c':
		s.reset()
	}
}

// sequence carries out CSI … final.
func (s *Screen) sequence(final byte) {
	switch {
	case s.intermediate == '!' && final == 'p':
		s.softReset()
	case s.intermediate != 0:
	case final == 'h', final == 'l':
		for _, mode := range s.params[:s.lastParam+1] {
			s.setMode(mode, final == 'h')
		}
	case final == 'c', final == 'n':
		s.answer(final)
	case s.prefix == 0 && final == 'm':
		s.setStyle()
	case s.prefix == 0:
		s.move(final)
		s.change(final)
	}
}

// move carries out the sequences that place the cursor.
func (s *Screen) move(final byte) {
	n, c := max(s.params[0], 1), s.cursor
	switch final {
	case 'A':
		s.moveDown(-n)
	case 'B', 'e':
		s.moveDown(n)
	case 'C', 'a':
		s.moveTo(c.x+n, c.y)
	case 'D':
		s.moveTo(c.x-n, c.y)
	case 'E':
		s.cursor.x = 0
		s.moveDown(n)
	case 'F':
		s.cursor.x = 0
		s.moveDown(-n)
	case 'G', '`':
		s.moveTo(n-1, c.y)
	case 'H', 'f':
		s.address(max(s.params[1], 1)-1, n-1)
	case 'd':
		s.address(c.x, n-1)
	case 'I':
		for range min(n, s.columns) {
			s.tab(1)
		}
	case 'Z':
		for range min(n, s.columns) {
			s.tab(-1)
		}
	case 's':
		s.saved = c
	case 'u':
		s.restore(s.saved)
	}
}

// change carries out the sequences that alter the grid.
func (s *Screen) change(final byte) {
	n, c := max(s.params[0], 1), s.cursor
	inRegion := s.top <= c.y && c.y < s.end
	switch final {
	case 'J':
		s.eraseInDisplay(s.params[0])
	case 'K':
		s.eraseInLine(s.params[0])
	case 'X':
		s.rows[c.y].erase(c.x, min(c.x+n, s.columns), c.pen.Background)
	case '@':
		s.rows[c.y].insert(c.x, n, s.columns)
	case 'P':
		s.rows[c.y].delete(c.x, n)
	case 'L':
		if inRegion {
			s.insertRows(c.y, n)
		}
	case 'M':
		if inRegion {
			s.unwrapAbove(c.y)
			for range min(n, s.end-c.y) {
				s.deleteRow(c.y)
			}
		}
	case 'S':
		s.scrollUp(n)
	case 'T':
		s.insertRows(s.top, n)
	case 'b':
		for i := min(n, s.columns-c.x); i > 0 && s.last != 0; i-- {
			s.print(s.last)
		}
	case 'g':
		s.clearTabs(s.params[0])
	case 'r':
		s.setRegion(n-1, s.params[1])
	}
}

func (s *Screen) setRegion(top, end int) {
	if end == 0 || end > len(s.rows) {
		end = len(s.rows)
	}
	if end-top >= 2 {
		s.top, s.end = top, end
		s.address(0, 0)
	}
}

func (s *Screen) setMode(mode int, on bool) {
	if s.prefix != '?' {
		if s.prefix == 0 && mode == 4 {
			s.modes.insert = on
		}
		return
	}
	switch mode {
	case 1:
		s.modes.cursorKeys = on
	case 3: // the width stays, but this also clears the screen
		s.top, s.end = 0, len(s.rows)
		s.clear()
		s.moveTo(0, 0)
	case 6:
		s.cursor.origin = on
		s.address(0, 0)
	case 7:
		s.modes.noWrap = !on
	case 47, 1047, 1049:
		s.setAlternate(on, mode == 1049)
	case 2004:
		s.modes.paste = on
	case 2026:
		s.modes.inFrame = on
	}
}

// answer replies to the queries on which programs, fish among them, would otherwise wait.
func (s *Screen) answer(final byte) {
	switch p := s.params[0]; {
	case final == 'c' && p == 0 && s.prefix == 0:
		s.reply("\x1b[?1;2c")
	case final == 'c' && p == 0 && s.prefix == '>':
		s.reply("\x1b[>0;0;0c")
	case final == 'n' && p == 5 && s.prefix == 0:
		s.reply("\x1b[0n")
	case final == 'n' && p == 6 && s.prefix == 0:
		s.reply(fmt.Sprintf("\x1b[%d;%dR", s.cursor.y+1, min(s.cursor.x+1, s.columns)))
	}
}

// command carries out an OSC.
func (s *Screen) command(text string) {
	switch number, argument, _ := strings.Cut(strings.ToValidUTF8(text, ""), ";"); number {
	case "0", "2":
		s.title = argument
	case "1337":
		if argument == "ClearScrollback" { // iTerm2's
			s.history.clear()
		}
	case markCommand:
		s.mark(argument)
	}
}
