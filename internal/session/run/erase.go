package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/poll"
	"termpilot/internal/session"
	"termpilot/internal/session/settle"
	"termpilot/terminal"
)

// This file takes termpilot's own lines, such as the one that loads the hook, off the person's screen again.

// erasable returns a line that is about to be typed at an empty prompt, in a form whose rows can be counted afterwards.
// After a line that ends just at the margin, zsh leaves a blank row that no text shows, and bash does not. So such a line is made longer.
func erasable(k *session.Keyboard, line string) string {
	const mostSpaces = 2 // that a prompt is taken to end in. The text leaves them out.
	text := k.Session.Text()
	prompt := text.Last()
	if k.Pending != "" { // the screen still shows a probe
		prompt = k.LineBeforeProbe
	}
	width := terminal.Width(terminal.WithoutRightPrompt(prompt, text.Columns) + line)
	if (width+mostSpaces)%max(text.Columns, 1) > mostSpaces {
		return line
	}
	return line + strings.Repeat(" ", mostSpaces) + ";"
}

func showsPromptBelow(s *session.Session, line int64) bool {
	return s.Text().End > line && s.Screen().LooksLikePrompt()
}

// eraseLines waits for the prompt that follows some typed lines, and takes those off the screen if that is safe.
// promptEnd is where the text ended before the last of them.
func eraseLines(ctx context.Context, s *session.Session, promptEnd int64, lines ...string) error {
	if _, err := settle.TransientScreen(ctx, s, detect.NewPromptLimit, func() bool { return showsPromptBelow(s, promptEnd) }); err != nil {
		return err
	}
	can, atEmptyPrompt := s.Abilities(), func() bool { return s.Screen().AtEmptyPrompt() }
	if !can.Costly { // a right-hand prompt comes a moment later
		if _, err := settle.TransientScreen(ctx, s, detect.PromptDrawLimit, atEmptyPrompt); err != nil {
			return err
		}
	}
	// Unless the last line is the prompt, the cursor may be anywhere. The alternate screen is some program's, such as a remote tmux's.
	left := s.Text()
	sequences, erased, ok := erasure(left, lines...)
	if ok && !left.Alternate && atEmptyPrompt() && s.Call.System.Print(s.Procs.Job.TTY, sequences) == nil {
		left = erased
	}
	if can.Costly { // what the screen shows is known, once it has caught up
		return cmp.Or(poll.Sleep(ctx, can.Lag), s.Read(ctx, output.Reading{Known: &left}))
	}
	if _, err := settle.TransientScreen(ctx, s, detect.NewPromptLimit, func() bool { return s.Text().End <= left.End }); err != nil {
		return err
	}
	return s.ReadScreen(ctx)
}

// erasure returns the escape sequences that take some typed lines off the screen, along with what lies between them and the
// upper lines of their prompt. The cursor must be on the last line of text, which is the next prompt. It is left
// at the same place in that prompt. left is the text without those lines. ok is false if they are not all on the screen.
func erasure(text terminal.Text, typed ...string) (sequences string, left terminal.Text, ok bool) {
	prompt := text.End - 1
	top := max(prompt-int64(2*output.PromptLines*len(typed)), text.ScreenTop, text.Start)
	from := prompt - 1
	for ; from >= top; from-- {
		if _, ok = output.FindEcho(text, from, from, output.EchoOf(typed[0])); ok {
			break
		}
	}
	if !ok {
		return "", text, false
	}
	// If the two prompts have the same line above them, all that lies between is a repeat. Otherwise the new one needs its upper lines.
	to := prompt
	if from == text.Start || !detect.Resembles(text.Line(from-1), text.Line(prompt-1)) {
		last, _ := output.FindEcho(text, from, prompt-1, output.EchoOf(typed[len(typed)-1]))
		to = min(max(last.After.Line, from+1), prompt)
	}
	rows := func(from, to int64) (n int) {
		for line := from; line < to; line++ {
			n += terminal.RowsOf(text.Line(line), text.Columns)
		}
		return n
	}
	left = text
	left.Lines, left.End = slices.Concat(text.Lines[:from-text.Start], text.Lines[to-text.Start:]), text.End-(to-from)
	const saveCursor, up, deleteRows, restoreCursor = "\x1b7", "\x1b[%dA", "\x1b[%dM", "\x1b8"
	return fmt.Sprintf(saveCursor+up+deleteRows+restoreCursor+up, rows(from, text.End)-1, rows(from, to), rows(from, to)), left, true
}
