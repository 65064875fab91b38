// Package home says where termpilot keeps its files, and locks and replaces files safely.
package home

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// maxRunDir leaves room for a socket's name within the 104 bytes that macOS allows its path.
const maxRunDir = 72

// Home is a set of termpilot's directories, which need not exist yet.
type Home struct {
	Config string // holds config.toml
	State  string // holds all else that is kept
}

// Find returns the directories under TERMPILOT_HOME, or else the platform's
// usual ones. It ignores the XDG variables: clients strip them, and a server
// must obey the same settings file that the command line edits.
func Find() (Home, error) {
	if dir := os.Getenv("TERMPILOT_HOME"); dir != "" {
		dir, err := filepath.Abs(Expand(dir))
		return At(dir), err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return Home{}, fmt.Errorf("set HOME or TERMPILOT_HOME: %w", err)
	}
	if runtime.GOOS == "darwin" {
		return At(filepath.Join(user, "Library", "Application Support", "termpilot")), nil
	}
	return Home{Config: filepath.Join(user, ".config", "termpilot"), State: filepath.Join(user, ".local", "state", "termpilot")}, nil
}

// At returns a Home that keeps everything in dir.
func At(dir string) Home { return Home{Config: dir, State: dir} }

// Expand replaces a leading ~ in path with the user's home directory.
func Expand(path string) string {
	if user, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return user + path[1:]
	}
	return path
}

// ConfigFile returns the path of the settings.
func (h Home) ConfigFile() string { return filepath.Join(h.Config, "config.toml") }

// AuditFile returns the path of the audit log.
func (h Home) AuditFile() string { return filepath.Join(h.State, "audit.jsonl") }

// ITerm returns the directory for what termpilot's processes share about iTerm2.
func (h Home) ITerm() string { return filepath.Join(h.State, "iterm") }

// Terminals returns the directory that holds what is remembered of each terminal.
func (h Home) Terminals() string { return filepath.Join(h.State, "terminals") }

// Journals returns the directory that holds a directory for each terminal whose shell has the hook.
func (h Home) Journals() string { return filepath.Join(h.State, "journals") }

// Run returns the directory for sockets and short-lived scripts. Its path is
// always short, and does not depend on TMPDIR, which clients strip too.
func (h Home) Run() string {
	if dir := filepath.Join(h.State, "run"); len(dir) <= maxRunDir {
		return dir
	}
	sum := sha256.Sum256([]byte(h.State))
	return fmt.Sprintf("/tmp/termpilot-%d-%x", os.Geteuid(), sum[:8])
}

// MakePrivate creates dir if need be, and checks that it is private.
func MakePrivate(dir string) error {
	if err := CheckPrivate(dir); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Unwritable(err)
	}
	return CheckPrivate(dir)
}

// CheckPrivate fails unless dir is a real directory of the user's, closed to all
// others: whoever can reach a socket or a script in it has the user's shell.
func CheckPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if st, ok := info.Sys().(*syscall.Stat_t); !ok || int(st.Uid) != os.Geteuid() || !info.IsDir() {
		return fmt.Errorf("%s is not a directory owned by you; remove it, or set TERMPILOT_HOME", dir)
	}
	if info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is open to other users; run chmod 700 on it", dir)
	}
	return nil
}

// Unwritable explains a failure to write under the state directory. It passes nil through.
func Unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write termpilot's state: %w; free some space, mend the permissions or set TERMPILOT_HOME", err)
}
