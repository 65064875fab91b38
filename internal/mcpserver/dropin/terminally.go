package dropin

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
	"termpilot/internal/mcpserver/tool"
	"termpilot/internal/problem"
)

var terminally = tool.Set{
	Name:    "terminally",
	Backend: tmux.Name,
	Words: problem.Vocabulary{
		Advice: "list_tabs lists the tabs, read_output shows one, stop_process stops what runs there, and close_tab ends it.",
		ID:     func(string) string { return "that tab" },
	},
	OwnTmux: true,
	Tools:   []tool.Builder{createTab, executeCommand, listTabs, readOutput, closeTab, readLogs, startProcess, stopProcess},
}

type success struct {
	Success bool `json:"success"`
}

func windowID(t control.Terminal) string { return tmux.WindowID(t.Tab) }

// inWindow returns the id of the terminal in a tmux window. If there is none, it returns
// an id that no terminal has, so that the core refuses and logs the call in its usual way.
func inWindow(ctx context.Context, c *control.Controller, window string) string {
	listing, _ := c.List(ctx, "")
	for _, t := range listing.Terminals {
		if windowID(t) == strings.TrimSpace(window) {
			return t.ID
		}
	}
	return tmux.Name + "-none"
}

func createTab(c *control.Controller) tool.Tool {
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
	return tool.Spec[in, out]{
		Name:        "create_tab",
		Title:       "Open a tab",
		Description: "Open a terminal tab, and return its window_id.",
		Effect:      tool.Enters, // a variable can make the shell run a command
		Run: func(ctx context.Context, in in) (out, error) {
			t, err := c.Open(ctx, control.OpenRequest{Name: in.Name, Cwd: in.Cwd, Env: in.Env, Login: in.Login})
			return out{windowID(t), t.Name}, err
		},
	}.Build()
}

func executeCommand(c *control.Controller) tool.Tool {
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
	return tool.Spec[in, out]{
		Name:        "execute_command",
		Title:       "Run a command",
		Long:        true,
		Description: "Run a command in a tab, and return its output and exit code. A time-out is an error, and the command runs on.",
		Effect:      tool.Enters,
		Defaults:    in{Timeout: 10_000},
		Run: func(ctx context.Context, in in) (out, error) {
			began, seconds := time.Now(), cmp.Or(in.TimeoutMS, in.Timeout)/1000
			id := inWindow(ctx, c, in.WindowID)
			p, err := c.Run(ctx, control.RunRequest{Terminal: id, Command: in.Command, WaitSeconds: seconds, MaxBytes: control.MaxBytes})
			result := out{p.Output, p.ExitCode, p.Status == control.Running}
			switch {
			case err != nil || p.ExitCode != nil:
				return result, err
			case !result.TimedOut:
				const noCode = "the command gave no exit code before the timeout: its status is %s. Output so far:\n%s"
				return result, fmt.Errorf(noCode, p.Status, p.Output)
			}
			var shortened string
			if settings, err := c.Settings(); err == nil && seconds > settings.MaxWaitSeconds {
				shortened = fmt.Sprintf(", as the person's max_wait_seconds shortened the time-out to %g s", settings.MaxWaitSeconds)
			}
			const timedOut = "timed out after %d ms%s; the command is still running. Output so far:\n%s"
			return result, fmt.Errorf(timedOut, time.Since(began).Milliseconds(), shortened, p.Output)
		},
		Finish: func(result *mcp.CallToolResult, _ in, out out) {
			if out.TimedOut {
				result.StructuredContent = out
			}
		},
	}.Build()
}

