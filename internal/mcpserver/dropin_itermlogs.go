package mcpserver

import (
	"context"

	"termpilot/internal/control"
	"termpilot/internal/problem"
	"termpilot/iterm"
)

var itermLogs = Set{
	Name:    "iterm-logs",
	Backend: iterm.Name,
	words:   problem.Vocabulary{Advice: "list_iterm_tabs lists the sessions, and stop_iterm_process stops a busy one.", ID: iterm.SessionID},
	tools: func(c *control.Controller) []tool {
		return []tool{listITermTabs(c), getITermTabLogs(c), sendITermCommand(c), openITermWindow(c), stopITermProcess(c), closeITermWindow(c)}
	},
}

func listITermTabs(c *control.Controller) tool {
	type tab struct {
		SessionID   string `json:"session_id"`
		WindowIndex int    `json:"window_index"`
		TabIndex    int    `json:"tab_index"`
		Name        string `json:"name"`
		TTY         string `json:"tty"`
		Cwd         string `json:"cwd"`
		Job         string `json:"job"`
	}
	return spec[noArguments, []tab]{
		name:        "list_iterm_tabs",
		title:       "List iTerm2 sessions",
		description: "List every iTerm2 session, with its id, place, name, directory and foreground job.",
		run: func(ctx context.Context, _ noArguments) ([]tab, error) {
			return listAs(ctx, c, func(t control.Terminal) tab {
				return tab{iterm.SessionID(t.ID), t.WindowIndex, t.TabIndex, t.Name, t.TTY, t.Cwd, t.Job}
			})
		},
	}.tool()
}

func getITermTabLogs(c *control.Controller) tool {
	type in struct {
		SessionID string `json:"session_id"`
		MaxLines  int    `json:"max_lines,omitempty" jsonschema:"0 or less for all"`
	}
	return spec[in, string]{
		name:        "get_iterm_tab_logs",
		title:       "Read an iTerm2 session",
		long:        true,
		description: "Read the last lines of an iTerm2 session.",
		defaults:    in{MaxLines: 500},
		run: func(ctx context.Context, in in) (string, error) {
			return lastLines(ctx, c, iterm.ID(in.SessionID), in.MaxLines)
		},
		text: asIs,
	}.tool()
}

func sendITermCommand(c *control.Controller) tool {
	type in struct {
		SessionID  string `json:"session_id"`
		Command    string `json:"command"`
		PressEnter bool   `json:"press_enter,omitempty"`
	}
	return spec[in, string]{
		name:        "send_iterm_command",
		title:       "Type in iTerm2",
		description: "Type into an iTerm2 session, whatever is running there, and return at once. Read the result with get_iterm_tab_logs.",
		effect:      enters,
		defaults:    in{PressEnter: true},
		run: func(ctx context.Context, in in) (string, error) {
			return "Sent to session " + in.SessionID + ".", typeAnyway(ctx, c, iterm.ID(in.SessionID), in.Command, in.PressEnter)
		},
		text: asIs,
	}.tool()
}

func openITermWindow(c *control.Controller) tool {
	type in struct {
		Cwd string `json:"cwd,omitempty"`
	}
	return spec[in, string]{
		name:        "open_iterm_window",
		title:       "Open an iTerm2 window",
		description: "Open an iTerm2 window with the default profile, and return its session's id.",
		effect:      opens,
		run: func(ctx context.Context, in in) (string, error) {
			t, err := c.Open(ctx, control.OpenRequest{Cwd: in.Cwd})
			return iterm.SessionID(t.ID), err
		},
		text: asIs,
	}.tool()
}

func stopITermProcess(c *control.Controller) tool {
	type in struct {
		SessionID string  `json:"session_id"`
		Timeout   float64 `json:"timeout,omitempty" jsonschema:"Seconds for Ctrl-C to work"`
		Force     bool    `json:"force,omitempty" jsonschema:"Then SIGTERM"`
	}
	type out struct {
		Stopped   bool              `json:"stopped"`
		Method    string            `json:"method"`
		Remaining []control.Process `json:"remaining"`
	}
	return spec[in, out]{
		name:        "stop_iterm_process",
		title:       "Stop a job",
		description: "Stop an iTerm2 session's foreground job with Ctrl-C, and check that it ended.",
		effect:      ends,
		defaults:    in{Timeout: 5},
		run: func(ctx context.Context, in in) (out, error) {
			s, err := c.Stop(ctx, control.StopRequest{Terminal: iterm.ID(in.SessionID), WaitSeconds: in.Timeout, UpTo: control.Terminate.If(in.Force)})
			return out{s.Stopped, s.Method, s.Remaining}, err
		},
	}.tool()
}

func closeITermWindow(c *control.Controller) tool {
	type in struct {
		SessionID string `json:"session_id"`
		Force     bool   `json:"force,omitempty" jsonschema:"Even if a session is busy"`
	}
	return spec[in, string]{
		name:        "close_iterm_window",
		title:       "Close an iTerm2 window",
		description: "Close the whole iTerm2 window that holds a session. If any session in it is busy, nothing is closed.",
		effect:      ends,
		run: func(ctx context.Context, in in) (string, error) {
			_, err := c.Close(ctx, control.CloseRequest{Terminal: iterm.ID(in.SessionID), Scope: "window", Force: in.Force})
			return "Closed the window of session " + in.SessionID + ".", err
		},
		text: asIs,
	}.tool()
}
