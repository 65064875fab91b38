package faketerm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"termpilot/internal/shell/journal"
	"termpilot/internal/shell/keys"
	"termpilot/terminal"
)

var errCtrlC = errors.New("Ctrl-C was pressed")

// An editor is one line being edited at a prompt, with the few keys that termpilot relies on.
type editor struct {
	term   *Terminal
	shell  *shell
	prompt string
	line   []rune
	cursor int
	drawn  int  // the columns that the prompt and the line took when they were last drawn
	erased bool // as bash does while its hook looks at a line that holds text
}

// editLine shows a prompt and returns the line that is entered there. It fails with errCtrlC if that is pressed instead.
// Keys that follow the Enter are left for the next reader. sh is the shell whose prompt it is, or nil.
func (t *Terminal) editLine(ctx context.Context, prompt string, sh *shell) (string, error) {
	e := &editor{term: t, shell: sh, prompt: prompt}
	t.change(func() {
		t.modes, t.atPrompt = singleKeys, sh != nil
		e.redraw()
	})
	var last string
	for last == "" {
		err := t.await(ctx, func() bool { return len(t.input) > 0 })
		if delay := t.machine.KeyDelay; delay != nil && err == nil {
			err = sleep(ctx, delay())
		}
		if err != nil {
			return "", err
		}
		t.change(func() { last = e.takeInput() })
		if e.erased {
			_ = sleep(ctx, 5*time.Millisecond) // the next wait fails if ctx has ended
			e.erased = false
			t.change(e.redraw)
		}
	}
	if last == keys.CtrlC {
		return "", errCtrlC
	}
	return string(e.line), nil
}

// takeInput acts on the keys that are waiting. If one of them ends the editing, it stops there and returns that key.
func (e *editor) takeInput() (last string) {
	t := e.term
	for len(t.input) > 0 && last == "" && !e.erased {
		key := firstKey(t.input)
		t.input = t.input[len(key):]
		switch {
		case key == keys.CtrlC || key == "\r" || key == "\n":
			last = key
		case key != journal.Key:
			e.press(key)
		case e.shell != nil && e.shell.hook != nil && e.shell.hook.hasKey():
			e.erased = e.shell.name == "bash" && len(e.line) > 0
			if line, enter := e.shell.hook.onKey(e); enter {
				e.line, last = []rune(line), keys.Enter
			}
		}
	}
	e.redraw()
	if last == keys.CtrlC {
		t.draw("^C")
	}
	if last != "" {
		t.draw("\n")
		t.modes, t.atPrompt = lines, false
	}
	return last
}

const (
	pasteStart, pasteEnd   = "\x1b[200~", "\x1b[201~"
	left, right, home, end = "\x1b[D", "\x1b[C", "\x1b[H", "\x1b[F"
	killLine               = "\x15"
)

// firstKey returns the first character, escape sequence or whole paste in input.
func firstKey(input []byte) string {
	if input[0] == keys.Escape[0] {
		text := string(input)
		if i := strings.Index(text, pasteEnd); i >= 0 && strings.HasPrefix(text, pasteStart) {
			return text[:i+len(pasteEnd)]
		}
		if strings.HasPrefix(text, journal.Key) {
			return journal.Key
		}
		return text[:min(len(left), len(text))]
	}
	_, size := utf8.DecodeRune(input)
	return string(input[:size])
}

func (e *editor) press(key string) {
	switch key {
	case left:
		e.cursor = max(e.cursor-1, 0)
	case right:
		e.cursor = min(e.cursor+1, len(e.line))
	case home:
		e.cursor = 0
	case end:
		e.cursor = len(e.line)
	case killLine:
		e.line, e.cursor = nil, 0
	case keys.Backspace:
		from := max(e.cursor-1, 0)
		e.line, e.cursor = slices.Delete(e.line, from, e.cursor), from
	default:
		text := []rune(strings.TrimSuffix(strings.TrimPrefix(key, pasteStart), pasteEnd))
		e.line, e.cursor = slices.Insert(e.line, e.cursor, text...), e.cursor+len(text)
	}
}

func (e *editor) redraw() {
	if up := (e.drawn - 1) / columns; up > 0 {
		e.term.draw(fmt.Sprintf("\x1b[%dA", up))
	}
	if e.drawn > 0 {
		e.term.draw("\r")
	}
	const eraseTheRest = "\x1b[J"
	var text string
	if !e.erased {
		text = e.prompt + string(e.line)
	}
	e.term.draw(text + eraseTheRest)
	e.drawn = terminal.Width(text)
}
