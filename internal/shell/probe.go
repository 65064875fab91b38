package shell

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"termpilot/internal/shell/keys"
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
const KillLine = keys.CtrlU

// A Probe finds out whether a prompt holds a half-typed line.
// The screen alone cannot tell, since it does not show where the prompt ends.
//
// In a line editor, the probe moves the cursor back, types the opener, moves forward and types
// the closer. On an empty line the two end up side by side; otherwise part of what was typed is between them.
// With no editor, it presses Ctrl-R, which makes the tty print the pending line again, and types the closer after that.
type Probe struct {
	shell  Shell
	closer string
	line   string // the last one, before the probe
}

// Probe returns a probe of a terminal whose last lines are given.
func (s Shell) Probe(lines []string) Probe {
	p := Probe{shell: s, closer: closer}
	for slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, p.closer) }) && len(p.closer) < 64 {
		p.closer += "^"
	}
	if len(lines) > 0 {
		p.line = lines[len(lines)-1]
	}
	return p
}

// Keys returns what to type, and what then takes that back whatever the line holds. The
// probe leaves the cursor where any keys that the person presses meanwhile will not be erased with it.
func (p Probe) Keys() (probe, undo string) {
	const closeMenu = "," + keys.Backspace // or the arrow keys would move within a completion menu
	eraseOpener := strings.Repeat(right, len(opener)) + erase(opener)
	switch {
	case !p.shell.Editing:
		return reprint + p.closer, erase(p.closer)
	case p.shell.Dialect == Bash: // it beeps if an arrow key cannot move the cursor, so use Home and End
		// The opener goes first: in vi mode, bash 3.2 cannot step past the last character of a line.
		return home + opener + end + p.closer + p.stepsBack(), home + eraseOpener + end + erase(p.closer)
	}
	eraseCloser := strings.Repeat(right, len(p.closer)+1) + erase(p.closer)
	return closeMenu + left + opener + right + p.closer + p.stepsBack(), eraseOpener + eraseCloser
}

// stepsBack returns the keys that end a probe. In bash they lead to the start of the closer, and elsewhere to that of the opener.
func (p Probe) stepsBack() string {
	if p.shell.Dialect == Bash {
		return strings.Repeat(left, len(p.closer))
	}
	return strings.Repeat(left, len(opener)+1+len(p.closer))
}

// A Finding is the outcome of a probe.
type Finding struct {
	HalfTyped bool
	// Noise is set if all that the line holds is a terminal's answer to a query, which nobody typed.
	Noise  bool
	Prompt string // the prompt's last line, if nothing is half-typed
	// Continued is set if that prompt is for the rest of a command; see [Continues].
	Continued bool
	// NoEditor is set if the arrow keys were echoed as text, so that the probe has found out nothing.
	// Erase then holds the keys that remove it, in place of those from [Probe.Keys].
	NoEditor bool
	Erase    string
	// Tidy is for the terminal to print before the probe is erased. It takes away what Ctrl-R has left on the screen.
	Tidy string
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
		f.HalfTyped, before, after = !empty || sideBySide, strings.TrimSuffix(reprinted, "^R"), ""
		f.Noise = noise.MatchString(before[strings.LastIndexByte(before, '\n')+1:])
		f.Tidy = p.tidy(text, columns)
	case strings.HasSuffix(before, opener+"^[[C"), strings.HasSuffix(before, opener+"^[[F"): // right or end, as a tty shows them
		return Finding{NoEditor: true, Erase: erase(left + opener + right + p.closer + p.stepsBack())}, seen
	default:
		prompt, line, _ := strings.Cut(before[strings.LastIndexByte(before, '\n')+1:], opener)
		was := terminal.WithoutRightPrompt(p.line, columns)
		hasGrown := was != "" && len(prompt) > len(was) && strings.HasPrefix(prompt, was) && !strings.HasSuffix(prompt, " ")
		f.HalfTyped = !sideBySide || hasGrown
		f.Noise = p.shell.Dialect == Bash && noise.MatchString(line) // only bash's probe shows the whole line
	}
	f.HalfTyped = f.HalfTyped && !f.Noise
	above := strings.Split(before, "\n")
	f.Prompt, f.Continued = above[len(above)-1]+after, Continues(above)
	return f, seen
}

// tidy returns the escape sequences that erase the copy of the line which Ctrl-R has printed. It is "" unless the original shows above.
func (p Probe) tidy(text string, columns int) string {
	before, after, _ := strings.Cut(text, p.closer)
	i := strings.LastIndex(before, "^R\n")
	if i < 0 || strings.TrimSpace(after) != "" { // output has moved the cursor on
		return ""
	}
	line, pending := before[strings.LastIndexByte(before[:i], '\n')+1:i], before[i+len("^R\n"):]
	if width := terminal.Width(line); strings.HasSuffix(line, pending) && width+len(p.closer) < columns {
		return fmt.Sprintf("\x1b[A\x1b[%dG\x1b[J%s", width+1, p.closer)
	}
	return ""
}

// promptTests has, for each dialect, a word that Tab treats in one way at the main prompt, and in another in a builtin such as `read -e`.
var promptTests = map[Dialect]struct {
	word, becomes string
	atMainPrompt  bool // that is where it changes
}{
	Bash: {"$BASH_VERSIO", "$BASH_VERSION", true},
	Fish: {"$fish_pi", "$fish_pid", true},
	Zsh:  {"${ZSH_EVAL_CONTEXT}", "toplevel", false},
}

// PromptTest returns keys that show whether an empty line is the main prompt, or "" if there are none. [KillLine] takes them back.
// read finds the outcome in the line at the cursor; seen is false until it shows.
func (d Dialect) PromptTest() (keys string, read func(line string) (isMainPrompt, seen bool)) {
	const done = ",%,"
	test, known := promptTests[d]
	if !known {
		return "", nil
	}
	return test.word + "\t" + done, func(line string) (bool, bool) {
		return strings.Contains(line, test.becomes) == test.atMainPrompt, strings.Contains(line, done)
	}
}

func erase(typed string) string { return strings.Repeat(keys.Backspace, len(typed)) }

// Where the prompt cannot be seen, these keys move any half-typed line to the kill ring,
// and bring it back. A space goes with it, so that an empty line does not bring
// back some older kill.
const (
	StashLine   = "\x05 " + KillLine      // Ctrl-E first
	RestoreLine = "\x19" + keys.Backspace // Ctrl-Y first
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
