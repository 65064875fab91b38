//go:build unix

package pty

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"termpilot/internal/backend/pty/device"
	"termpilot/procs"
)

// Redraws is false, since a PTY passes on the very bytes that programs print.
const Redraws = false

// A Size is that of a tty, in cells and in pixels.
type Size = device.Size

// A process is a shell on a PTY of its own.
type process struct {
	master *os.File
	tty    string
	pid    int
	cmd    *exec.Cmd
	// holdsOutput is set from just before some output is read until the next read, by when that has been drawn.
	holdsOutput atomic.Bool
}

// wait returns the shell's exit code once it has ended. It reports a death by signal as shells do.
func (p *process) wait() (exitCode int) {
	_ = p.cmd.Wait() // the outcome is in ProcessState
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) kill() error            { return p.cmd.Process.Kill() }
func (p *process) resize(size Size) error { return device.Resize(p.master, size) }
func (p *process) output() io.Reader      { return output{p} }
func (p *process) unread() io.Reader      { return unread{p.master} }

// startProcess starts cmd as the leader of a session on a new PTY. If like is not nil, the PTY gets the modes of that tty.
func startProcess(cmd *exec.Cmd, size Size, like *os.File) (*process, error) {
	master, slave, err := device.Open(size)
	if err != nil {
		return nil, err
	}
	defer slave.Close()
	if err = copyModes(like, slave); err == nil {
		err = device.StartOn(slave, cmd)
	}
	if err != nil {
		_ = master.Close()
		return nil, err
	}
	return &process{master: master, tty: slave.Name(), pid: cmd.Process.Pid, cmd: cmd}, nil
}

func copyModes(from, to *os.File) error {
	if from == nil {
		return nil
	}
	return device.WithDescriptor(from, func(fd int) error {
		modes, err := term.GetState(fd)
		if err != nil {
			return err
		}
		return term.Restore(int(to.Fd()), modes)
	})
}

// hasOutput reports whether anything has been printed that may not have been drawn.
func (p *process) hasOutput() (has bool) {
	_ = device.WithDescriptor(p.master, func(fd int) error { // a PTY that is closed has none
		has = procs.HasOutput(fd)
		return nil
	})
	return has || p.holdsOutput.Load()
}

// output reads what the programs print, and keeps [process.holdsOutput] up to date.
type output struct{ *process }

func (o output) Read(buf []byte) (int, error) {
	var n int
	master, err := o.master.SyscallConn()
	if err == nil {
		err = master.Read(func(fd uintptr) (isDone bool) {
			o.holdsOutput.Store(true)
			var failure error
			n, failure = unix.Read(int(fd), buf) // it never blocks, so no signal can interrupt it
			o.holdsOutput.Store(n > 0)
			return !errors.Is(failure, unix.EAGAIN)
		})
	}
	if n <= 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return n, nil
}

// unread reads what a PTY holds now. It does not wait for more, and ignores the file's deadline.
type unread struct{ master *os.File }

func (u unread) Read(p []byte) (n int, err error) {
	if device.WithDescriptor(u.master, func(fd int) error {
		n, err = unix.Read(fd, p)
		return err
	}) != nil || n == 0 {
		return 0, io.EOF
	}
	return n, nil
}
