package session

import (
	"os"
	"slices"

	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/procs"
)

// A Launch is the core's side of a shell that `termpilot shell` is to start: its hook, and the files that are kept about it.
type Launch struct {
	// Command and Env start the shell, with the hook if it can be given one.
	Command, Env []string

	manager *Manager
	name    string // of its journal, or "" if it starts with no hook
	alias   string
	reader  journal.Reader
}

// NewLaunch prepares a command to be started with the environment env. The entries in keep are set again after the shell's rc files.
// A program that is no shell, or that has unusual arguments, is left as it is.
func (m *Manager) NewLaunch(command, env, keep []string) *Launch {
	l := &Launch{Command: command, Env: env, manager: m}
	if options, ok := shell.At(command[0]).ParseOptions(command[1:]); ok {
		var start shell.Start
		if start, l.name = m.hookedStart(command[0], options, env, keep, true); l.name != "" {
			l.Command, l.Env = slices.Concat(command[:1], start.Args), slices.Concat(env, start.Env)
		}
	}
	return l
}

// Started gives the journal the name by which other processes will look for it.
func (l *Launch) Started(pid int) {
	root, _ := l.manager.system.Process(pid)
	if l.alias = journalNameFor(root); l.name != "" && l.alias != "" {
		_ = l.manager.journalDir(l.name).Alias(l.alias) // without it, an agent's first command adds the hook again
	}
}

// InheritLimit gives the terminal with an id any limit that the person has put on the one that this process runs in.
func (l *Launch) InheritLimit(id string) error {
	files := l.manager.store
	outer := files.SharingOfRoot(journalNameFor(procs.Take(l.manager.system).Root(os.Getpid())))
	if outer == store.Unshared || outer == store.ReadOnly && files.Sharing(id) != store.Unshared {
		return files.SetSharing(id, outer, "")
	}
	return nil
}

// Dir returns the directory in which the shell's latest command left it, or "" if that is not on record.
func (l *Launch) Dir() string {
	return l.reader.Read(l.manager.journalDir(l.name)).Latest().FinalDir
}

// Ended deletes the files of the terminal with an id.
func (l *Launch) Ended(id string) {
	l.manager.journalDir(l.alias).Remove()
	l.manager.journalDir(l.name).Remove()
	l.manager.store.Forget(id)
}
