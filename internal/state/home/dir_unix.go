//go:build unix

package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// maxRunDir leaves room for a socket's name within the 104 bytes that macOS allows its path.
const maxRunDir = 72

// Run returns the directory for sockets and short-lived scripts. Its path is
// always short, and does not depend on TMPDIR, which clients strip too.
func (h Home) Run() string {
	if dir := filepath.Join(h.State, "run"); len(dir) <= maxRunDir {
		return dir
	}
	sum := sha256.Sum256([]byte(h.State))
	return fmt.Sprintf("/tmp/termpilot-%d-%x", os.Geteuid(), sum[:8])
}

// MkdirAll creates a directory and those above it, unless they are there. What it creates is private.
func MkdirAll(dir string) error { return os.MkdirAll(dir, 0o700) }

// CheckPrivate fails unless dir is a real directory of the user's, closed to all
// others: whoever can reach a socket or a script in it has the user's shell.
func CheckPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if st, ok := info.Sys().(*syscall.Stat_t); !ok || int(st.Uid) != os.Geteuid() || !info.IsDir() {
		return errNotYours(dir)
	}
	if info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is open to other users; run chmod 700 on it", dir)
	}
	return nil
}

// IsSystemDir reports whether dir is where an app with a window starts its servers, which is no place to work in.
func IsSystemDir(dir string) bool { return dir == "/" }
