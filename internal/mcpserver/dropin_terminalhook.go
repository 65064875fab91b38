package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"termpilot/internal/control"
)

var terminalHook = Set{
	Name:  "terminal-hook",
	words: readOnlyWords,
	tools: func(c *control.Controller) []tool { return []tool{hookListTerminals(c), hookGetOutput(c)} },
}

func hookListTerminals(c *control.Controller) tool {
	type entry struct {
		ID           string `json:"id"`
		Name         string `json:"name"`
		ProcessID    int    `json:"processId,omitempty"`
		BufferLines  int    `json:"bufferLines"`
		LastActivity string `json:"lastActivity,omitempty"`
	}
	type out struct {
		Success   bool    `json:"success"`
		Count     int     `json:"count"`
		Terminals []entry `json:"terminals"`
	}
	return spec[noArguments, out]{
		name:        "list_terminals",
		description: "List the person's terminals.",
		run: func(ctx context.Context, _ noArguments) (out, error) {
			lengths, err := c.Lengths(ctx)
			if err != nil {
				return out{}, err
			}
			entries, err := listAs(ctx, c, func(t control.Terminal) entry { return entry{t.ID, t.Name, t.PID, lengths[t.ID], t.LastActivity} })
			return out{true, len(entries), entries}, err
		},
	}.tool()
}

func hookGetOutput(c *control.Controller) tool {
	type in struct {
		TerminalName string `json:"terminal_name" jsonschema:"An id or a name"`
		Lines        int    `json:"lines,omitempty"`
	}
	type out struct {
		Success       bool   `json:"success"`
		Terminal      string `json:"terminal"`
		Output        string `json:"output"`
		LinesReturned int    `json:"lines_returned"`
		Note          string `json:"note,omitempty"`
	}
	return spec[in, out]{
		name:        "get_terminal_output",
		description: "Read a terminal's last lines. Of several with one name, the last active is read.",
		defaults:    in{Lines: 100},
		run: func(ctx context.Context, in in) (out, error) {
			listing, err := c.List(ctx, "")
			if err != nil {
				return out{}, err
			}
			ref, note := in.TerminalName, ""
			named := slices.DeleteFunc(listing.Terminals, func(t control.Terminal) bool { return !slices.Contains(t.Names, ref) })
			if len(named) > 1 {
				ref = slices.MaxFunc(named, func(a, b control.Terminal) int { return a.Active.Compare(b.Active) }).ID
				note = fmt.Sprintf("%d terminals have this name; this is the last active, %s. ", len(named), ref)
			}
			r, err := c.Read(ctx, control.ReadRequest{Terminal: ref, Lines: in.Lines, MaxBytes: control.MaxBytes})
			return out{true, in.TerminalName, r.Text, r.Lines, strings.TrimSpace(note + r.Note)}, err
		},
	}.tool()
}
