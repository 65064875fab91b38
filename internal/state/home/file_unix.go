//go:build unix

package home

import (
	"os"
	"path/filepath"
	"syscall"
)

// Open opens a file that others may rename or delete meanwhile. If it creates the file, that is private.
func Open(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, 0o600) }

// rename moves a file, even over one that others have open.
func rename(from, to string) error { return os.Rename(from, to) }

// IsInUse reports whether a file could not be renamed or replaced because a program has it open. Here that is no obstacle.
func IsInUse(error) bool { return false }

// RealPath returns the name of a file that exists, with no link in it.
func RealPath(path string) (string, error) { return filepath.EvalSymlinks(path) }

// errHeld is tryLock's error for a lock that another has.
const errHeld = syscall.EWOULDBLOCK

func tryLock(f *os.File, shared bool) error {
	how := syscall.LOCK_EX
	if shared {
		how = syscall.LOCK_SH
	}
	return syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB)
}
