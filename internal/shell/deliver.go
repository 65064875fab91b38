package shell

import (
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/shell/keys"
)

// lineRoom leaves room for the keys that [Shell.Submit] adds.
const lineRoom = MaxLine - 16

// around returns what goes before and after command, quoted as one word, to run it.
func (s Shell) around(command string) (before, after string) {
	before, after = s.eval(command), s.excuse(command)
	if s.outlivesCtrlC(command) {
		// Ctrl-C does end a loop. Braces would serve too, but then no line could
		// use an alias or a shopt from an earlier one.
		return "for _ in 1; do " + before, after + "; done"
	}
	return before, after
}

// excuse returns what must follow an eval of command where set -e may be on. That option ignores
// some failures, such as that of `! true`, but would end the shell when the eval passed one on.
func (s Shell) excuse(command string) string {
	maySetErrorOption := func(c []string) bool { return call(c).setsErrorOption() || call(c).sources() }
	switch {
	case s.Dialect == Fish, !s.MayExitOnError && !s.Dialect.MayRun(command, maySetErrorOption):
		return ""
	case s.Dialect == Bash: // after "builtin", the && does not also excuse the failures within
		return " && builtin :"
	case s.hooked && s.isWhole(command):
		return ` "${__pilot_breaks}__pilot_was=\$?"; termpilot_status && :`
	}
	return ""
}

// outlivesCtrlC reports whether the rest of command would run after Ctrl-C had
// ended a part of it. bash goes on to the next line of an eval, and version 3 to
// whatever follows a semicolon.
func (s Shell) outlivesCtrlC(command string) bool {
	return s.Dialect == Bash && (strings.Contains(command, "\n") || s.BashVersion == 3) && !s.Dialect.isOneChain(command)
}

// eval returns what goes before command, quoted as one word, to have the shell parse and run it.
//
// bash's eval mishandles syntax errors. In 3.2, the bash of macOS, it goes on with
// the next line and gives 0. In 5.2 an open quote makes the shell misread the next
// command if that starts with a keyword. A sourced file has neither fault.
func (s Shell) eval(command string) string {
	if s.Dialect != Bash && s.Dialect != Zsh { // in the others, no function can be named eval
		return "eval "
	}
	if _, err := s.Dialect.parse(command); s.Dialect == Bash && (err != nil || s.mayBeBash3()) {
		return "builtin . /dev/fd/9 9<<<"
	}
	return "builtin eval "
}

func (s Shell) mayBeBash3() bool { return s.Dialect == Bash && s.BashVersion < 4 }

var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// Join makes a command of a program and its arguments, which bash, zsh, fish and sh all read alike. It also suits one that is only shown.
func Join(words []string) string { return POSIX.Join(words) }

// joinPortably quotes words in a way that bash, zsh, fish and sh all read alike.
func joinPortably(words []string) string {
	return joinWords(words, plainPath, func(word string) string {
		// A backslash goes outside the quotes, where fish and the others agree on it.
		return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(word) + "'"
	})
}

// joinWords puts spaces between words, and quotes those that are not plain.
func joinWords(words []string, plain *regexp.Regexp, quote func(string) string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plain.MatchString(word) {
			quoted[i] = quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

// leaveViCommandMode changes nothing in any other mode.
const leaveViCommandMode = "i" + keys.Backspace

// typeAndEnter returns the one write that enters a line at a line editor's prompt, in any mode.
func typeAndEnter(line string) []string { return []string{leaveViCommandMode + line + keys.Enter} }

// Submit returns the writes that enter a line at an empty prompt. There must be a pause between them.
func (s Shell) Submit(line string) []string {
	switch {
	case s.Editing:
		return s.Dialect.language().submit(s, line)
	case s.Dialect != "": // keys typed before the prompt came do not show there
		return []string{KillLine + line + keys.Enter}
	}
	return []string{line + keys.Enter}
}

var loneAmpersand = regexp.MustCompile(`(^|[^&<>|])&($|[^&>])`)

// MayBackground reports whether command might start a job in the background.
func MayBackground(command string) bool { return loneAmpersand.MatchString(command) }
