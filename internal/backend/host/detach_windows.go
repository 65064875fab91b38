package host

import (
	"errors"
	"io/fs"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var kernel = windows.NewLazySystemDLL("kernel32.dll")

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
	_, _, _ = kernel.NewProc("SetConsoleCtrlHandler").Call(noHandler, stopIgnoring) // a failure shows in doctor's check of Ctrl-C
}

// mayEndWithClient reports whether this process is in a job. Whoever made a job can end all the processes in it.
func mayEndWithClient() bool {
	var isInJob int32
	_, _, _ = kernel.NewProc("IsProcessInJob").Call(uintptr(windows.CurrentProcess()), 0, uintptr(unsafe.Pointer(&isInJob))) // any process may ask about itself
	return isInJob != 0
}
