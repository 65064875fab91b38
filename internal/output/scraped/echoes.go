package scraped

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

// echoes matches a terminal's history to its text: it knows the line at which each entry was typed.
type echoes struct {
	text    terminal.Text
	entries []output.Entry
	// lines has an index into text.Lines for each entry, or -1. One more, at the end, is for the present prompt.
	lines []int
	// naming has the index of each line with a marker or a claim, which names a command by its id.
	naming []int
	// lastInDoubt is the latest entry whose echo was not found after a usual prompt, or -1.
	lastInDoubt    int
	measuredHeight *int // see [output.Transcript.PromptHeight]
}

// newEchoes works back from the end of the text, so that a command that was repeated is matched to its own echo.
func newEchoes(text terminal.Text, h output.History, promptHeight *int) echoes {
	entries := h.Entries
	e := echoes{text: text, entries: entries, lines: make([]int, len(entries)+1), lastInDoubt: -1, measuredHeight: promptHeight}
	for i, line := range text.Lines {
		if _, _, isMarker := shell.CutMarker(line); isMarker || strings.Contains(line, shell.Claim("")) {
			e.naming = append(e.naming, i)
		}
	}
	below := len(text.Lines)
	e.lines[len(entries)] = -1
	if h.AtPrompt {
		below--
		e.lines[len(entries)] = below
	}
	unknown := 0 // how many of the entries that follow i have no known text, and no place yet
	for i := len(entries) - 1; i >= 0; i-- {
		isPrompt := e.isLikeOurPrompt
		line := e.lastEcho(i, below, isPrompt)
		if line < 0 && entries[i].Text == "" {
			e.lines[i], unknown = -1, unknown+1
			continue
		}
		if line < 0 {
			isPrompt, e.lastInDoubt = promptSymbol.MatchString, max(e.lastInDoubt, i)
			line = e.lastEcho(i, below, isPrompt)
		}
		if e.lines[i] = line; unknown > 0 {
			line, unknown = e.placeUnknown(i, unknown, below, isPrompt), 0
		}
		if line >= 0 {
			below = line
		}
	}
	e.placeLast(0, unknown, e.enteredLines(e.promptsAt(-1), -1, below))
	return e
}

// promptSign matches the signs in which prompts commonly end.
const promptSign = `[$>` + detect.OtherPromptSymbols + `]`

var (
	// usualPrompt matches a prompt that ends as most do.
	usualPrompt = regexp.MustCompile(`[$#%❯] +$`)
	// promptSymbol finds a sign such as "$" or "➜", which nearly all prompts have somewhere, but so does some output.
	promptSymbol = regexp.MustCompile(`[\pS` + detect.OtherPromptSymbols + `]`)
	endsInSymbol = regexp.MustCompile(promptSymbol.String() + ` *$`)
)

// isLikeOurPrompt reports whether some text ends as the present prompt or most prompts do. If
// the present one ends in no symbol, it may start the same.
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
	id, start, end := e.entries[entry].ID, -1, below
	for _, line := range e.naming {
		switch shown := e.text.Lines[line]; {
		case line >= below || id == "" || !strings.Contains(shown, id):
		case strings.Contains(shown, shell.Claim(id)+";"):
			return line
		case line < end && output.IsMarker(shown, id, true):
			end = line
		case line < end && output.IsMarker(shown, id, false):
			start = line
		}
	}
	for line := end - 1; line > start; line-- {
		if prompt, ok := e.promptOf(line, entry); ok && isPrompt(prompt) {
			return line
		}
	}
	if start >= 0 { // its echo may be in any form
		return max(start-1-strings.Count(e.entries[entry].Text, "\n"), 0)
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
	if prompt, ok := e.promptOfRecalled(line, entry); ok {
		return prompt, true
	}
	// Most lines lack the first word, and do not end in the start of it either.
	word, space := first, strings.LastIndexByte(shown, ' ')
	if end := strings.IndexFunc(first, unicode.IsSpace); end >= 0 {
		word = first[:end]
	}
	if space < 0 || !strings.Contains(shown, " "+word) && !strings.HasPrefix(word, shown[space+1:]) {
		return "", false
	}
	n := e.text.Start + int64(line)
	echo, ok := output.FindEcho(e.text, n, n, output.EchoOf(first))
	return echo.Prompt, ok && strings.HasSuffix(echo.Prompt, " ")
}

