//go:build unix

package pty

import (
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"termpilot/internal/backend/pty/device"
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
