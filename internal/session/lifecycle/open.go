// Package lifecycle opens and closes terminals, and clears away the files of those that have ended.
package lifecycle

import (
	"context"
	"errors"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/run"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// Open starts a terminal. The caller must then call [Adopt], or close it.
func Open(ctx context.Context, c *session.Call, b terminal.Backend, spec terminal.Spec) (*session.Session, error) {
	Prune(ctx, c, b)
	if multiplexer, ok := b.(terminal.Multiplexer); ok && spec.Shell == "" {
		spec.Shell = multiplexer.DefaultShell(ctx, spec)
	}
	// Failing this, the shell's first command will type the line that loads the hook, and report any failure.
	var journal string
	if traits := b.Traits(); traits.TakesArgs && shell.At(spec.Program()) != "" {
		start := hookedStart{spec.Program(), shell.Options{Login: spec.IsLogin()}, terminal.Environ(spec.Env), spec.Env, traits.Marks}
		spec.Args, spec.ShellEnv, journal = start.prepare(c.Journals)
	}
	info, err := b.Open(ctx, spec)
	if err != nil {
		c.Journals.Dir(journal).Remove()
		return nil, problem.Wrap("opening a terminal: %w", err)
	}
	s := c.NewSession(b, info)
	s.Record.Journal = journal
	return s, nil
}

// Adopt records a new terminal as one of termpilot's, and brings its shell to a prompt in the right directory.
func Adopt(ctx context.Context, s *session.Session, r Request, spec terminal.Spec) error {
	env, journal := s.Record.RememberEnv(r.Env), s.Record.Journal
	err := s.Record.Update(func(record *store.Record) {
		record.Owned, record.Name, record.Tags, record.Env, record.Journal = true, r.Name, r.Tags, env, journal
	})
	if err != nil {
		return err
	}
	if err := awaitFirstPrompt(ctx, s); err != nil {
		return err
	}
	if err := shareJournal(s); err != nil {
		return err
	}
	if !session.WasSpawned(s) {
		k, err := s.Lock(ctx)
		if err != nil {
			return err
		}
		defer k.Unlock()
		// Without a cwd or env, this only turns pagers off, and the terminal is of use even if it fails.
		if err := run.SetUpNew(ctx, k, spec); err != nil && (r.Cwd != "" || len(r.Env) > 0) {
			return problem.Wrap("the new terminal could not be given its cwd or env, and was closed again: %w", err)
		}
	}
	return recordPromptHelpers(s)
}

// awaitFirstPrompt waits for a new shell's prompt, or for its rc files to ask a question.
func awaitFirstPrompt(ctx context.Context, s *session.Session) error {
	if err := s.ReadScreen(ctx); err != nil {
		return err
	}
	var startup detect.Startup
	if err := settle.Process(ctx, s, min(detect.RCFilesLimit, s.Call.Settings.MaxWait()), startup.IsOver); err != nil {
		return err
	}
	// `termpilot shell` makes a journal itself, and gives it an alias.
	startedWithHook := s.Record.Journal != "" || s.Journal.Dir().Resolve() != s.Journal.Dir()
	if startedWithHook && s.Procs.Foreground.LooksIdle() {
		if err := settle.Hook(ctx, s); err != nil {
			return err
		}
	}
	if !s.Abilities().HidesPrompt {
		if err := s.ReadScreen(ctx); err != nil {
			return err
		}
		showsAnything := func() bool { return s.Text().End > 0 || s.Info().Exited }
		if _, err := settle.Screen(ctx, s, detect.NewPromptLimit, showsAnything); err != nil {
			return err
		}
	}
	if s.Info().Exited {
		return errors.New("the new shell ended at once, so no terminal was left open; check the shell and its rc files")
	}
	return nil
}

// shareJournal is for a shell that was started with the hook. It lets the rc line of a later shell in its terminal find the same journal.
func shareJournal(s *session.Session) error {
	name := s.Procs.RootName()
	if s.Record.Journal == "" || name == "" {
		return nil
	}
	var other journal.Reader
	if s.Journal.Log().Shells != nil || other.Read(s.Call.Journals.Dir(name)).Shells == nil {
		return s.Journal.Dir().Alias(name)
	}
	// An rc file has replaced the shell with one that got the hook from its own rc line.
	s.Journal.Dir().Remove()
	return s.Record.Update(func(r *store.Record) { r.Journal = name })
}

// recordPromptHelpers notes the subshells that a new shell's rc files have left running. They
// serve its prompt, and are not work that closing the terminal would lose.
func recordPromptHelpers(s *session.Session) error {
	var groups []int
	jobs, _ := s.BackgroundJobs() // if they cannot be listed, none is excused
	for _, job := range jobs {
		if job.IsSubshell() {
			groups = append(groups, job.Group)
		}
	}
	if groups == nil {
		return nil
	}
	return s.Record.Update(func(r *store.Record) { r.Helpers = groups })
}
