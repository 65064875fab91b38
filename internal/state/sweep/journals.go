package sweep

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"termpilot/internal/shell/journal"
	"termpilot/internal/state/home"
	"termpilot/internal/state/store"
	"termpilot/procs"
)

const (
	// keepUnused is how long a directory is kept for a shell that has yet to write to it.
	keepUnused = time.Hour
	// keepForeign is how long after its last change a journal is kept if its processes cannot be seen from here.
	keepForeign = 7 * 24 * time.Hour
)

// A journalState is what the last sweep found under one name among the journals.
type journalState struct {
	dir       journal.Dir // for an alias, the directory that it stands for
	isAlias   bool
	isForeign bool
	// root is the terminal's first process, for which the directory or its alias is named. It is zero until the terminal has opened.
	root procs.Process

	file    fs.FileInfo // the journal, as it was when writers was read
	writers []journal.Writer
	ended   []journal.Writer // those whose secrets have been taken out

	terminal string // the id of the terminal whose record names it, once its shells have all ended
}

// sweepJournals masks the secrets of shells that have ended, and deletes the journals of terminals that can no longer be read.
func (s *Sweeper) sweepJournals(ctx context.Context, table *procs.Snapshot) {
	s.listJournals()
	var over []*journalState
	for name, j := range s.journals {
		if !j.isAlias && j.scrub(table) {
			over = append(over, j)
		} else if j.isAlias && s.journals[filepath.Base(string(j.dir))] == nil && table.Ended(j.root) {
			s.remove(s.journalDir(name))
		}
	}
	for _, j := range s.unreadable(ctx, over) {
		// No process was found, but that proves nothing if the process table cannot be read.
		if table.Readable() && (j.root.PID == 0 || table.Ended(j.root)) {
			s.forget(j)
		}
	}
}

// forget deletes a journal, and the text in its terminal's record. The rest of that stays, since it may say that the terminal is hidden.
func (s *Sweeper) forget(j *journalState) {
	for _, name := range s.namesOf(j) {
		s.remove(s.journalDir(name))
	}
	if j.terminal == "" {
		return
	}
	if r, _ := s.store.Load(j.terminal); r.Label != "" || r.Env != nil {
		_, _ = s.store.Update(j.terminal, func(r *store.Record) { r.Label, r.Env = "", nil }) // at worst, it goes with the record
	}
}

func (s *Sweeper) journalDir(name string) journal.Dir {
	return journal.Dir(filepath.Join(s.home.Journals(), name))
}

func (s *Sweeper) remove(d journal.Dir) {
	if home.CheckPrivate(s.home.Journals()) == nil {
		d.Remove()
	}
}

// namesOf returns the name of a directory, and those of its aliases.
func (s *Sweeper) namesOf(j *journalState) (names []string) {
	for name, other := range s.journals {
		if other.dir == j.dir {
			names = append(names, name)
		}
	}
	return names
}

// listJournals brings s.journals up to date with the names that there are.
func (s *Sweeper) listJournals() {
	entries, _ := os.ReadDir(s.home.Journals()) // there may be none yet
	listed := make(map[string]*journalState, len(entries))
	for _, entry := range entries {
		j := s.journals[entry.Name()]
		if isAlias := !entry.IsDir(); j == nil || j.isAlias != isAlias {
			j = &journalState{dir: s.journalDir(entry.Name()).Resolve(), isAlias: isAlias}
			if _, err := fmt.Sscanf(entry.Name(), "%d.%d", &j.root.PID, &j.root.Started); err != nil {
				j.root = procs.Process{}
			}
		}
		listed[entry.Name()] = j
	}
	for _, alias := range listed {
		if j := listed[filepath.Base(string(alias.dir))]; j != nil && j.root.PID == 0 {
			j.root = alias.root
		}
	}
	s.journals = listed
}

// scrub takes out the secrets of the shells that have ended. isOver is true if no process of the terminal is left.
func (j *journalState) scrub(table *procs.Snapshot) (isOver bool) {
	hasChanged, err := j.readWriters()
	if err != nil && !os.IsNotExist(err) {
		return false // its shells may be alive
	}
	if j.isForeign {
		if hasChanged {
			j.dir.Mask(j.writers) // which does no harm to a shell that is alive
		}
		return j.isOlderThan(keepForeign)
	}

	root := j.findRoot(table)
	var ended []journal.Writer
	for _, sh := range j.writers {
		if !j.isAlive(sh, root, table) {
			ended = append(ended, sh)
		}
	}
	moreHaveEnded := ended != nil && !slices.Equal(ended, j.ended)
	if j.ended = ended; moreHaveEnded || ended != nil && hasChanged {
		j.dir.Mask(ended)
	}
	if moreHaveEnded {
		j.dir.ClearAfter(ended)
	}
	return root.PID == 0 && len(ended) == len(j.writers) && (ended != nil || j.isOlderThan(keepUnused))
}

// findRoot returns the terminal's first process, or the zero Process if that is not running.
func (j *journalState) findRoot(table *procs.Snapshot) procs.Process {
	if p, found := table.Process(j.root.PID); found && p.Started == j.root.Started {
		return p
	}
	return procs.Process{}
}

// readWriters reads the journal again if it has changed.
func (j *journalState) readWriters() (hasChanged bool, err error) {
	was := j.file
	j.file, err = j.dir.Stat()
	if err == nil && was != nil && os.SameFile(was, j.file) && was.Size() == j.file.Size() && was.ModTime().Equal(j.file.ModTime()) {
		return false, nil
	}
	j.isForeign = j.dir.IsForeign()
	if j.writers, err = j.dir.Writers(); err != nil || j.file == nil {
		j.file, j.writers = nil, nil
	}
	return true, err
}

// isAlive reports whether a shell still runs in its terminal. root is that terminal's first process, or zero if there is none.
func (j *journalState) isAlive(sh journal.Writer, root procs.Process, table *procs.Snapshot) bool {
	if sh.PID == j.root.PID {
		return root.PID != 0
	}
	p, _ := table.Process(sh.PID)
	return p.TTY != 0 && (root.PID == 0 || p.TTY == root.TTY) && wasThereAt(p, cmp.Or(sh.Seen, j.file.ModTime()))
}

// isOlderThan reports whether neither the directory nor its journal has changed for some time.
func (j *journalState) isOlderThan(age time.Duration) bool {
	dir, err := os.Stat(string(j.dir))
	return err == nil && time.Since(dir.ModTime()) > age && (j.file == nil || time.Since(j.file.ModTime()) > age)
}
