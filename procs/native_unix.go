//go:build unix

package procs

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// HookSignal is the signal for which the hooks of bash and zsh have a handler.
const HookSignal = syscall.SIGURG

// Kill implements [System].
func (Native) Kill(group int, sig syscall.Signal) error { return syscall.Kill(-group, sig) }

// KillOne implements [System].
func (Native) KillOne(pid int, sig syscall.Signal) error { return syscall.Kill(pid, sig) }

// Pause implements [System].
func (Native) Pause(d time.Duration) {
	limit := unix.NsecToTimeval(max(d, 0).Nanoseconds())
	_, _ = unix.Select(0, nil, nil, nil, &limit) // a signal only cuts it shorter
}
