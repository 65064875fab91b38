//go:build unix

package e2e

import (
	"context"
	"strings"
	"testing"

	"termpilot/internal/backend/host"
	"termpilot/internal/backend/tmux"
	"termpilot/internal/backend/wrapper"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
	"termpilot/iterm"
	"termpilot/iterm/itermtest"
	"termpilot/procs"
	"termpilot/terminal"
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
	terminaltest.Run(t, host.NewClient(dir, func() []string { return []string{s.Binary, "host", "serve", dir} }), procs.Native{})
}

func TestConformanceTmux(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	rig.Need(t, "tmux")
	s := rig.New(t)
	adopt(t, s)
	terminaltest.Run(t, tmux.New(home.At(s.State).Run()), procs.Native{})
}

// startedByPerson is the shell backend, with the person's part added: they run `termpilot shell` in a new window.
type startedByPerson struct {
	*wrapper.Backend
	desk *desk
}

func (b startedByPerson) Open(context.Context, terminal.Spec) (terminal.Info, error) {
	return terminal.Info{ID: b.desk.wrapped().id}, nil
}

func TestConformanceShell(t *testing.T) {
	d := newDesk(t, "shell", "bash")
	terminaltest.Run(t, startedByPerson{wrapper.NewBackend(home.At(d.State).Run()), d}, procs.Native{})
}

// itermOf returns a backend in this process for a sandbox's iTerm2.
func itermOf(t *testing.T, s *rig.Sandbox) *iterm.Backend {
	adopt(t, s)
	return iterm.New(iterm.Options{Run: iterm.SystemRunner(), Dir: home.At(s.State).ITerm(), Socket: iterm.DefaultSocket()})
}

func TestConformanceITerm(t *testing.T) {
	rig.Passes(t, rig.RealITerm)
	s := rig.New(t)
	s.UseITerm(rig.Need(t, "zsh"))
	terminaltest.Run(t, itermOf(t, s), procs.Native{})
}

func TestConformanceSimulatedAPI(t *testing.T) {
	d := newDesk(t, simulatedAPI, "zsh")
	terminaltest.Run(t, itermOf(t, d.Sandbox), procs.Native{})
	equal(t, "processes", d.SimStats().Calls, 1)
}

func TestConformanceFakeAPI(t *testing.T) {
	s := rig.New(t)
	itermtest.Start(s, rig.Need(t, "bash"))
	terminaltest.Run(t, itermOf(t, s), procs.Native{})
}
