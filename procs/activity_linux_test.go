package procs

import (
	"os/exec"
	"testing"

	"termpilot/internal/backend/pty/device"
	"termpilot/internal/detect"
	"termpilot/internal/testkit/rig"
)

func TestWaitChannel(t *testing.T) {
	for command, want := range map[string]detect.Activity{"read line": detect.Blocked, "exec sleep 600": detect.Working} {
		cmd := exec.Command("/bin/sh", "-c", command)
		master, err := device.Start(cmd, device.Size{})
		rig.Must(t, err)
		t.Cleanup(func() { _, _, _ = master.Close(), cmd.Process.Kill(), cmd.Wait() })
		rig.Eventually(t, func() string {
			got := fromWaitChannel(procDir(cmd.Process.Pid))
			return rig.Unless(got == want, "%s: got activity %d, want %d", command, got, want)
		})
	}
}
