//go:build unix

package rpc

import (
	"context"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"

	"termpilot/internal/state/home"
)

func connect(ctx context.Context, socket string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", socket)
}

type socketListener struct {
	*net.UnixListener
	file    fs.FileInfo // to tell the socket from a later one of the same name
	closing sync.Once
}

// Listen makes a socket in a private directory, in place of any that a dead process has left there.
func Listen(socket string) (Listener, error) {
	if err := home.MakePrivate(filepath.Dir(socket)); err != nil {
		return nil, err
	}
	_ = os.Remove(socket)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, home.Unwritable(err)
	}
	file, _ := os.Stat(socket) // if it is gone already, IsDeleted says so
	return &socketListener{UnixListener: listener, file: file}, nil
}

func (l *socketListener) IsDeleted() bool {
	now, err := os.Stat(l.Addr().String())
	return err != nil || !os.SameFile(now, l.file)
}

// Close removes the socket, unless its name now belongs to another.
func (l *socketListener) Close() (err error) {
	l.closing.Do(func() {
		l.SetUnlinkOnClose(!l.IsDeleted())
		err = l.UnixListener.Close()
	})
	return err
}
