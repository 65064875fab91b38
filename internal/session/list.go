package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"termpilot/procs"
	"termpilot/terminal"
)

const (
	// listLimit keeps one hung backend from holding back the list of the others for long.
	listLimit = 10 * time.Second
	// readsAtOnce is how many terminals of one backend are read at a time.
	readsAtOnce = 8
)

// A Listing is the terminals of one backend. Their records and processes have been read, but not their screens.
type Listing struct {
	Backend  terminal.Backend
	Sessions []*Session
	Answered bool  // the backend works, though it may not have given all of its terminals
	Err      error // why it did not give all
	// RecordErr is why a terminal was left out. It names a file, and so the id of a terminal that may be hidden.
	RecordErr error
}

// Incomplete returns why the listing may lack terminals, or nil.
func (l Listing) Incomplete() error { return cmp.Or(l.RecordErr, l.Err) }

// Failure returns why the listing may lack terminals. It is nil for a backend that has none to offer, as when it is not installed.
func (l Listing) Failure() error {
	if err := l.Incomplete(); !terminal.Absent(err) {
		return err
	}
	return nil
}

// Where returns the sessions of some listings that match.
func Where(match func(*Session) bool, listings ...Listing) []*Session {
	return slices.DeleteFunc(Sessions(listings), func(s *Session) bool { return !match(s) })
}

// IDs returns the ids of sessions.
func IDs(sessions []*Session) []string {
	ids := make([]string, len(sessions))
	for i, s := range sessions {
		ids[i] = s.ID
	}
	return ids
}

// Sessions returns the sessions of several listings.
func Sessions(listings []Listing) (all []*Session) {
	for _, l := range listings {
		all = append(all, l.Sessions...)
	}
	return all
}

// List lists backends, all at once.
func (c *Call) List(ctx context.Context, backends ...terminal.Backend) []Listing {
	ctx, cancel := context.WithTimeoutCause(ctx, listLimit, errors.New("it did not answer in time"))
	defer cancel()
	listings := make([]Listing, len(backends))
	var lists sync.WaitGroup
	for i, b := range backends {
		lists.Go(func() { listings[i] = c.listBackend(ctx, b) })
	}
	lists.Wait()

	table := procs.Take(c.System)
	for i := range listings {
		listings[i].load(table)
	}
	return listings
}

func (c *Call) listBackend(ctx context.Context, b terminal.Backend) Listing {
	l := Listing{Backend: b}
	err := c.awaitBackend(ctx, b, func(ctx context.Context) error {
		infos, err := b.List(ctx)
		for _, info := range infos {
			l.Sessions = append(l.Sessions, c.NewSession(b, info))
		}
		return err
	})
	if err != nil {
		l.Err = cmp.Or(context.Cause(ctx), err)
	}
	l.Answered = err == nil || len(l.Sessions) > 0 || errors.Is(err, terminal.ErrLeftRunning)
	return l
}

// load reads each terminal's record and foreground process. It leaves out one whose
// record cannot be read, since that record may say that the terminal is hidden.
func (l *Listing) load(table *procs.Snapshot) {
	var loads errgroup.Group
	loads.SetLimit(readsAtOnce)
	for i, s := range l.Sessions {
		loads.Go(func() error {
			if err := s.Record.load(); err != nil {
				l.Sessions[i] = nil
				return err
			}
			s.Procs = readProcesses(s, table)
			return nil
		})
	}
	l.RecordErr = loads.Wait()
	l.Sessions = slices.DeleteFunc(l.Sessions, func(s *Session) bool { return s == nil })
}
