package shell

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"
	"weak"

	"mvdan.cc/sh/v3/syntax"
)

// There is no parser for fish. Its simple commands are those of sh.
var grammars = map[Dialect]syntax.LangVariant{Bash: syntax.LangBash, Zsh: syntax.LangZsh, Fish: syntax.LangPOSIX, POSIX: syntax.LangPOSIX}

// A parsed is the outcome of parsing a command. Its tree is never changed.
type parsed struct {
	grammar syntax.LangVariant
	command string
	file    *syntax.File
	err     error
}

// lastParsed saves parsing a command again for each of the questions that are asked before it runs: how deep
// it is, what it calls, how to quote it. The pointer is weak, so that a long command does not stay in memory.
var lastParsed atomic.Value

// parse reads a command. An unknown dialect is read as bash.
func (d Dialect) parse(command string) (*syntax.File, error) {
	grammar := cmp.Or(grammars[d], syntax.LangBash)
	last, _ := lastParsed.Load().(weak.Pointer[parsed])
	p := last.Value()
	if p == nil || p.grammar != grammar || p.command != command {
		p = &parsed{grammar: grammar, command: command}
		p.file, p.err = parseShallow(grammar, command)
		lastParsed.Store(weak.Make(p))
	}
	return p.file, p.err
}

// prefixes are the words that stand before a command without being it.
var prefixes = []string{
	"builtin", "command", "noglob", "nocorrect", "time", "!",
	"if", "then", "elif", "else", "while", "until", "do", "and", "or", "not", "begin",
}

// maxEvals bounds how deeply text is followed into eval and trap.
const maxEvals = 4

// parseCalls finds the calls in a command of a dialect that has a grammar. It includes the calls in
// the functions that command calls, in eval and in traps. What runs in a subshell is left out.
func (d Dialect) parseCalls(command string) (calls []call, isLone bool) {
	f := callFinder{dialect: d, functions: map[string]*syntax.Stmt{}}
	if statements := f.inText(command, 0); len(statements) == 1 && len(f.found) == 1 {
		_, isLone = statements[0].Cmd.(*syntax.CallExpr)
	}
	return f.found, isLone
}

type callFinder struct {
	dialect   Dialect
	functions map[string]*syntax.Stmt // defined, and not yet called
	found     []call
}

// inText finds the calls in text. It returns the statements of that, or none if it does not parse.
func (f *callFinder) inText(text string, nesting int) []*syntax.Stmt {
	file, err := f.dialect.parse(text)
	if err != nil {
		// The shell may understand more than the parser does, so take all that could be a command for one.
		for _, words := range mayBeCalls(text) {
			f.add(words, nesting)
		}
		return nil
	}
	for node := range syntax.Preorder(file) {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
			f.functions[function.Name.Value] = function.Body
		}
	}
	f.inTree(file, nesting)
	return file.Stmts
}

func (f *callFinder) inTree(root syntax.Node, nesting int) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
			return false
		case *syntax.FuncDecl:
			return node.Name == nil // zsh runs a function that has no name at once
		case *syntax.Stmt:
			return !node.Background
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				f.inTree(node.Y, nesting) // zsh runs the last part of a pipeline itself
				return false
			}
		case *syntax.CallExpr:
			words := make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i] = unquote(word.Parts)
			}
			f.add(words, nesting)
		}
		return true
	})
}

func (f *callFinder) add(words []string, nesting int) {
	for len(words) > 0 && slices.Contains(prefixes, words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	f.found = append(f.found, words)
	switch body := f.functions[words[0]]; {
	case body != nil:
		delete(f.functions, words[0])
		f.inTree(body, nesting)
	case nesting == maxEvals:
	case words[0] == "eval":
		f.inText(strings.Join(words[1:], " "), nesting+1)
	case words[0] == "trap" && len(words) > 2:
		f.inText(words[1], nesting+1)
	}
}

// unquote returns a word's text, with a ? for each part whose value only the shell knows.
func unquote(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquote(part.Parts))
		default:
			text.WriteString("?")
		}
	}
	return text.String()
}

// isOneChain reports whether nothing in command would run after a part of it had
// failed: it is one command, or several joined by && and |.
func (d Dialect) isOneChain(command string) bool {
	file, err := d.parse(command)
	if err != nil || len(file.Stmts) > 1 {
		return false
	}
	chain := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.File, *syntax.Stmt:
		case *syntax.BinaryCmd:
			chain = chain && node.Op != syntax.OrStmt
		case *syntax.Block, *syntax.IfClause, *syntax.CaseClause:
			chain = false
		default:
			return false
		}
		return true
	})
	return chain
}
