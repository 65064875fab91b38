package home

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// ErrLocked means that another holder kept a lock for the whole of a wait.
var ErrLocked = errors.New("another termpilot call is holding it")

// OpenLocked opens a private file and locks it until it is closed: against
// writers if flag is [os.O_RDONLY], and otherwise against all. It waits no
// longer than limit, since a holder may have been suspended.
func OpenLocked(ctx context.Context, path string, flag int, limit time.Duration) (*os.File, error) {
	f, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	how := syscall.LOCK_EX
	if flag == os.O_RDONLY {
		how = syscall.LOCK_SH
	}
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		if err = syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB); err == nil {
			return f, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			if err = ctx.Err(); err == nil && time.Since(start) < limit {
				continue
			}
			err = errors.Join(err, ErrLocked)
		}
		return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), f.Close())
	}
}
