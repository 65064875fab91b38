package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// zsh names the construct that it is in the middle of.
	namedContinuation = regexp.MustCompile(`^(([db]?quote|heredocd?|for|while|until|if|then|else|elif|case|select|repeat|function|` +
		`pipe|errpipe|cmdand|cmdor|cmdsubst|mathsubst|subsh|cursh|array|brace|braceparam|cond|math) ?)+>( |$)`)
	bareContinuation = regexp.MustCompile(`^>( |$)`)
	promptEnd        = regexp.MustCompile(`[\pS#%] `)
)

// Continues reports whether the last of lines is the prompt for the rest of a
// command that the person began above it.
func Continues(lines []string) bool {
	if len(lines) < 2 {
		return false
	}
	if namedContinuation.MatchString(lines[len(lines)-1]) {
		return true
	}
	// A bare ">" is also some people's main prompt, so what it continues must be unfinished.
	rest := ""
	for i, line := range slices.Backward(lines) {
		if !bareContinuation.MatchString(line) {
			return i < len(lines)-1 && slices.ContainsFunc(promptEnd.FindAllStringIndex(line, 8), func(at []int) bool {
				return unfinished(line[at[1]:] + rest)
			})
		}
		if i < len(lines)-1 {
			rest = "\n" + bareContinuation.ReplaceAllString(line, "") + rest
		}
	}
	return false
}

func unfinished(command string) bool {
	_, err := parseShallow(syntax.LangBash, command+"\n")
	return syntax.IsIncomplete(err) || strings.HasSuffix(command, `\`)
}
