// Package store keeps what termpilot remembers about each terminal, in files
// that any number of its processes share.
package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"termpilot/internal/state/home"
	"termpilot/terminal"
)

// Each terminal has up to one file of each kind, named for its id.
const (
	recordFile  = ".json"
	ledgerFile  = ".lines"
	typingFile  = ".lock"
	screensFile = ".screens"
	sharingFile = ".shared"
)

var kinds = []string{recordFile, ledgerFile, typingFile, screensFile, sharingFile}

// keepUnlisted is how long the files of a terminal that seems to have gone are
// kept. It may only be out of sight, as a buried iTerm2 session is.
const keepUnlisted = 7 * 24 * time.Hour

const (
	// recordLimit is the longest wait for a record, which is held only while it is rewritten.
	recordLimit = 3 * time.Second
	// lockLimit is the longest wait for another call to finish reading or typing.
	lockLimit = 15 * time.Second
)

// A Store is a directory of records. Its callers have checked that ids are safe as file names.
type Store struct{ dir string }

// New returns the store in dir, which is made when it is first written.
func New(dir string) Store { return Store{dir} }

func (s Store) path(id, kind string) string { return filepath.Join(s.dir, id+kind) }

// Load returns a terminal's record, which is empty if there is none.
func (s Store) Load(id string) (Record, error) {
	f, err := home.OpenLocked(context.Background(), s.path(id, recordFile), os.O_RDONLY, recordLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return Record{Version: recordVersion}, nil
	}
	if err != nil {
		return Record{}, fmt.Errorf("cannot read termpilot's state: %w", err)
	}
	defer f.Close()
	r, _, err := decode(f)
	return r, err
}

func decode(f *os.File) (r Record, size int, err error) {
	r.Version = recordVersion
	data, err := io.ReadAll(f)
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(data, &r)
	}
	switch {
	case err != nil:
		return r, 0, fmt.Errorf("%s is damaged; delete it: %w", f.Name(), err)
	case r.Version > recordVersion:
		return r, 0, fmt.Errorf("%s was written by a later termpilot; restart this one", f.Name())
	}
	return r, len(data), nil
}

// Update changes a terminal's record atomically, and returns the result.
func (s Store) Update(id string, change func(*Record)) (Record, error) {
	f, err := s.open(context.Background(), id, recordFile, recordLimit)
	if err != nil {
		return Record{}, err
	}
	defer f.Close()
	r, size, err := decode(f)
	if err != nil {
		return r, err
	}
	change(&r)
	data, err := json.Marshal(r)
	if err != nil {
		return r, err
	}
	// The file is padded rather than cut, which is slow. It grows before it
	// changes, so that a full disk leaves the old record whole.
	padding := bytes.Repeat([]byte(" "), max(len(data)-size, size-len(data)))
	if len(data) > size {
		_, err = f.WriteAt(padding, int64(size))
		padding = nil
	}
	if err == nil {
		_, err = f.WriteAt(append(data, padding...), 0)
	}
	return r, home.Unwritable(err)
}

func (s Store) open(ctx context.Context, id, kind string, limit time.Duration) (*os.File, error) {
	if err := home.MakePrivate(s.dir); err != nil {
		return nil, err
	}
	f, err := home.OpenLocked(ctx, s.path(id, kind), os.O_RDWR|os.O_CREATE, limit)
	if errors.Is(err, home.ErrLocked) {
		return nil, errors.Join(ctx.Err(), errors.New("the terminal is busy with another call"))
	}
	return f, home.Unwritable(err)
}

func (s Store) lock(ctx context.Context, id, kind string) (unlock func(), err error) {
	f, err := s.open(ctx, id, kind, lockLimit)
	return func() { _ = f.Close() }, err // closing cannot fail to release it
}

// LockTyping waits for the sole right to type into a terminal.
func (s Store) LockTyping(ctx context.Context, id string) (unlock func(), err error) {
	return s.lock(ctx, id, typingFile)
}

// LockLedger waits for the sole use of a terminal's ledger. Hold
// it while reading the terminal, so that the ledger sees texts in their order.
func (s Store) LockLedger(ctx context.Context, id string) (unlock func(), err error) {
	return s.lock(ctx, id, ledgerFile)
}

// Ledger returns the bytes of a terminal's ledger, which the caller has locked.
func (s Store) Ledger(id string) []byte {
	data, _ := os.ReadFile(s.path(id, ledgerFile)) // without one, numbering starts afresh
	return data
}

// SaveLedger replaces a terminal's ledger, which the caller has locked. It
// overwrites without truncating, which would make the file system flush.
func (s Store) SaveLedger(id string, data []byte) error {
	f, err := os.OpenFile(s.path(id, ledgerFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		_, err = f.Write(data)
		err = errors.Join(err, f.Close())
	}
	return home.Unwritable(err)
}

// Forget removes the files of a terminal that has ended.
func (s Store) Forget(id string) {
	names, _ := fs.Glob(os.DirFS(s.dir), id+".*") // an id has none of a pattern's special characters
	for _, name := range names {
		_ = os.Remove(filepath.Join(s.dir, name)) // what is left is tried again once it is stale
	}
}

// RemoveLocks removes the empty files that asking about an id has left, if nothing is remembered under it.
func (s Store) RemoveLocks(id string) {
	for _, kind := range kinds {
		if info, err := os.Stat(s.path(id, kind)); err == nil && info.Size() > 0 {
			return
		}
	}
	s.Forget(id)
}

// AllIDs lists the terminals that have any file.
func (s Store) AllIDs() (ids []string) {
	entries, _ := os.ReadDir(s.dir) // there may be no directory yet
	for _, entry := range entries {
		id, _, _ := strings.Cut(entry.Name(), ".")
		ids = append(ids, id)
	}
	return slices.Compact(ids)
}

// IDs lists the terminals of a backend that have any file.
func (s Store) IDs(backend string) []string {
	return slices.DeleteFunc(s.AllIDs(), func(id string) bool { return terminal.BackendOf(id) != backend })
}

// Stale reports whether none of a terminal's files has been written for keepUnlisted.
func (s Store) Stale(id string) bool {
	return !slices.ContainsFunc(kinds, func(kind string) bool {
		info, err := os.Stat(s.path(id, kind))
		return err == nil && time.Since(info.ModTime()) <= keepUnlisted
	})
}
