package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/poll"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/home"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// errHookAsks means that the shell has been set up, and one of the person's own hooks now waits for an answer.
var errHookAsks = errors.New("a hook of the person's is asking a question")

// setUpShell types the line that gives the hook to a shell at an empty prompt. It also has the shell
// take on the directory and environment of spec. It returns at the next prompt, with the line erased.
func (k *Keyboard) setUpShell(ctx context.Context, sh store.Shell, spec terminal.Spec) error {
	s, name := k.session, k.session.journalName()
	hook, err := s.call.manager.newHook(name, s.traits.Marks)
	if err != nil {
		return err
	}
	if hook.Env = spec.Env; s.record.Owned { // the shell started with these, but an rc file may have set its own
		hook.Env = append(pagersOffExcept(s.record.Env), spec.Env...)
	}
	path, err := s.newScriptPath(os.Getpid())
	if err != nil {
		return err
	}
	answer := path + ".answer"
	defer os.Remove(path)
	defer os.Remove(answer)
	// The answer file is made here because, under noclobber, zsh appends only to a file that exists.
	if err := errors.Join(os.WriteFile(answer, nil, 0o600), os.WriteFile(path, []byte(sh.Dialect.SetupScript(hook, s.status.Shell.PID, spec.Dir, answer)), 0o600)); err != nil {
		return home.Unwritable(err)
	}
	if err := s.update(func(r *store.Record) { r.Journal = name }); err != nil {
		return err
	}

	line, promptBefore := k.erasable(sh.SetupLine(path)), s.log().Shell(s.status.Shell.PID).Prompt
	promptEnd := s.text.End
	// Each step is slow enough here for the person to type before the next. Their keys are cut, and pasted back afterwards.
	if s.abilities().Costly && sh.Editing && !s.record.Owned {
		cut, paste := sh.Dialect.KeysAroundSetup()
		k.owed += cut
		defer func() { k.owed += paste }()
	}
	k.guardOthers()
	// One write will do even for fish, which has no suggestion to make for this line.
	delivery, pressErr := k.pressKeys(ctx, strings.Join(sh.Submit(line), ""))
	if delivery == NotTyped {
		return pressErr
	}
	// Wait even if ctx ends: the files must not be removed before the shell has read them.
	if err := s.awaitSetup(context.WithoutCancel(ctx), answer, promptBefore); err != nil {
		return cmp.Or(pressErr, err)
	}
	if err := k.tidyHistory(ctx); err != nil {
		return err
	}
	return s.eraseLines(ctx, promptEnd, line)
}

// tidyHistory has a shell that asks for it enter a blank line, and waits for the next prompt.
func (k *Keyboard) tidyHistory(ctx context.Context) error {
	s, before := k.session, k.session.hookedShell()
	if !before.Can.Tidies {
		return nil
	}
	answer, err := k.ask(ctx, journal.Request{ID: shell.NewNonce(), Action: journal.Tidy}, ctx.Err, k.pressKey(ctx))
	if answer != journal.Empty {
		return err // the person has begun to type, and their line will do the same
	}
	return s.awaitPromptAfter(ctx, before.Prompt)
}

// newScriptPath returns a path for a file that the shell is to read. It is swept away once the process owner has ended.
func (s *Session) newScriptPath(owner int) (string, error) {
	dir := s.call.manager.home.Run()
	return filepath.Join(dir, home.ScratchName(owner)), home.MakePrivate(dir)
}

// awaitSetup waits for a set-up script to run, and for the prompt that follows promptBefore.
func (s *Session) awaitSetup(ctx context.Context, answer, promptBefore string) error {
	var loaded, stuck bool
	readAnswer := func() bool {
		text, _ := os.ReadFile(answer) // it is empty until the script has run
		loaded, stuck = shell.ParseSetupAnswer(string(text))
		return loaded
	}
	if _, err := s.poll(ctx, detect.SetupLimit, readAnswer); err != nil || !loaded {
		return s.errNoAnswer()
	}
	var hooks detect.Startup
	hasNewPrompt := func() bool { return s.hookedShell().Prompt != "" && s.hookedShell().Prompt != promptBefore }
	err := s.awaitProcess(ctx, detect.SlowHookLimit, func(o detect.Observation) bool {
		return hasNewPrompt() && !o.MayBeBeforePrompt() || hooks.HasStoppedToAsk(o)
	})
	switch readAnswer(); {
	case stuck:
		return errors.New("the shell could not change to that directory")
	case err != nil || hasNewPrompt():
		return err
	case s.status.Foreground.LooksIdle():
		return s.errNoAnswer()
	}
	return errHookAsks
}

// erasable returns a line of termpilot's own in a form that eraseLines can take off the screen, once it has been typed at this prompt.
func (k *Keyboard) erasable(line string) string {
	text := k.session.text
	prompt := text.Last()
	if k.owed != "" { // the screen still shows a probe
		prompt = k.lineBeforeProbe
	}
	return output.Erasable(prompt, line, text.Columns)
}

// eraseLines waits for the prompt that follows some lines of termpilot's own, and takes those off the screen if that is safe.
func (s *Session) eraseLines(ctx context.Context, promptEnd int64, lines ...string) error {
	unsaved := screenRead{skipLedger: true}
	hasNewPrompt := func() bool { return s.text.End > promptEnd && s.screen().LooksLikePrompt() }
	if _, err := s.awaitScreen(ctx, detect.NewPromptLimit, unsaved, hasNewPrompt); err != nil {
		return err
	}
	if !s.abilities().Costly { // a right-hand prompt comes a moment later
		if _, err := s.awaitScreen(ctx, detect.PromptDrawLimit, unsaved, func() bool { return s.screen().AtEmptyPrompt() }); err != nil {
			return err
		}
	}
	// Unless the last line is the prompt, the cursor may be anywhere. The alternate screen is some program's, such as a far tmux's.
	left := s.text
	if erasure, erased, ok := output.Erasure(s.text, lines...); ok && !s.text.Alternate && s.screen().AtEmptyPrompt() && s.call.system().Print(s.status.Job.TTY, erasure) == nil {
		left = erased
	}
	if can := s.abilities(); can.Costly { // what the screen shows is known, once it has caught up
		return cmp.Or(poll.Sleep(ctx, can.Lag), s.replaceText(ctx, left, screenRead{}))
	}
	if _, err := s.awaitScreen(ctx, detect.NewPromptLimit, unsaved, func() bool { return s.text.End <= left.End }); err != nil {
		return err
	}
	return s.ReadScreen(ctx)
}
