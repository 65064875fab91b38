package host

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"termpilot/internal/state/home"
)

const lockName = "host.lock"

// lockLimit outlasts a client's check of the lock; see [isLocked].
const lockLimit = 100 * time.Millisecond

// takeLock takes the lock that keeps other hosts out of dir, unless one of them has it ([home.ErrLocked]).
func takeLock(ctx context.Context, dir string) (*os.File, error) {
	lock, err := home.OpenLocked(ctx, filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, lockLimit)
	return lock, home.Unwritable(err)
}

// isLocked reports whether a host is alive in dir, whether or not it is listening.
func isLocked(dir string) bool {
	lock, err := home.OpenLocked(context.Background(), filepath.Join(dir, lockName), os.O_RDONLY, 0)
	if err == nil {
		_ = lock.Close()
	}
	return errors.Is(err, home.ErrLocked)
}
