package mcpserver

import (
	"context"
	"errors"

	"termpilot/internal/control"
	"termpilot/terminal"
)

// The drop-in sets give other servers' tools, by their names and shapes, as thin
// adapters over the same core. Each has a file named for it. They share these.

type noArguments struct{}

func asIs(text string) string { return text }

// listAs lists terminals in another shape. A set that has just one backend has no
// field for the reason that it failed, so that is an error, unless nothing is running.
func listAs[T any](ctx context.Context, c *control.Controller, convert func(control.Terminal) T) ([]T, error) {
	listing, err := c.List(ctx, "")
	if len(listing.Backends) == 1 && !errors.Is(listing.Backends[0].Err, terminal.ErrNotRunning) {
		err = listing.Backends[0].Err
	}
	converted := make([]T, len(listing.Terminals))
	for i, t := range listing.Terminals {
		converted[i] = convert(t)
	}
	return converted, err
}

// lastLines reads a terminal's last n lines, or all if n is not positive.
func lastLines(ctx context.Context, c *control.Controller, ref string, n int) (control.Reading, error) {
	return c.Read(ctx, control.ReadRequest{Terminal: ref, Lines: max(n, 0), MaxBytes: control.MaxBytes})
}
