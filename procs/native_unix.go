//go:build unix

package procs

import (
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"termpilot/internal/detect"
)

// HookSignal is the signal for which the hooks of bash and zsh have a handler.
const HookSignal = syscall.SIGURG

// Kill implements [System].
func (Native) Kill(group int, sig syscall.Signal) error { return syscall.Kill(-group, sig) }

// KillOne implements [System].
func (Native) KillOne(pid int, sig syscall.Signal) error { return syscall.Kill(pid, sig) }

// Rest implements [RestReader].
func (Native) Rest(pid int) detect.Rest { return countThreads(pid).rest() }

// Pause implements [System].
func (Native) Pause(d time.Duration) {
	limit := unix.NsecToTimeval(max(d, 0).Nanoseconds())
	_, _ = unix.Select(0, nil, nil, nil, &limit) // a signal only cuts it shorter
}

// Listener returns the id of the process that listens on a unix socket, or zero if the system does not tell.
// It fails if it cannot connect. It sends nothing.
func Listener(socket string) (pid int, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	err = raw.Control(func(fd uintptr) { pid, _ = peerPID(int(fd)) })
	return pid, err
}
