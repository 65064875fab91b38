package host

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"termpilot/internal/home"
)

// lockLimit outlasts a client's check of the lock; see [isLocked].
const lockLimit = 100 * time.Millisecond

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
		lock, err := home.OpenLocked(ctx, filepath.Join(c.dir, lockName), os.O_RDWR|os.O_CREATE, lockLimit)
		if err != nil {
			return home.Unwritable(err)
		}
		_ = c.lock.Close() // of a deleted file, or nil
		c.lock = lock
		if c.lockFile, err = lock.Stat(); err != nil {
			return err
		}
	}
	socket := filepath.Join(c.dir, socketName)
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
		_ = os.Remove(filepath.Join(c.dir, socketName)) // or the next host does
	}
	_ = c.lock.Close() // nil if it was never taken
}

// isLocked reports whether a host is alive in dir, whether or not it is listening.
func isLocked(dir string) bool {
	lock, err := home.OpenLocked(context.Background(), filepath.Join(dir, lockName), os.O_RDONLY, 0)
	if err == nil {
		_ = lock.Close()
	}
	return errors.Is(err, home.ErrLocked)
}
