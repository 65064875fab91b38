//go:build unix

package tmux

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"syscall"

	"termpilot/internal/backend/pty/device"
	"termpilot/terminal"
)

// Attach implements [terminal.Attacher], with a tmux client on a PTY of its own.
func (b *Backend) Attach(ctx context.Context, id string, columns, rows int) (terminal.Link, error) {
	a, err := b.locate(ctx, id)
	if err != nil {
		return nil, err
	}
	program, err := a.server.program()
	if err != nil {
		return nil, err
	}
	cmd := a.server.prepare(ctx, program, command{"attach-session", "-E", "-t", a.target()})
	cmd.Env = append(cmd.Env, "TERM="+cmp.Or(os.Getenv("TERM"), "xterm-256color"))
	master, err := device.Start(cmd, size(columns, rows))
	if err != nil {
		return nil, err
	}
	return &link{master, cmd}, nil
}

func size(columns, rows int) device.Size {
	return device.Size{Cols: uint16(columns), Rows: uint16(rows)}
}

type link struct {
	*os.File
	client *exec.Cmd
}

func (l *link) Resize(columns, rows int) error { return device.Resize(l.File, size(columns, rows)) }

func (l *link) Close() error {
	_ = l.client.Process.Signal(syscall.SIGKILL) // it may have ended; the server takes either as detaching
	_ = l.client.Wait()
	return l.File.Close()
}
