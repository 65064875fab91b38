package output

import (
	"context"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"

	"termpilot/internal/problem"
	"termpilot/terminal"
)

// Matching takes up to one step for each byte of text and each element of the
// pattern, and cannot be interrupted when the text is given as a string.
const (
	maxPatternBytes = 4096
	// maxPatternSize bounds a pattern's elements, with its repeats spelled out.
	maxPatternSize = 20_000
	// maxStepsAtOnce is about a quarter of a second's work.
	maxStepsAtOnce = 20_000_000
)

// A Pattern is a caller's regular expression. Matching it stops when a context ends.
type Pattern struct {
	re      *regexp.Regexp
	size    int
	needles terminal.Needles
}

// Compile returns nil for an empty expression. name is what errors are to call it.
func Compile(name problem.Text, expression string) (*Pattern, error) {
	if expression == "" {
		return nil, nil
	}
	if len(expression) > maxPatternBytes {
		return nil, problem.New(problem.Invalid, "%s is over the limit of %d bytes", name, maxPatternBytes)
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, problem.New(problem.Invalid, "%s is not an RE2 expression: %w", name, err)
	}
	p := &Pattern{size: sizeOf(tree)}
	if p.size > maxPatternSize {
		return nil, problem.New(problem.Invalid,
			"%s is too complex: with its repeats spelled out, it is over the limit of %d elements", name, maxPatternSize)
	}
	p.needles = needlesOf(tree)
	p.re, err = regexp.Compile("(?m)" + expression)
	return p, err
}

func sizeOf(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += sizeOf(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(tree.Min, tree.Max, 1)
	}
	return size
}

// find returns where the first match in text starts, or -1. Once ctx has ended it finds nothing.
func (p *Pattern) find(ctx context.Context, text string) int {
	var at []int
	switch prefix, _ := p.re.LiteralPrefix(); {
	case ctx.Err() != nil || !strings.Contains(text, prefix):
	case len(text)*p.size <= maxStepsAtOnce:
		at = p.re.FindStringIndex(text)
	default:
		at = p.re.FindReaderIndex(runesUntil{ctx, strings.NewReader(text)})
	}
	if at == nil || ctx.Err() != nil { // a text that was cut short may have matched $
		return -1
	}
	return at[0]
}

// matches tries the text as it was printed and as it is shown, since a caller may not know of its tabs and trailing spaces.
func (p *Pattern) matches(ctx context.Context, text string) bool {
	if !p.needles.In(text) {
		return false
	}
	found := p.find(ctx, text) >= 0
	if found || !strings.Contains(text, "\t") && !strings.Contains(text, " \n") && !strings.HasSuffix(text, " ") {
		return found
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = terminal.AsShown(line)
	}
	return p.find(ctx, strings.Join(lines, "\n")) >= 0
}

// runesUntil is a text that ends early if ctx does.
type runesUntil struct {
	ctx  context.Context
	text io.RuneReader
}

func (r runesUntil) ReadRune() (rune, int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return r.text.ReadRune()
}
