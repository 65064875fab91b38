//go:build unix

package terminal

import (
	"os"
	"path/filepath"
	"runtime"
)

const (
	// OnlyShell is the [Traits.OnlyShell] of this system's built-in terminals.
	OnlyShell = ""
	// ShellNote tells an agent which shell to expect, where that is known beforehand. It ends in a space.
	ShellNote = ""
)

// PagersOff holds the variables that keep programs from waiting in a pager that nobody is there to read.
var PagersOff = []string{"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER="}

// programDirs are where package managers put programs.
var programDirs = []string{
	"/opt/homebrew/bin/", "/usr/local/bin/", "/opt/local/bin/", "/home/linuxbrew/.linuxbrew/bin/", "/usr/bin/", "/bin/",
}

// ProgramName returns the name of the program at path.
func ProgramName(path string) string { return filepath.Base(path) }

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

// withDefaults adds a UTF-8 locale to env, if this process names none.
func withDefaults(env []string) []string {
	switch {
	case os.Getenv("LC_ALL")+os.Getenv("LC_CTYPE")+os.Getenv("LANG") != "":
		return env
	case runtime.GOOS == "darwin":
		return append(env, "LANG=en_US.UTF-8")
	}
	return append(env, "LANG=C.UTF-8")
}
