//go:build unix

package tmux

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/shell"
	"termpilot/internal/state/home"
	"termpilot/terminal"
)

// A new pane gets its environment from a script, which then becomes the shell. tmux's own
// -e cannot take a variable away, and all of a command to tmux must fit in about 16 kB.

// shCanSet matches an entry of the environment whose name sh accepts, which that of a function exported by bash is not.
var shCanSet = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// launchCommand returns the command that runs a launch script. If afresh is set, the script inherits only the variables
// that describe its pane. The others are those of whichever termpilot process started the server, perhaps for another project.
func launchCommand(script string, afresh bool) command {
	if !afresh {
		return command{"/bin/sh", script}
	}
	const keepPanesOwn = `exec /usr/bin/env -i TERM="$TERM" TERM_PROGRAM="$TERM_PROGRAM" TERM_PROGRAM_VERSION="$TERM_PROGRAM_VERSION" ` +
		`TMUX="$TMUX" TMUX_PANE="$TMUX_PANE" SHELL="$SHELL" PWD="$PWD" /bin/sh "$0"`
	return command{"/bin/sh", "-c", keepPanesOwn, script}
}

// writeLaunchScript writes a script in dir that removes itself and starts the spec's shell.
// If afresh is set, the script also exports this process's own environment.
func writeLaunchScript(dir string, spec terminal.Spec, afresh bool) (path string, err error) {
	env := slices.Concat(spec.Env, spec.ShellEnv)
	if afresh {
		env = terminal.Environ(env)
	}
	script := "/bin/rm -f \"$0\"\n"
	var unusual []string
	for _, entry := range env {
		if shCanSet.MatchString(entry) { // "command" goes on past a variable that sh keeps for itself
			script += "command export " + shell.POSIX.Quote(entry) + " 2>/dev/null\n"
		} else {
			unusual = append(unusual, entry)
		}
	}
	words := spec.Command()
	if unusual != nil { // only these are arguments, which other users can see for a moment
		words = slices.Concat([]string{"/usr/bin/env", "--"}, unusual, words)
	}
	for i, word := range words {
		words[i] = shell.POSIX.Quote(word)
	}
	script += "exec " + strings.Join(words, " ") + "\n"

	if err := home.MakePrivate(dir); err != nil {
		return "", err
	}
	path = filepath.Join(dir, "launch-"+home.ScratchName(os.Getpid()))
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		_ = os.Remove(path) // there may be part of it
		return "", home.Unwritable(err)
	}
	return path, nil
}
