//go:build unix

package procs_test

import (
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"termpilot/internal/backend/pty/device"
	"termpilot/procs"
)

func TestPartsAreAsInTheWholeTable(t *testing.T) {
	cmd := exec.Command("sh", "-c", "cat | { echo ready; cat; }")
	master, err := device.Start(cmd, device.Size{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), master.Close(), cmd.Wait() })
	if _, err := master.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}

	var system procs.Native
	sh, _ := system.Process(cmd.Process.Pid)
	children := func(among []procs.Process) (pids []int) {
		for _, p := range among {
			if p.PID == sh.PID || p.Parent == sh.PID {
				pids = append(pids, p.PID)
			}
		}
		return slices.Sorted(slices.Values(pids))
	}
	want := children(system.All())
	for name, part := range map[string][]procs.Process{"group": system.InGroup(sh.Group), "tty": system.OnTTYOf(sh)} {
		if got := children(part); len(want) != 3 || !slices.Equal(got, want) || len(part) >= len(system.All()) {
			t.Errorf("the %s has %v among %d, want %v", name, got, len(part), want)
		}
	}
}
