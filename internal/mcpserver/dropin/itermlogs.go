package dropin

import (
	"context"

	"termpilot/internal/control"
	"termpilot/internal/mcpserver/tool"
	"termpilot/internal/problem"
	"termpilot/iterm"
)

var itermLogs = tool.Set{
	Name:    "iterm-logs",
	Backend: iterm.Name,
	Words: problem.Vocabulary{
		Advice: "list_iterm_tabs lists the sessions, and stop_iterm_process stops a busy one.", ID: iterm.SessionID,
	},
	Tools: []tool.Builder{itermListTabs, itermGetLogs, itermSend, itermOpen, itermStop, itermClose},
}

func itermListTabs(c *control.Controller) tool.Tool {
	type tab struct {
		SessionID   string `json:"session_id"`
		WindowIndex int    `json:"window_index"`
		TabIndex    int    `json:"tab_index"`
		Name        string `json:"name"`
		TTY         string `json:"tty"`
		Cwd         string `json:"cwd"`
		Job         string `json:"job"`
	}
	return tool.Spec[noArguments, []tab]{
		Name:        "list_iterm_tabs",
		Title:       "List iTerm2 sessions",
		Description: "List every iTerm2 session, with its id, place, name, directory and foreground job.",
		Run: func(ctx context.Context, _ noArguments) ([]tab, error) {
			return listAs(ctx, c, func(t control.Terminal) tab {
				return tab{iterm.SessionID(t.ID), t.WindowIndex, t.TabIndex, t.Name, t.TTY, t.Cwd, t.Job}
			})
		},
	}.Build()
}

func itermGetLogs(c *control.Controller) tool.Tool {
	type in struct {
		SessionID string `json:"session_id"`
		MaxLines  int    `json:"max_lines,omitempty" jsonschema:"0 or less for all"`
	}
	return tool.Spec[in, string]{
		Name:        "get_iterm_tab_logs",
		Title:       "Read an iTerm2 session",
		Long:        true,
		Description: "Read the last lines of an iTerm2 session.",
		Defaults:    in{MaxLines: 500},
		Run: func(ctx context.Context, in in) (string, error) {
			return lastLines(ctx, c, iterm.ID(in.SessionID), in.MaxLines)
		},
	}.Build()
}

func itermSend(c *control.Controller) tool.Tool {
	type in struct {
		SessionID  string `json:"session_id"`
		Command    string `json:"command"`
		PressEnter bool   `json:"press_enter,omitempty"`
	}
	return tool.Spec[in, string]{
		Name:        "send_iterm_command",
		Title:       "Type in iTerm2",
		Description: "Type into an iTerm2 session, whatever is running there, and return at once. Read the result with get_iterm_tab_logs.",
		Effect:      tool.Enters,
		Defaults:    in{PressEnter: true},
		Run: func(ctx context.Context, in in) (string, error) {
			return "Sent to session " + in.SessionID + ".", typeAnyway(ctx, c, iterm.ID(in.SessionID), in.Command, in.PressEnter)
		},
	}.Build()
}

func itermOpen(c *control.Controller) tool.Tool {
	type in struct {
		Cwd string `json:"cwd,omitempty"`
	}
	return tool.Spec[in, string]{
		Name:        "open_iterm_window",
		Title:       "Open an iTerm2 window",
		Description: "Open an iTerm2 window with the default profile, and return its session's id.",
		Effect:      tool.Opens,
		Run: func(ctx context.Context, in in) (string, error) {
			t, err := c.Open(ctx, control.OpenRequest{Cwd: in.Cwd})
			return iterm.SessionID(t.ID), err
		},
	}.Build()
}

func itermStop(c *control.Controller) tool.Tool {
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
	return tool.Spec[in, out]{
		Name:        "stop_iterm_process",
		Title:       "Stop a job",
		Description: "Stop an iTerm2 session's foreground job with Ctrl-C, and check that it ended.",
		Effect:      tool.Ends,
		Defaults:    in{Timeout: 5},
		Run: func(ctx context.Context, in in) (out, error) {
			id := iterm.ID(in.SessionID)
			s, err := c.Stop(ctx, control.StopRequest{Terminal: id, WaitSeconds: in.Timeout, UpTo: control.Terminate.If(in.Force)})
			return out{s.Stopped, s.Method, s.Remaining}, err
		},
	}.Build()
}

func itermClose(c *control.Controller) tool.Tool {
	type in struct {
		SessionID string `json:"session_id"`
		Force     bool   `json:"force,omitempty" jsonschema:"Even if a session is busy"`
	}
	return tool.Spec[in, string]{
		Name:        "close_iterm_window",
		Title:       "Close an iTerm2 window",
		Description: "Close the whole iTerm2 window that holds a session. If any session in it is busy, nothing is closed.",
		Effect:      tool.Ends,
		Run: func(ctx context.Context, in in) (string, error) {
			_, err := c.Close(ctx, control.CloseRequest{Terminal: iterm.ID(in.SessionID), Scope: "window", Force: in.Force})
			return "Closed the window of session " + in.SessionID + ".", err
		},
	}.Build()
}
