// Package poll waits for something that sends no signal, by checking for it again and again.
package poll

import (
	"context"
	"math"
	"time"
)

// Forever is a limit that is never reached, for a loop that ends with its context.
const Forever time.Duration = math.MaxInt64

// A Pause waits between two checks. It is told how long ago the first was, and its error ends the polling.
type Pause func(ctx context.Context, waited time.Duration) error

// Every returns a pause of a fixed length.
func Every(interval time.Duration) Pause {
	return func(ctx context.Context, _ time.Duration) error { return Sleep(ctx, interval) }
}

// Until calls isDone at once, and then after each pause, until it returns true or limit has passed.
// Running out of time is not an error, but the end of ctx is.
func Until(ctx context.Context, limit time.Duration, pause Pause, isDone func() bool) (done bool, err error) {
	for start := time.Now(); !isDone(); {
		waited := time.Since(start)
		if waited >= limit {
			return false, nil
		}
		if err := pause(ctx, waited); err != nil {
			return false, err
		}
	}
	return true, nil
}

// Sleep waits for d, and fails if ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
