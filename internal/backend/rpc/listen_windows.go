package rpc

import (
	"errors"
	"fmt"
	"net"
	"runtime"
	"sync"

	"golang.org/x/sys/windows"

	"termpilot/internal/state/account"
)

const pipeBufferBytes = 64 << 10

// A pipeListener serves a named pipe. Each connection takes an instance of the pipe, and one more is always waiting.
type pipeListener struct {
	name string

	mu      sync.Mutex
	waiting windows.Handle // zero once the listener is closed
}

// Listen serves a named pipe that only the user can open, and only from this machine. It fails if the name is taken.
func Listen(name string) (Listener, error) {
	first, err := newInstance(name, windows.FILE_FLAG_FIRST_PIPE_INSTANCE)
	if err != nil {
		return nil, err
	}
	return &pipeListener{name: name, waiting: first}, nil
}

func newInstance(name string, flags uint32) (windows.Handle, error) {
	private, err := account.ForObject()
	if err != nil {
		return 0, err
	}
	pipe, err := windows.CreateNamedPipe(windows.StringToUTF16Ptr(name), flags|windows.PIPE_ACCESS_DUPLEX|windows.FILE_FLAG_OVERLAPPED,
		windows.PIPE_REJECT_REMOTE_CLIENTS, windows.PIPE_UNLIMITED_INSTANCES, pipeBufferBytes, pipeBufferBytes, 0, private)
	if err != nil {
		return 0, fmt.Errorf("cannot listen on %s: %w", name, err)
	}
	return pipe, nil
}

// Accept must not be called concurrently.
func (l *pipeListener) Accept() (net.Conn, error) {
	err := l.awaitClient()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == 0 {
		return nil, net.ErrClosed
	}
	// A client may have come before the wait, and may even have gone again, which the first read will show.
	if err != nil && !errors.Is(err, windows.ERROR_PIPE_CONNECTED) && !errors.Is(err, windows.ERROR_NO_DATA) {
		return nil, err
	}
	next, err := newInstance(l.name, 0)
	if err != nil {
		return nil, err
	}
	conn := newPipeConn(l.waiting, l.name)
	l.waiting = next
	return conn, nil
}

// awaitClient returns when a client has opened the waiting instance, or Close has closed that.
func (l *pipeListener) awaitClient() error {
	event, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(event) }() // it is a valid handle
	operation := &windows.Overlapped{HEvent: event}
	var pinned runtime.Pinner // Windows writes to it when the wait ends
	pinned.Pin(operation)
	defer pinned.Unpin()

	l.mu.Lock()
	err = windows.ConnectNamedPipe(l.waiting, operation)
	l.mu.Unlock()
	if errors.Is(err, windows.ERROR_IO_PENDING) {
		_, err = windows.WaitForSingleObject(event, windows.INFINITE)
	}
	return err
}

func (l *pipeListener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == 0 {
		return net.ErrClosed
	}
	_ = windows.CancelIoEx(l.waiting, nil) // there may be no wait to end
	err := windows.CloseHandle(l.waiting)
	l.waiting = 0
	return err
}

func (l *pipeListener) Addr() net.Addr { return pipeAddr(l.name) }
func (*pipeListener) IsDeleted() bool  { return false } // nothing can delete a pipe
