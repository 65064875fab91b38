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
	if line = strings.TrimLeft(command, " "); !s.verbatim(line) {
		line = "eval " + s.word(command)
	}
	return line, len(line) <= lineRoom
}

// Script returns a file that runs command, having removed itself from path.
func (s Shell) Script(command, path string) string {
	return s.remove(path) + "eval " + s.Dialect.Quote(command) + "\n"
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
	language := map[Dialect]syntax.LangVariant{Bash: syntax.LangBash, Zsh: syntax.LangZsh, Fish: syntax.LangPOSIX, POSIX: syntax.LangPOSIX}
	file, err := syntax.NewParser(syntax.Variant(language[s.Dialect])).Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) == 0 {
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

var execWord = regexp.MustCompile(`(^|[\s;&|(])exec\s`)

// MayReplaceShell reports whether command plainly execs something in the shell's place.
func MayReplaceShell(command string) bool {
	if !execWord.MatchString(command) {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return true
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && call.Args[0].Lit() == "exec" {
			return true
		}
	}
	return false
}
