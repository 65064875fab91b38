package shell

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
)

// A Start is a way to start a shell so that it loads the hook after the person's own rc files, with nothing typed.
type Start struct {
	Args  []string
	Env   []string          // for this shell alone
	Files map[string]string // to write in the hook's directory first, by name
}

// Options are those of an interactive shell's arguments that can go together with the hook.
type Options struct {
	Login  bool
	RCFile string   // bash reads it in place of ~/.bashrc
	Init   []string // fish's --init-command options, with their values
}

// ParseOptions reads a shell's arguments. ok is false if they ask for anything else.
func (d Dialect) ParseOptions(args []string) (o Options, ok bool) {
	for i := 0; i < len(args); i++ {
		switch arg, hasValue := args[i], i+1 < len(args); {
		case arg == "-i", arg == "--interactive":
		case slices.Contains([]string{"-l", "--login", "-il", "-li"}, arg):
			o.Login = true
		case d == Bash && hasValue && (arg == "--rcfile" || arg == "--init-file"):
			i++
			o.RCFile = args[i]
		case d == Fish && hasValue && (arg == "--init-command" || arg == "-C"):
			i++
			o.Init = append(o.Init, arg, args[i])
		default:
			return o, false
		}
	}
	return o, d != ""
}

// Start returns the way to start the shell at path, whose environment will be env. It must be one that [Detect] knows.
func (h Hook) Start(path string, o Options, env []string) (s Start) {
	d := Detect(filepath.Base(path), false)
	const rcName, hookName = "rc", "hook"
	rc, hook, mode := filepath.Join(h.Dir, rcName), filepath.Join(h.Dir, hookName), "-i"
	if o.Login {
		mode = "-l"
	}
	s.Files = map[string]string{hookName: h.Script(d)}
	load := fmt.Sprintf("%s . %s\n", d.builtin(), d.Quote(hook))
	// macOS's own bash is 3.2, which reads no file of ours as a login shell.
	isBash3 := runtime.GOOS == "darwin" && path == "/bin/bash"

	switch {
	case d == Fish:
		s.Args = slices.Concat([]string{mode}, o.Init, []string{"--init-command", "builtin source " + d.Quote(hook)})
	case d == Zsh:
		s.Args, s.Env = []string{mode}, []string{"ZDOTDIR=" + h.Dir}
		s.Files[".zshenv"] = restore("ZDOTDIR", env) + d.assign("hook", hook) + script("start/zsh.sh")
	case d == POSIX:
		s.Args, s.Env = []string{mode}, []string{"ENV=" + rc}
		s.Files[rcName] = restore("ENV", env) + script("start/sh.sh") + load
	case !o.Login:
		s.Args = []string{"--rcfile", rc, "-i"}
		s.Files[rcName] = d.assign("file", o.RCFile) + script("start/bash.sh") + load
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