// afterEcho returns the position that follows the echo of an entry. A line that does not show as it was typed is taken to fill one.
func (e echoes) afterEcho(entry int) output.Position {
	line := e.lines[entry]
	after := output.Position{Line: e.text.Start + int64(line)}
	if _, isRecalled := e.promptOfRecalled(line, entry); isRecalled {
		return output.Position{Line: after.Line + 2}
	}
	if shell.EscapesLineBreaks(e.text.Lines[line]) {
		return output.Position{Line: after.Line + 1}
	}
	for typed := range strings.SplitSeq(e.entries[entry].Text, "\n") {
		echo, ok := output.FindEcho(e.text, after.Line, after.Line, output.EchoOf(typed))
		if !ok {
			echo.After.Line = min(after.Line+1, e.text.After())
		}
		after = echo.After
	}
	return output.SkipBlankRow(e.text, after)
}

// recall matches a line such as "$ sudo !!" or "$ ^tset^test", and its prompt.
var recall = regexp.MustCompile(`^(.*?` + promptSign + ` +)(?:.*!\S|\^.+\^)`)

// promptOfRecalled returns the prompt on a line that took an entry from the history, as by "!!". The shell prints it on the next line.
func (e echoes) promptOfRecalled(line, entry int) (prompt string, ok bool) {
	text, lines := e.entries[entry].Text, e.text.Lines[line:]
	if len(lines) < 2 || lines[1] != text || strings.Contains(lines[0], " "+text) {
		return "", false
	}
	if match := recall.FindStringSubmatch(lines[0]); match != nil {
		return match[1], true
	}
	return "", false
}

func (e echoes) site(entry int) output.Site {
	if e.lines[entry] < 0 {
		return e.siteWithoutEcho(entry)
	}
	start := e.afterEcho(entry)
	from := int(start.Line - e.text.Start)
	next, isSure := e.nextPrompt(entry)
	if isRunning := entry == len(e.entries)-1 && e.lines[entry+1] < 0; !isRunning && !e.showsPrompt(next, entry) {
		next, isSure = len(e.text.Lines), false // the screen has yet to show its end
	}
	to, column := next, 0
	if next < len(e.text.Lines) {
		to -= e.promptHeight(entry, next)
	}
	if to == next && from <= next && next < len(e.text.Lines) {
		column = detect.PromptColumn(e.text.Lines[next], e.promptsAfter(entry)...)
	}
	if to <= from && column == 0 && e.followsSameEcho(entry) { // the command may have been typed again, and given up
		isSure = false
	}
	switch to = max(to, from); {
	case column > 0:
		to++
	case to > from:
		column = signColumn(e.text, to-1)
	}
	return output.Site{From: start, To: e.text.Start + int64(to), ToColumn: column, Found: isSure, ByEcho: true}
}

// showsPrompt reports whether a line has a prompt, as far as that can be told from its look and from that of an entry's.
func (e echoes) showsPrompt(line, entry int) bool {
	if line >= len(e.text.Lines) {
		return false
	}
	shown := terminal.WithoutRightPrompt(e.text.Lines[line], e.text.Columns)
	for entry > 0 && (e.entries[entry].Text == "" || e.lines[entry] < 0) { // go by the last whose prompt can be told from its text
		entry--
	}
	prompt, _ := e.promptOf(max(e.lines[entry], 0), entry)
	firstWord, _, _ := strings.Cut(prompt, " ")
	switch {
	case slices.Contains(e.lines[:len(e.entries)], line), len(e.promptLines([]string{prompt}, line-1, line+1)) > 0:
		return true
	case line == len(e.text.Lines)-1 && e.text.CaretLine().Text() == "": // the line is finished
		return false
	}
	return endsInSymbol.MatchString(shown) || enteredLine.MatchString(shown) || detect.PromptPattern(prompt, firstWord).MatchString(shown)
}

