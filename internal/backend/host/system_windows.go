package host

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var kernel = windows.NewLazySystemDLL("kernel32.dll")

// address returns the named pipe of the host in dir that speaks a protocol.
func address(dir, protocol string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(dir)))
	return fmt.Sprintf(`\\.\pipe\termpilot-%x%s`, sum[:16], protocol)
}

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

// PrepareSignals stops a host from ignoring Ctrl-C. A client may have made it do so, and its shells would inherit that.
func PrepareSignals() {
	const noHandler, stopIgnoring = 0, 0
	_, _, _ = kernel.NewProc("SetConsoleCtrlHandler").Call(noHandler, stopIgnoring) // a failure shows in doctor's check of Ctrl-C
}

// mayEndWithClient reports whether this process is in a job. Whoever made a job can end all the processes in it.
func mayEndWithClient() bool {
	var isInJob int32
	_, _, _ = kernel.NewProc("IsProcessInJob").Call(uintptr(windows.CurrentProcess()), 0, uintptr(unsafe.Pointer(&isInJob)))
	return isInJob != 0
}
