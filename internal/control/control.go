// Package control is termpilot's core: it lists, reads, runs, waits, stops and
// closes, once for all backends, and every guard sits in it.
//
// Each exported method of [Controller] is one call. It begins in guard.go,
// looks at a terminal through a view (view.go), and if it types, follows what
// happens with a watch (watch.go).
package control

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"termpilot/internal/audit"
	"termpilot/internal/config"
	"termpilot/internal/home"
	"termpilot/internal/problem"
	"termpilot/internal/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// The limits on what goes in and comes out, in bytes.
const (
	DefaultBytes  = 10_000
	MaxBytes      = 256 << 10
	MaxInputBytes = 120_000
)

// Options configure a [Controller].
type Options struct {
	Home     home.Home
	Backends []terminal.Backend // in the order that they are listed
	// Multiplexer lets the guards see through its clients, whether or not it is among Backends.
	Multiplexer terminal.Multiplexer
	Ceiling     config.Access // the most access that the settings can give
	System      procs.System  // nil for the real one
}

// A Controller is safe for concurrent use, and shares terminals safely with
// those in other processes that have the same home.
type Controller struct {
	Options
	store   store.Store
	audit   audit.Log
	crowd   crowd
	pruned  sync.Map                        // has the names of the backends whose old files have been dealt with
	lineage atomic.Pointer[[]procs.Process] // see [Controller.ancestors]
}

// New returns a controller. It touches no file and no backend.
func New(o Options) *Controller {
	if o.System == nil {
		o.System = procs.Native{}
	}
	return &Controller{Options: o, store: store.New(o.Home.Terminals()), audit: audit.Log{Path: o.Home.AuditFile()}}
}

func (c *Controller) backend(name string) (terminal.Backend, error) {
	names := make([]string, len(c.Backends))
	for i, b := range c.Backends {
		if names[i] = b.Traits().Name; strings.EqualFold(names[i], strings.TrimSpace(name)) {
			return b, nil
		}
	}
	return nil, refuse("there is no backend %.40q here; the backends are %s", name, strings.Join(names, ", "))
}

func refuse(format string, args ...any) *problem.Error {
	return problem.New(problem.Busy, format, args...)
}

func isRefusal(err error) bool { return problem.CodeOf(err) != problem.Failed }

var assumeIfPrompt = problem.Say("read it, and if it shows a shell's prompt, pass %s", problem.Argument("assume_shell"))

func (k *call) say(note problem.Note) string { return k.caller.Words.Notes(note) }

func checkText(name, text string) error {
	switch {
	case len(text) > MaxInputBytes:
		return refuse("%s is %d bytes, over the limit of %d; nothing was typed. Send it in parts", name, len(text), MaxInputBytes)
	case strings.ContainsRune(text, 0):
		return refuse("%s holds a NUL, which cannot be sent; nothing was typed", name)
	case !utf8.ValidString(text):
		return refuse("%s is not valid UTF-8; nothing was typed", name)
	}
	return nil
}

// byteLimit returns the cap for a max_bytes argument, of which zero is the default.
func byteLimit(maxBytes int) (int, error) {
	switch {
	case maxBytes < 0 || maxBytes > MaxBytes:
		return 0, refuse("max_bytes must be from 1 to %d", MaxBytes)
	case maxBytes == 0:
		return DefaultBytes, nil
	}
	return maxBytes, nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return ctx.Err()
	}
}

var errTimeUp = errors.New("time is up")

// poll calls done until it is true, or fails with errTimeUp after limit. It
// pauses for an eighth of the time so far, so that it is never late by much.
func poll(ctx context.Context, limit time.Duration, done func() (bool, error)) error {
	for start := time.Now(); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		waited := time.Since(start)
		if waited >= limit {
			return errTimeUp
		}
		if err := sleep(ctx, backoff(waited)); err != nil {
			return err
		}
	}
}

func backoff(waited time.Duration) time.Duration {
	return min(max(waited/8, 100*time.Microsecond), 25*time.Millisecond)
}

// orTimeUp drops errTimeUp, for waits that may go on without what they waited for.
func orTimeUp(err error) error {
	if errors.Is(err, errTimeUp) {
		return nil
	}
	return err
}

// remember appends item to a list of the latest few.
func remember[T any](list []T, item T) []T {
	const few = 8
	return append(list[max(len(list)-few+1, 0):], item)
}
