package home

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// ErrLocked means that another holder kept a lock for the whole of a wait.
var ErrLocked = errors.New("another termpilot call is holding it")

// ReadFile is [os.ReadFile] for a file that others may rename or delete meanwhile.
func ReadFile(path string) ([]byte, error) {
	f, err := Open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// OpenLocked opens a private file and locks it until it is closed: against
// writers if flag is [os.O_RDONLY], and otherwise against all. It waits no
// longer than limit, since a holder may have been suspended.
func OpenLocked(ctx context.Context, path string, flag int, limit time.Duration) (*os.File, error) {
	f, err := Open(path, flag)
	if err != nil {
		return nil, err
	}
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		if err = tryLock(f, flag == os.O_RDONLY); err == nil {
			return f, nil
		}
		if errors.Is(err, errHeld) {
			if err = ctx.Err(); err == nil && time.Since(start) < limit {
				continue
			}
			err = errors.Join(err, ErrLocked)
		}
		return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), f.Close())
	}
}
