package mcpserver

import (
	"context"
	"fmt"
	"strings"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/problem"
	"termpilot/internal/tmux"
)

var terminally = Set{
	Name:    "terminally",
	Backend: tmux.Name,
	words: problem.Vocabulary{
		Advice: "list_tabs lists the tabs, read_output shows one, and close_tab ends it.",
		ID:     func(string) string { return "that tab" },
	},
	OwnTmux: true,
	tools: func(c *control.Controller) []tool {
		return []tool{createTab(c), executeCommand(c), listTabs(c), readOutput(c), closeTab(c)}
	},
}

func windowID(t control.Terminal) string { return tmux.WindowID(t.Tab) }

// inWindow returns the id of the terminal in a window. If there is none it
// returns one of no terminal, for the core to refuse and to log as it does any other.
func inWindow(ctx context.Context, c *control.Controller, window string) string {
	listing, _ := c.List(ctx, "")
	for _, t := range listing.Terminals {
		if windowID(t) == strings.TrimSpace(window) {
			return t.ID
		}
	}
	return tmux.Name + "-none"
}

func createTab(c *control.Controller) tool {
	type in struct {
		Name string `json:"name,omitempty"`
	}
	type out struct {
		WindowID string `json:"window_id"`
	}
	return spec[in, out]{
		name:        "create_tab",
		description: "Open a terminal tab, and return its window_id.",
		effect:      opens,
		run: func(ctx context.Context, in in) (out, error) {
			t, err := c.Open(ctx, control.OpenRequest{Name: in.Name})
			return out{windowID(t)}, err
		},
	}.tool()
}

func executeCommand(c *control.Controller) tool {
	type in struct {
		WindowID string  `json:"window_id"`
		Command  string  `json:"command"`
		Timeout  float64 `json:"timeout,omitempty" jsonschema:"Milliseconds"`
	}
	type out struct {
		Output   string `json:"output"`
		ExitCode int    `json:"exit_code"`
	}
	return spec[in, out]{
		name:        "execute_command",
		description: "Run a command in a tab, and return its output and exit code. After a time-out the command runs on.",
		effect:      enters,
		defaults:    in{Timeout: 10_000},
		run: func(ctx context.Context, in in) (out, error) {
			began := time.Now()
			p, err := c.Run(ctx, control.RunRequest{
				Terminal: inWindow(ctx, c, in.WindowID), Command: in.Command, WaitSeconds: in.Timeout / 1000, MaxBytes: control.MaxBytes,
			})
			switch {
			case err != nil:
				return out{}, err
			case p.ExitCode != nil:
				return out{p.Output, *p.ExitCode}, nil
			case p.Status == control.Running:
				return out{}, fmt.Errorf("timed out after %d ms; the command is still running. Output so far:\n%s", time.Since(began).Milliseconds(), p.Output)
			}
			return out{}, fmt.Errorf("the command gave no exit code before the timeout: its status is %s. Output so far:\n%s", p.Status, p.Output)
		},
	}.tool()
}

func listTabs(c *control.Controller) tool {
	type tab struct {
		WindowID string `json:"window_id"`
		Name     string `json:"name"`
		Active   bool   `json:"active"`
	}
	type out struct {
		Tabs []tab `json:"tabs"`
	}
	return spec[noArguments, out]{
		name:        "list_tabs",
		description: "List the tabs. The active one is the last to have shown output.",
		run: func(ctx context.Context, _ noArguments) (out, error) {
			var latest control.Terminal
			tabs, err := listAs(ctx, c, func(t control.Terminal) tab {
				if !t.Active.Before(latest.Active) {
					latest = t
				}
				return tab{WindowID: windowID(t), Name: t.Name}
			})
			for i := range tabs {
				tabs[i].Active = tabs[i].WindowID == windowID(latest)
			}
			return out{tabs}, err
		},
	}.tool()
}

func readOutput(c *control.Controller) tool {
	type in struct {
		WindowID     string `json:"window_id"`
		HistoryLimit int    `json:"history_limit,omitempty" jsonschema:"Only this many last lines"`
	}
	type out struct {
		Content string `json:"content"`
	}
	return spec[in, out]{
		name:        "read_output",
		description: "Read a tab's text.",
		run: func(ctx context.Context, in in) (out, error) {
			text, err := lastLines(ctx, c, inWindow(ctx, c, in.WindowID), in.HistoryLimit)
			return out{text}, err
		},
	}.tool()
}

func closeTab(c *control.Controller) tool {
	type in struct {
		WindowID string `json:"window_id"`
	}
	type out struct {
		Success bool `json:"success"`
	}
	return spec[in, out]{
		name:        "close_tab",
		description: "Close a tab, even if it is busy.",
		effect:      ends,
		run: func(ctx context.Context, in in) (out, error) {
			_, err := c.Close(ctx, control.CloseRequest{Terminal: inWindow(ctx, c, in.WindowID), Scope: "tab", Force: true})
			return out{true}, err
		},
	}.tool()
}
