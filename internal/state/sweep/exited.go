package sweep

import (
	"context"
	"errors"
	"slices"
	"time"

	"termpilot/terminal"
)

// Some backends keep a terminal after its shell has exited. Its commands stay on record for as long as it can be read.

const (
	// askLimit is the longest that a sweep waits for backends.
	askLimit = time.Second
	// restFactor bounds the cost of asking about the same terminals again.
	// A backend is left alone for so many times as long as its last answer took.
	restFactor = 20
)

// A restingBackend is a backend that keeps exited terminals, and the time before which it is not asked about them again.
type restingBackend struct {
	backend   terminal.Backend
	restUntil time.Time
}

// unreadable takes the journals that have no process left, and returns those whose terminals are gone too.
func (s *Sweeper) unreadable(ctx context.Context, over []*journalState) (gone []*journalState) {
	s.findTerminals(over)
	kept := map[*restingBackend][]*journalState{}
	for _, j := range over {
		if b := s.keepsExited[terminal.BackendOf(j.terminal)]; b != nil {
			kept[b] = append(kept[b], j)
		} else {
			gone = append(gone, j)
		}
	}
	for b, journals := range kept {
		gone = append(gone, b.lost(ctx, journals)...)
	}
	return gone
}

// findTerminals looks through the records for the terminals of the journals that have only now ended.
func (s *Sweeper) findTerminals(over []*journalState) {
	wanted := map[string]*journalState{}
	for _, j := range over {
		if j.terminal == "" {
			for _, name := range s.namesOf(j) {
				wanted[name] = j
			}
		}
	}
	if len(wanted) == 0 {
		return
	}
	for _, id := range s.store.AllIDs() {
		record, _ := s.store.Load(id) // no call can use a terminal whose record cannot be read
		if j := wanted[record.Journal]; j != nil {
			j.terminal = id
			if b := s.keepsExited[terminal.BackendOf(id)]; b != nil {
				b.restUntil = time.Time{}
			}
		}
	}
}

// lost returns the journals whose terminals the backend no longer has.
func (b *restingBackend) lost(ctx context.Context, journals []*journalState) []*journalState {
	began := time.Now()
	if began.Before(b.restUntil) {
		return nil
	}
	defer func() { b.restUntil = time.Now().Add(restFactor * time.Since(began)) }()
	listed, _ := b.backend.List(ctx) // this only saves reading the terminals that are there
	return slices.DeleteFunc(journals, func(j *journalState) bool {
		if slices.ContainsFunc(listed, func(info terminal.Info) bool { return info.ID == j.terminal }) {
			return true
		}
		_, err := b.backend.Read(ctx, j.terminal, terminal.Span{})
		return !errors.Is(err, terminal.ErrGone) && !terminal.Absent(err)
	})
}
