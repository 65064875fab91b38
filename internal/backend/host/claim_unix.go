//go:build unix

package host

import (
	"context"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"termpilot/internal/state/home"
)

const socketName = "host.sock"

// address returns where the host in dir listens.
func address(dir string) string { return filepath.Join(dir, socketName) }

// A claim is a host's hold on its directory: the lock that keeps other hosts
// out, and the socket. A cleaner of temporary files may delete either.
type claim struct {
	dir      string
	lock     *os.File
	listener *net.UnixListener
	// The two files as they were when taken, to tell them from later ones of the same names.
	lockFile, socketFile fs.FileInfo
}

// take locks the directory and listens there, unless another host holds it ([home.ErrLocked]).
func (c *claim) take(ctx context.Context) (err error) {
	if err := home.MakePrivate(c.dir); err != nil {
		return err
	}
	if !c.holds(lockName, c.lockFile) {
		lock, err := takeLock(ctx, c.dir)
		if err != nil {
			return err
		}
		_ = c.lock.Close() // of a deleted file, or nil
		c.lock = lock
		if c.lockFile, err = lock.Stat(); err != nil {
			return err
		}
	}
	socket := address(c.dir)
	_ = os.Remove(socket) // with the lock ours, any socket is our own or a dead host's
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return home.Unwritable(err)
	}
	listener.SetUnlinkOnClose(false) // by then the name may be another socket's
	if c.listener != nil {
		_ = c.listener.Close()
	}
	c.listener = listener
	c.socketFile, err = os.Stat(socket)
	return err
}

// lost reports whether the lock or the socket has been deleted or replaced.
func (c *claim) lost() bool {
	return !c.holds(lockName, c.lockFile) || !c.holds(socketName, c.socketFile)
}

func (c *claim) holds(name string, taken fs.FileInfo) bool {
	now, err := os.Stat(filepath.Join(c.dir, name))
	return err == nil && os.SameFile(now, taken)
}

func (c *claim) release() {
	if c.holds(socketName, c.socketFile) {
		_ = os.Remove(address(c.dir)) // or the next host does
	}
	_ = c.lock.Close() // nil if it was never taken
}
