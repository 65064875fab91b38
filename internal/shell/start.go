package shell

import (
	"slices"
	"strings"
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

func (o Options) mode() string {
	if o.Login {
		return "-l"
	}
	return "-i"
}

// HookFile is the name of the file that a new shell loads the hook from.
const HookFile = "hook"

// Start returns the way to start the shell at path, whose environment will be env. It must be one that [At] knows.
func (h Hook) Start(path string, o Options, env []string) Start {
	h.inheritsEnv = true
	start := At(path).language().start(h, path, o, env)
	for _, entry := range h.Env {
		if h.isCopied(entry) {
			start.Env = append(start.Env, copyPrefix+entry)
		}
	}
	return start
}

// hasOnlyOptions returns a [Traits.IsInteractive] for a shell that runs a script if it is given
// one, or -c. valueOptions are the options whose next argument is their value, and so is no script.
func hasOnlyOptions(valueOptions ...string) func(args []string) bool {
	return func(args []string) bool {
		for i := 0; i < len(args); i++ {
			switch arg := args[i]; {
			case slices.Contains(valueOptions, arg):
				i++
			case strings.HasPrefix(arg, "--command"):
				return false
			case strings.HasPrefix(arg, "--"), strings.HasPrefix(arg, "+"):
			case !strings.HasPrefix(arg, "-"), strings.Contains(arg, "c"):
				return false
			}
		}
		return true
	}
}
