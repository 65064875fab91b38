package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"termpilot/internal/backend/tmux"
	"termpilot/internal/control"
	"termpilot/internal/problem"
)

var terminally = Set{
	Name:    "terminally",
	Backend: tmux.Name,
	words: problem.Vocabulary{
		Advice: "list_tabs lists the tabs, read_output shows one, stop_process stops what runs there, and close_tab ends it.",
		ID:     func(string) string { return "that tab" },
	},
	OwnTmux: true,
	tools: func(c *control.Controller) []tool {
		return []tool{createTab(c), executeCommand(c), listTabs(c), readOutput(c), closeTab(c), readLogsFromTab(c), startProcess(c), stopTabProcess(c)}
	},
}

type success struct {
	Success bool `json:"success"`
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
		Name  string            `json:"name,omitempty"`
		Cwd   string            `json:"cwd,omitempty"`
		Env   map[string]string `json:"env,omitempty"`
		Login bool              `json:"login,omitempty" jsonschema:"Start a login shell, as is always done on macOS"`
	}
	type out struct {
		WindowID string `json:"window_id"`
		Name     string `json:"name"`
	}
	return spec[in, out]{
		name:        "create_tab",
		title:       "Open a tab",
		description: "Open a terminal tab, and return its window_id.",
		effect:      enters, // a variable can make the shell run a command
		run: func(ctx context.Context, in in) (out, error) {
			t, err := c.Open(ctx, control.OpenRequest{Name: in.Name, Cwd: in.Cwd, Env: in.Env, Login: in.Login})
			return out{windowID(t), t.Name}, err
		},
	}.tool()
}

func executeCommand(c *control.Controller) tool {
	type in struct {
		WindowID  string  `json:"window_id"`
		Command   string  `json:"command"`
		Timeout   float64 `json:"timeout,omitempty" jsonschema:"Milliseconds"`
		TimeoutMS float64 `json:"timeout_ms,omitempty" jsonschema:"The same as timeout"`
		StripANSI bool    `json:"strip_ansi,omitempty" jsonschema:"Escape sequences are stripped in any case"`
	}
	type out struct {
		Output   string `json:"output"`
		ExitCode *int   `json:"exit_code,omitempty"`
		TimedOut bool   `json:"timed_out"`
	}
	return spec[in, out]{
		name:        "execute_command",
		title:       "Run a command",
		long:        true,
		description: "Run a command in a tab, and return its output and exit code. A time-out is an error, and the command runs on.",
		effect:      enters,
		defaults:    in{Timeout: 10_000},
		run: func(ctx context.Context, in in) (out, error) {
			began, seconds := time.Now(), cmp.Or(in.TimeoutMS, in.Timeout)/1000
			p, err := c.Run(ctx, control.RunRequest{Terminal: inWindow(ctx, c, in.WindowID), Command: in.Command, WaitSeconds: seconds, MaxBytes: control.MaxBytes})
			result := out{p.Output, p.ExitCode, p.Status == control.Running}
			switch {
			case err != nil || p.ExitCode != nil:
				return result, err
			case !result.TimedOut:
				return result, fmt.Errorf("the command gave no exit code before the timeout: its status is %s. Output so far:\n%s", p.Status, p.Output)
			}
			var shortened string
			if settings, err := c.Settings(); err == nil && seconds > settings.MaxWaitSeconds {
				shortened = fmt.Sprintf(", as the person's max_wait_seconds shortened the time-out to %g s", settings.MaxWaitSeconds)
			}
			return result, fmt.Errorf("timed out after %d ms%s; the command is still running. Output so far:\n%s", time.Since(began).Milliseconds(), shortened, p.Output)
		},
		finish: func(result *mcp.CallToolResult, _ in, out out) {
			if out.TimedOut {
				result.StructuredContent = out
			}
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
		title:       "List tabs",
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
		title:       "Read a tab",
		long:        true,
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
	return spec[in, success]{
		name:        "close_tab",
		title:       "Close a tab",
		description: "Close a tab, even if it is busy.",
		effect:      ends,
		run: func(ctx context.Context, in in) (success, error) {
			_, err := c.Close(ctx, control.CloseRequest{Terminal: inWindow(ctx, c, in.WindowID), Scope: "tab", Force: true})
			return success{true}, err
		},
	}.tool()
}

func readLogsFromTab(c *control.Controller) tool {
	const usualLines = 500
	type in struct {
		WindowID  string `json:"window_id"`
		Lines     int    `json:"lines,omitempty" jsonschema:"Less than 0 for all"`
		StripANSI bool   `json:"strip_ansi,omitempty" jsonschema:"Escape sequences are stripped in any case"`
	}
	type out struct {
		Content       string `json:"content"`
		ReturnedLines int    `json:"returned_lines"`
		Truncated     bool   `json:"truncated"`
	}
	return spec[in, out]{
		name:        "read_logs_from_tab",
		title:       "Read a tab's last lines",
		long:        true,
		description: "Read a tab's last lines. truncated means that it has earlier ones.",
		defaults:    in{Lines: usualLines},
		run: func(ctx context.Context, in in) (out, error) {
			wanted := cmp.Or(in.Lines, usualLines)
			// One line more than is wanted shows whether there are earlier ones.
			r, err := c.Read(ctx, control.ReadRequest{Terminal: inWindow(ctx, c, in.WindowID), Lines: max(wanted+1, 0), MaxBytes: control.MaxBytes})
			if _, rest, _ := strings.Cut(r.Text, "\n"); wanted > 0 && r.Lines > wanted {
				return out{rest, wanted, true}, err
			}
			return out{r.Text, r.Lines, r.Truncated}, err
		},
	}.tool()
}

func startProcess(c *control.Controller) tool {
	type in struct {
		WindowID      string `json:"window_id"`
		Command       string `json:"command"`
		AppendNewline bool   `json:"append_newline,omitempty" jsonschema:"Press Enter after it"`
	}
	type out struct {
		Started bool `json:"started"`
	}
	return spec[in, out]{
		name:        "start_process",
		title:       "Start a process",
		description: "Type into a tab, whatever is running there, and return at once. Read the result with read_logs_from_tab.",
		effect:      enters,
		defaults:    in{AppendNewline: true},
		run: func(ctx context.Context, in in) (out, error) {
			return out{true}, typeAnyway(ctx, c, inWindow(ctx, c, in.WindowID), in.Command, in.AppendNewline)
		},
	}.tool()
}

func stopTabProcess(c *control.Controller) tool {
	type in struct {
		WindowID string `json:"window_id"`
		Signal   string `json:"signal,omitempty"`
	}
	return spec[in, success]{
		name:        "stop_process",
		title:       "Stop a job",
		description: "Stop a tab's foreground job. success is false if it is still running. The tab stays open.",
		effect:      ends,
		defaults:    in{Signal: "SIGINT"},
		run: func(ctx context.Context, in in) (success, error) {
			step, known := map[string]control.Escalation{"SIGINT": control.CtrlC, "SIGTERM": control.Terminate}[strings.ToUpper(cmp.Or(in.Signal, "SIGINT"))]
			if !known {
				return success{}, errors.New("signal must be SIGINT or SIGTERM. Nothing was typed or changed")
			}
			s, err := c.Stop(ctx, control.StopRequest{Terminal: inWindow(ctx, c, in.WindowID), WaitSeconds: 5, From: step, UpTo: step})
			return success{s.Stopped}, err
		},
	}.tool()
}
