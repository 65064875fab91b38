package transcript

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

// An Entry is a command that was entered in a terminal. Its text is empty if that is not known.
type Entry struct{ ID, Text, Dir string }

// A Site is where a command's output is. If it was not found, it is empty.
type Site struct {
	From   Position
	To     int64 // the line after it
	Found  bool
	ByEcho bool // there were no markers, so it runs from the command's echo to the next prompt
}

// Locate finds the output of the entry with an id. The entries are the terminal's
// latest commands, oldest first. atPrompt says whether its last line is a prompt.
func (t Transcript) Locate(ctx context.Context, entries []Entry, id string, atPrompt bool) (Site, error) {
	wanted := slices.IndexFunc(entries, func(e Entry) bool { return e.ID == id })
	if wanted < 0 {
		return Site{}, nil
	}
	site, sure := t.locateIn(t.Recent, entries, wanted, atPrompt)
	hasAll := t.Recent.Start <= t.Recent.First && !t.Numbering.Exact
	if hasAll || sure && (!site.ByEcho || !t.Numbering.Exact) { // there may be marks that Recent does not have
		return site, nil
	}
	const searched = 1 << 20 // bytes of text in which to look for an echo
	text, err := t.Fetch(ctx, terminal.Span{To: t.Recent.End, Bytes: searched, Tail: true, AllMarks: true})
	site, _ = t.locateIn(text, entries, wanted, atPrompt)
	return site, err
}

// locateIn finds the output of one of the entries in a text. sure is false if earlier text could give a better answer.
func (t Transcript) locateIn(text terminal.Text, entries []Entry, wanted int, atPrompt bool) (site Site, sure bool) {
	id := entries[wanted].ID
	start, started := FindStart(text, id)
	end, _, ended := FindEnd(text, id)
	isLatest := wanted == len(entries)-1
	switch {
	case started && ended:
		return Site{From: Position{Line: start}, To: max(start, end), Found: true}, true
	case started && isLatest && !atPrompt:
		return Site{From: Position{Line: start}, To: text.End, Found: true}, true
	}
	echoes := newEchoes(text, entries, atPrompt)
	echoes.measuredHeight = t.PromptHeight
	site, sure = echoes.site(wanted), wanted > echoes.lastInDoubt && echoes.lines[wanted] > PromptLines
	switch {
	case ended && site.Found:
		site.To, site.ByEcho = max(site.From.Line, end), false
	case ended && !echoes.showsAnyBefore(wanted): // its start has left the scrollback
		return Site{From: Position{Line: text.First}, To: end}, false
	}
	return site, sure
}

// echoes knows the line of a text at which each entry was typed.
type echoes struct {
	text    terminal.Text
	entries []Entry
	// lines has an index into text.Lines for each entry, or -1. One more, at the end, is for the present prompt.
	lines []int
	// lastInDoubt is the latest entry whose echo was not found after a usual prompt, or -1.
	lastInDoubt    int
	measuredHeight *int // see [Transcript.PromptHeight]
}

// newEchoes works back from the end of the text, so that a command that was repeated is matched to its own echo.
func newEchoes(text terminal.Text, entries []Entry, atPrompt bool) echoes {
	e := echoes{text: text, entries: entries, lines: make([]int, len(entries)+1), lastInDoubt: -1}
	below := len(text.Lines)
	e.lines[len(entries)] = -1
	if atPrompt {
		below--
		e.lines[len(entries)] = below
	}
	for i := len(entries) - 1; i >= 0; i-- {
		line := e.lastEcho(i, below, e.isLikeOurPrompt)
		if line < 0 {
			line, e.lastInDoubt = e.lastEcho(i, below, promptSymbol.MatchString), max(e.lastInDoubt, i)
		}
		if e.lines[i] = line; line >= 0 {
			below = line
		}
	}
	return e
}

var (
	// usualPrompt matches a prompt that ends as most do.
	usualPrompt = regexp.MustCompile(`[$#%❯] +$`)
	// promptSymbol finds a sign such as "$" or "➜", which nearly all prompts have somewhere, but so does some output.
	promptSymbol = regexp.MustCompile(`[\pS#%]`)
)

// isLikeOurPrompt reports whether some text ends as the present prompt or most prompts do. If the present one ends in no symbol, it may start the same.
func (e echoes) isLikeOurPrompt(text string) bool {
	if isUsual, showsPrompt := usualPrompt.MatchString(text), e.lines[len(e.entries)] >= 0; isUsual || !showsPrompt {
		return isUsual
	}
	if end := (detect.Screen{Text: e.text}).PromptEnd(); end != "" {
		return strings.HasSuffix(strings.TrimSpace(text), end)
	}
	firstWord, _, _ := strings.Cut(e.text.Last(), " ")
	return strings.HasPrefix(text, firstWord+" ")
}

// lastEcho returns the index of the last line above another at which an entry follows a prompt, or -1.
func (e echoes) lastEcho(entry, below int, isPrompt func(string) bool) int {
	id, above := e.entries[entry].ID, e.text.Lines[:max(below, 0)]
	if claim := slices.IndexFunc(above, func(line string) bool { return id != "" && strings.Contains(line, shell.Claim(id)+";") }); claim >= 0 {
		return claim
	}
	if end := slices.IndexFunc(above, func(line string) bool { return isMarker(line, id, true) }); end >= 0 {
		below = end
	}
	for line := below - 1; line >= 0; line-- {
		if isMarker(e.text.Lines[line], id, false) { // its echo may be in any form
			return max(line-1-strings.Count(e.entries[entry].Text, "\n"), 0)
		}
		if prompt, ok := e.promptOf(line, entry); ok && isPrompt(prompt) {
			return line
		}
	}
	return -1
}

