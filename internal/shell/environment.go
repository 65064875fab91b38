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
func (h Hook) environment(d Dialect) (code string) {
	if h.Virtualenv != "" { // unless an rc file has activated another
		format := `case ${VIRTUAL_ENV-}:$PATH in %[1]s:%[2]s:*) ;; %[1]s:*) PATH=%[2]s:$PATH ;; esac`
		if d == Fish {
			format = `if test "$VIRTUAL_ENV" = %[1]s; and test "$PATH[1]" != %[2]s; set -gx PATH %[2]s $PATH; end`
		}
		code = fmt.Sprintf(format+"\n", d.Quote(h.Virtualenv), d.Quote(filepath.Join(h.Virtualenv, "bin")))
	}
	for _, entry := range h.Env {
		if name, value, _ := strings.Cut(entry, "="); !slices.Contains(shellsOwn, name) {
			code += d.export(name, value)
		}
	}
	return code
}

// export returns the line that exports a variable. If that is read-only, the line does nothing, and the script goes on.
func (d Dialect) export(name, value string) string {
	if d == Fish {
		return fmt.Sprintf("set -gx %s %s 2>/dev/null\n", name, d.Quote(value))
	}
	export := fmt.Sprintf("%s=%s && %s export %[1]s", name, d.Quote(value), d.builtin())
	return fmt.Sprintf("%s eval %s 2>/dev/null || :\n", d.builtin(), d.Quote(export))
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
