package dropin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"termpilot/internal/control"
	"termpilot/internal/mcpserver/tool"
	"termpilot/terminal"
)

var terminalHook = tool.Set{
	Name:  "terminal-hook",
	Words: readOnlyWords,
	Tools: []tool.Builder{hookListTerminals, hookGetOutput},
}

func hookListTerminals(c *control.Controller) tool.Tool {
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
	return tool.Spec[noArguments, out]{
		Name:        "list_terminals",
		Title:       "List terminals",
		Description: "List the person's terminals.",
		Run: func(ctx context.Context, _ noArguments) (out, error) {
			lengths, err := c.Lengths(ctx)
			if err != nil {
				return out{}, err
			}
			describe := func(t control.Terminal) entry { return entry{t.ID, t.Name, t.PID, lengths[t.ID], t.LastActivity} }
			entries, err := listAs(ctx, c, describe)
			return out{true, len(entries), entries}, err
		},
	}.Build()
}

func hookGetOutput(c *control.Controller) tool.Tool {
	type in struct {
		TerminalName string `json:"terminal_name" jsonschema:"An id, a name or part of one"`
		Lines        int    `json:"lines,omitempty"`
	}
	type outcome struct {
		Success   bool     `json:"success"`
		Error     string   `json:"error,omitempty"`
		Available []string `json:"available_terminals,omitzero"`
	}
	type out struct {
		outcome
		Terminal      string `json:"terminal"`
		Output        string `json:"output"`
		LinesReturned int    `json:"lines_returned"`
		Note          string `json:"note,omitempty"`
	}
	return tool.Spec[in, out]{
		Name:        "get_terminal_output",
		Title:       "Read a terminal",
		Long:        true,
		Description: "Read a terminal's last lines. Of several that fit terminal_name, the last active is read.",
		Defaults:    in{Lines: 100},
		Run: func(ctx context.Context, in in) (out, error) {
			listing, err := c.List(ctx, "")
			if err != nil {
				return out{}, err
			}
			ref, name, note := chooseByName(listing.Terminals, in.TerminalName)
			r, err := c.Read(ctx, control.ReadRequest{Terminal: ref, Lines: in.Lines, MaxBytes: control.MaxBytes})
			if errors.Is(err, terminal.ErrGone) {
				return out{outcome: outcome{Error: err.Error(), Available: namesOf(listing.Terminals)}}, err
			}
			return out{outcome{Success: true}, name, r.Text, r.Lines, strings.TrimSpace(note + r.Note)}, err
		},
		Finish: func(result *mcp.CallToolResult, _ in, out out) {
			if out.Error != "" {
				result.Content, result.StructuredContent = []mcp.Content{mcp.NewTextContent(string(tool.JSON(out.outcome)))}, out
			}
		},
	}.Build()
}

// chooseByName picks the terminal that has an id or a name, or else one whose name holds it in any case.
// It returns what to read, the terminal's name and a note. If none fits, it returns asked, for the core to look up or refuse.
func chooseByName(terminals []control.Terminal, asked string) (ref, name, note string) {
	those := func(fits func(control.Terminal) bool) []control.Terminal {
		return slices.DeleteFunc(slices.Clone(terminals), func(t control.Terminal) bool { return !fits(t) })
	}
	if strings.TrimSpace(asked) == "" || slices.ContainsFunc(terminals, func(t control.Terminal) bool { return t.ID == asked }) {
		return asked, asked, ""
	}
	fitting, isWhole := those(func(t control.Terminal) bool { return slices.Contains(t.Names, asked) }), true
	if len(fitting) == 0 { // only Name has its secrets masked, and parts of the others would give those away
		fitting, isWhole = those(func(t control.Terminal) bool {
			return strings.Contains(strings.ToLower(t.Name), strings.ToLower(asked))
		}), false
	}
	if len(fitting) == 0 {
		return asked, asked, ""
	}
	latest := slices.MaxFunc(fitting, func(a, b control.Terminal) int { return a.Active.Compare(b.Active) })
	if len(fitting) > 1 {
		note = fmt.Sprintf("%d terminals fit this name; this is the last active, %s. ", len(fitting), latest.ID)
	}
	if isWhole {
		return latest.ID, asked, note
	}
	return latest.ID, latest.Name, note
}

func namesOf(terminals []control.Terminal) []string {
	names := []string{}
	for _, t := range terminals {
		names = append(names, cmp.Or(t.Name, t.ID))
	}
	return names
}
