package shell

import (
	"errors"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxNesting is how many levels deep a command may be nested. Parsers call themselves for each level, ours and the shells' alike.
const MaxNesting = 200

// maxCalls bounds the depth of the parser's calls, and that of the tree it makes. Each link in a chain of && or | takes some too.
const maxCalls = 40 * MaxNesting

var errTooDeep = errors.New("nested too deeply")

// IsTooDeep reports whether command is nested more than [MaxNesting] levels deep.
func (d Dialect) IsTooDeep(command string) bool {
	_, err := d.parse(command)
	if _, hasGrammar := grammars[d]; err == nil || errors.Is(err, errTooDeep) && (hasGrammar || d == "") {
		return err != nil
	}
	depth := 0
	for _, r := range command { // the shell may understand more than the parser does
		if strings.ContainsRune("([{", r) {
			depth++
		} else if strings.ContainsRune(")]}", r) {
			depth = max(depth-1, 0)
		}
		if depth > MaxNesting {
			return true
		}
	}
	return false
}

// parseShallow parses text, and fails for any that is nested too deeply to be parsed or walked with a small stack.
func parseShallow(grammar syntax.LangVariant, text string) (*syntax.File, error) {
	source := &shallowReader{text: strings.NewReader(text)}
	file, err := syntax.NewParser(syntax.Variant(grammar)).Parse(source, "")
	if source.isTooDeep || err == nil && isTreeTooDeep(file) {
		return nil, errTooDeep
	}
	return file, err
}

// A shallowReader fails if it is called from too deep a stack. The parser has no limit of its own, but reads a little at a time.
type shallowReader struct {
	text      *strings.Reader
	isTooDeep bool
}

func (r *shallowReader) Read(p []byte) (int, error) {
	if r.isTooDeep = r.isTooDeep || runtime.Callers(maxCalls, make([]uintptr, 1)) > 0; r.isTooDeep {
		return 0, errTooDeep
	}
	return r.text.Read(p)
}

func isTreeTooDeep(file *syntax.File) (tooDeep bool) {
	levels := []int{0} // of each node on the way to the present one
	isLaterBranch := map[*syntax.IfClause]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		level := levels[len(levels)-1]
		switch node := node.(type) {
		case nil:
			levels = levels[:len(levels)-1]
			return true
		case *syntax.IfClause:
			if !isLaterBranch[node] {
				level++
			}
			isLaterBranch[node.Else] = true
		case *syntax.Subshell, *syntax.Block, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause,
			*syntax.CmdSubst, *syntax.ProcSubst, *syntax.ParamExp, *syntax.ArithmExp, *syntax.ParenArithm, *syntax.ParenTest:
			level++
		}
		if tooDeep = tooDeep || level > MaxNesting || len(levels) > maxCalls; !tooDeep {
			levels = append(levels, level)
		}
		return !tooDeep
	})
	return tooDeep
}
