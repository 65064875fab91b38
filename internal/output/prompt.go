package output

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// bash prints its prompt wherever the output has left the cursor. After `printf ok` the line reads
// "ok~ $", and only earlier prompts tell where the output ends.

var (
	digitRun = regexp.MustCompile(`\d+`)
	// decoration matches what comes and goes at the start of a prompt, such as "(venv) ", "[1] " and "✗ ".
	decoration = regexp.MustCompile(`^(([(\[]\S*[)\]]|[^\pL\s]{1,3}) +)+$`)
)

// patternOf returns a pattern for any of some prompts, whatever a clock or a counter in them says. With none, it matches nothing.
func patternOf(prompts []string) *regexp.Regexp {
	choices := []string{`[^\s\S]`}
	for _, prompt := range prompts {
		if prompt = strings.TrimSpace(prompt); prompt != "" && len(prompt) <= maxEchoBytes {
			choices = append(choices, digitRun.ReplaceAllLiteralString(regexp.QuoteMeta(strings.ToValidUTF8(prompt, "")), `\d+`))
		}
	}
	slices.Sort(choices)
	return regexp.MustCompile(`(?:` + strings.Join(slices.Compact(choices), "|") + `)(?: +|$|:)`)
}

// promptColumn returns where the prompt starts on a line that has one, going by some
// earlier prompts. Those may have had output before them too.
func promptColumn(line string, prompts []string) (column int) {
	slices.Sort(prompts)
	for _, prompt := range slices.Compact(prompts) {
		if at := patternOf([]string{prompt}).FindStringIndex(line); at != nil && !decoration.MatchString(line[:at[0]]) {
			column = max(column, at[0])
		}
	}
	return column
}

// signColumn returns where a line has the sign that fish or zsh shows after output that lacks its line feed, or zero.
// zsh's is a plain % or #, so that is known only on the screen, where it can be seen to be inverse.
func signColumn(text terminal.Text, index int) int {
	line := text.Lines[index]
	if output, ok := strings.CutSuffix(line, "⏎"); ok {
		return len(output)
	}
	isLastColumn := func(p terminal.Piece) bool {
		return text.ScreenTop+int64(p.Line) == text.Start+int64(index) && p.From == terminal.Width(line)-1
	}
	if text.Look != nil && strings.ContainsAny(tail(line, 1), "%#") && slices.ContainsFunc(text.Look.Selected, isLastColumn) {
		return len(line) - 1
	}
	return 0
}

// EndBeforePrompt takes the site of a command's output, which ends above the prompt on the text's last line.
// It adds any output that shares that line, going by the prompt that the command was typed at.
func (t Transcript) EndBeforePrompt(ctx context.Context, site Site, typed store.Typed) (Site, error) {
	text, err := t.unmasked(ctx, terminal.Span{From: typed.Line, To: typed.Line + 1})
	if err != nil || text.Start != typed.Line || site.To != t.Recent.End-1 || site.To <= typed.Line {
		return site, err
	}
	if site.ToColumn = promptColumn(t.Recent.Last(), []string{Head(text.Last(), typed.Column)}); site.ToColumn > 0 {
		site.To++
	}
	return site, nil
}
