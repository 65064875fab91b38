package shell

import (
	"strings"
	"unicode/utf8"
)

// pieceBytes of a command still fit a line when each of them takes six to spell.
const pieceBytes = 120

// Ask returns a line, valid in every dialect, that makes a shell say which it is.
// The answer differs from the echo, so it also proves that a shell is reading.
func Ask(nonce string) string {
	return " echo termpilot:" + nonce + `:"$ZSH_VERSION:$FISH_VERSION:$BASH_VERSION:"`
}

// ParseReply returns the dialect that a line names, if it answers [Ask].
func ParseReply(line, nonce string) (Dialect, bool) {
	_, reply, _ := strings.Cut(line, "termpilot:"+nonce+":")
	versions := strings.Split(reply, ":")
	if len(versions) != 4 || strings.Contains(reply, "$") {
		return "", false
	}
	for i, d := range []Dialect{Zsh, Fish, Bash} {
		if versions[i] != "" {
			return d, true
		}
	}
	return POSIX, true
}

// Inline returns what to type to run command between markers, with no hook and
// no file. A long command is spread over continued lines, each within [MaxLine].
func (s Shell) Inline(command, nonce string) string {
	eval := "eval "
	if s.Dialect == POSIX {
		eval = "command eval " // or a syntax error would abandon the end marker
	}
	head, tail := "printf '"+visibleStart+"' "+nonce+"; "+eval, "; "+s.InlineEnd(nonce)
	if line := head + s.word(command) + tail; len(line) <= lineRoom {
		return line
	}

	var b strings.Builder
	b.WriteString(head)
	for length := len(head); command != ""; {
		piece := command[:s.cut(command)]
		command = command[len(piece):]
		word := s.word(piece)
		if strings.Trim(piece, "\n") == "" && s.Dialect == POSIX {
			word = s.Dialect.Quote(piece) // a substitution would lose these
		}
		if length += len(word); length > lineRoom-len(tail) {
			b.WriteString("\\\r")
			length = len(word)
		}
		b.WriteString(word)
	}
	return b.String() + tail
}

// cut returns the length of the next piece of text: whole characters, and for
// plain sh either all newlines or with none at its end.
func (s Shell) cut(text string) int {
	n := min(pieceBytes, len(text))
	for n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	if body := len(strings.TrimRight(text[:n], "\n")); body > 0 && s.Dialect == POSIX {
		return body
	}
	return n
}

// InlineEnd returns the command that prints the end marker for the last exit status.
func (s Shell) InlineEnd(nonce string) string {
	status := "$?"
	if s.Dialect == Fish {
		status = "$status"
	}
	return "printf '" + visibleEnd + "' " + nonce + " " + status
}
