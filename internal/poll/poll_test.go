package poll

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestUntil(t *testing.T) {
	const never, step = 0, time.Second
	for name, c := range map[string]struct {
		limit, cancelAfter time.Duration
		doneAtCheck        int
		want               error
		checks             int
	}{
		"done at once":                {limit: 5 * step, cancelAfter: time.Hour, doneAtCheck: 1, checks: 1},
		"done at the limit":           {limit: 2 * step, cancelAfter: time.Hour, doneAtCheck: 3, checks: 3},
		"out of time":                 {limit: 2 * step, cancelAfter: time.Hour, doneAtCheck: never, checks: 3},
		"no time gets a check":        {limit: 0, cancelAfter: time.Hour, doneAtCheck: never, checks: 1},
		"the context ends in a pause": {limit: Forever, cancelAfter: step + step/2, doneAtCheck: never, want: context.DeadlineExceeded, checks: 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.cancelAfter)
			defer cancel()
			checks := 0
			done, err := Until(ctx, c.limit, Every(step), func() bool { checks++; return checks == c.doneAtCheck })
			if done != (c.doneAtCheck != never) || !errors.Is(err, c.want) || checks != c.checks {
				t.Errorf("%s: done is %t after %d checks, with the error %v", name, done, checks, err)
			}
		})
	}
}
