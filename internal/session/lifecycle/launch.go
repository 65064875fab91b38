package lifecycle

import (
	"os"
	"slices"

	"termpilot/internal/session"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/procs"
)

// This file gives a shell the hook as it starts.

// A hookedStart describes a shell that is to be started with the hook.
type hookedStart struct {
	program string
	options shell.Options
	env     []string
	// keep are the entries of env that the hook sets again, since an rc file may set its own, and macOS's path_helper reorders PATH.
	keep      []string
	invisible bool // the terminal takes invisible marks
}

// prepare makes a journal, and returns the arguments and extra variables that load a hook which writes to it. name is "" if that fails.
func (h hookedStart) prepare(journals session.Journals) (args, env []string, name string) {
	name = shell.NewNonce()
	hook, err := journals.NewHook(name, h.invisible)
	if err != nil {
		return nil, nil, ""
	}
	hook.Env, hook.Virtualenv = h.keep, shell.ActiveVirtualenv(h.env)
	start := hook.Start(h.program, h.options, h.env)
	for file, text := range start.Files {
		if err := os.WriteFile(journals.Dir(name).File(file), []byte(text), 0o600); err != nil {
			journals.Dir(name).Remove()
			return nil, nil, ""
		}
	}
	return start.Args, start.Env, name
}

// InitScript returns the hook for the shell that started this process, to be sourced from its rc file.
// If the journal cannot be made, the hook stays silent, and the first command in that terminal says why.
func InitScript(m *session.Manager, d shell.Dialect) string {
	table := procs.Take(m.System)
	name := session.NameFor(table.Root(os.Getpid()))
	if name == "" { // there is no terminal
		return shell.Hook{}.InitScript(d, nil)
	}
	var pids []int
	for _, p := range table.Ancestors() {
		pids = append(pids, p.PID)
	}
	hook, _ := m.Journals.NewHook(name, false)
	return hook.InitScript(d, pids)
}

// A Launch is the core's side of a shell that `termpilot shell` is to start: its hook, and the files that are kept about it.
type Launch struct {
	// Command and Env start the shell, with the hook if it can be given one.
	Command, Env []string

	manager *session.Manager
	name    string // of its journal, or "" if it starts with no hook
	alias   string
	reader  journal.Reader
}

// NewLaunch prepares a command to be started with the environment env. The entries in keep are set again after the shell's rc files.
// A program that is no shell, or that has unusual arguments, is left as it is.
func NewLaunch(m *session.Manager, command, env, keep []string) *Launch {
	l := &Launch{Command: command, Env: env, manager: m}
	if options, ok := shell.At(command[0]).ParseOptions(command[1:]); ok {
		if args, extra, name := (hookedStart{command[0], options, env, keep, true}).prepare(m.Journals); name != "" {
			l.Command, l.Env, l.name = slices.Concat(command[:1], args), slices.Concat(env, extra), name
		}
	}
	return l
}

// Started gives the journal the name by which other processes will look for it.
func (l *Launch) Started(pid int) {
	root, _ := l.manager.System.Process(pid)
	if l.alias = session.NameFor(root); l.name != "" && l.alias != "" {
		_ = l.manager.Journals.Dir(l.name).Alias(l.alias) // without it, an agent's first command adds the hook again
	}
}

// InheritLimit gives the terminal with an id any limit that the person has put on the one that this process runs in.
func (l *Launch) InheritLimit(id string) error {
	files := l.manager.Store
	outer := files.SharingOfRoot(session.NameFor(procs.Take(l.manager.System).Root(os.Getpid())))
	if outer == store.Unshared || outer == store.ReadOnly && files.Sharing(id) != store.Unshared {
		return files.SetSharing(id, outer, "")
	}
	return nil
}

// Dir returns the directory in which the shell's latest command left it, or "" if that is not on record.
func (l *Launch) Dir() string {
	return l.reader.Read(l.manager.Journals.Dir(l.name)).Latest().FinalDir
}

// Ended deletes the files of the terminal with an id.
func (l *Launch) Ended(id string) {
	l.manager.Journals.Dir(l.alias).Remove()
	l.manager.Journals.Dir(l.name).Remove()
	l.manager.Store.Forget(id)
}
