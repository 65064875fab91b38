// Package dropin has the tool sets that stand in for other MCP servers, so that a client which was set up for one can use termpilot.
// Each gives that server's tools, with their names and shapes, as thin adapters over package control, in a file named for the server.
package dropin

import (
	"cmp"
	"context"
	"errors"

	"termpilot/internal/control"
	"termpilot/internal/mcpserver/tool"
	"termpilot/internal/problem"
	"termpilot/terminal"
)

// Sets lists the drop-in sets.
var Sets = []tool.Set{itermLogs, terminally, electronTerminal, terminalHook, terminalis}

// readOnlyWords is for the sets that have only list_terminals and get_terminal_output.
var readOnlyWords = problem.Vocabulary{
	Actions: map[problem.Action]string{problem.List: "call list_terminals"},
	Advice:  "This server offers only list_terminals and get_terminal_output.",
}

type noArguments struct{}

// listAs lists the terminals, each converted to another server's shape. Those shapes have no field for a
// backend's failure, so if the list is empty, a failure that may explain that is returned as an error.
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

// typeAnyway types as the other servers do: into whatever is there, and with no wait for a result.
func typeAnyway(ctx context.Context, c *control.Controller, id, text string, enter bool) error {
	_, err := c.Send(ctx, control.SendRequest{Terminal: id, Text: text, Enter: enter, Force: true, NoResult: true})
	return err
}
