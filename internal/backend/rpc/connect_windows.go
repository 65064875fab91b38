package rpc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"golang.org/x/sys/windows"

	"termpilot/internal/poll"
	"termpilot/internal/state/account"
)

// busyLimit is how long a server may take to make room for another connection.
const busyLimit = 5 * time.Second

// connect opens a named pipe. Any user may have made one of that name, so it checks whose it is before anything is sent.
func connect(ctx context.Context, name string) (net.Conn, error) {
	// The last two flags keep the server from acting as this user.
	const flags = windows.FILE_FLAG_OVERLAPPED | windows.SECURITY_SQOS_PRESENT | windows.SECURITY_ANONYMOUS
	const access = windows.GENERIC_READ | windows.GENERIC_WRITE
	var pipe windows.Handle
	var err error
	_, _ = poll.Until(ctx, busyLimit, poll.Every(time.Millisecond), func() bool { // if it stays busy, err says so
		pipe, err = windows.CreateFile(windows.StringToUTF16Ptr(name), access, 0, nil, windows.OPEN_EXISTING, flags, 0)
		return !errors.Is(err, windows.ERROR_PIPE_BUSY)
	})
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%s is closed to this process; its server runs as administrator, or as another user", name)
	case err != nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	case !account.Owns(pipe):
		return nil, errors.Join(fmt.Errorf("%s belongs to another user, so nothing was sent to it", name), windows.CloseHandle(pipe))
	}
	return newPipeConn(pipe, name), nil
}

// A pipeConn is one end of a named pipe.
type pipeConn struct{ *os.File }

func newPipeConn(pipe windows.Handle, name string) net.Conn {
	return pipeConn{os.NewFile(uintptr(pipe), name)}
}

func (c pipeConn) LocalAddr() net.Addr  { return pipeAddr(c.Name()) }
func (c pipeConn) RemoteAddr() net.Addr { return pipeAddr(c.Name()) }

// Read reports a deadline as a [net.Error]. Package http ends its own reads by one, and takes any other error for a lost client.
func (c pipeConn) Read(p []byte) (int, error) {
	n, err := c.File.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}

type pipeAddr string

func (pipeAddr) Network() string  { return "pipe" }
func (a pipeAddr) String() string { return string(a) }
