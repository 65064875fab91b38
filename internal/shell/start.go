package shell

import (
	"fmt"
	"path/filepath"
	"runtime"
)

// A Start is a way to start a shell so that it loads the hook after the person's own rc files, with nothing typed.
type Start struct {
	Args  []string
	Env   []string          // for this shell alone
	Files map[string]string // to write in the hook's directory first, by name
}

// Start returns the way to start the shell at path, whose environment will be env. It must be one that [Detect] knows.
func (h Hook) Start(path string, login bool, env []string) (s Start) {
	d := Detect(filepath.Base(path), false)
	const rcName, hookName = "rc", "hook"
	rc, hook, mode := filepath.Join(h.Dir, rcName), filepath.Join(h.Dir, hookName), "-i"
	if login {
		mode = "-l"
	}
	s.Files = map[string]string{hookName: h.Script(d)}
	load := fmt.Sprintf("%s . %s\n", d.builtin(), d.Quote(hook))
	// macOS's own bash is 3.2, which reads no file of ours as a login shell.
	isBash3 := runtime.GOOS == "darwin" && path == "/bin/bash"

	switch {
	case d == Fish:
		s.Args = []string{mode, "--init-command", "builtin source " + d.Quote(hook)}
	case d == Zsh:
		s.Args, s.Env = []string{mode}, []string{"ZDOTDIR=" + h.Dir}
		s.Files[".zshenv"] = restore("ZDOTDIR", env) + d.assign("hook", hook) + script("start/zsh.sh")
	case d == POSIX:
		s.Args, s.Env = []string{mode}, []string{"ENV=" + rc}
		s.Files[rcName] = restore("ENV", env) + script("start/sh.sh") + load
	case !login:
		s.Args = []string{"--rcfile", rc, "-i"}
		s.Files[rcName] = script("start/bash.sh") + load
	case isBash3:
		s.Args = []string{"--rcfile", rc, "-i"}
		s.Files[rcName] = script("start/bash-login.sh") + load
	default:
		s.Args, s.Env = []string{"--posix", mode}, []string{"ENV=" + rc}
		s.Files[rcName] = restore("ENV", env) + script("start/bash-login.sh") + load
	}
	return s
}

// restore returns the line that gives a variable the value that it has in env, or unsets it.
func restore(name string, env []string) string {
	if value, ok := lookUp(name, env); ok {
		return name + "=" + POSIX.Quote(value) + "\n"
	}
	return "unset " + name + "\n"
}
