package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/session"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/home"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// errHookAsks means that the shell has been set up, and one of the person's own hooks now waits for an answer.
var errHookAsks = errors.New("a hook of the person's is asking a question")

// SetUpNew has the shell of a new terminal take on the directory and environment of spec, where its backend could not.
func SetUpNew(ctx context.Context, k *session.Keyboard, spec terminal.Spec) error {
	sh, err := foregroundShell(k.Session, false)
	if err != nil {
		return err
	}
	if err := requireEmptyPrompt(ctx, k, sh, false); err != nil {
		return err
	}
	if err := setUpShell(ctx, k, sh, spec); !errors.Is(err, errHookAsks) { // the terminal is open, and the caller can answer
		return err
	}
	return k.Session.ReadScreen(ctx)
}

// setUpShell types the line that gives the hook to a shell at an empty prompt. It also has the shell
// take on the directory and environment of spec. It returns at the next prompt, with the line erased.
func setUpShell(ctx context.Context, k *session.Keyboard, sh store.Shell, spec terminal.Spec) error {
	s, name := k.Session, k.Session.Journal.Name()
	hook, err := s.Call.Journals.NewHook(name, s.Backend.Traits().Marks)
	if err != nil {
		return err
	}
	if hook.Env = spec.Env; s.Record.Owned { // the shell started with these, but an rc file may have set its own
		hook.Env = append(terminal.PagersOffExcept(s.Record.Env), spec.Env...)
	}
	path, err := newScriptPath(s, os.Getpid())
	if err != nil {
		return err
	}
	answer := path + ".answer"
	defer os.Remove(path)
	defer os.Remove(answer)
	// The answer file is made here because, under noclobber, zsh appends only to a file that exists.
	script := sh.Dialect.SetupScript(hook, s.Procs.Shell.PID, spec.Dir, answer)
	if err := errors.Join(os.WriteFile(answer, nil, 0o600), os.WriteFile(path, []byte(script), 0o600)); err != nil {
		return home.Unwritable(err)
	}
	if err := s.Record.Update(func(r *store.Record) { r.Journal = name }); err != nil {
		return err
	}

	line, promptBefore := erasable(k, sh.SetupLine(path)), s.Journal.Log().Shell(s.Procs.Shell.PID).Prompt
	promptEnd := s.Text().End
	// Each step is slow enough here for the person to type before the next. Their keys are cut, and pasted back afterwards.
	if s.Abilities().Costly && sh.Editing && !s.Record.Owned {
		cut, paste := sh.Dialect.KeysAroundSetup()
		k.Pending += cut
		defer func() { k.Pending += paste }()
	}
	// One write will do even for fish, which has no suggestion to make for this line.
	delivery, pressErr := k.Press(ctx, strings.Join(sh.Submit(line), ""))
	if delivery == session.NotTyped {
		return pressErr
	}
	// Wait even if ctx ends: the files must not be removed before the shell has read them.
	if err := awaitSetup(context.WithoutCancel(ctx), s, answer, promptBefore); err != nil {
		return cmp.Or(pressErr, err)
	}
	if err := tidyHistory(ctx, k); err != nil {
		return err
	}
	return eraseLines(ctx, s, promptEnd, line)
}

// tidyHistory has a shell that asks for it enter a blank line, and waits for the next prompt.
func tidyHistory(ctx context.Context, k *session.Keyboard) error {
	s, before := k.Session, k.Session.Hook()
	if !before.Can.Tidies {
		return nil
	}
	got, err := newRequest(journal.Tidy).ask(ctx, k)
	if got.Answer != journal.Tidied {
		return err // the person has begun to type, and their line will do the same
	}
	return settle.PromptAfter(ctx, s, before.Prompt)
}

// newScriptPath returns a path for a file that the shell is to read. It is swept away once the process owner has ended.
func newScriptPath(s *session.Session, owner int) (string, error) {
	dir := s.Call.Home.Run()
	return filepath.Join(dir, home.ScratchName(owner)), home.MakePrivate(dir)
}

// awaitSetup waits for a set-up script to run, and for the prompt that follows promptBefore.
func awaitSetup(ctx context.Context, s *session.Session, answer, promptBefore string) error {
	var loaded, stuck bool
	readAnswer := func() bool {
		text, _ := os.ReadFile(answer) // it is empty until the script has run
		loaded, stuck = shell.ParseSetupAnswer(string(text))
		return loaded
	}
	if _, err := settle.Until(ctx, s, detect.SetupLimit, readAnswer); err != nil || !loaded {
		return errNoAnswer(s)
	}
	var hooks detect.Startup
	hasNewPrompt := func() bool { return s.Hook().Prompt != "" && s.Hook().Prompt != promptBefore }
	err := settle.Process(ctx, s, detect.SlowHookLimit, func(o detect.Observation) bool {
		return hasNewPrompt() && !o.MayBeBeforePrompt() || hooks.HasStoppedToAsk(o)
	})
	switch readAnswer(); {
	case stuck:
		return errors.New("the shell could not change to that directory")
	case err != nil || hasNewPrompt():
		return err
	case s.Procs.Foreground.LooksIdle():
		return errNoAnswer(s)
	}
	return errHookAsks
}
