package shell

import (
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/keys"
	"termpilot/terminal"
)

const (
	left    = "\x1b[D"
	right   = "\x1b[C"
	home    = "\x1b[H"
	end     = "\x1b[F"
	reprint = "\x12"

	// These do no harm even as vi commands, and start no completion or suggestion.
	opener = ",,,"
	closer = "%^%"
)

// KillLine erases what has been typed on a line.
const KillLine = "\x15"

// A Probe finds out whether a prompt holds a half-typed line, which is called a draft.
// The screen alone cannot tell, since it does not show where the prompt ends.
//
// In a line editor, the probe moves the cursor back, types the opener, moves forward and types
// the closer. On an empty line the two end up side by side; otherwise part of the draft is between them.
// With no editor, it presses Ctrl-R, which makes the tty print the pending line again, and types the closer after that.
type Probe struct {
	shell  Shell
	closer string
}

// Probe returns a probe of a terminal whose last lines are given.
func (s Shell) Probe(lines []string) Probe {
	p := Probe{s, closer}
	for slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, p.closer) }) && len(p.closer) < 64 {
		p.closer += "^"
	}
	return p
}

// Keys returns what to type, and what then takes that back whether or not there is a draft.
func (p Probe) Keys() (probe, undo string) {
	const closeMenu = "," + keys.Backspace // or the arrow keys would move within a completion menu
	eraseOpener := strings.Repeat(right, len(opener)) + erase(opener)
	switch {
	case !p.shell.Editing:
		return reprint + p.closer, erase(p.closer)
	case p.shell.Dialect == Bash: // it beeps if an arrow key cannot move the cursor, so use Home and End
		// The opener goes first: in vi mode, bash 3.2 cannot step past the last character of a line.
		return home + opener + end + p.closer, home + eraseOpener + end + erase(p.closer)
	}
	return closeMenu + left + opener + right + p.closer, erase(p.closer) + strings.Repeat(left, len(opener)+1) + eraseOpener + right
}

// A Finding is the outcome of a probe.
type Finding struct {
	Draft bool
	// Noise is set if all that the line holds is a terminal's answer to a query, which is no draft.
	Noise  bool
	Prompt string // the prompt's last line, if there is no draft
	// Continued is set if that prompt is for the rest of a command; see [Continues].
	Continued bool
	// NoEditor is set if the arrow keys were echoed as text, so that the probe has found out nothing.
	// Erase then holds the keys that remove it, in place of those from [Probe.Keys].
	NoEditor bool
	Erase    string
}

// noise matches what is left on a line when a program has printed a query, such as ESC [ c, and nobody has read the answer.
var noise = regexp.MustCompile(`^((\^\[\[)?\??\d+(;\d*)+[cRn])+$`)

// Read looks for the probe in a terminal's last lines. seen is false until it shows.
func (p Probe) Read(lines []string, columns int) (f Finding, seen bool) {
	text, _ := terminal.JoinRows(lines, columns)
	before, after, seen := strings.Cut(text, p.closer)
	after, _, _ = strings.Cut(after, "\n")
	before, sideBySide := strings.CutSuffix(before, opener)
	switch {
	case !p.shell.Editing:
		reprinted, empty := strings.CutSuffix(before, "\n")
		f.Draft, before, after = !empty || sideBySide, strings.TrimSuffix(reprinted, "^R"), ""
		f.Noise = noise.MatchString(before[strings.LastIndexByte(before, '\n')+1:])
	case strings.HasSuffix(before, opener+"^[[C"), strings.HasSuffix(before, opener+"^[[F"): // right or end, as a tty shows them
		return Finding{NoEditor: true, Erase: erase(left + opener + right + p.closer)}, seen
	default:
		_, line, _ := strings.Cut(before[strings.LastIndexByte(before, '\n')+1:], opener)
		f.Draft, f.Noise = !sideBySide, p.shell.Dialect == Bash && noise.MatchString(line) // only bash's probe shows the whole line
	}
	f.Draft = f.Draft && !f.Noise
	above := strings.Split(before, "\n")
	f.Prompt, f.Continued = above[len(above)-1]+after, Continues(above)
	return f, seen
}

func erase(typed string) string { return strings.Repeat(keys.Backspace, len(typed)) }

// Where the prompt cannot be seen, these keys move any draft to the kill ring,
// and bring it back. A space goes with it, so that an empty line does not bring
// back some older kill.
const (
	StashDraft   = "\x05 " + KillLine      // Ctrl-E first
	RestoreDraft = "\x19" + keys.Backspace // Ctrl-Y first
)
