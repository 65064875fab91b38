package shell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"termpilot/terminal"
)

// A hook is loaded after the person's rc files, so it can put back what those have changed. On macOS
// they include path_helper, which moves every inherited entry of PATH behind /usr/bin.

// shellsOwn are the variables that a shell keeps itself. In zsh, setting the first five changes its user.
var shellsOwn = []string{"UID", "EUID", "GID", "EGID", "USERNAME", "PWD", "SHLVL"}

// A shell that is started with the hook inherits a copy of each variable in Env, under its name with copyPrefix.
// The hook takes the value from that, so that its file holds no secret.
const copyPrefix = "__pilot_env_"

// isCopied reports whether an entry of Env reaches the hook as a copy.
func (h Hook) isCopied(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return h.inheritsEnv && value != "" && !slices.Contains(shellsOwn, name) && !slices.Contains(terminal.PagersOff, entry)
}

// An envSyntax is how a language sets variables. Its lines must let the script go on if a variable is read-only.
type envSyntax struct {
	quote func(string) string
	// preferVirtualenv is a format that takes a Python environment's directory and that of its programs.
	// It puts those first on PATH, unless an rc file has activated another.
	preferVirtualenv string
	// export returns the line that gives a variable the value of an expression.
	export func(name, expression string) string
	// valueOf is a format that takes a variable's name, and gives the expression for its value.
	valueOf string
	// useOnce is a format that takes a variable's name and a line. If the variable is set, it runs the line and unsets the variable.
	useOnce string
}

// environment returns the code that applies a hook's Virtualenv and Env.
func (h Hook) environment(syntax envSyntax) (code string) {
	if h.Virtualenv != "" {
		code = fmt.Sprintf(syntax.preferVirtualenv+"\n", syntax.quote(h.Virtualenv), syntax.quote(filepath.Join(h.Virtualenv, "bin")))
	}
	for _, entry := range h.Env {
		switch name, value, _ := strings.Cut(entry, "="); {
		case h.isCopied(entry):
			code += fmt.Sprintf(syntax.useOnce+"\n", copyPrefix+name, syntax.export(name, fmt.Sprintf(syntax.valueOf, copyPrefix+name)))
		case !slices.Contains(shellsOwn, name):
			code += syntax.export(name, syntax.quote(value)) + "\n"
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
