package terminal

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

const (
	// OnlyShell is the [Traits.OnlyShell] of this system's built-in terminals.
	OnlyShell = "pwsh"
	// ShellNote tells an agent which shell to expect, where that is known beforehand. It ends in a space.
	ShellNote = "They run PowerShell 7 on Windows. "
)

// PagersOff holds the variables that keep programs from waiting in a pager that nobody is
// there to read. Windows has no cat, but git and gh take that word to mean no pager.
var PagersOff = []string{"GIT_PAGER=cat", "GH_PAGER=cat", "AWS_PAGER="}

// programDirs are where PowerShell's installer and the Microsoft Store put it.
var programDirs = []string{os.Getenv("ProgramFiles") + `\PowerShell\7\`, os.Getenv("LOCALAPPDATA") + `\Microsoft\WindowsApps\`}

// ProgramName returns the name of the program at path, in lower case and without .exe.
func ProgramName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
}

// Program returns the path of the spec's shell, or only its name if it is not installed.
// SHELL does not count, since Git for Windows sets that.
func (s Spec) Program() string {
	found, _ := FindProgram(OnlyShell) // starting it will give the reason
	return cmp.Or(s.Shell, found, OnlyShell)
}

// withDefaults puts the user's usual variables in front of env, where its own override them. Some
// clients pass on only a few, and without PATHEXT PowerShell would open each program in a new window.
func withDefaults(env []string) []string {
	var user windows.Token
	const access = windows.TOKEN_QUERY | windows.TOKEN_DUPLICATE | windows.TOKEN_IMPERSONATE
	if windows.OpenProcessToken(windows.CurrentProcess(), access, &user) != nil {
		return env
	}
	defer user.Close()
	usual, _ := user.Environ(false) // without them, env is all that there is
	return append(usual, env...)
}
