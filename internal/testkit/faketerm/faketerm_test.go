package faketerm_test

import (
	"testing"

	"termpilot/internal/testkit/faketerm"
	"termpilot/terminal/terminaltest"
)

func TestConformance(t *testing.T) {
	for _, backend := range []string{"pty", "tmux", "iterm", "vscode"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			machine := faketerm.NewMachine()
			t.Cleanup(machine.Shutdown)
			terminaltest.Run(t, machine.Backend(backend), machine)
		})
	}
}
