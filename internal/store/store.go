// Package store keeps what termpilot remembers about each terminal, in files
// that any number of its processes share.
package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/lockedfile"

	"termpilot/internal/home"
	"termpilot/internal/ledger"
)

// Each terminal has up to one file of each kind, named for its id.
const (
	recordFile = ".json"
	reportFile = ".report"
	ledgerFile = ".lines"
	typingFile = ".lock"
)

// keepUnlisted is how long the files of a terminal that is not listed are kept.
// It may only be out of sight: buried in iTerm2, or on another tmux server.
const keepUnlisted = 7 * 24 * time.Hour

// ErrLocked means that another call held a terminal for the whole of a wait.
var ErrLocked = errors.New("another call is using this terminal")

// A Store is a directory of records. Its callers have checked that ids are safe as file names.
type Store struct{ dir string }

// New returns the store in dir, which is made when it is first written.
func New(dir string) Store { return Store{dir} }

func (s Store) path(id, kind string) string { return filepath.Join(s.dir, id+kind) }

// ReportPath returns the file through which a terminal's shell hook reports.
func (s Store) ReportPath(id string) string { return s.path(id, reportFile) }

// Load returns a terminal's record, which is empty if there is none.
func (s Store) Load(id string) (Record, error) {
	data, err := lockedfile.Read(s.path(id, recordFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Record{}, fmt.Errorf("cannot read termpilot's state: %w", err)
	}
	return s.decode(id, data)
}

func (s Store) decode(id string, data []byte) (Record, error) {
	r := Record{Version: recordVersion}
	if len(data) == 0 {
		return r, nil
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("%s is damaged; delete it: %w", s.path(id, recordFile), err)
	}
	return r, nil
}

// Update changes a terminal's record atomically, and returns the result.
func (s Store) Update(id string, change func(*Record)) (r Record, err error) {
	if err := home.MakePrivate(s.dir); err != nil {
		return r, err
	}
	err = lockedfile.Transform(s.path(id, recordFile), func(data []byte) ([]byte, error) {
		if r, err = s.decode(id, data); err != nil {
			return nil, err
		}
		change(&r)
		encoded, err := json.Marshal(r)
		// Padding is much quicker than making the file shorter.
		return append(encoded, bytes.Repeat([]byte(" "), max(len(data)-len(encoded), 0))...), err
	})
	return r, home.Unwritable(err)
}

func (s Store) lock(ctx context.Context, id, kind string) (unlock func(), err error) {
	if err := home.MakePrivate(s.dir); err != nil {
		return nil, err
	}
	lock := flock.New(s.path(id, kind))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			return nil, ErrLocked
		}
		return nil, home.Unwritable(err)
	}
	return func() { _ = lock.Close() }, nil // closing cannot fail to release it
}

// LockTyping waits until ctx ends for the sole right to type into a terminal.
func (s Store) LockTyping(ctx context.Context, id string) (unlock func(), err error) {
	return s.lock(ctx, id, typingFile)
}

// LockLedger waits until ctx ends for the sole use of a terminal's ledger. Hold
// it while reading the terminal, so that the ledger sees texts in their order.
func (s Store) LockLedger(ctx context.Context, id string) (unlock func(), err error) {
	return s.lock(ctx, id, ledgerFile)
}

// Ledger returns a terminal's ledger, which the caller has locked.
func (s Store) Ledger(id string) ledger.Ledger {
	data, _ := os.ReadFile(s.path(id, ledgerFile)) // without one, numbering starts afresh
	return ledger.Unmarshal(data)
}

// SaveLedger replaces a terminal's ledger, which the caller has locked. It
// overwrites without truncating, which would make the file system flush.
func (s Store) SaveLedger(id string, l ledger.Ledger) error {
	f, err := os.OpenFile(s.path(id, ledgerFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		_, err = f.Write(l.Marshal())
		err = errors.Join(err, f.Close())
	}
	return home.Unwritable(err)
}

// Forget removes the files of a terminal that has ended.
func (s Store) Forget(id string) {
	for _, kind := range []string{recordFile, reportFile, ledgerFile, typingFile} {
		_ = os.Remove(s.path(id, kind)) // most terminals lack some; Prune gets any that fail
	}
}

// Prune removes the old files of terminals for which gone is true.
func (s Store) Prune(gone func(id string) bool) {
	entries, _ := os.ReadDir(s.dir) // there may be no directory yet
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), "."); gone(id) {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepUnlisted {
				_ = os.Remove(filepath.Join(s.dir, entry.Name()))
			}
		}
	}
}
