package session

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"termpilot/internal/poll"
	"time"
)

var errOverloaded = errors.New("its backend is not responding, and too many calls are waiting for it")

// A load counts a process's calls in flight, so that a hung backend cannot tie up all of the server's workers.
type load struct {
	calls, waiting atomic.Int32
	answered       sync.Map // the time of each backend's last answer, by its name
}

// awaitBackend runs operation, which waits for a backend or for a lock on one of its
// terminals. It gives up if the backend stays silent while the server is nearly full.
func (l *load) awaitBackend(ctx context.Context, backend string, operation func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silenceLimit, func() {
		for l.calls.Load() < nearlyFull || l.hasAnswered(backend) {
			if poll.Sleep(ctx, silenceLimit/10) != nil {
				return
			}
		}
		cancel(errOverloaded)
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
