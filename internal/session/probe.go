package session

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// Where no hook can be asked what a line holds, termpilot types a few characters there, and sees what the screen shows.

// showsEmptyPrompt reports whether a shell's prompt is known to be empty without a probe.
// With no line editor, keys that were typed during the last command are on the line, and do not show there.
func (s *Session) showsEmptyPrompt(sh shell.Shell) bool {
	return s.screen().AtEmptyPrompt() && (sh.Editing || s.text.Typing == terminal.NoKeys || s.text.Typing == terminal.Entered)
}

// rememberPrompt saves that a line is a shell's main prompt with nothing typed at it.
func (s *Session) rememberPrompt(line string) error {
	hash := detect.PromptHash(line)
	if slices.Contains(s.record.Prompts, hash) {
		return nil
	}
	return s.update(func(r *store.Record) { r.Prompts = appendRecent(r.Prompts, hash) })
}

// probe types a [shell.Probe], reads what that shows, and erases it again: at once, or at a line editor's empty prompt with the next keys.
func (k *Keyboard) probe(ctx context.Context, sh shell.Shell) (found shell.Finding, shown bool, err error) {
	s := k.session
	if why := s.text.Unreadable; why != "" {
		return found, false, problem.Wrap("the prompt in %s cannot be checked: %s", problem.ID(s.id), why)
	}
	probe := sh.Probe(s.screen().Tail(detect.RecentLines))
	read := func() (shell.Finding, bool) { return probe.Read(s.screen().Tail(detect.RecentLines), s.text.Columns) }
	shows := func() bool {
		_, shown := read()
		return shown
	}
	keys, erase := probe.Keys()
	k.lineBeforeProbe = s.text.Last()
	delivery, pressErr := k.pressAndRead(ctx, keys)
	if delivery == NotTyped {
		return found, false, pressErr
	}

	ctx = context.WithoutCancel(ctx) // the probe must be erased, whatever happens
	_, err = s.awaitScreen(ctx, detect.EchoLimit, screenRead{skipLedger: true}, shows)
	if found, shown = read(); pressErr != nil && !shown { // there may be nothing to erase
		return found, false, pressErr
	}
	if found.Noise {
		erase += shell.KillLine
	}
	k.owed = cmp.Or(found.Erase, erase)
	if found.Tidy != "" {
		_ = s.call.system().Print(s.status.Job.TTY, found.Tidy) // at worst, ^R stays on the screen
	}
	if err == nil && shown && !found.HalfTyped && !found.NoEditor && sh.Editing {
		return found, shown, nil
	}
	err = errors.Join(err, k.press(ctx, ""))
	if err == nil && shown && !found.NoEditor {
		// Some backends only queue what is sent. Return with the line as it was, if that can be seen.
		_, _ = s.awaitScreen(ctx, detect.EchoLimit, screenRead{skipLedger: true}, func() bool { return !shows() })
	}
	return found, shown, err
}

// requireMainPrompt refuses if an empty line is not the shell's main prompt, but the question of a builtin such as `read -e` or `vared`.
func (k *Keyboard) requireMainPrompt(ctx context.Context, d shell.Dialect) error {
	s := k.session
	keys, read := d.PromptTest()
	if keys == "" {
		return nil
	}
	if delivery, err := k.pressKeys(ctx, keys); delivery == NotTyped {
		return err
	}
	k.owed = shell.KillLine
	var isMainPrompt bool
	seen, err := s.awaitScreen(context.WithoutCancel(ctx), detect.EchoLimit, screenRead{skipLedger: true}, func() (seen bool) {
		isMainPrompt, seen = read(s.text.CaretLine().Text())
		return seen
	})
	if err != nil || seen && isMainPrompt {
		return err
	}
	return busy("%s is not at its main prompt: a builtin such as read or vared is asking the person for a line", problem.ID(s.id)).
		With(problem.NothingRun).
		Then(problem.Wait, problem.Say("if you can see that it is the shell's prompt, pass %s", problem.Argument("assume_shell")))
}
