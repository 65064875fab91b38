package terminal

import (
	"os"
	"runtime"
)

// IsLogin reports whether the spec's shell is to be a login shell, as all are on macOS.
func (s Spec) IsLogin() bool { return s.Login || runtime.GOOS == "darwin" }

// Command returns the program and arguments that start the spec's shell.
func (s Spec) Command() []string {
	switch {
	case s.Args != nil:
		return append([]string{s.Program()}, s.Args...)
	case s.IsLogin():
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
