package home

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"termpilot/internal/poll"
)

// ErrLocked means that another holder kept a lock for the whole of a wait.
var ErrLocked = errors.New("another termpilot call is holding it")

// ReadFile returns a file's contents. Others may rename or delete the file meanwhile, even on Windows.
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
	_, _ = poll.Until(ctx, limit, poll.Every(time.Millisecond), func() bool {
		err = tryLock(f, flag == os.O_RDONLY)
		return !errors.Is(err, errHeld)
	})
	if errors.Is(err, errHeld) {
		err = errors.Join(ctx.Err(), ErrLocked)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), f.Close())
	}
	return f, nil
}
