package shell

import (
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/keys"
	"termpilot/terminal"
)

// lineRoom leaves room for the keys that [Shell.Submit] adds.
const lineRoom = MaxLine - 16

// around returns what goes before and after command, quoted as one word, to run it.
func (s Shell) around(command string) (before, after string) {
	if s.outlivesCtrlC(command) {
		// Ctrl-C does end a loop. Braces would serve too, but then no line could
		// use an alias or a shopt from an earlier one.
		return "for _ in 1; do " + s.eval(command), "; done"
	}
	return s.eval(command), ""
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
	if s.Dialect != Bash {
		return "eval "
	}
	if _, err := s.Dialect.parse(command); err != nil || s.mayBeBash3() {
		return ". /dev/fd/9 9<<<"
	}
	return "eval "
}

func (s Shell) mayBeBash3() bool { return s.Dialect == Bash && s.BashVersion < 4 }

var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// Join makes a command of a program and its arguments. One word alone is a command already.
func Join(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainPath.MatchString(word) {
			// A backslash goes outside the quotes, where fish and the others agree on it.
			quoted[i] = "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Submit returns the writes that enter a line at an empty prompt. There must be a pause between them.
func (s Shell) Submit(line string) []string {
	const leaveViCommandMode = "i" + keys.Backspace
	switch {
	case !s.Editing && s.Dialect != "": // keys typed before the prompt came do not show there
		return []string{KillLine + line + keys.Enter}
	case !s.Editing, s.Dialect == POSIX:
		return []string{line + keys.Enter}
	case s.Dialect == Zsh: // a paste passes by the bindings that pair quotes and expand abbreviations
		return []string{terminal.Bracket(line) + keys.Enter}
	case s.Dialect == Fish: // with Enter in the same write, fish leaves a suggestion on screen as if it had run
		return []string{leaveViCommandMode + terminal.Bracket(line), keys.Enter}
	case s.Pastes:
		line = terminal.Bracket(line)
	}
	return []string{leaveViCommandMode + line + keys.Enter}
}

var loneAmpersand = regexp.MustCompile(`(^|[^&<>|])&($|[^&>])`)

// MayBackground reports whether command might start a job in the background.
func MayBackground(command string) bool { return loneAmpersand.MatchString(command) }
