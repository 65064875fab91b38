package store

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"termpilot/internal/state/home"
)

// Sharing is what the person has chosen to let agents do in one terminal. It has a file of its
// own, since an older server drops from a [Record] the fields that it does not know.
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
	choice, _ := s.readSharing(id)
	return choice
}

func (s Store) readSharing(id string) (choice Sharing, root string) {
	data, err := home.ReadFile(s.path(id, sharingFile))
	word, root, _ := strings.Cut(strings.TrimSpace(string(data)), "\n")
	switch choice = Sharing(word); {
	case errors.Is(err, fs.ErrNotExist):
		return NotChosen, ""
	case choice == ReadOnly, choice == Shared:
		return choice, root
	}
	return Unshared, root
}

// SetSharing saves the person's choice for a terminal. root names the first process on its tty, or is "".
func (s Store) SetSharing(id string, choice Sharing, root string) error {
	if err := home.MakePrivate(s.dir); err != nil {
		return err
	}
	return home.Unwritable(home.Replace(s.path(id, sharingFile), []byte(string(choice)+"\n"+root+"\n")))
}

// SharingOfRoot returns the person's choice for the terminal whose first process was saved as root.
// It lets a process learn the choice for its own terminal without asking any backend.
func (s Store) SharingOfRoot(root string) Sharing {
	entries, _ := os.ReadDir(s.dir) // there may be no directory yet
	for _, entry := range entries {
		if id, isChoice := strings.CutSuffix(entry.Name(), sharingFile); isChoice && root != "" {
			if choice, itsRoot := s.readSharing(id); itsRoot == root {
				return choice
			}
		}
	}
	return NotChosen
}

// HasUnshared reports whether the person has unshared any terminal of a backend.
func (s Store) HasUnshared(backend string) bool {
	return slices.ContainsFunc(s.IDs(backend), func(id string) bool { return s.Sharing(id) == Unshared })
}
