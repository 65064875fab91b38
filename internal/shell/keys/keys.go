// Package keys turns the names of keys into the bytes that a terminal sends for them.
package keys

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// The keys that other packages press or look for.
const (
	Enter     = "\r"
	Escape    = "\x1b"
	Backspace = "\x7f"
	CtrlC     = "\x03"
	CtrlQ     = "\x11"
	CtrlS     = "\x13"
	CtrlD     = "\x04"
	CtrlU     = "\x15"
)

var plain = map[string]string{
	"enter": Enter, "return": Enter, "tab": "\t", "space": " ", "escape": Escape, "esc": Escape,
	"backspace": Backspace, "bspace": Backspace, "btab": "\x1b[Z",
}

// lettered keys end in a letter, and numbered ones in a tilde.
var (
	lettered = map[string]byte{
		"up": 'A', "down": 'B', "right": 'C', "left": 'D', "home": 'H', "end": 'F',
		"f1": 'P', "f2": 'Q', "f3": 'R', "f4": 'S',
	}
	numbered = map[string]int{
		"insert": 2, "delete": 3, "del": 3, "pageup": 5, "pgup": 5, "pagedown": 6, "pgdn": 6,
		"f5": 15, "f6": 17, "f7": 18, "f8": 19, "f9": 20, "f10": 21, "f11": 23, "f12": 24,
	}
)

// The modifiers, with the values that xterm sums.
const (
	shift = 1 << iota
	meta
	control
)

var modifiers = map[string]int{
	"s": shift, "shift": shift, "m": meta, "meta": meta, "alt": meta, "option": meta, "c": control, "ctrl": control, "control": control,
}

// Encode returns the bytes for a key such as Enter, C-c, Ctrl+C, M-b or F5.
// cursorKeys says whether the program has put the arrows in application mode.
func Encode(name string, cursorKeys bool) (string, error) {
	base, held := name, 0
	if len(name) == 2 && name[0] == '^' {
		base, held = name[1:], control
	}
	for {
		i := strings.IndexAny(base, "-+")
		if i < 1 || modifiers[strings.ToLower(base[:i])] == 0 {
			break
		}
		base, held = base[i+1:], held|modifiers[strings.ToLower(base[:i])]
	}
	if sequence := special(strings.ToLower(strings.TrimPrefix(base, "Arrow")), held, cursorKeys); sequence != "" {
		return sequence, nil
	}
	key := ordinary(base, held&^meta)
	if key == "" {
		return "", fmt.Errorf("unknown key %.40q; keys are Enter, Tab, Escape, Backspace, Delete, Space, Up, Down, Left, Right, "+
			"Home, End, PageUp, PageDown, F1 to F12 or one character, after any of C-, M- and S-", name)
	}
	if held&meta != 0 {
		key = Escape + key
	}
	return key, nil
}

// special encodes the keys that carry their modifiers inside an escape sequence.
func special(base string, held int, cursorKeys bool) string {
	letter, number := lettered[base], numbered[base]
	switch {
	case letter != 0 && held != 0:
		return fmt.Sprintf("\x1b[1;%d%c", held+1, letter)
	case letter != 0 && (cursorKeys || letter >= 'P'):
		return fmt.Sprintf("\x1bO%c", letter)
	case letter != 0:
		return fmt.Sprintf("\x1b[%c", letter)
	case number != 0 && held != 0:
		return fmt.Sprintf("\x1b[%d;%d~", number, held+1)
	case number != 0:
		return fmt.Sprintf("\x1b[%d~", number)
	}
	return ""
}

// ordinary encodes any other key, or returns "". It never gives NUL, which no argument can carry.
func ordinary(base string, held int) string {
	if key, ok := plain[strings.ToLower(base)]; ok {
		switch {
		case held == 0:
			return key
		case held == shift && key == "\t":
			return plain["btab"]
		}
		return ""
	}
	r, size := utf8.DecodeRuneInString(base)
	upper := strings.ToUpper(base)
	switch {
	case size != len(base) || r < ' ' || r == utf8.RuneError:
		return ""
	case held == 0:
		return base
	case held == shift:
		return upper
	case 'A' <= upper[0] && upper[0] <= '_':
		return string(upper[0] - '@')
	}
	return ""
}