// promptOf returns what comes before an entry's first line, if a line of the text ends with that.
func (e echoes) promptOf(line, entry int) (prompt string, ok bool) {
	first, _, _ := strings.Cut(e.entries[entry].Text, "\n")
	if first = strings.TrimSpace(first); first == "" {
		return "", false
	}
	shown := e.text.Lines[line]
	if prompt, ok := shell.BeforeWrapped(shown, first); ok {
		return prompt, true
	}
	at := strings.LastIndex(shown, " "+first)
	if at < 0 {
		return "", false
	}
	rest, gap := shown[at+1+len(first):], e.text.Columns-terminal.Width(shown)
	isRightPrompt := strings.HasPrefix(rest, " ") && 0 <= gap && gap <= 1
	return shown[:at+1], rest == "" || isRightPrompt
}

func (e echoes) site(entry int) Site {
	echo := e.lines[entry]
	if echo < 0 {
		return e.siteWithoutEcho(entry)
	}
	from := echo + 1
	if !shell.EscapesLineBreaks(e.text.Lines[echo]) {
		from = min(from+strings.Count(e.entries[entry].Text, "\n"), len(e.text.Lines))
	}
	to := max(e.endOf(entry), from)
	return Site{From: Position{Line: e.text.Start + int64(from)}, To: e.text.Start + int64(to), Found: true, ByEcho: true}
}

// siteWithoutEcho is for a command whose echo has left the scrollback, or has been cleared. If
// the next prompt is still there and no earlier echo is, what comes before it is the rest of the output.
func (e echoes) siteWithoutEcho(entry int) Site {
	next := e.lines[entry+1]
	if next < 0 && entry == len(e.entries)-1 {
		next = len(e.text.Lines) // it is still running
	}
	if e.showsAnyBefore(entry) {
		next = 0
	}
	return Site{From: Position{Line: e.text.Start}, To: e.text.Start + int64(max(next, 0)), ByEcho: next > 0}
}

// showsAnyBefore reports whether the text has the echo of a command that came before an entry.
func (e echoes) showsAnyBefore(entry int) bool {
	return slices.ContainsFunc(e.lines[:entry], func(line int) bool { return line >= 0 })
}

// endOf returns the index of the first line of the prompt that follows an entry's output.
func (e echoes) endOf(entry int) int {
	echo, lines := e.lines[entry], e.text.Lines
	prompt, _ := e.promptOf(echo, entry)
	next := entry + 1
	for next < len(e.entries) && e.lines[next] < 0 {
		next++
	}
	end := e.lines[next]
	if end < 0 {
		end = len(lines)
	}
	if next > entry+1 { // a command with no known echo comes between, so go by the look of the prompt
		for line := end - 1; line > echo; line-- {
			if prompt != "" && strings.HasPrefix(lines[line]+" ", prompt) { // an empty prompt has lost its last space
				end = line
			}
		}
	}
	if end == len(lines) {
		return end
	}

	// The person may also have pressed Enter at an empty prompt.
	for line := end - 1; line > echo && line >= end-1-PromptLines; line-- {
		if prompt != "" && resembles(terminal.WithoutRightPrompt(lines[line], e.text.Columns), prompt) {
			end = line
		}
	}
	return end - e.promptHeight(entry, end)
}

// promptHeight returns how many lines the prompt after an entry has above the one that is typed on: those that are also
// above the entry's echo. Where in doubt it counts too few, since a line that it counts is left out of the output.
func (e echoes) promptHeight(entry, nextPrompt int) (height int) {
	echo := e.lines[entry]
	toCompare := []int{echo}
	limit, isKnown := e.markedHeight()
	if !isKnown && e.measuredHeight != nil {
		limit, isKnown = *e.measuredHeight, true
	}
	if isKnown {
		limit = min(limit, echo, nextPrompt-echo-1)
	} else {
		// Two commands in a row may both end in a line such as "Done", so compare with an earlier echo as well.
		limit, toCompare = e.leastGap(), append(toCompare, e.firstEchoInDir(entry))
	}
	differsAbove := func(other int) bool {
		return !resembles(e.text.Lines[other-height-1], e.text.Lines[nextPrompt-height-1])
	}
	for height < limit && !slices.ContainsFunc(toCompare, differsAbove) {
		height++
	}
	return height
}

// markedHeight returns the fewest lines between an end marker and the echo or prompt that follows, if there is such a marker.
func (e echoes) markedHeight() (height int, found bool) {
	height = PromptLines
	for i, entry := range e.entries {
		above := e.text.Lines[:max(e.lines[i+1], 0)]
		above = above[max(len(above)-PromptLines-1, 0):]
		if at := slices.IndexFunc(above, func(line string) bool { return isMarker(line, entry.ID, true) }); at >= 0 {
			height, found = min(height, len(above)-at-1), true
		}
	}
	return height, found
}

// firstEchoInDir returns the index of the earliest echo since the shell came to an entry's directory, which a prompt may show.
func (e echoes) firstEchoInDir(entry int) (echo int) {
	for i := entry; i >= 0 && e.entries[i].Dir == e.entries[entry].Dir; i-- {
		if e.lines[i] >= 0 {
			echo = e.lines[i]
		}
	}
	return echo
}

// leastGap returns the fewest lines between an echo and the one before, or the top of the text. No prompt has more lines above its last.
func (e echoes) leastGap() int {
	gap, previous := PromptLines, -1
	for _, line := range e.lines {
		if line >= 0 {
			gap, previous = min(gap, line-previous-1), line
		}
	}
	return gap
}

// resembles reports whether two lines are the same but for their numbers, as those of two prompts are.
func resembles(a, b string) bool { return detect.PromptHash(a) == detect.PromptHash(b) }
