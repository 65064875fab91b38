//go:build unix

package wrapper

import (
	"context"
	"sync/atomic"
	"time"

	"termpilot/internal/poll"
)

const (
	// A wrapper whose shell has ended stays until no call has come for lingerQuiet, so that a caller who was waiting gets
	// the exit code. One who has typed gets lingerLimit to ask. It stays no longer than that, since the person is waiting too.
	lingerQuiet = 100 * time.Millisecond
	lingerLimit = 500 * time.Millisecond
)

// callers tracks the calls that a wrapper should answer before it exits.
type callers struct {
	inFlight  atomic.Int32
	stayUntil atomic.Int64 // for the next call, in Unix nanoseconds
}

// begin notes a call, after whose end another is expected within linger.
func (c *callers) begin(linger time.Duration) (done func()) {
	c.inFlight.Add(1)
	return func() {
		c.stayUntil.Store(time.Now().Add(linger).UnixNano())
		c.inFlight.Add(-1)
	}
}

// await returns once the callers have had their answers, or after lingerLimit.
func (c *callers) await() {
	_, _ = poll.Until(context.Background(), lingerLimit, poll.Every(lingerQuiet/10), func() bool {
		return c.inFlight.Load() == 0 && time.Now().UnixNano() >= c.stayUntil.Load()
	})
}
