package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// In a terminal whose commands an editor runs, there is no hook. The editor types the line for us.

// Line returns the one line that runs command: the command itself where that is
// safe to type, and otherwise an eval. If that is too long, use [Shell.Script].
func (s Shell) Line(command string) (line string, fits bool) {
	if len(command) > lineRoom {
		return "", false
	}
	line = command
	if !s.verbatim(line) {
		before, after := s.around(command)
		line = before + s.word(command) + after
	}
	return line, len(line) <= lineRoom
}

// Script returns a file that runs command, having removed itself from path.
func (s Shell) Script(command, path string) string {
	before, after := s.around(command)
	return "/bin/rm -f " + s.Dialect.Quote(path) + "\n" + before + s.Dialect.Quote(command) + after + "\n"
}

// SourceShowing returns the line that runs the file at path. If it fits, command is
// an argument. The file makes no use of that: it lets the person see what is being run.
func (s Shell) SourceShowing(path, command string) string {
	if line := s.source(path) + " " + s.word(command); len(line) <= lineRoom {
		return line
	}
	return s.source(path)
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
