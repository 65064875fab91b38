//go:build unix

package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// ShortTempDir is where scratch directories go. Its path is short, for the sockets' sake.
const ShortTempDir = "/tmp"

const binaryName = "termpilot"

// furnish gives a new sandbox this system's variables and rc files.
func (s *Sandbox) furnish() {
	locale := map[bool]string{true: "en_US.UTF-8", false: "C.UTF-8"}[runtime.GOOS == "darwin"]
	s.Env = append(s.Env, "HOME="+s.Home, "TMUX_TMPDIR="+s.Root, "TMPDIR="+s.Root+"/tmp", "SHELL=/bin/sh", "LANG="+locale)
	if bash, err := exec.LookPath("bash"); err == nil {
		s.Set("SHELL", bash)
	}
	if runtime.GOOS == "darwin" { // never reach the person's own iTerm2 unasked
		s.Set("TERMPILOT_OSASCRIPT", s.Write(s.Root+"/osascript", "#!/bin/sh\necho 'no iTerm2 (-10814)' >&2; exit 1\n"))
	}
	s.Set("TERMPILOT_EVIDENCE", os.Getenv("TERMPILOT_EVIDENCE"))
	s.writeRCFiles()
}

// writeRCFiles gives each shell a two-line prompt and a hook that prints, as themes do.
func (s *Sandbox) writeRCFiles() {
	const bashrc = "PS1='top \\W\\n$ '\nPROMPT_COMMAND='echo \"hook saw $?\"'\n"
	s.Write(".bashrc", bashrc)
	s.Write(".bash_profile", bashrc)
	s.Write(".zshenv", "unsetopt global_rcs\n")
	s.Write(".zshrc", "PROMPT=$'top %1~\\n$ '\nRPROMPT='%*'\nHISTSIZE=100\nprecmd() { echo \"hook saw $?\" }\n")
	s.Write(".config/fish/config.fish", "set -g fish_greeting\nfunction fish_prompt; echo top (basename $PWD); echo -n '$ '; end\n"+
		"function theirs --on-event fish_postexec; echo \"hook saw $status\"; end\n")
	s.Write(".config/powershell/profile.ps1",
		`function prompt { "hook saw $?`+"`n"+`top $(Get-Location | Split-Path -Leaf)`+"`n"+`$ " }`+"\n")
	s.Write(".config/nushell/config.nu", "$env.config.show_banner = false\n"+
		"$env.PROMPT_COMMAND = {|| $\"top ($env.PWD | path basename)\\n\" }\n"+
		"$env.PROMPT_COMMAND_RIGHT = ''\n$env.PROMPT_INDICATOR = '$ '\n$env.config.hooks.env_change.PWD = [{|| ^true }]\n")
	s.Write(".local/share/fish/generated_completions/none", "") // or fish starts making them
	s.Write(".cache/fish/generated_completions/none", "")       // the same, from fish 4
}

// stopOtherServers ends the sandbox's tmux servers.
func (s *Sandbox) stopOtherServers() {
	sockets, _ := filepath.Glob(s.Root + "/tmux-*/*")
	for _, socket := range append(sockets, s.State+"/run/tmux.sock") {
		if _, err := os.Stat(socket); err == nil {
			s.try("tmux", "-S", socket, "kill-server")
		}
	}
}
