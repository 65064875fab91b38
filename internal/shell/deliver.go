package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"termpilot/internal/keys"
	"termpilot/terminal"
)

// lineRoom leaves room for the keys that [Shell.Submit] adds.
const lineRoom = MaxLine - 16

// Line returns the one line that runs command: the command itself where that is
// safe to type, and otherwise an eval, which turns an open quote into an error
// instead of a second prompt. If that is too long, use [Shell.Script].
func (s Shell) Line(command string) (line string, fits bool) {
	if len(command) > lineRoom {
		return "", false
	}
	line = strings.TrimLeft(command, " ")
	if !s.verbatim(line) {
		before, after := s.around(command)
		line = before + s.word(command) + after
	}
	return line, len(line) <= lineRoom
}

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

// Script returns a file that runs command, having removed itself from path.
func (s Shell) Script(command, path string) string {
	before, after := s.around(command)
	return s.remove(path) + before + s.Dialect.Quote(command) + after + "\n"
}

func (s Shell) remove(path string) string { return "/bin/rm -f " + s.Dialect.Quote(path) + "\n" }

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

// Source returns the line that runs the file at path in the shell itself.
func (s Shell) Source(path string) string {
	if !plainPath.MatchString(path) {
		path = s.word(path)
	}
	if s.Dialect == Fish {
		return "source " + path
	}
	return ". " + path
}

// SourceShowing is [Shell.Source] with command as an argument, if that fits. The
// file makes no use of it: it lets the person see what is being run.
func (s Shell) SourceShowing(path, command string) string {
	if line := s.Source(path) + " " + s.word(command); len(line) <= lineRoom {
		return line
	}
	return s.Source(path)
}

// Submit returns the writes that enter a line at an empty prompt. There must be a pause between them.
func (s Shell) Submit(line string) []string {
	const leaveViCommandMode = "i" + keys.Backspace
	switch {
	case !s.Editing && s.Dialect != "": // keys typed before the prompt came do not show there
		return []string{killLine + line + keys.Enter}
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

// bareURL finds an unquoted URL with shell syntax in or after it, which
// oh-my-zsh's widgets escape even in a paste.
var bareURL = regexp.MustCompile(`(^|[\s=(])\w+://[^\s'"]*[][*?^(|)~{}=;&<>]`)

// verbatim reports whether the shell would run command, typed as it is, at once and unchanged.
func (s Shell) verbatim(command string) bool {
	if !s.canType(command) || strings.ContainsAny(command, "!#") || strings.Contains(command, "<<") ||
		strings.HasPrefix(command, "^") || strings.HasSuffix(command, `\`) || s.Dialect == Zsh && bareURL.MatchString(command) {
		return false
	}
	file, err := s.Dialect.parse(command)
	if err != nil || len(file.Stmts) == 0 || s.outlivesCtrlC(command) {
		return false
	}
	return s.Dialect != Fish || !strings.ContainsAny(command, "\\`$(){}[]") && onlySimpleCommands(file)
}

var fishKeywords = []string{
	"and", "begin", "break", "builtin", "case", "command", "continue", "else", "end", "exec", "for",
	"function", "if", "not", "or", "return", "switch", "time", "while",
}

// onlySimpleCommands reports whether a line stays within the syntax that fish
// shares with sh. There is no parser for fish, and it keeps a line that it
// cannot parse in its editor.
func onlySimpleCommands(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Assigns) > 0 || node.Args[0].Lit() == "" || slices.Contains(fishKeywords, node.Args[0].Lit()) ||
				strings.HasPrefix(node.Args[0].Lit(), "-") {
				return false
			}
		case *syntax.Stmt:
			if node.Cmd == nil || node.Background {
				return false
			}
		case *syntax.Redirect:
			if !slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrIn, syntax.DplOut}, node.Op) {
				return false
			}
		case *syntax.File, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			return false
		}
	}
	return true
}

var loneAmpersand = regexp.MustCompile(`(^|[^&<>|])&($|[^&>])`)

// MayBackground reports whether command might start a job in the background.
func MayBackground(command string) bool { return loneAmpersand.MatchString(command) }
