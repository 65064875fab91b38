package shell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A hook is loaded after the person's rc files, so it can put back what those have changed. On macOS
// they include path_helper, which moves every inherited entry of PATH behind /usr/bin.

// shellsOwn are the variables that a shell keeps itself. In zsh, setting the first five changes its user.
var shellsOwn = []string{"UID", "EUID", "GID", "EGID", "USERNAME", "PWD", "SHLVL"}

// environment returns the code that applies a hook's Virtualenv and Env.
//
// preferVirtualenv is a format that takes the environment's directory and that of its programs. It puts those
// first on PATH, unless an rc file has activated another. export's line must let the script go on if the variable is read-only.
func (h Hook) environment(quote func(string) string, preferVirtualenv string, export func(name, value string) string) (code string) {
	if h.Virtualenv != "" {
		code = fmt.Sprintf(preferVirtualenv+"\n", quote(h.Virtualenv), quote(filepath.Join(h.Virtualenv, "bin")))
	}
	for _, entry := range h.Env {
		if name, value, _ := strings.Cut(entry, "="); !slices.Contains(shellsOwn, name) {
			code += export(name, value) + "\n"
		}
	}
	return code
}

// ActiveVirtualenv returns the Python environment that is active in env, or "".
func ActiveVirtualenv(env []string) string {
	dir, _ := lookUp("VIRTUAL_ENV", env)
	path, _ := lookUp("PATH", env)
	if dir == "" || !slices.Contains(filepath.SplitList(path), filepath.Join(dir, "bin")) {
		return ""
	}
	return dir
}

// lookUp returns the value that a variable has in env, where the last entry for a name counts.
func lookUp(name string, env []string) (value string, ok bool) {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}
