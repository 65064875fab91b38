package control

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// The MCP server works on a hundred calls at a time, and queues the rest. These
// limits keep some of its workers free, so that a call to stop or close gets through.
const (
	// maxWaiting is how many calls may be waiting for a command.
	maxWaiting = 64
	// nearlyFull is how many calls in flight make a crowd.
	nearlyFull = 96
	// silenceLimit is how long a backend may answer nobody while a crowd is in flight.
	silenceLimit = time.Second
)

var errCrowdedOut = errors.New("its backend is not responding, and too many calls are waiting for it")

// A crowd counts a controller's calls in flight.
type crowd struct {
	calls, waiting atomic.Int32
	answered       sync.Map // the time of each backend's last answer, by its name
}

// ask runs question, which waits for a backend or for a lock on one of its
// terminals. It gives up if the backend stays silent while a crowd is in flight.
func (c *crowd) ask(ctx context.Context, backend string, question func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silenceLimit, func() {
		for ctx.Err() == nil {
			last, ever := c.answered.Load(backend)
			if c.calls.Load() >= nearlyFull && (!ever || time.Since(last.(time.Time)) >= silenceLimit) {
				cancel(errCrowdedOut)
			}
			_ = sleep(ctx, silenceLimit/10) // the loop's condition sees a cancellation
		}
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
