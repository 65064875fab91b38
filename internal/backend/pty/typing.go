package pty

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"termpilot/internal/shell/keys"
	"termpilot/terminal"
)

const (
	// maxTyped is how many of the person's latest characters are held. They never leave this process.
	maxTyped = 256
	// echoLimit is how long a key may take to show, as it may behind ssh.
	echoLimit = time.Second

	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
)

var (
	// oneKey matches an escape sequence, or one character.
	oneKey = regexp.MustCompile(`(?s)\x1b\[M...|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_].*?(\a|\x1b\\)|\x1bO?.|.`)
	// report matches what a terminal sends with no key pressed: an answer to a query, a change of focus, or the mouse.
	report = regexp.MustCompile(`(?s)^\x1b(\[M...|\[.*[RcntyIOMm]|\[\?.*|[\]P_].+)$`)
)

// A typist follows the person's keys, to tell whether they have half typed a line. The keys alone cannot,
// since a program may take each as it comes, as a pager does. So it also checks that they show on the screen.
type typist struct {
	typed     []rune // since the line was last entered or cleared, less any that were erased
	held      bool   // the last of them went to the tty's own line buffer, where no program can take it before Enter
	pasting   bool
	entered   bool      // the line was last ended by their Enter
	escaped   bool      // they have pressed Escape since then
	pressedAt time.Time // zero once the screen has changed

	// After a key such as Up or Tab, only the screen tells what the line holds. These describe it as it was with nothing typed.
	edited     bool
	lineNumber int64
	prompt     string
}

// press notes some of the person's input. collectsLines says whether the tty is in canonical mode.
func (t *typist) press(input string, collectsLines bool, line func() terminal.CaretLine) {
	const mostLookedAt = 4096
	for _, key := range oneKey.FindAllString(input[max(len(input)-mostLookedAt, 0):], -1) {
		switch first := []rune(key)[0]; {
		case key == pasteStart, key == pasteEnd:
			t.pasting = key == pasteStart
		case !unicode.IsControl(first), t.pasting && key != keys.CtrlC:
			t.typed, t.held, t.pressedAt = append(t.typed[max(len(t.typed)-maxTyped, 0):], first), collectsLines, time.Now()
		case key == keys.Enter, key == "\n", key == keys.CtrlC:
			*t = typist{entered: key != keys.CtrlC}
		case key == keys.CtrlU, collectsLines && strings.ContainsAny(key, "\x04\x1a\x1c"): // Ctrl-D, Ctrl-Z and Ctrl-\
			t.typed = nil
		case key == keys.Backspace, key == "\b":
			t.typed = t.typed[:max(len(t.typed)-1, 0)]
		case !report.MatchString(key):
			t.escaped = t.escaped || key == keys.Escape
			t.edit(line())
		}
	}
}

func (t *typist) edit(line terminal.CaretLine) {
	if !t.edited || t.lineNumber != line.Number {
		t.edited, t.lineNumber, t.prompt = true, line.Number, t.withoutTyped(line.Before)
	}
}

// withoutTyped returns some text without as many of the latest characters as it ends in.
func (t *typist) withoutTyped(text string) string {
	text = strings.TrimRight(text, " ")
	for rest := []rune(strings.TrimSpace(string(t.typed))); len(rest) > 0; rest = rest[1:] {
		if before, found := strings.CutSuffix(text, string(rest)); found {
			return strings.TrimRight(before, " ")
		}
	}
	return text
}

// yield notes an agent's input. Unless that joins the person's line, what they pressed before is of no more use.
func (t *typist) yield(input string, collectsLines func() bool, line func() terminal.CaretLine) {
	switch {
	case strings.ContainsAny(input, "\r\n"+keys.CtrlC), t.typing(collectsLines, line) != terminal.HalfTyped:
		*t = typist{}
	case strings.Contains(input, keys.CtrlU):
		t.typed = nil
	}
}

// typing says what the person has done to the line.
func (t *typist) typing(collectsLines func() bool, caretLine func() terminal.CaretLine) terminal.Typing {
	hasTyped := strings.TrimSpace(string(t.typed)) != ""
	switch {
	case !hasTyped && !t.edited && t.entered:
		return terminal.Entered
	case !hasTyped && !t.edited:
		return terminal.NoKeys
	case hasTyped && (t.held && collectsLines() || time.Since(t.pressedAt) < echoLimit):
		return terminal.HalfTyped
	}
	line := caretLine()
	before := strings.TrimRight(line.Before, " ")
	isBeforeText := line.After != "" && line.After[0] != ' '
	if t.withoutTyped(before) != before || t.edited && t.lineNumber == line.Number && (before != t.prompt || isBeforeText) {
		return terminal.HalfTyped
	}
	return terminal.HiddenKeys
}
