package scraped

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/terminal"
)

// A private line, or a repeat that bash's history has ignored, is on record with no text. Its echo is known only by the
// prompt before it, and may be the same as that of the command before. So such lines are counted, upwards from the next known one:
//
//	$ sh t.sh    the entry "sh t.sh", since one entered line follows it, and so does one unknown entry
//	PASS
//	$ sh t.sh    the unknown entry
//	FAIL
//	$

// placeUnknown finds the lines of an entry, and of the count unknown ones that follow it, which are all above a line.
// e.lines has the entry's last possible echo. It returns the line that earlier entries are above, or -1.
func (e echoes) placeUnknown(entry, count, below int, isPrompt func(string) bool) (top int) {
	last, unknown := e.lines[entry], e.entries[entry+1:][:count]
	prompts := e.promptsAt(entry)
	entered := e.enteredLines(prompts, last, below)
	// A comment, or a line that did not parse, looks entered too and is not on record. So counting is not enough to rule a repeat out.
	mayBeRepeat := last >= 0 && e.followsSameEcho(entry) && countFunc(entered, e.hasLeadingSpace) < count
	switch {
	case last < 0:
		return e.placeLast(entry+1, count, entered)
	case mayBeRepeat && len(entered) >= count:
		e.lines[entry] = -1
		return last
	case len(entered) > count: // some of them are output
		return last
	case len(entered) < count && slices.ContainsFunc(e.text.Lines[last:below], func(line string) bool { return e.namesEntry(line, entry) }):
		return last
	case len(entered) == count:
		e.placeLast(entry+1, count, entered)
		return last
	}

	// Too few lines follow. Either that echo is an unknown entry's, or some of those have left no line that looks entered.
	mayHaveNoLine := len(e.linesLikeEntered(last, below)) >= count
	blanks := countFunc(unknown, func(u output.Entry) bool { return u.MayBeBlank })
	if blanks >= count-len(entered) {
		mayHaveNoLine = mayHaveNoLine || len(e.promptLines(prompts, last, below)) >= count || e.lines[entry+count+1] < 0
	}
	earlier, all := last, entered
	for earlier >= 0 && len(all) < count {
		above := e.lastEcho(entry, earlier, isPrompt)
		earlier, all = above, slices.Concat(e.enteredLines(prompts, above, earlier), []int{earlier}, all)
	}
	isRepeated := earlier >= 0 && len(all) == count
	switch {
	case isRepeated && !mayHaveNoLine:
		e.lines[entry] = earlier
		e.placeLast(entry+1, count, all)
		return earlier
	case mayBeRepeat:
	case !isRepeated && (mayHaveNoLine || blanks == count):
		return last
	case !isRepeated: // the entry's own echo has left the scrollback
		e.placeLast(entry+1, count, all)
	}
	e.lines[entry] = -1
	return last
}

// followsSameEcho reports whether the last line that was entered before an entry's echo has the same text, and is no earlier entry's.
func (e echoes) followsSameEcho(entry int) bool {
	echo := e.lines[entry]
	above := e.enteredLines(e.promptsAt(entry), -1, echo)
	if len(above) == 0 || entry > 0 && e.entries[entry-1].Text == e.entries[entry].Text || e.namesEntry(e.text.Lines[echo], entry) {
		return false
	}
	_, isSame := e.promptOf(above[len(above)-1], entry)
	return isSame && !e.hasLeadingSpace(above[len(above)-1])
}

func (e echoes) hasLeadingSpace(line int) bool { return privateLine.MatchString(e.text.Lines[line]) }

// firstAbandoned returns the first line between an entry's echo and another line that was typed at a prompt and did not run, or else below.
// It may have been given up, or shown again after a list of completions. isCertain is
// false if it may also be output that quotes the prompt, or the entry's real echo.
func (e echoes) firstAbandoned(entry, below int) (line int, isCertain bool) {
	const distinctive = 3 // a prompt of fewer characters, such as "$", starts many lines of output
	prompts := e.promptsAt(entry)
	isShort := func(p string) bool { return utf8.RuneCountInString(strings.TrimSpace(p)) < distinctive }
	isDistinctive := !slices.ContainsFunc(prompts, isShort)
	for _, line := range e.promptLines(prompts, e.lines[entry], below) {
		if isCertain = strings.HasSuffix(e.text.Lines[line], "^C") || e.hasLeadingSpace(line); isCertain || isDistinctive {
			return line, isCertain || e.showsOnlyPrompts(entry, line, below) && !e.isRepeat(entry)
		}
	}
	return below, true
}

// showsOnlyPrompts reports whether all the lines between two others belong to prompts, as those after an entry do.
func (e echoes) showsOnlyPrompts(entry, above, below int) bool {
	if below == len(e.text.Lines) {
		return above == below-1
	}
	prompts := len(e.promptLines(e.promptsAt(entry), above, below)) + 1
	return below-above <= prompts*(1+e.promptHeight(entry, below))
}

// isRepeat reports whether an entry may have been given the echo of an earlier one with the same text, because its own looks different.
func (e echoes) isRepeat(entry int) bool {
	for i, other := range e.entries[:entry] {
		if other.Text == e.entries[entry].Text && e.lines[i] < 0 {
			return true
		}
	}
	return false
}

// namesEntry reports whether a line has an entry's id, as its marker or its typed claim does.
func (e echoes) namesEntry(line string, entry int) bool {
	id := e.entries[entry].ID
	return id != "" && strings.Contains(line, id)
}

