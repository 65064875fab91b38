//go:build unix

// Package device opens and sizes the system's pseudo-terminals.
//
// github.com/creack/pty v1.1.24 would do that, but it hands the kernel the address of a variable on the stack, which Go may
// have moved by then. It then names the wrong tty, and a shell would start on someone else's /dev/pts/0.
package device

import (
	"cmp"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Size is that of a tty, in cells and in pixels.
type Size struct{ Rows, Cols, X, Y uint16 }

// Open returns both ends of a new PTY. The master is non-blocking, so that deadlines work and Close wakes a reader.
func Open(size Size) (master, tty *os.File, err error) {
	const multiplexer = "/dev/ptmx"
	fd, err := unix.Open(multiplexer, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, &os.PathError{Op: "open", Path: multiplexer, Err: err}
	}
	_ = unix.SetNonblock(fd, true) // it cannot fail for an open descriptor
	master = os.NewFile(uintptr(fd), multiplexer)
	name, err := unlock(fd)
	if err == nil {
		tty, err = os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err == nil {
		err = Resize(tty, size)
	}
	if err != nil {
		_, _ = master.Close(), tty.Close()
		return nil, nil, err
	}
	return master, tty, nil
}

// Start starts cmd on a new PTY, and returns the master.
func Start(cmd *exec.Cmd, size Size) (master *os.File, err error) {
	master, tty, err := Open(size)
	if err != nil {
		return nil, err
	}
	defer tty.Close()
	if err := StartOn(tty, cmd); err != nil {
		_ = master.Close()
		return nil, err
	}
	return master, nil
}

// StartOn starts cmd as the leader of a session on a tty.
func StartOn(tty *os.File, cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return cmd.Start()
}

// SizeOf returns the size of a tty, or zeros.
func SizeOf(tty *os.File) (size Size) {
	_ = WithDescriptor(tty, func(fd int) error { // programs take zeros as not known
		got, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ)
		if err == nil {
			size = Size{Rows: got.Row, Cols: got.Col, X: got.Xpixel, Y: got.Ypixel}
		}
		return err
	})
	return size
}

// Resize sets the size of a PTY, given either of its ends.
func Resize(end *os.File, size Size) error {
	return WithDescriptor(end, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Cols, Xpixel: size.X, Ypixel: size.Y})
	})
}

// WithDescriptor avoids File.Fd, which would make a non-blocking file block again.
func WithDescriptor(f *os.File, use func(fd int) error) (err error) {
	conn, err := f.SyscallConn()
	if err != nil {
		return err
	}
	closed := conn.Control(func(fd uintptr) { err = use(int(fd)) })
	return cmp.Or(closed, err)
}
