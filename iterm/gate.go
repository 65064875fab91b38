//go:build unix

package iterm

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"termpilot/internal/state/home"
)

// While macOS is asking the person for permission, each Apple event ties up one of iTerm2's threads, until
// it hangs. So only one script, among all termpilot processes, may be waiting for that answer.

// A gate is a file that such a script keeps locked. Its modification time says
// when the script becomes overdue, and so is probably behind macOS's dialog.
type gate struct{ path string }

const (
	// gateGrace is for whoever has only just locked the gate to set its time.
	gateGrace = 100 * time.Millisecond
	// queueLimit bounds the wait behind other processes' scripts, none of which is overdue.
	queueLimit = 30 * time.Second
)

func (g gate) isOverdue() bool {
	info, err := os.Stat(g.path)
	return err == nil && !time.Now().Before(info.ModTime())
}

// check fails with [ErrAwaitingPermission] if the gate's holder is overdue.
func (g gate) check(ctx context.Context) error {
	if !g.isOverdue() {
		return nil
	}
	f, err := home.OpenLocked(ctx, g.path, os.O_RDONLY, gateGrace)
	if err == nil {
		return f.Close()
	}
	if errors.Is(err, home.ErrLocked) && ctx.Err() == nil && g.isOverdue() {
		return ErrAwaitingPermission
	}
	return ctx.Err()
}

// hold locks the gate for a script that will be overdue after limit. It waits for another
// holder, unless that is overdue. The file is nil where none can be made, and scripts then go unguarded.
func (g gate) hold(ctx context.Context, limit time.Duration) (*os.File, error) {
	for start := time.Now(); g.path != "" && os.MkdirAll(filepath.Dir(g.path), 0o700) == nil; {
		f, err := home.OpenLocked(ctx, g.path, os.O_RDWR|os.O_CREATE, gateGrace)
		switch {
		case err == nil:
			_ = os.Chtimes(g.path, time.Time{}, time.Now().Add(limit)) // at worst, others give up too soon
			return f, nil
		case ctx.Err() != nil || !errors.Is(err, home.ErrLocked):
			return nil, ctx.Err()
		case g.isOverdue() || time.Since(start) > queueLimit:
			return nil, ErrAwaitingPermission
		}
	}
	return nil, nil
}

// release unlocks and closes a file from [gate.hold], even if a script still has it open. It may be called again.
func release(lock *os.File) {
	if conn, err := lock.SyscallConn(); err == nil {
		// If this fails, the script's end unlocks it.
		_ = conn.Control(func(fd uintptr) { _ = syscall.Flock(int(fd), syscall.LOCK_UN) })
		_ = lock.Close()
	}
}
