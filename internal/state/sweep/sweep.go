// Package sweep clears away what shells and termpilot's own processes leave in its files when they end.
//
// A process that is killed cannot tidy up, and termpilot has none that is always running.
// So every call starts with a sweep, which has to cost next to nothing when nothing has ended.
package sweep

import (
	"context"
	"time"

	"termpilot/internal/state/home"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// A Sweeper remembers what it has seen, so that it reads again only what has changed. It is safe for concurrent use.
type Sweeper struct {
	home   home.Home
	system procs.System
	store  store.Store

	turn         chan struct{} // holds a value during a sweep, and so guards the rest
	journals     map[string]*journalState
	keepsExited  map[string]*restingBackend // by the backend's name
	socketsSwept time.Time
}

// New returns a sweeper. It touches no file and no backend.
func New(h home.Home, system procs.System, backends []terminal.Backend) *Sweeper {
	s := &Sweeper{home: h, system: system, store: store.New(h.Terminals()), turn: make(chan struct{}, 1)}
	s.keepsExited = map[string]*restingBackend{}
	for _, b := range backends {
		if traits := b.Traits(); traits.KeepsExited {
			s.keepsExited[traits.Name] = &restingBackend{backend: b}
		}
	}
	return s
}

// Sweep deals with all that had ended when it was called. It reports no error: what it cannot remove now, the next sweep tries again.
func (s *Sweeper) Sweep() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	ctx, cancel := context.WithTimeout(context.Background(), askLimit)
	defer cancel()
	table := procs.Take(s.system)
	s.sweepJournals(ctx, table)
	s.sweepRun(table)
}

// clockSlack allows for times that are rounded down to a second, as fish's and some file systems' are.
const clockSlack = 2 * time.Second

// wasThereAt reports whether a process already ran at some moment. If not, it only has the id of one that has ended.
func wasThereAt(p procs.Process, moment time.Time) bool {
	return p.StartedBefore(moment.Add(clockSlack))
}
