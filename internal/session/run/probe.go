package run

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// Where no hook can be asked what a line holds, termpilot types a few characters there, and sees what the screen shows.

// showsEmptyPrompt reports whether a shell's prompt is known to be empty without a probe.
// With no line editor, keys that were typed during the last command are on the line, and do not show there.
func showsEmptyPrompt(s *session.Session, sh shell.Shell) bool {
	return s.Screen().AtEmptyPrompt() && (sh.Editing || s.Text().Typing == terminal.NoKeys || s.Text().Typing == terminal.Entered)
}

// rememberPrompt saves that a line is a shell's main prompt with nothing typed at it.
func rememberPrompt(s *session.Session, line string) error {
	hash := detect.PromptHash(line)
	if slices.Contains(s.Record.Prompts, hash) {
		return nil
	}
	return s.Record.Update(func(r *store.Record) { r.RememberPrompt(hash) })
}

// probe types a [shell.Probe], reads what that shows, and erases it. At a line editor's empty prompt, that waits for the next keys.
func probe(ctx context.Context, k *session.Keyboard, sh shell.Shell) (found shell.Finding, shown bool, err error) {
	s := k.Session
	if why := s.Text().Unreadable; why != "" {
		return found, false, problem.Wrap("the prompt in %s cannot be checked: %s", problem.ID(s.ID), why)
	}
	probe := sh.Probe(s.Screen().Tail(detect.RecentLines))
	read := func() (shell.Finding, bool) { return probe.Read(s.Screen().Tail(detect.RecentLines), s.Text().Columns) }
	shows := func() bool {
		_, shown := read()
		return shown
	}
	keys, erase := probe.Keys()
	k.LineBeforeProbe = s.Text().Last()
	delivery, pressErr := k.PressAndRead(ctx, keys)
	if delivery == session.NotTyped {
		return found, false, pressErr
	}

	ctx = context.WithoutCancel(ctx) // the probe must be erased, whatever happens
	_, err = settle.TransientScreen(ctx, s, detect.EchoLimit, shows)
	if found, shown = read(); pressErr != nil && !shown { // there may be nothing to erase
		return found, false, pressErr
	}
	if found.Noise {
		erase += shell.KillLine
	}
	k.Pending = cmp.Or(found.Erase, erase)
	if found.Tidy != "" {
		_ = s.Call.System.Print(s.Procs.Job.TTY, found.Tidy) // at worst, ^R stays on the screen
	}
	if err == nil && shown && !found.HalfTyped && !found.NoEditor && sh.Editing {
		return found, shown, nil
	}
	_, eraseErr := k.Press(ctx, "")
	err = errors.Join(err, eraseErr)
	if err == nil && shown && !found.NoEditor {
		// Some backends only queue what is sent. Return with the line as it was, if that can be seen.
		_, _ = settle.TransientScreen(ctx, s, detect.EchoLimit, func() bool { return !shows() })
	}
	return found, shown, err
}

// requireMainPrompt refuses if an empty line is not the shell's main prompt, but the question of a builtin such as `read -e` or `vared`.
func requireMainPrompt(ctx context.Context, k *session.Keyboard, d shell.Dialect) error {
	s := k.Session
	keys, read := d.PromptTest()
	if keys == "" {
		return nil
	}
	if delivery, err := k.Press(ctx, keys); delivery == session.NotTyped {
		return err
	}
	k.Pending = shell.KillLine
	var isMainPrompt bool
	seen, err := settle.TransientScreen(context.WithoutCancel(ctx), s, detect.EchoLimit, func() (seen bool) {
		isMainPrompt, seen = read(s.Text().CaretLine().Text())
		return seen
	})
	if err != nil || seen && isMainPrompt {
		return err
	}
	return session.Busy("%s is not at its main prompt: a builtin such as read or vared is asking the person for a line", problem.ID(s.ID)).
		With(problem.NothingRun).
		Then(problem.Wait, problem.Say("if you can see that it is the shell's prompt, pass %s", problem.Argument("assume_shell")))
}
