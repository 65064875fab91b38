package output

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"termpilot/terminal"
)

const (
	// maxNeedles bounds the texts that are looked for, since each costs a pass over the lines.
	maxNeedles = 16
	// goodNeedleBytes is the length from which a needle is rare enough.
	goodNeedleBytes = 6

	// Without regard to case, k and s also match these. They are needles of their own, since spelling out each use would make too many.
	kelvinSign, longS = '\u212a', '\u017f'
)

// needlesOf returns texts of which every match of a pattern holds one, or none if there are no such.
// They have no white space, since a line is also tried with spaces for its tabs, and nothing that masking writes.
func needlesOf(tree *syntax.Regexp) terminal.Needles {
	var f needleFinder
	needles, _ := f.find(tree)
	if worth(needles) == 0 {
		return ""
	}
	needles = append(needles, f.rare...)
	slices.Sort(needles)
	return terminal.Needles(strings.Join(slices.Compact(needles), "\n"))
}

type needleFinder struct{ rare []string }

// find returns texts of which every match holds one, or nil. isWhole says that every match is one of them.
func (f *needleFinder) find(re *syntax.Regexp) (needles []string, isWhole bool) {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return []string{""}, true
	case syntax.OpCapture:
		return f.find(re.Sub[0])
	case syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpPlus || re.Min > 0 {
			needles, _ = f.find(re.Sub[0])
		}
		return needles, false
	case syntax.OpCharClass:
		needles = f.spell(membersOf(re.Rune))
		return needles, needles != nil
	case syntax.OpLiteral:
		return inTurn(re.Rune, func(r rune) ([]string, bool) {
			spellings := f.spell(casesOf(r, re.Flags&syntax.FoldCase != 0))
			return spellings, spellings != nil
		})
	case syntax.OpConcat:
		return inTurn(re.Sub, f.find)
	case syntax.OpAlternate:
		isWhole = true
		for _, choice := range re.Sub {
			some, whole := f.find(choice)
			if needles, isWhole = append(needles, some...), isWhole && whole; some == nil || len(needles) > maxNeedles {
				return nil, false
			}
		}
		return needles, isWhole
	default:
		return nil, false
	}
}

// inTurn is [needleFinder.find] for parts that follow one another. It joins the whole ones, and returns the best run of those.
func inTurn[Part any](parts []Part, find func(Part) ([]string, bool)) (best []string, isWhole bool) {
	run, isWhole := []string{""}, true
	keep := func(needles []string) {
		if worth(needles) > worth(best) {
			best = needles
		}
	}
	for _, part := range parts {
		needles, whole := find(part)
		if whole && len(run)*len(needles) <= maxNeedles {
			run = joinEach(run, needles)
			keep(run)
			continue
		}
		keep(needles)
		if run, isWhole = []string{""}, false; whole {
			run = needles
		}
	}
	if isWhole {
		return run, true
	}
	return best, false
}

func joinEach(starts, ends []string) (joined []string) {
	for _, start := range starts {
		for _, end := range ends {
			joined = append(joined, start+end)
		}
	}
	return joined
}

// worth is higher for needles that fewer lines should hold, and then for fewer needles. It is zero for those that any line holds.
func worth(needles []string) int {
	if len(needles) == 0 || slices.Contains(needles, "") {
		return 0
	}
	shortest := slices.MinFunc(needles, func(a, b string) int { return len(a) - len(b) })
	return min(len(shortest), goodNeedleBytes)*(maxNeedles+1) - len(needles)
}

// spell returns the needles for any one of some characters, or nil if one of those cannot be in a needle.
func (f *needleFinder) spell(choices []rune) (needles []string) {
	for _, r := range choices {
		switch {
		case r <= ' ' || r == utf8.RuneError || !utf8.ValidRune(r):
			return nil
		case (r == kelvinSign || r == longS) && len(choices) > 2:
			f.rare = append(f.rare, string(r))
		case r < utf8.RuneSelf:
			needles = append(needles, string(unicode.ToLower(r)))
		default:
			needles = append(needles, string(r))
		}
	}
	slices.Sort(needles)
	return slices.Compact(needles)
}

func casesOf(r rune, foldsCase bool) []rune {
	cases := []rune{r}
	for other := unicode.SimpleFold(r); foldsCase && other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	return cases
}

// membersOf returns the characters in a class's ranges, or nil if there are more than a few.
func membersOf(ranges []rune) (members []rune) {
	const most = 8
	for pair := range slices.Chunk(ranges, 2) {
		if len(members)+int(pair[1]-pair[0]) >= most {
			return nil
		}
		for r := pair[0]; r <= pair[1]; r++ {
			members = append(members, r)
		}
	}
	return members
}
