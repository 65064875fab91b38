package procs

import (
	"path"
	"slices"
	"strings"
)

var (
	containerTools = []string{"docker", "podman", "nerdctl", "kubectl", "oc", "lxc"}
	// enteringVerbs are the subcommands with which those can put a shell on the terminal.
	enteringVerbs = []string{"exec", "run", "start", "attach", "debug", "rsh", "shell", "console"}
)

// The letters of the options that take a value.
const (
	sshValueOptions  = "BbcDEeFIiJLlmOoPpQRSWw"
	sudoValueOptions = "aCcDghpRrTtUu"
)

// MayStartShell reports whether a command line can lead to another shell's prompt.
// `ssh host`, `sudo -i` and a bare `bash` can. `ssh host make` and `sudo make` cannot.
func MayStartShell(args []string) bool {
	p := Process{Name: path.Base(args[0])}
	switch p.Program() {
	case "ssh":
		before, rest := cutOptions(args[1:], sshValueOptions)
		after, command := cutOptions(rest[min(len(rest), 1):], sshValueOptions) // options may follow the host too
		return len(command) == 0 || strings.Contains(before+after, "t")
	case "sudo", "doas":
		letters, command := cutOptions(args[1:], sudoValueOptions)
		if len(command) > 0 {
			return MayStartShell(command)
		}
		return strings.ContainsAny(letters, "is") || slices.Contains(args, "--login") || slices.Contains(args, "--shell")
	case "su":
		return !slices.Contains(args, "-c")
	}
	if p.is(containerTools) {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(enteringVerbs, arg) })
	}
	return p.is(relays) || p.Program() == "mosh" || isInteractiveShell(p, args)
}

// cutOptions returns the letters of the short options that args start with, and what follows all the options.
func cutOptions(args []string, takeValues string) (letters string, rest []string) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0][1:]
		if args = args[1:]; strings.HasPrefix(option, "-") {
			continue
		}
		if i := strings.IndexAny(option, takeValues); i == len(option)-1 && len(args) > 0 {
			args = args[1:]
		} else if i >= 0 {
			option = option[:i]
		}
		letters += option
	}
	return letters, args
}
