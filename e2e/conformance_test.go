//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"termpilot/internal/backend/host"
	"termpilot/internal/backend/tmux"
	"termpilot/internal/backend/wrapper"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
	"termpilot/iterm"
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

// itermOf returns a backend in this process for a desk's iTerm2.
func itermOf(d *desk) *iterm.Backend {
	adopt(d.T, d.Sandbox)
	files := home.At(d.State)
	return iterm.New(iterm.Options{
		Run: iterm.SystemRunner(), Dir: files.ITerm(), Socket: iterm.DefaultSocket(),
		Wrappers: wrapper.NewTabsBackend(files.Run()), RunDir: files.Run(), Wrapper: d.tabWrapper,
	})
}

// openedAs is the iterm backend, with a check that each tab that it opens runs the wrapper, or that none does.
type openedAs struct {
	*iterm.Backend
	wrapped bool
}

func (b openedAs) Open(ctx context.Context, spec terminal.Spec) (terminal.Info, error) {
	info, err := b.Backend.Open(ctx, spec)
	if _, isWrapped := b.For(info.ID).(terminal.Stream); err == nil && isWrapped != b.wrapped {
		return info, errors.Join(fmt.Errorf("the new tab runs the wrapper: %v", isWrapped), b.Close(ctx, info.ID))
	}
	return info, err
}

func TestConformanceITerm(t *testing.T) {
	rig.Passes(t, rig.RealITerm)
	for _, c := range []struct {
		name, kind string
		byAPI      bool
	}{
		{"AppleScript", "iterm", false}, {"API", "iterm", true},
		{"wrapped by AppleScript", simulatedTabs, false}, {"wrapped by API", simulatedTabs, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := newDesk(t, c.kind, "zsh")
			if c.byAPI {
				d.TurnOnAPI()
			}
			b := itermOf(d)
			terminaltest.Run(t, openedAs{b, c.kind == simulatedTabs}, procs.Native{})
			equal(t, "the API was used", b.UsesAPI(), c.byAPI)
			if c.byAPI && rig.Simulator(t) != "" {
				equal(t, "processes", d.SimStats().Calls, 1)
			}
		})
	}
}

func TestConformanceFakeITerm(t *testing.T) {
	for _, kind := range []string{fakeAPI, fakeTabs} {
		t.Run(kind, func(t *testing.T) {
			terminaltest.Run(t, openedAs{itermOf(newDesk(t, kind, "bash")), kind == fakeTabs}, procs.Native{})
		})
	}
}
