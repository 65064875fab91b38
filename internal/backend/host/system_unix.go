//go:build unix

package host

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

// address returns the socket of the host in dir that speaks a protocol.
func address(dir, protocol string) string { return filepath.Join(dir, "host"+protocol+".sock") }

// startDetached starts a command so that it outlives this process and its terminal.
func startDetached(newCommand func() *exec.Cmd) (*exec.Cmd, error) {
	cmd := newCommand()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, cmd.Start()
}

// PrepareSignals keeps terminal signals from ending or stopping a host. It catches them, since its shells would inherit an ignored one.
func PrepareSignals() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGQUIT, syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
}

// mayEndWithClient reports false: no client can take a process of another session with it.
func mayEndWithClient() bool { return false }
