//go:build unix

package pty

import (
	"os"
	"os/exec"
	"syscall"

	creack "github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// startOnPTY starts cmd as the leader of a session on a new PTY. The master is
// non-blocking, so that deadlines work and Close wakes a reader.
func startOnPTY(cmd *exec.Cmd, columns, rows int) (master *os.File, tty string, err error) {
	blocking, slave, err := creack.Open()
	if err != nil {
		return nil, "", err
	}
	defer blocking.Close()
	defer slave.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, "", err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		_ = unix.Close(fd)
		return nil, "", err
	}
	master = os.NewFile(uintptr(fd), blocking.Name())

	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err = setSize(slave, columns, rows); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = master.Close()
		return nil, "", err
	}
	return master, slave.Name(), nil
}

// setSize avoids File.Fd, which would make the file blocking again.
func setSize(f *os.File, columns, rows int) (err error) {
	conn, err := f.SyscallConn()
	if err != nil {
		return err
	}
	if closed := conn.Control(func(fd uintptr) {
		err = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)})
	}); closed != nil {
		return closed
	}
	return err
}

// exitCode reports a death by signal as shells do.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
