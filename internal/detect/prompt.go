package detect

import (
	"regexp"
	"slices"
	"strings"
)

// longestPrompt bounds the prompts that are compared with a line.
const longestPrompt = 4000

// decoration matches what comes and goes at the start of a prompt, such as "(venv) ", "[1] " and "✗ ".
var decoration = regexp.MustCompile(`^(([(\[]\S*[)\]]|[^\pL\s]{1,3}) +)+$`)

// PromptPattern matches any of some prompts, whatever a clock or a counter in them says. With none, it matches nothing.
func PromptPattern(prompts ...string) *regexp.Regexp {
	choices := []string{`[^\s\S]`}
	for _, prompt := range prompts {
		if prompt = strings.TrimSpace(prompt); prompt != "" && len(prompt) <= longestPrompt {
			choices = append(choices, digits.ReplaceAllLiteralString(regexp.QuoteMeta(strings.ToValidUTF8(prompt, "")), `\d+`))
		}
	}
	slices.Sort(choices)
	return regexp.MustCompile(`(?:` + strings.Join(slices.Compact(choices), "|") + `)(?: +|$|:)`)
}

// PromptColumn returns where the prompt starts on a line, going by some earlier prompts. bash prints its prompt
// wherever the output has left the cursor, so after `printf ok` the line reads "ok~ $", and the answer is 2.
func PromptColumn(line string, prompts ...string) (column int) {
	for _, prompt := range slices.Compact(slices.Sorted(slices.Values(prompts))) {
		if at := PromptPattern(prompt).FindStringIndex(line); at != nil && !decoration.MatchString(line[:at[0]]) {
			column = max(column, at[0]) // an earlier one may have had output before it too
		}
	}
	return column
}

// Resembles reports whether two lines are the same but for their numbers, as those of two prompts are.
func Resembles(a, b string) bool { return PromptHash(a) == PromptHash(b) }
