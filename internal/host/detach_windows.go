package host

import (
	"errors"
	"io/fs"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"termpilot/procs"
)

// startDetached starts a command so that it outlives this process and its console. A client may keep its
// servers in a job that ends them with it, so it leaves that. If the job forbids leaving, it starts inside.
func startDetached(newCommand func() *exec.Cmd) (*exec.Cmd, error) {
	start := func(flags uint32) (*exec.Cmd, error) {
		cmd := newCommand()
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | flags}
		return cmd, cmd.Start()
	}
	if cmd, err := start(windows.CREATE_BREAKAWAY_FROM_JOB); !errors.Is(err, fs.ErrPermission) {
		return cmd, err
	}
	return start(0)
}

// PrepareSignals makes this process fit to be a host. If a client has made it ignore Ctrl-C, its shells would inherit that.
func PrepareSignals() {
	const noHandler, stopIgnoring = 0, 0
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(noHandler, stopIgnoring) // if it fails, doctor's check of Ctrl-C does
}

func endsWithClient() bool { return procs.EndsWithJob() }
