package scraped

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/output"
)

// A prompt may have lines above the one that is typed on. They follow a command's output, and are no part of it.

// promptHeight returns how many lines the prompt after an entry has above the one that is typed on: those that are also
// above the entry's echo. Where in doubt it counts too few, since a line that it counts is left out of the output.
func (e echoes) promptHeight(entry, nextPrompt int) (height int) {
	echo := e.lines[entry]
	toCompare := []int{echo}
	limit, isKnown := e.markedHeight()
	if !isKnown && e.measuredHeight != nil {
		limit, isKnown = *e.measuredHeight, true
	}
	if !isKnown {
		// Two commands in a row may both end in a line such as "Done", so compare with an earlier
		// echo as well, and with the first prompt of all, which may be from before the shell had the hook.
		limit, toCompare = e.leastGap(), append(toCompare, e.firstEchoInDir(entry))
		if all := e.promptLines(e.promptsAt(entry), -1, echo); len(all) > 0 && e.staysInDir(entry) {
			toCompare = append(toCompare, all[0])
		}
	}
	limit = min(limit, slices.Min(toCompare), nextPrompt-echo-1)
	differsAbove := func(other int) bool {
		return !detect.Resembles(e.text.Lines[other-height-1], e.text.Lines[nextPrompt-height-1])
	}
	// Where the height is known, the present prompt will do as well. This one may be in another directory than the entry's own.
	present := e.lines[len(e.entries)]
	isLikePresent := func() bool { return isKnown && present > nextPrompt && !differsAbove(present) }
	// Once the first echo has gone, all that are left may follow the same last lines of output, as when tests are run again and again.
	mayBeOutput := func() bool {
		return !isKnown && e.lines[0] < 0 && !isLikePromptsTop(e.text.Lines[nextPrompt-height-1], e.entries[entry].FinalDir)
	}
	for height < limit && (!slices.ContainsFunc(toCompare, differsAbove) || isLikePresent()) && !mayBeOutput() {
		height++
	}
	return height
}

// promptsTop matches a line that is blank, or has what the upper lines of prompts do: a frame, an icon, the home directory or a host.
var promptsTop = regexp.MustCompile(`^$|^[╭┌]|\p{Co}|(^|[ :\[])~($|[/ \]])|^\S{0,3}[\w.-]+@[\w.-]+`)

// isLikePromptsTop reports whether a line may be one of the upper lines of a prompt in a directory.
func isLikePromptsTop(line, dir string) bool {
	namesDir := func(word string) bool { return filepath.Base(strings.Trim(word, "[]():")) == filepath.Base(dir) }
	return promptsTop.MatchString(line) || slices.ContainsFunc(strings.Fields(line), namesDir)
}

// markedHeight returns the fewest lines between an end marker and the echo or prompt that follows, if there is such a marker.
func (e echoes) markedHeight() (height int, found bool) {
	height = output.PromptLines
	for i, entry := range e.entries {
		above := e.text.Lines[:max(e.lines[i+1], 0)]
		above = above[max(len(above)-output.PromptLines-1, 0):]
		if at := slices.IndexFunc(above, func(line string) bool { return output.IsMarker(line, entry.ID, true) }); at >= 0 {
			height, found = min(height, len(above)-at-1), true
		}
	}
	return height, found
}

// firstEchoInDir returns the index of the earliest echo since the shell came to an entry's directory, which a prompt may show.
func (e echoes) firstEchoInDir(entry int) (echo int) {
	for i := entry; i >= 0 && cmp.Or(e.entries[i].Dir, e.entries[entry].Dir) == e.entries[entry].Dir; i-- {
		if e.lines[i] >= 0 {
			echo = e.lines[i]
		}
	}
	return echo
}

// leastGap returns the fewest lines between an echo and the one before, or the top of the text. No prompt has more lines above its last.
func (e echoes) leastGap() int {
	gap, previous := output.PromptLines, -1
	for _, line := range e.lines {
		if line >= 0 {
			gap, previous = min(gap, line-previous-1), line
		}
	}
	return gap
}
