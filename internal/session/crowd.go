package session

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

var errCrowdedOut = errors.New("its backend is not responding, and too many calls are waiting for it")

// A crowd counts a process's calls in flight, so that a hung backend cannot tie up all of the server's workers.
type crowd struct {
	calls, waiting atomic.Int32
	answered       sync.Map // the time of each backend's last answer, by its name
}

// ask runs question, which waits for a backend or for a lock on one of its
// terminals. It gives up if the backend stays silent while the server is nearly full.
func (c *crowd) ask(ctx context.Context, backend string, question func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silenceLimit, func() {
		for c.calls.Load() < nearlyFull || c.hasAnswered(backend) {
			if sleep(ctx, silenceLimit/10) != nil {
				return
			}
		}
		cancel(errCrowdedOut)
	})
	defer watchdog.Stop()

	err := question(ctx)
	if err == nil {
		c.answered.Store(backend, time.Now())
	} else if errors.Is(context.Cause(ctx), errCrowdedOut) {
		return errCrowdedOut
	}
	return err
}

func (c *crowd) hasAnswered(backend string) bool {
	last, ever := c.answered.Load(backend)
	return ever && time.Since(last.(time.Time)) < silenceLimit
}
