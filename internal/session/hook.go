package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"termpilot/internal/detect"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// A terminal's journal is named for the first process on its tty, which `termpilot init` can find
// without knowing the terminal's id. A shell that termpilot starts needs its journal before it has
// a process, so that has a random name, and gets the other as an alias. Either way the name is saved in the record at its first use.

func journalNameFor(root procs.Process) string {
	if root.PID == 0 {
		return ""
	}
	return fmt.Sprintf("%d.%d", root.PID, root.Started)
}

// journalDir returns the directory with a name. For "" that is one which never exists.
func (m *Manager) journalDir(name string) journal.Dir {
	return journal.Dir(filepath.Join(m.home.Journals(), filepath.Base(cmp.Or(name, "none"))))
}

// journalName returns "" for a terminal that has never had a journal, and has no process here to name one for.
func (s *Session) journalName() string {
	if s.record.Journal == "" && s.foundJournal == "" {
		s.foundJournal = s.rootJournalName()
	}
	return cmp.Or(s.record.Journal, s.foundJournal)
}

func (s *Session) rootJournalName() string {
	if s.status.Shell.PID == 0 {
		return ""
	}
	return journalNameFor(s.table.Root(s.status.Shell.PID))
}

// shareJournal is for a shell that was started with the hook. It lets the rc line of a later shell in its terminal find the same journal.
func (s *Session) shareJournal() error {
	name := s.rootJournalName()
	if s.record.Journal == "" || name == "" {
		return nil
	}
	var r journal.Reader
	if s.log().Shells != nil || r.Read(s.call.manager.journalDir(name)).Shells == nil {
		return s.journalDir().Alias(name)
	}
	// An rc file has replaced the shell with one that got the hook from its own rc line.
	s.journalDir().Remove()
	return s.update(func(r *store.Record) { r.Journal = name })
}

func (s *Session) journalDir() journal.Dir { return s.call.manager.journalDir(s.journalName()) }

// log returns what the terminal's journal says now.
func (s *Session) log() journal.Log {
	if s.journalName() == "" {
		return journal.Log{}
	}
	return s.journal.Read(s.journalDir())
}

// logOf is log while the foreground is still being worked out. It finds the journal by a process on the terminal's tty.
func (s *Session) logOf(p procs.Process) journal.Log {
	if s.journalName() == "" {
		s.foundJournal = journalNameFor(s.table.Root(p.PID))
	}
	return s.log()
}

// hasHook reports whether a process is a shell that has the hook. The process table shows that, unless the hook can set no signal handler.
func (s *Session) hasHook(p procs.Process) bool {
	return p.Hooked || p.Dialect().Traits().SetsNoHandler && s.log().Shell(p.PID).IsHookOf(p.Program())
}

// hookedShell returns what the journal says of the shell nearest to the foreground, or the zero Shell if that has no hook.
func (s *Session) hookedShell() journal.Shell {
	if !s.hasHook(s.status.Shell) {
		return journal.Shell{}
	}
	if sh := s.log().Shell(s.status.Shell.PID); sh.Prompt != "" {
		return sh
	}
	return journal.Shell{}
}

// awaitHook gives a hook that should be there a moment to report its prompt. fish looks idle before it has.
func (s *Session) awaitHook(ctx context.Context) error {
	if s.hookedShell().Stage != detect.NoHook {
		return nil
	}
	_, err := s.poll(ctx, detect.NewPromptLimit, func() bool {
		s.readProcess()
		return s.hookedShell().Stage != detect.NoHook
	})
	return cmp.Or(err, s.ReadScreen(ctx))
}

func (s *Session) report() detect.Report {
	sh := s.hookedShell()
	return detect.Report{Stage: sh.Stage, SeesStarts: sh.Can.Records && sh.Can.BashVersion == 0, IsPlain: sh.Can.IsPlain}
}

// newHook creates a journal unless it is there, and returns the hook that writes to it.
func (m *Manager) newHook(name string, invisible bool) (shell.Hook, error) {
	if name == "" {
		return shell.Hook{}, errors.New("the terminal's first process cannot be found")
	}
	dir := m.journalDir(name).Resolve()
	err := dir.Create()
	return shell.Hook{Dir: string(dir), Settings: m.home.ConfigFile(), Prompts: dir.Prompts(), Invisible: invisible}, err
}

// InitScript returns the hook for the shell that started this process, to be sourced from its rc file.
// If the journal cannot be made, the hook stays silent, and the first command in that terminal says why.
func (m *Manager) InitScript(d shell.Dialect) string {
	table := procs.Take(m.system)
	var pids []int
	for _, p := range table.Ancestors() {
		pids = append(pids, p.PID)
	}
	name := journalNameFor(table.Root(os.Getpid()))
	if name == "" { // there is no terminal
		return shell.Hook{}.InitScript(d, nil)
	}
	hook, _ := m.newHook(name, false)
	return hook.InitScript(d, pids)
}

// addHook changes spec so that its shell starts with the hook, and returns the name of the
// journal. That is "" if it cannot be done; the shell's first command will then try a typed line, and report any failure.
func (m *Manager) addHook(spec *terminal.Spec, traits terminal.Traits) (name string) {
	if !traits.TakesArgs || shell.At(spec.Program()) == "" {
		return ""
	}
	start, name := m.hookedStart(spec.Program(), shell.Options{Login: spec.IsLogin()}, terminal.Environ(spec.Env), spec.Env, traits.Marks)
	spec.Args, spec.ShellEnv = start.Args, start.Env
	return name
}

// hookedStart makes a journal, and returns the way to start a shell with a hook that writes to it. name is "" if that fails.
// env is the shell's environment. The hook sets the entries in keep again, since an rc file may set its own, and macOS's path_helper reorders PATH.
func (m *Manager) hookedStart(program string, o shell.Options, env, keep []string, invisible bool) (start shell.Start, name string) {
	name = shell.NewNonce()
	hook, err := m.newHook(name, invisible)
	if err != nil {
		return shell.Start{}, ""
	}
	hook.Env, hook.Virtualenv = keep, shell.ActiveVirtualenv(env)
	start = hook.Start(program, o, env)
	for file, text := range start.Files {
		if err := os.WriteFile(m.journalDir(name).File(file), []byte(text), 0o600); err != nil {
			m.journalDir(name).Remove()
			return shell.Start{}, ""
		}
	}
	return start, name
}
