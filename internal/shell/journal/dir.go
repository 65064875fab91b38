// Package journal holds the two files through which termpilot and a shell's hook talk.
//
// The hook appends a line to the journal when a command starts, when it ends, and at each
// prompt; [Log] is what those lines say. termpilot writes a [Request], and the hook answers it.
// Package shell has the hooks.
//
// Each terminal has a [Dir] of its own, which all its shells share.
package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"termpilot/internal/state/home"
)

// The files in a [Dir]. The hooks know these names too.
const (
	journalFile = "journal"
	requestFile = "request"
	// historyFile is where bash's hook puts the history's newest entry, to read it back without starting a process.
	historyFile = "newest"
	// clockFile is never written. fish's hook tells the time by its age.
	clockFile = "clock"
	// shortenedFile is the journal's replacement, while a hook is writing that.
	shortenedFile = journalFile + ".new"
	// isolatedFile is the script in which the PowerShell with some process id runs a command.
	isolatedFile = "isolated-%d.ps1"
	// nushellFile is what the nushell hook with some name knows of its present command.
	nushellFile = "nu-%s"
	// machineFile says whose process table the journal's process ids are from. No hook uses it.
	machineFile = "machine"
)

// A Dir is the path of one terminal's directory.
type Dir string

// File returns the path of a file in the directory.
func (d Dir) File(name string) string { return filepath.Join(string(d), name) }

// Create makes the directory and the files that a hook writes to, unless they are there.
// A hook never creates them: it could not make them private, and must fall silent once they are deleted.
func (d Dir) Create() error {
	if err := home.MakePrivate(filepath.Dir(string(d))); err != nil {
		return err
	}
	if err := home.MakePrivate(string(d)); err != nil {
		return err
	}
	for _, name := range []string{journalFile, historyFile, clockFile} {
		f, err := os.OpenFile(d.File(name), os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return home.Unwritable(err)
		}
		_ = f.Close() // nothing was written
	}
	_ = os.WriteFile(d.File(machineFile), []byte(machine()), 0o600) // without it, the directory counts as this machine's
	return nil
}

// machine names the process table that this process sees. It is "" but on Linux, where containers and hosts often share a home directory.
var machine = sync.OnceValue(func() string {
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if err != nil {
		return ""
	}
	host, _ := os.Hostname() // the namespace alone still tells a container from its host
	return host + " " + namespace
})

// IsForeign reports whether the directory was made on another host or in another container, so that its shells cannot be seen from here.
func (d Dir) IsForeign() bool {
	made, _ := home.ReadFile(d.File(machineFile)) // without one, the directory counts as this machine's
	return len(made) > 0 && string(made) != machine()
}

// Alias gives the directory another name in its parent, in the place of any directory that has that name.
// Call [Dir.Resolve] to use it.
func (d Dir) Alias(name string) error {
	alias := Dir(filepath.Join(filepath.Dir(string(d)), name))
	alias.Remove()
	return home.Unwritable(writeAlias(filepath.Base(string(d)), string(alias)))
}

// Resolve returns the directory that d is an alias of, or else d.
func (d Dir) Resolve() Dir {
	if name, err := readAlias(string(d)); err == nil {
		return Dir(filepath.Join(filepath.Dir(string(d)), name))
	}
	return d
}

// Remove deletes the directory. What a failure leaves behind is swept away later.
func (d Dir) Remove() { _ = os.RemoveAll(string(d)) }

// Prompts returns the number of prompts that have been recorded since the journal was last shortened.
func (d Dir) Prompts() int {
	data, _ := os.ReadFile(d.File(journalFile)) // a journal that cannot be read cannot be shortened either
	return bytes.Count(data, []byte("\n"+promptLine+"\t"))
}

func (d Dir) appendTo(name, line string) error {
	f, err := os.OpenFile(d.File(name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line + "\n")
	return errors.Join(err, f.Close())
}
