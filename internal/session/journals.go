package session

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/home"
	"termpilot/procs"
)

// Journals are the journals of all the terminals.
//
// A terminal's journal is named for the first process on its tty, which `termpilot init` can find without
// knowing the terminal's id. A shell that termpilot starts needs its journal before it has a process, so
// that has a random name, and gets the other as an alias. Either way the name is saved in the record at its first use.
type Journals struct{ home home.Home }

// NameFor returns the name of the journal for the first process on a tty, or "" for the zero Process.
func NameFor(root procs.Process) string {
	if root.PID == 0 {
		return ""
	}
	return fmt.Sprintf("%d.%d", root.PID, root.Started)
}

// Dir returns the directory of the journal with a name. For "" that is one which never exists.
func (j Journals) Dir(name string) journal.Dir {
	return journal.Dir(filepath.Join(j.home.Journals(), filepath.Base(cmp.Or(name, "none"))))
}

// NewHook creates a journal unless it is there, and returns the hook that writes to it.
// invisible says whether the hook is to mark the person's commands too.
func (j Journals) NewHook(name string, invisible bool) (shell.Hook, error) {
	if name == "" {
		return shell.Hook{}, errors.New("the terminal's first process cannot be found")
	}
	dir := j.Dir(name).Resolve()
	err := dir.Create()
	return shell.Hook{Dir: string(dir), Settings: j.home.ConfigFile(), Prompts: dir.Prompts(), Invisible: invisible}, err
}