// mayBeShifted reports whether an entry may have been given the echo of an earlier run of the
// same command, because the screen has yet to show its own.
func (e echoes) mayBeShifted(entry int) bool {
	last := len(e.entries) - 1
	for last >= 0 && e.lines[last] < 0 {
		last--
	}
	if e.lines[entry] < 0 || e.lines[len(e.entries)] < 0 {
		return false
	}
	for line := len(e.text.Lines) - 1; line > e.lines[last]; line-- {
		if e.showsPrompt(line, last) {
			return false
		}
	}
	text := e.entries[entry].Text
	return countFunc(e.entries, func(other output.Entry) bool { return other.Text == text || other.Text == "" || text == "" }) > 1
}

// siteWithoutEcho is for a command whose echo has left the scrollback, or has been cleared. If
// the next prompt is still there and no earlier echo is, what comes before it is the rest of the output.
func (e echoes) siteWithoutEcho(entry int) output.Site {
	next := e.lines[entry+1]
	if next < 0 && entry == len(e.entries)-1 {
		next = len(e.text.Lines) // it is still running
	}
	if e.showsAnyBefore(entry) {
		next = 0
	}
	return output.Site{From: output.Position{Line: e.text.Start}, To: e.text.Start + int64(max(next, 0)), ByEcho: next > 0}
}

// showsAnyBefore reports whether the text has the echo of a command that came before an entry.
func (e echoes) showsAnyBefore(entry int) bool {
	return slices.ContainsFunc(e.lines[:entry], func(line int) bool { return line >= 0 })
}

// staysInDir reports whether all the entries up to one were typed in the same directory.
func (e echoes) staysInDir(entry int) bool {
	dir := e.entries[entry].Dir
	return !slices.ContainsFunc(e.entries[:entry], func(other output.Entry) bool { return other.Dir != "" && other.Dir != dir })
}

// nextPrompt returns the index of the line at which the shell next read a command, after an entry.
// isSure is false if more lines look like that than commands have run.
func (e echoes) nextPrompt(entry int) (end int, isSure bool) {
	echo, lines := e.lines[entry], e.text.Lines
	prompt, _ := e.promptOf(echo, entry)
	next := entry + 1
	for next < len(e.entries) && e.lines[next] < 0 {
		next++
	}
	if end, isSure = e.lines[next], true; end < 0 {
		end = len(lines)
	}
	if unplaced := e.entries[entry+1 : next]; len(unplaced) > 0 {
		end, isSure = e.firstUnplaced(entry, unplaced, end)
	}
	if line, isCertain := e.firstAbandoned(entry, end); line < end {
		end, isSure = line, isSure && isCertain
	}
	// The person may also have pressed Enter at an empty prompt.
	for line := end - 1; end < len(lines) && line > echo && line >= end-1-output.PromptLines; line-- {
		if prompt != "" && detect.Resembles(terminal.WithoutRightPrompt(lines[line], e.text.Columns), prompt) {
			end = line
		}
	}
	return end, isSure
}

// signColumn returns where a line has the sign that fish or zsh shows after output that lacks its line feed, or zero.
// zsh's is a plain % or #, so that is known only on the screen, where it can be seen to be inverse.
func signColumn(text terminal.Text, index int) int {
	line := text.Lines[index]
	if before, ok := strings.CutSuffix(line, "⏎"); ok {
		return len(before)
	}
	isLastColumn := func(p terminal.Piece) bool {
		return text.ScreenTop+int64(p.Line) == text.Start+int64(index) && p.From == terminal.Width(line)-1
	}
	endsInSign := strings.HasSuffix(line, "%") || strings.HasSuffix(line, "#")
	if endsInSign && text.Look != nil && slices.ContainsFunc(text.Look.Selected, isLastColumn) {
		return len(line) - 1
	}
	return 0
}