// placeLast gives the last of some entered lines to count unknown entries, from first on. It returns
// the first line that it has given, or -1 if there are too few, or if it is not sure that each has one.
func (e echoes) placeLast(first, count int, entered []int) (top int) {
	mayBeBlank := slices.ContainsFunc(e.entries[first:][:count], func(u output.Entry) bool { return u.MayBeBlank })
	if count == 0 || len(entered) < count || len(entered) > count && mayBeBlank {
		return -1
	}
	copy(e.lines[first:], entered[len(entered)-count:])
	return e.lines[first]
}

// firstUnplaced returns the first line at which one of the entries that follow another may have
// been typed, or else below. isSure is false if that line may just as well be output.
func (e echoes) firstUnplaced(entry int, unplaced []output.Entry, below int) (line int, isSure bool) {
	echo, prompts := e.lines[entry], e.promptsAt(entry)
	entered := e.enteredLines(prompts, echo, below)
	isSure = len(entered) <= len(unplaced)
	candidates := slices.Concat(entered, e.promptLines(prompts, echo, below))
	typed := countFunc(unplaced, func(u output.Entry) bool { return u.Text == "" && !u.MayBeBlank })
	if len(entered) < typed { // the prompt has changed
		candidates = e.linesLikeEntered(echo, below)
		isSure = len(candidates) <= len(unplaced)
	}
	return slices.Min(append(candidates, below)), isSure
}

// promptsAt returns the present prompt, and that at which an entry was typed, as far as they are known.
func (e echoes) promptsAt(entry int) (prompts []string) {
	if e.lines[len(e.entries)] >= 0 {
		prompts = append(prompts, e.presentPrompt())
	}
	if entry >= 0 && e.lines[entry] >= 0 {
		prompt, _ := e.promptOf(e.lines[entry], entry)
		prompts = append(prompts, prompt)
	}
	return prompts
}

func (e echoes) presentPrompt() string {
	return terminal.WithoutRightPrompt(e.text.Last(), e.text.Columns)
}

// promptsAfter returns the prompts that the one after an entry is likely to be the same as: those in the directory that it ended in.
// Where the prompt starts with the user and the host, any other also gives that much.
func (e echoes) promptsAfter(entry int) (prompts []string) {
	dir := e.entries[entry].FinalDir
	for i, other := range e.entries {
		if e.lines[i] < 0 {
			continue
		}
		if prompt, ok := e.promptOf(e.lines[i], i); ok && other.Dir == dir {
			prompts = append(prompts, prompt)
		} else if start := userAndHost.FindString(prompt); ok && start != "" {
			prompts = append(prompts, start)
		}
	}
	if e.lines[len(e.entries)] >= 0 && e.entries[len(e.entries)-1].FinalDir == dir {
		prompts = append(prompts, e.presentPrompt())
	}
	return prompts
}

var (
	userAndHost = regexp.MustCompile(`^\[?[\w.-]+@[\w.-]+`)
	// privateLine matches a line that was typed with a leading space, after a usual prompt.
	privateLine = regexp.MustCompile(`^(\S.*)?` + promptSign + `  \S`)
	// enteredLine matches any line that was typed after a usual prompt, and some output.
	enteredLine = regexp.MustCompile(`^(\S.*[^\d]|\D|)` + promptSign + ` +\S`)
)

// enteredLines returns the indexes of the lines between two others at which something was
// entered at one of some prompts, or with a leading space.
func (e echoes) enteredLines(prompts []string, above, below int) []int {
	prompt := detect.PromptPattern(prompts...)
	return e.linesWhere(above, below, func(line string) bool {
		line = terminal.WithoutRightPrompt(line, e.text.Columns)
		at := prompt.FindStringIndex(line)
		isTyped := at != nil && at[0] == 0 && at[1] < len(line) || privateLine.MatchString(line) && e.isLikeOurPrompt(privatePrompt(line))
		return isTyped && !strings.HasSuffix(line, "^C")
	})
}

// privatePrompt returns the prompt in a line that privateLine matches.
func privatePrompt(line string) string {
	match := privateLine.FindString(line)
	return match[:strings.LastIndex(match, "  ")+1]
}

// promptLines returns the indexes of the lines between two others that start with one of some prompts, whether or not anything follows.
func (e echoes) promptLines(prompts []string, above, below int) []int {
	prompt := detect.PromptPattern(prompts...)
	return e.linesWhere(above, below, func(line string) bool {
		at := prompt.FindStringIndex(line)
		return at != nil && at[0] == 0
	})
}

// linesLikeEntered returns the indexes of the lines between two others that may have been typed at a prompt that is not known.
func (e echoes) linesLikeEntered(above, below int) []int {
	return e.linesWhere(above, below, func(line string) bool {
		match := enteredLine.FindString(line)
		return match != "" && !strings.HasSuffix(line, "^C") && e.isLikeOurPrompt(match[:strings.LastIndex(match, " ")+1])
	})
}

func (e echoes) linesWhere(above, below int, is func(line string) bool) (found []int) {
	for i := above + 1; i < below; i++ {
		if line := e.text.Lines[i]; line != "" && is(line[:min(len(line), output.MaxEchoBytes)]) {
			found = append(found, i)
		}
	}
	return found
}

func countFunc[T any](list []T, is func(T) bool) (n int) {
	for _, item := range list {
		if is(item) {
			n++
		}
	}
	return n
}
