package mcpserver

import (
	"cmp"
	"context"
	"errors"

	"termpilot/internal/control"
	"termpilot/terminal"
)

// The drop-in sets give other servers' tools, by their names and shapes, as thin
// adapters over the same core. Each has a file named for it. They share these.

type noArguments struct{}

func asIs(text string) string { return text }

// listAs lists terminals in another shape. That has no field for the reason that
// a backend failed, so it is an error where it may be why the list is empty.
func listAs[T any](ctx context.Context, c *control.Controller, convert func(control.Terminal) T) ([]T, error) {
	listing, err := c.List(ctx, "")
	for _, b := range listing.Backends {
		needed := len(listing.Backends) == 1 && errors.Is(b.Err, terminal.ErrNotInstalled)
		if len(listing.Terminals) == 0 && (needed || !terminal.Absent(b.Err)) {
			err = cmp.Or(err, b.Err)
		}
	}
	converted := make([]T, len(listing.Terminals))
	for i, t := range listing.Terminals {
		converted[i] = convert(t)
	}
	return converted, err
}

// lastLines reads a terminal's last n lines, or all if n is not positive. Any cut is stated in the text.
func lastLines(ctx context.Context, c *control.Controller, ref string, n int) (string, error) {
	const cut = "[… earlier text cut, at the limit of 256 KiB …]\n"
	r, err := c.Read(ctx, control.ReadRequest{Terminal: ref, Lines: max(n, 0), MaxBytes: control.MaxBytes - len(cut)})
	if r.Truncated {
		return cut + r.Text, err
	}
	return r.Text, err
}

// typeAnyway types as those servers do: into whatever is there, and with no wait for a result.
func typeAnyway(ctx context.Context, c *control.Controller, id, text string, enter bool) error {
	_, err := c.Send(ctx, control.SendRequest{Terminal: id, Text: text, Enter: enter, Force: true, NoResult: true})
	return err
}
