package home

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/windows"

	"termpilot/internal/poll"
)

// Open opens a file that others may rename or delete meanwhile, which Windows allows
// only if all its open handles were made to allow that. If it creates the file, that is private. It does not take [os.O_TRUNC].
func Open(path string, flag int) (*os.File, error) {
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	access, creation := uint32(windows.GENERIC_READ), uint32(windows.OPEN_EXISTING)
	if flag&os.O_APPEND != 0 {
		access |= windows.FILE_APPEND_DATA
	} else if flag != os.O_RDONLY {
		access |= windows.GENERIC_WRITE
	}
	if flag&os.O_CREATE != 0 {
		creation = windows.OPEN_ALWAYS
	}
	name, private, err := privateName(path)
	var handle windows.Handle
	if err == nil {
		handle, err = windows.CreateFile(name, access, shareAll, private, creation, windows.FILE_ATTRIBUTE_NORMAL, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// rename moves a file over another. Windows replaces no file that is being read, so it gives readers a second to finish.
func rename(from, to string) (err error) {
	_, _ = poll.Until(context.Background(), time.Second, poll.Every(time.Millisecond), func() bool {
		err = os.Rename(from, to)
		return !IsInUse(err)
	})
	return err
}

// IsInUse reports whether a file could not be renamed or replaced because a program has it open.
func IsInUse(err error) bool {
	return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}

// RealPath returns the one name of a file that exists, with no link, junction, substituted drive or short name in it.
func RealPath(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	name := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(windows.Handle(f.Fd()), &name[0], uint32(len(name)), 0); err != nil {
		return "", &fs.PathError{Op: "resolve", Path: path, Err: err}
	}
	return strings.NewReplacer(`\\?\UNC\`, `\\`, `\\?\`, "").Replace(windows.UTF16ToString(name)), nil
}

// errHeld is tryLock's error for a lock that another has.
const errHeld = windows.ERROR_LOCK_VIOLATION

// tryLock locks one byte far beyond any data, since Windows keeps others from reading what is locked.
func tryLock(f *os.File, shared bool) error {
	how := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if !shared {
		how |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	return windows.LockFileEx(windows.Handle(f.Fd()), how, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
}
