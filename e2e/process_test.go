//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"termpilot/internal/testkit/rig"
	"termpilot/procs"
)

// A signal only starts a change in a process. These helpers wait for it to be complete.

// freeze holds a process still until thaw is called. Its other threads run on until one has taken the signal.
func (d *desk) freeze(pid int) (thaw func()) {
	ps := rig.Need(d.T, "ps")
	rig.Must(d.T, syscall.Kill(pid, syscall.SIGSTOP))
	rig.Eventually(d.T, func() string {
		state := d.Exec(ps, "-o", "stat=", "-p", fmt.Sprint(pid))
		return rig.Unless(strings.HasPrefix(state, "T"), "process %d is in state %s", pid, state)
	})
	return func() { rig.Must(d.T, syscall.Kill(pid, syscall.SIGCONT)) }
}

// kill ends a process outright.
func kill(t *testing.T, pid int) {
	t.Helper()
	rig.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	awaitEnd(t, pid)
}

// awaitEnd waits for all of a process's threads to end. The last closes its sockets,
// one by one, so one may still accept a call after another has broken.
func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	rig.Eventually(t, func() string {
		_, alive := procs.Native{}.Process(pid)
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid)) // a zombie keeps one
		return rig.Unless(!alive && len(threads) <= 1, "process %d is still alive", pid)
	})
}
