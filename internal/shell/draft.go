package shell

import (
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/keys"
	"termpilot/terminal"
)

// No screen shows where a prompt ends and a half-typed line, a draft, begins.
// So we ask the editor: step back over any draft, type a sentinel, and see
// whether text follows it. Commas do no harm even as vi commands.
const (
	sentinel = ",,,"
	left     = "\x1b[D"
	right    = "\x1b[C"
	home     = "\x1b[H"
	end      = "\x1b[F"
	killLine = "\x15"
)

// canStep reports whether the shell is known to have keys that move its cursor.
// Otherwise the draft is killed and, if there was one, typed again.
func (s Shell) canStep() bool { return s.Editing && s.Dialect != "" && s.Dialect != POSIX }

// steps returns the keys that get in front of a draft's end, and those that return.
func (s Shell) steps() (back, forward string) {
	switch {
	case !s.canStep():
		return killLine, ""
	case s.Dialect == Bash:
		return home, end // Left would ring the bell on an empty line
	}
	return left + left, right + right
}

// Probe returns the keys that put the sentinel on the prompt line.
func (s Shell) Probe() string {
	back, _ := s.steps()
	return back + sentinel
}

// A Finding is the outcome of a probe.
type Finding struct {
	Draft  bool
	Prompt string // the prompt's last line, if there is no draft
	Undo   string // the keys that put things back
}

// ReadProbe compares a terminal's last line before a probe with its last few
// lines after. seen is false until the sentinel shows.
func (s Shell) ReadProbe(before string, after []string, columns int) (f Finding, seen bool) {
	_, forward := s.steps()
	f.Undo = strings.Repeat(keys.Backspace, len(sentinel))
	for i, line := range slices.Backward(after) {
		at := strings.LastIndex(line, sentinel)
		if at < 0 || line == before {
			continue
		}
		prompt, rest := line[:at], line[at+len(sentinel):]
		if !s.canStep() {
			draft, cut := strings.CutPrefix(Left(before, columns), prompt)
			if f.Draft = cut && draft != ""; f.Draft {
				f.Undo += draft
			}
		} else if f.Draft = len(Left(line, columns)) > at+len(sentinel) || i < len(after)-1; f.Draft {
			f.Undo += forward
		}
		f.Prompt = prompt + rest
		return f, true
	}
	return f, false
}

// Left returns a prompt line without any right-hand prompt, which is what follows a gap and reaches the margin.
func Left(line string, columns int) string {
	const slack = 4
	if gap := strings.LastIndex(line, "   "); gap >= 0 && terminal.Width(line) >= columns-slack && terminal.Width(line) <= columns {
		return strings.TrimRight(line[:gap], " ")
	}
	return line
}

var (
	// zsh names the construct that it is in the middle of.
	namedContinuation = regexp.MustCompile(`^(([db]?quote|heredocd?|for|while|until|if|then|else|elif|case|select|repeat|function|` +
		`pipe|errpipe|cmdand|cmdor|cmdsubst|mathsubst|subsh|cursh|array|brace|braceparam|cond|math) ?)+>( |$)`)
	bareContinuation = regexp.MustCompile(`^>( |$)`)
	quotedText       = regexp.MustCompile(`\\.|'[^']*'|"(\\.|[^"\\])*"`)
	leftOpen         = regexp.MustCompile("['\"`]|<<|" + `(\\|\||&&|\(|\{)$|\b(do|then|in)$|[$#%] (for|while|until|if|case) `)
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
	// A bare ">" is also some people's main prompt, so the line it continues must look unfinished.
	for i, line := range slices.Backward(lines) {
		if !bareContinuation.MatchString(line) {
			return i < len(lines)-1 && leftOpen.MatchString(quotedText.ReplaceAllString(line, "x"))
		}
	}
	return false
}

// Where the prompt cannot be seen, these keys move any draft to the kill ring,
// and bring it back. A space goes with it, so that an empty line does not bring
// back some older kill.
const (
	StashDraft   = "\x05 " + killLine      // Ctrl-E first
	RestoreDraft = "\x19" + keys.Backspace // Ctrl-Y first
)
