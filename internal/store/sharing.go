package store

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"termpilot/internal/home"
)

// Sharing is what the person has chosen to let agents do in one terminal. It has a file of its
// own, since a server from an earlier release drops the fields that it does not know from a [Record].
type Sharing string

// The choices.
const (
	NotChosen Sharing = ""
	Unshared  Sharing = "none"
	ReadOnly  Sharing = "read"
	Shared    Sharing = "full"
)

// Sharing returns the person's choice for a terminal. One that cannot be read is Unshared.
func (s Store) Sharing(id string) Sharing {
	data, err := os.ReadFile(s.path(id, sharingFile))
	switch choice := Sharing(strings.TrimSpace(string(data))); {
	case errors.Is(err, fs.ErrNotExist):
		return NotChosen
	case choice == ReadOnly, choice == Shared:
		return choice
	}
	return Unshared
}

// SetSharing saves the person's choice for a terminal.
func (s Store) SetSharing(id string, choice Sharing) error {
	if err := home.MakePrivate(s.dir); err != nil {
		return err
	}
	return home.Unwritable(home.Replace(s.path(id, sharingFile), []byte(choice+"\n")))
}

// HasUnshared reports whether the person has unshared any terminal of a backend.
func (s Store) HasUnshared(backend string) bool {
	return slices.ContainsFunc(s.IDs(backend), func(id string) bool { return s.Sharing(id) == Unshared })
}
