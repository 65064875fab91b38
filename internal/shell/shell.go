// Package shell knows what to type into each shell, so that a command arrives
// whole and its end is reported.
//
// A [Hook] makes a shell answer termpilot's requests and report its commands, through the files of
// package journal. A shell gets it when it starts ([Hook.Start]), from an rc file ([Hook.InitScript]),
// or from one typed line (setup.go). A shell that cannot see our files gets markers on the command
// line itself instead (inline.go).
//
// dialect.go says what termpilot must know about each shell. Each kind of shell has a file of its own, such as fish.go.
package shell

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxLine is the most that is ever typed between two line ends. macOS drops
// what passes 1,024 bytes unless a line editor is reading, and whether one is
// can change between looking and typing.
const MaxLine = 1000

// A Shell is what must be known about one running shell in order to type into it.
type Shell struct {
	Dialect Dialect `json:"dialect"`
	// Editing is set if a line editor reads the keys.
	Editing bool `json:"editing,omitempty"`
	// UTF8 is set if that editor takes UTF-8. In the C locale it reads high bytes as Meta keys.
	UTF8 bool `json:"utf8,omitempty"`
	// Pastes is set for a bash that takes a bracketed paste, as those before 4.4 do not.
	Pastes bool `json:"pastes,omitempty"`
	// BashVersion is bash's major version, or zero if that is not known.
	BashVersion int `json:"bash_version,omitempty"`
	// MayExitOnError is set if the shell has set -e on, or if that cannot be known.
	MayExitOnError bool `json:"-"`

	// loads is set while a line is made for the editor to load, in which tabs and line breaks can stand as they are.
	loads bool
	// hooked is set while a line is made for a shell that has the hook, and so may call its functions.
	hooked bool
}

// typable reports whether r can be typed without the terminal or the editor acting on it.
func (s Shell) typable(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPrint(r) || s.loads && (r == '\n' || r == '\t')
	}
	return (s.UTF8 || !s.Editing) && unicode.IsPrint(r)
}

func (s Shell) canType(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !s.typable(r) })
}

// word returns text as one word made only of typable characters. Only for plain
// sh does it lose something: the newlines that end text.
func (s Shell) word(text string) string {
	if s.canType(text) {
		return s.Dialect.Quote(text)
	}
	switch s.Dialect {
	case Fish:
		return "'" + s.escape(text, map[rune]string{'\\': `\\`, '\'': `\'`, '\n': `'\n'`, '\t': `'\t'`}, `'\X%02x'`) + "'"
	case POSIX:
		named := map[rune]string{'\\': `\\`, '\'': `\047`, '%': "%%", '!': `\041`, '-': `\055`, '\n': `\n`, '\t': `\t`}
		return `"$(command printf '` + s.escape(text, named, `\%03o`) + `')"`
	}
	// History expansion does not know $'…': an escaped quote would end it, and expose any "!".
	return "$'" + s.escape(text, map[rune]string{'\\': `\\`, '\'': `\047`, '!': `\041`, '\n': `\n`, '\t': `\t`}, `\%03o`) + "'"
}

// escape spells the runes in named as given, and other untypable ones a byte at a time in format.
func (s Shell) escape(text string, named map[rune]string, format string) string {
	var out []byte
	for _, r := range text {
		switch {
		case named[r] != "":
			out = append(out, named[r]...)
		case s.typable(r):
			out = utf8.AppendRune(out, r)
		default:
			for _, b := range []byte(string(r)) {
				out = fmt.Appendf(out, format, b)
			}
		}
	}
	return string(out)
}
