// Package home says where termpilot keeps its files, and locks and replaces files safely.
package home

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Home is a set of termpilot's directories, which need not exist yet.
type Home struct {
	Config string // holds config.toml
	State  string // holds all else that is kept
}

// Find returns the directories under TERMPILOT_HOME, or else the platform's
// usual ones. It ignores the XDG variables: clients strip them, and a server
// must obey the same settings file that the command line edits. For the same reason it avoids
// Windows' AppData, of which a client from the Microsoft Store gives its servers a copy of their own.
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
	if user, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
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

// ScratchName returns a name for a short-lived file in [Home.Run]. Once the process owner has ended, any termpilot call removes the file.
// The name has no letters, because it may be typed key by key, and vi users bind letters such as "jk".
func ScratchName(owner int) string { return fmt.Sprintf("%d-%d", owner, rand.Int64N(1e9)) }

// MakePrivate creates dir if need be, and checks that it is private.
func MakePrivate(dir string) error {
	if err := CheckPrivate(dir); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	if err := MkdirAll(dir); err != nil {
		return Unwritable(err)
	}
	return CheckPrivate(dir)
}

func errNotYours(dir string) error {
	return fmt.Errorf("%s is not a directory owned by you; remove it, or set TERMPILOT_HOME", dir)
}

// Unwritable explains a failure to write under the state directory. It passes nil through.
func Unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write termpilot's state: %w; free some space, mend the permissions or set TERMPILOT_HOME", err)
}
