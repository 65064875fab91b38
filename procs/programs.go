package procs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/shell"
)

var (
	// otherShells are those whose dialect termpilot does not speak.
	otherShells = []string{"tcsh", "csh", "elvish"}
	// plainShells may have no line editor, and then leave the tty canonical at their prompt.
	plainShells = []string{"sh", "dash", "ash", "ksh", "csh"}
	// starters hold a session for a moment before its shell exists.
	starters = []string{"login", "ShellLauncher"}
	// relays pass keys on to a place that the process table does not show.
	relays = []string{
		"ssh", "mosh-client", "et", "telnet", "tmux", "screen", "zellij", "script",
		"docker", "podman", "nerdctl", "kubectl", "oc", "lxc", "sudo", "doas",
	}
	// wrappers replace the shell, and run the real one on a pty of their own.
	wrappers = []string{"figterm", "qterm", "cwterm", "kiro-cli-term"}
	pagers   = []string{"less", "more", "most", "moar", "moor", "ov", "pager"}
	// synchronous programs take keys only when they are ready for them, and act on each in turn, however quickly it comes.
	synchronous = []string{"gdb", "lldb", "psql", "sqlite3", "duckdb", "mysql", "mariadb", "redis-cli", "bc", "vi", "vim", "nvim", "less"}
	// interpreter matches the programs that are a REPL if they have been given nothing to run.
	interpreter = regexp.MustCompile(`^(?i:python[\d.]*|node|lua[\d.]*|irb|R)$`)
	replFlags   = []string{"-i", "-q", "-u", "-I", "-B", "-S", "--interactive", "--quiet"}
	// splitPrograms draw the screen in one process, and do their work in a child of the same name that has a group of its own.
	splitPrograms = []string{"nvim"}
	// secretDialogs are started by gpg-agent, and ask for a passphrase on the tty of one of the gpgClients.
	secretDialogs = []string{"pinentry", "pinentry-curses", "pinentry-tty"}
	gpgClients    = []string{"gpg", "gpg2", "gpgsm", "ssh-add"}
	// promptDaemons serve a prompt theme, and are nobody's work.
	promptDaemons = []string{"gitstatusd"}
)

// Program returns p's name without the decoration that login shells and tmux add.
func (p Process) Program() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(p.Name, "-"), ":")
	return name
}

func (p Process) is(programs []string) bool { return slices.Contains(programs, p.Program()) }

// Dialect returns the dialect of a shell by that name, or "".
func (p Process) Dialect() shell.Dialect { return shell.Detect(p.Program(), false) }

func (p Process) isShell() bool { return p.Dialect() != "" || p.is(otherShells) }

// IsPager reports whether p shows text a page at a time, and ends when q is pressed.
func (p Process) IsPager() bool { return p.is(pagers) }

// IsSubshell reports whether p is a shell's copy of itself, made to run ( … ) or the like.
func (p Process) IsSubshell() bool { return p.Forked && p.isShell() }

// isInteractiveShell reports whether a process is a shell that takes its
// commands from the keyboard, rather than from a script or a -c option. A
// subshell has the arguments of such a shell, and is not one.
func isInteractiveShell(p Process, args []string) bool {
	return p.isShell() && !p.Forked && len(args) > 0 && p.Dialect().Traits().IsInteractive(args[1:])
}

func lacksLineEditor(p Process, args []string) bool {
	return p.is(plainShells) || slices.Contains(args, "--noediting") || slices.Contains(args, "+Z")
}

// howKeysAreTaken returns [detect.Process.IgnoresTiming] and [detect.Process.Synchronous].
func howKeysAreTaken(p Process, args []string) (ignoresTiming, isSynchronous bool) {
	if len(args) == 0 {
		return false, false
	}
	name := path.Base(args[0]) // node names its main thread, and Debian's vim is vim.basic
	mayNameScript := func(arg string) bool { return !slices.Contains(replFlags, arg) }
	isREPL := interpreter.MatchString(name) && !slices.ContainsFunc(args[1:], mayNameScript)
	ignoresTiming = isREPL || p.is(synchronous) || slices.Contains(synchronous, name)
	return ignoresTiming, ignoresTiming && name != "node"
}

func isWrapper(p Process, args []string) bool {
	return slices.ContainsFunc(wrappers, func(name string) bool {
		return strings.Contains(p.Name, name) || len(args) > 0 && strings.Contains(path.Base(args[0]), name)
	})
}

func isPromptDaemon(p Process) bool {
	return slices.ContainsFunc(promptDaemons, func(name string) bool { return strings.HasPrefix(p.Name, name) })
}
