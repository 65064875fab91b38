package terminal

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// powerShell is the only shell that termpilot uses on Windows.
const powerShell = "pwsh"

// ShellNote tells an agent which shell to expect, where that is known beforehand. It ends in a space.
const ShellNote = "They run PowerShell 7 on Windows. "

// PagersOff holds the variables that keep programs from waiting in a pager that nobody is
// there to read. Windows has no cat, but git and gh take that word to mean no pager.
var PagersOff = []string{"GIT_PAGER=cat", "GH_PAGER=cat", "AWS_PAGER="}

// programDirs are where PowerShell's installer and the Microsoft Store put it.
var programDirs = []string{os.Getenv("ProgramFiles") + `\PowerShell\7\`, os.Getenv("LOCALAPPDATA") + `\Microsoft\WindowsApps\`}

// ProgramName returns the name of the program at path, in lower case and without .exe.
func ProgramName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
}

// CheckShell fails for a shell, given by its [ProgramName], that termpilot does not use on this system.
func CheckShell(name string) error {
	if name != powerShell {
		return fmt.Errorf("%.40s is not available as a shell on Windows, where termpilot uses only PowerShell 7 (%s)", name, powerShell)
	}
	return nil
}

// Program returns the path of the spec's shell, or only its name if it is not installed. SHELL does not count, since Git for Windows sets that.
func (s Spec) Program() string {
	found, _ := FindProgram(powerShell) // starting it will give the reason
	return cmp.Or(s.Shell, found, powerShell)
}

// withDefaults puts the user's usual variables in front of env, where its own override them. Some
// clients pass on only a few, and without PATHEXT PowerShell would open each program in a new window.
func withDefaults(env []string) []string {
	var user windows.Token
	if windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_QUERY|windows.TOKEN_DUPLICATE|windows.TOKEN_IMPERSONATE, &user) != nil {
		return env
	}
	defer user.Close()
	usual, _ := user.Environ(false) // without them, env is all that there is
	return append(usual, env...)
}
