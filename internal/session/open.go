package session

import (
	"context"
	"errors"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// Open starts a terminal. The caller must then call [Session.Adopt], or close it.
func (c *Call) Open(ctx context.Context, b terminal.Backend, spec terminal.Spec) (*Session, error) {
	c.Prune(ctx, b)
	if chooser, ok := b.(terminal.ShellChooser); ok && spec.Shell == "" {
		spec.Shell = chooser.DefaultShell(ctx, spec)
	}
	journalName := c.manager.addHook(&spec, b.Traits())
	info, err := b.Open(ctx, spec)
	s := c.newSession(b, info)
	s.record.Journal = journalName
	if err == nil {
		return s, nil
	}
	c.manager.journalDir(journalName).Remove()
	return nil, problem.Wrap("opening a terminal: %w", err)
}

// Adopt records a new terminal as one of termpilot's, and brings its shell to a prompt in the right directory.
func (s *Session) Adopt(ctx context.Context, r OpenRequest, spec terminal.Spec) error {
	env := s.call.manager.rememberEnv(s.id, r.Env)
	err := s.update(func(record *store.Record) {
		record.Owned, record.Name, record.Tags, record.Env, record.Journal = true, r.Name, r.Tags, env, s.record.Journal
	})
	if err != nil {
		return err
	}
	if err := s.awaitFirstPrompt(ctx); err != nil {
		return err
	}
	if err := s.shareJournal(); err != nil {
		return err
	}
	if !s.traits.Spawns {
		k, err := s.Lock(ctx)
		if err != nil {
			return err
		}
		defer k.Unlock()
		// Without a cwd or env, this only turns pagers off, and the terminal is of use even if it fails.
		if err := k.applyDirAndEnv(ctx, spec); err != nil && (r.Cwd != "" || len(r.Env) > 0) {
			return problem.Wrap("the new terminal could not be given its cwd or env, and was closed again: %w", err)
		}
	}
	return s.recordPromptHelpers()
}

// awaitFirstPrompt waits for a new shell's prompt, or for its rc files to ask a question.
func (s *Session) awaitFirstPrompt(ctx context.Context) error {
	if err := s.ReadScreen(ctx); err != nil {
		return err
	}
	var startup detect.Startup
	if err := s.awaitProcess(ctx, min(detect.RCFilesLimit, s.call.settings.MaxWait()), startup.IsOver); err != nil {
		return err
	}
	// `termpilot shell` makes a journal itself, and gives it an alias.
	if startedWithHook := s.record.Journal != "" || s.journalDir().Resolve() != s.journalDir(); startedWithHook && s.status.Foreground.LooksIdle() {
		if err := s.awaitHook(ctx); err != nil {
			return err
		}
	}
	if !s.abilities().HidesPrompt {
		if err := s.ReadScreen(ctx); err != nil {
			return err
		}
		showsAnything := func() bool { return s.text.End > 0 || s.text.Info.Exited }
		if _, err := s.awaitScreen(ctx, detect.NewPromptLimit, screenRead{}, showsAnything); err != nil {
			return err
		}
	}
	if s.text.Info.Exited {
		return errors.New("the new shell ended at once, so no terminal was left open; check the shell and its rc files")
	}
	return nil
}

// applyDirAndEnv has the shell apply the directory and environment that its backend could not.
func (k *Keyboard) applyDirAndEnv(ctx context.Context, spec terminal.Spec) error {
	sh, err := k.session.foregroundShell(false)
	if err != nil {
		return err
	}
	if err := k.requireEmptyPrompt(ctx, sh, false); err != nil {
		return err
	}
	if err := k.setUpShell(ctx, sh, spec); !errors.Is(err, errHookAsks) { // the terminal is open, and the caller can answer
		return err
	}
	return k.session.ReadScreen(ctx)
}

// recordPromptHelpers notes the subshells that a new shell's rc files have left running. They
// serve its prompt, and are not work that closing the terminal would lose.
func (s *Session) recordPromptHelpers() error {
	var groups []int
	jobs, _ := s.backgroundJobs() // if they cannot be listed, none is excused
	for _, job := range jobs {
		if job.IsSubshell() {
			groups = append(groups, job.Group)
		}
	}
	if groups == nil {
		return nil
	}
	return s.update(func(r *store.Record) { r.Helpers = groups })
}
