//go:build unix

package host

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// startDetached starts a command so that it outlives this process and its terminal.
func startDetached(newCommand func() *exec.Cmd) (*exec.Cmd, error) {
	cmd := newCommand()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, cmd.Start()
}

// PrepareSignals makes this process fit to be a host. A signal that is caught, unlike one that is ignored, has its usual effect in its shells.
func PrepareSignals() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGQUIT, syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
}

// mayEndWithClient reports false: no client can take a process of another session with it.
func mayEndWithClient() bool { return false }
