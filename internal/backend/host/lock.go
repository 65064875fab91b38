package host

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/state/home"
)

// lockLimit is how long a new host waits for the lock, which a client holds for a moment in [isAlive].
const lockLimit = 100 * time.Millisecond

func lockPath(dir, protocol string) string { return filepath.Join(dir, "host"+protocol+".lock") }

// A lock keeps a second host of the same protocol out of a directory.
type lock struct {
	dir  string
	file *os.File // nil until it is taken
}

// take takes the lock, unless it is held already. Call it again in case the lock's file has been deleted.
// It fails with [home.ErrLocked] if another host has the lock.
func (l *lock) take(ctx context.Context) error {
	path := lockPath(l.dir, ptyservice.Protocol)
	held, _ := l.file.Stat() // nil, and so the same as no file, until the lock is taken
	if now, err := os.Stat(path); err == nil && os.SameFile(now, held) {
		return nil
	}
	if err := home.MakePrivate(l.dir); err != nil {
		return err
	}
	file, err := home.OpenLocked(ctx, path, os.O_RDWR|os.O_CREATE, lockLimit)
	if err == nil {
		l.release()
		l.file = file
	}
	return home.Unwritable(err)
}

func (l *lock) release() { _ = l.file.Close() }

// isAlive reports whether a host of some protocol is alive in dir, whether or not it is listening.
func isAlive(dir, protocol string) bool {
	file, err := home.OpenLocked(context.Background(), lockPath(dir, protocol), os.O_RDONLY, 0)
	if err == nil {
		_ = file.Close()
	}
	return errors.Is(err, home.ErrLocked)
}
