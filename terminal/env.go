package terminal

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// inherited names the variables that describe the terminal termpilot was
// started in. They would be lies in any other.
var inherited = []string{
	"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID", "COLUMNS", "LINES", "SHLVL", "PWD", "OLDPWD", "_",
	"ITERM_SESSION_ID", "ITERM_PROFILE", "LC_TERMINAL", "LC_TERMINAL_VERSION", "TMUX", "TMUX_PANE", "STY",
}

// Environ returns the environment for a new terminal: this process's own, less
// what describes its terminal, with a UTF-8 locale if it names none, then extra.
func Environ(extra []string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(inherited, name)
	})
	if os.Getenv("LC_ALL")+os.Getenv("LC_CTYPE")+os.Getenv("LANG") == "" {
		locale := "C.UTF-8"
		if runtime.GOOS == "darwin" {
			locale = "en_US.UTF-8"
		}
		env = append(env, "LANG="+locale)
	}
	return append(env, extra...)
}

// LoginShells is true where terminals usually start a login shell.
const LoginShells = runtime.GOOS == "darwin"

// Command returns the program and arguments that start the spec's shell.
func (s Spec) Command() []string {
	switch {
	case s.Args != nil:
		return append([]string{s.Program()}, s.Args...)
	case LoginShells:
		return []string{s.Program(), "-l"}
	}
	return []string{s.Program(), "-i"}
}

// Program returns the path of the spec's shell.
func (s Spec) Program() string {
	for _, shell := range []string{s.Shell, os.Getenv("SHELL"), defaultShell()} {
		if _, err := os.Stat(shell); err == nil {
			return shell
		}
	}
	return "/bin/sh"
}

func defaultShell() string {
	if runtime.GOOS == "darwin" {
		return "/bin/zsh"
	}
	return "/bin/bash"
}
