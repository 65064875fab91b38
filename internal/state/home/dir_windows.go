package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"termpilot/internal/state/account"
)

// Run returns the directory for the host's lock and short-lived scripts.
func (h Home) Run() string { return filepath.Join(h.State, "run") }

// MkdirAll creates a directory and those above it, unless they are there. What it creates is private.
func MkdirAll(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	name, private, err := privateName(dir)
	if err == nil {
		err = windows.CreateDirectory(name, private)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return &fs.PathError{Op: "mkdir", Path: dir, Err: err}
	}
	return nil
}

// privateName returns a path as Windows takes it, and the attributes that make a new file there private.
func privateName(path string) (*uint16, *windows.SecurityAttributes, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, nil, err
	}
	private, err := account.ForFile()
	return name, private, err
}

// CheckPrivate fails unless dir is a real directory of the user's, closed to all others but
// the system and its administrators: whoever can write a request in it has the user's shell.
func CheckPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	const ownerAndList = windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION
	security, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, ownerAndList)
	if err != nil {
		return fmt.Errorf("cannot read the permissions of %s: %w", dir, err)
	}
	if owner, _, err := security.Owner(); err != nil || !isTrusted(owner) || !info.IsDir() {
		return errNotYours(dir)
	}
	if list, _, err := security.DACL(); err != nil || list == nil || admitsOthers(list) { // with no list, everyone is admitted
		return fmt.Errorf("%s is open to other users; remove it, and termpilot will make a private one", dir)
	}
	return nil
}

func admitsOthers(list *windows.ACL) bool {
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if windows.GetAce(list, i, &entry) != nil {
			return true
		}
		switch kind := entry.Header.AceType; {
		case kind == windows.ACCESS_DENIED_ACE_TYPE:
		case kind != windows.ACCESS_ALLOWED_ACE_TYPE, !isTrusted((*windows.SID)(unsafe.Pointer(&entry.SidStart))):
			return true
		}
	}
	return false
}

// isTrusted reports whether an account is the user's, or one that could reach the user's files anyway.
func isTrusted(id *windows.SID) bool {
	return account.IsMine(id) ||
		id != nil && (id.IsWellKnown(windows.WinLocalSystemSid) || id.IsWellKnown(windows.WinBuiltinAdministratorsSid))
}

// IsSystemDir reports whether dir is where an app with a window starts its servers, which is no place to work in.
func IsSystemDir(dir string) bool {
	system, _ := windows.GetSystemDirectory() // if it is not known, no directory is taken for it
	return strings.EqualFold(dir, system)
}