func listTabs(c *control.Controller) tool.Tool {
	type tab struct {
		WindowID string `json:"window_id"`
		Name     string `json:"name"`
		Active   bool   `json:"active"`
	}
	type out struct {
		Tabs []tab `json:"tabs"`
	}
	return tool.Spec[noArguments, out]{
		Name:        "list_tabs",
		Title:       "List tabs",
		Description: "List the tabs. The active one is the last to have shown output.",
		Run: func(ctx context.Context, _ noArguments) (out, error) {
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
	}.Build()
}

func readOutput(c *control.Controller) tool.Tool {
	type in struct {
		WindowID     string `json:"window_id"`
		HistoryLimit int    `json:"history_limit,omitempty" jsonschema:"Only this many last lines"`
	}
	type out struct {
		Content string `json:"content"`
	}
	return tool.Spec[in, out]{
		Name:        "read_output",
		Title:       "Read a tab",
		Long:        true,
		Description: "Read a tab's text.",
		Run: func(ctx context.Context, in in) (out, error) {
			text, err := lastLines(ctx, c, inWindow(ctx, c, in.WindowID), in.HistoryLimit)
			return out{text}, err
		},
	}.Build()
}

func closeTab(c *control.Controller) tool.Tool {
	type in struct {
		WindowID string `json:"window_id"`
	}
	return tool.Spec[in, success]{
		Name:        "close_tab",
		Title:       "Close a tab",
		Description: "Close a tab, even if it is busy.",
		Effect:      tool.Ends,
		Run: func(ctx context.Context, in in) (success, error) {
			_, err := c.Close(ctx, control.CloseRequest{Terminal: inWindow(ctx, c, in.WindowID), Scope: "tab", Force: true})
			return success{true}, err
		},
	}.Build()
}

func readLogs(c *control.Controller) tool.Tool {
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
	return tool.Spec[in, out]{
		Name:        "read_logs_from_tab",
		Title:       "Read a tab's last lines",
		Long:        true,
		Description: "Read a tab's last lines. truncated means that it has earlier ones.",
		Defaults:    in{Lines: usualLines},
		Run: func(ctx context.Context, in in) (out, error) {
			id, wanted := inWindow(ctx, c, in.WindowID), cmp.Or(in.Lines, usualLines)
			// One line more than is wanted shows whether there are earlier ones.
			r, err := c.Read(ctx, control.ReadRequest{Terminal: id, Lines: max(wanted+1, 0), MaxBytes: control.MaxBytes})
			if _, rest, _ := strings.Cut(r.Text, "\n"); wanted > 0 && r.Lines > wanted {
				return out{rest, wanted, true}, err
			}
			return out{r.Text, r.Lines, r.Truncated}, err
		},
	}.Build()
}

func startProcess(c *control.Controller) tool.Tool {
	type in struct {
		WindowID      string `json:"window_id"`
		Command       string `json:"command"`
		AppendNewline bool   `json:"append_newline,omitempty" jsonschema:"Press Enter after it"`
	}
	type out struct {
		Started bool `json:"started"`
	}
	return tool.Spec[in, out]{
		Name:        "start_process",
		Title:       "Start a process",
		Description: "Type into a tab, whatever is running there, and return at once. Read the result with read_logs_from_tab.",
		Effect:      tool.Enters,
		Defaults:    in{AppendNewline: true},
		Run: func(ctx context.Context, in in) (out, error) {
			return out{true}, typeAnyway(ctx, c, inWindow(ctx, c, in.WindowID), in.Command, in.AppendNewline)
		},
	}.Build()
}

func stopProcess(c *control.Controller) tool.Tool {
	type in struct {
		WindowID string `json:"window_id"`
		Signal   string `json:"signal,omitempty"`
	}
	return tool.Spec[in, success]{
		Name:        "stop_process",
		Title:       "Stop a job",
		Description: "Stop a tab's foreground job. success is false if it is still running. The tab stays open.",
		Effect:      tool.Ends,
		Defaults:    in{Signal: "SIGINT"},
		Run: func(ctx context.Context, in in) (success, error) {
			steps := map[string]control.Escalation{"SIGINT": control.CtrlC, "SIGTERM": control.Terminate}
			step, known := steps[strings.ToUpper(cmp.Or(in.Signal, "SIGINT"))]
			if !known {
				return success{}, errors.New("signal must be SIGINT or SIGTERM. Nothing was typed or changed")
			}
			s, err := c.Stop(ctx, control.StopRequest{Terminal: inWindow(ctx, c, in.WindowID), WaitSeconds: 5, From: step, UpTo: step})
			return success{s.Stopped}, err
		},
	}.Build()
}
