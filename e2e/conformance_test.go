package e2e

import (
	"strings"
	"testing"

	"termpilot/internal/home"
	"termpilot/internal/host"
	"termpilot/internal/rig"
	"termpilot/internal/tmux"
	"termpilot/iterm"
	"termpilot/procs"
	"termpilot/terminal/terminaltest"
)

// adopt makes the sandbox's environment this process's own, for backends that run inside it.
func adopt(t *testing.T, s *rig.Sandbox) {
	t.Setenv("TMUX", "")
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

func TestConformancePTY(t *testing.T) {
	s := rig.New(t)
	adopt(t, s)
	dir := home.At(s.State).Run()
	terminaltest.Run(t, host.NewClient(dir, []string{s.Binary, "host", "serve", dir}), procs.Native{})
}

func TestConformanceTmux(t *testing.T) {
	rig.Need(t, "tmux")
	s := rig.New(t)
	adopt(t, s)
	terminaltest.Run(t, tmux.New(home.At(s.State).Run()), procs.Native{})
}

func TestConformanceITerm(t *testing.T) {
	s := rig.New(t)
	s.UseITerm(rig.Need(t, "zsh"))
	adopt(t, s)
	terminaltest.Run(t, iterm.New(iterm.SystemRunner()), procs.Native{})
}
