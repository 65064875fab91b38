package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"termpilot/internal/control"
	"termpilot/internal/problem"
	"termpilot/internal/pty"
	"termpilot/terminal"
)

var electronTerminal = Set{
	Name:    "electron-terminal",
	Backend: pty.Name,
	words:   problem.Vocabulary{Advice: "terminal_get_sessions lists the sessions, terminal_get_output shows one, and terminal_stop ends it."},
	wrap:    func(w io.Writer) io.Writer { return sessionIDHoister{w} },
	tools: func(c *control.Controller) []tool {
		return []tool{terminalStart(c), terminalExecute(c), terminalGetOutput(c), terminalStop(c), terminalGetSessions(c)}
	},
}

type sessionArgument struct {
	SessionID string `json:"sessionId"`
}

type sessionResult struct {
	SessionID string         `json:"sessionId"`
	Output    string         `json:"output"`
	Status    control.Status `json:"status"`
	ExitCode  *int           `json:"exitCode,omitempty"`
}

func (r sessionResult) text() string {
	state := "still running"
	if r.ExitCode != nil {
		state = fmt.Sprint("exit code ", *r.ExitCode)
	} else if r.Status != control.Running {
		state = string(r.Status)
		if r.Status == control.Waiting || r.Status == control.Password {
			state = "still running, and waiting for " + state
		}
	}
	return fmt.Sprintf("%s\n\nSession ID: %s (%s)", r.Output, r.SessionID, state)
}

func runInSession(ctx context.Context, c *control.Controller, id, command string) (sessionResult, error) {
	p, err := c.Run(ctx, control.RunRequest{Terminal: id, Command: command, WaitSeconds: 10, MaxBytes: control.MaxBytes, Keep: true})
	return sessionResult{p.Terminal, p.Output, p.Status, p.ExitCode}, err
}

func terminalStart(c *control.Controller) tool {
	type in struct {
		Command string `json:"command"`
	}
	return spec[in, sessionResult]{
		name:        "terminal_start",
		description: "Start a terminal session with a command. Returns its output, or after 10 s the output so far, and the session's id.",
		effect:      enters,
		run:         func(ctx context.Context, in in) (sessionResult, error) { return runInSession(ctx, c, "", in.Command) },
		text:        sessionResult.text,
	}.tool()
}

func terminalExecute(c *control.Controller) tool {
	type in struct {
		SessionID string `json:"sessionId"`
		Command   string `json:"command"`
	}
	return spec[in, sessionResult]{
		name:        "terminal_execute",
		description: "Run a command in an idle session. Returns its output, or after 10 s the output so far.",
		effect:      enters,
		run: func(ctx context.Context, in in) (sessionResult, error) {
			if in.SessionID == "" {
				return sessionResult{}, fmt.Errorf("%w: sessionId is empty", terminal.ErrGone)
			}
			return runInSession(ctx, c, in.SessionID, in.Command)
		},
		text: sessionResult.text,
	}.tool()
}

func terminalGetOutput(c *control.Controller) tool {
	return spec[sessionArgument, string]{
		name:        "terminal_get_output",
		description: "Read all of a session's output so far.",
		run: func(ctx context.Context, in sessionArgument) (string, error) {
			return lastLines(ctx, c, in.SessionID, 0)
		},
		text: asIs,
	}.tool()
}

func terminalStop(c *control.Controller) tool {
	return spec[sessionArgument, string]{
		name:        "terminal_stop",
		description: "End a session and whatever runs in it.",
		effect:      ends,
		run: func(ctx context.Context, in sessionArgument) (string, error) {
			_, err := c.Close(ctx, control.CloseRequest{Terminal: in.SessionID, Force: true})
			return "Stopped session " + in.SessionID + ".", err
		},
		text: asIs,
	}.tool()
}

func terminalGetSessions(c *control.Controller) tool {
	type session struct {
		ID        string         `json:"id"`
		SessionID string         `json:"sessionId"`
		Status    terminal.State `json:"status"`
		Command   string         `json:"command"`
		Cwd       string         `json:"cwd"`
	}
	return spec[noArguments, []session]{
		name:        "terminal_get_sessions",
		description: "List the live sessions.",
		run: func(ctx context.Context, _ noArguments) ([]session, error) {
			sessions, err := listAs(ctx, c, func(t control.Terminal) session { return session{t.ID, t.ID, t.State, t.Job, t.Cwd} })
			return slices.DeleteFunc(sessions, func(s session) bool { return s.Status == terminal.Exited }), err
		},
	}.tool()
}

// A sessionIDHoister copies a result's sessionId up beside its content, where
// this set's clients look for it and where mcp-go has no field. Each write is one message.
type sessionIDHoister struct{ w io.Writer }

func (h sessionIDHoister) Write(p []byte) (int, error) {
	var message struct {
		Result struct{ StructuredContent sessionArgument }
	}
	line := p
	if json.Unmarshal(p, &message) == nil && message.Result.StructuredContent.SessionID != "" {
		// Inside a JSON string these quotes would be escaped, so only the key itself can match.
		key := []byte(`"structuredContent":`)
		line = bytes.Replace(p, key, fmt.Appendf(nil, `"sessionId":%s,%s`, toJSON(message.Result.StructuredContent.SessionID), key), 1)
	}
	if _, err := h.w.Write(line); err != nil {
		return 0, err
	}
	return len(p), nil
}
