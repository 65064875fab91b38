package session

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"termpilot/internal/poll"
	"termpilot/terminal"
)

// The MCP server works on a hundred calls at a time, and queues the rest. These
// limits keep some of its workers free, so that a call to stop or close gets through.
const (
	// maxWaiting is how many calls may be waiting for a command.
	maxWaiting = 64
	// nearlyFull is how many calls in flight count as nearly all.
	nearlyFull = 96
	// silenceLimit is how long a backend may answer nobody while the server is nearly full.
	silenceLimit = time.Second
)

var errOverloaded = errors.New("its backend is not responding, and too many calls are waiting for it")

// A load counts a process's calls in flight, so that a hung backend cannot tie up all of the server's workers.
type load struct {
	calls, waiting atomic.Int32
	answered       sync.Map // the time of each backend's last answer, by its name
}

// awaitBackend runs operation, which waits for a backend or for a lock on one of its
// terminals. It gives up if the backend stays silent while the server is nearly full.
func (m *Manager) awaitBackend(ctx context.Context, b terminal.Backend, operation func(context.Context) error) error {
	l, backend := &m.load, b.Traits().Name
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silenceLimit, func() {
		isStuck := func() bool { return l.calls.Load() >= nearlyFull && !l.hasAnswered(backend) }
		if stuck, _ := poll.Until(ctx, poll.Forever, poll.Every(silenceLimit/10), isStuck); stuck {
			cancel(errOverloaded)
		}
	})
	defer watchdog.Stop()

	err := operation(ctx)
	if err == nil {
		l.answered.Store(backend, time.Now())
	} else if errors.Is(context.Cause(ctx), errOverloaded) {
		return errOverloaded
	}
	return err
}

func (l *load) hasAnswered(backend string) bool {
	last, ever := l.answered.Load(backend)
	return ever && time.Since(last.(time.Time)) < silenceLimit
}

// CountWait counts a call as waiting for a command, until done is called. mayWait is false if too many are.
func (m *Manager) CountWait() (mayWait bool, done func()) {
	return m.load.waiting.Add(1) <= maxWaiting, func() { m.load.waiting.Add(-1) }
}
