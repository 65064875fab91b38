package dropin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"termpilot/internal/backend/pty"
	"termpilot/internal/control"
	"termpilot/internal/mcpserver/tool"
	"termpilot/internal/problem"
	"termpilot/terminal"
)

var electronTerminal = tool.Set{
	Name:    "electron-terminal",
	Backend: pty.Name,
	Words: problem.Vocabulary{
		Advice: "terminal_get_sessions lists the sessions, terminal_get_output shows one, and terminal_stop ends it.",
	},
	Wrap:  func(w io.Writer) io.Writer { return sessionIDHoister{w} },
	Tools: []tool.Builder{terminalStart, terminalExecute, terminalGetOutput, terminalStop, terminalGetSessions},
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
	return fmt.Sprintf("%s%s%s (%s)", r.Output, sessionLine, r.SessionID, state)
}

const sessionLine = "\n\nSession ID: "

// A sessionContent is a reply's text, with the fields that this set's clients look for in the same item.
type sessionContent struct {
	mcp.TextContent
	SessionID string `json:"sessionId,omitempty"`
	ExitCode  *int   `json:"exitCode,omitempty"`
}

// aboutSession adds a session's id, if there is one, and an exit code to a reply. An error gets the code 1, as from the original server.
func aboutSession(result *mcp.CallToolResult, id string, exitCode *int) {
	text, _ := mcp.AsTextContent(result.Content[0]) // all of our results are one text
	if _, hasLine := result.StructuredContent.(sessionResult); !hasLine && id != "" {
		text.Text += sessionLine + fmt.Sprintf("%.100s", id)
	}
	if result.IsError {
		id, exitCode = "", new(1)
	}
	result.Content[0] = sessionContent{*text, id, exitCode}
}

// A sessionText is a result that is only text. It also carries the exit code of the session's last command, if that has ended.
type sessionText struct {
	Result   string `json:"result"`
	exitCode *int
}

func (t sessionText) text() string { return t.Result }

func finishSessionText(result *mcp.CallToolResult, in sessionArgument, out sessionText) {
	aboutSession(result, in.SessionID, out.exitCode)
}

func lastExitCode(ctx context.Context, c *control.Controller, id string) *int {
	t, _, err := c.Describe(ctx, id, 1)
	if err != nil || t.State != terminal.Idle && t.State != terminal.Exited {
		return nil
	}
	return t.LastExitCode
}

func runInSession(ctx context.Context, c *control.Controller, id, command string) (sessionResult, error) {
	p, err := c.Run(ctx, control.RunRequest{Terminal: id, Command: command, WaitSeconds: 10, MaxBytes: control.MaxBytes, Keep: true})
	return sessionResult{p.Terminal, p.Output, p.Status, p.ExitCode}, err
}

func terminalStart(c *control.Controller) tool.Tool {
	type in struct {
		Command string `json:"command"`
	}
	return tool.Spec[in, sessionResult]{
		Name:        "terminal_start",
		Title:       "Start a session",
		Long:        true,
		Description: "Start a terminal session with a command. Returns its output, or after 10 s the output so far, and the session's id.",
		Effect:      tool.Enters,
		Run:         func(ctx context.Context, in in) (sessionResult, error) { return runInSession(ctx, c, "", in.Command) },
		Text:        sessionResult.text,
		Finish:      func(r *mcp.CallToolResult, _ in, out sessionResult) { aboutSession(r, out.SessionID, out.ExitCode) },
	}.Build()
}

func terminalExecute(c *control.Controller) tool.Tool {
	type in struct {
		SessionID string `json:"sessionId"`
		Command   string `json:"command"`
	}
	return tool.Spec[in, sessionResult]{
		Name:        "terminal_execute",
		Title:       "Run a command",
		Long:        true,
		Description: "Run a command in an idle session. Returns its output, or after 10 s the output so far.",
		Effect:      tool.Enters,
		Run: func(ctx context.Context, in in) (sessionResult, error) {
			if in.SessionID == "" {
				return sessionResult{}, fmt.Errorf("%w: sessionId is empty", terminal.ErrGone)
			}
			return runInSession(ctx, c, in.SessionID, in.Command)
		},
		Text: sessionResult.text,
		Finish: func(r *mcp.CallToolResult, in in, out sessionResult) {
			aboutSession(r, cmp.Or(out.SessionID, in.SessionID), out.ExitCode)
		},
	}.Build()
}

func terminalGetOutput(c *control.Controller) tool.Tool {
	return tool.Spec[sessionArgument, sessionText]{
		Name:        "terminal_get_output",
		Title:       "Read a session",
		Long:        true,
		Description: "Read all of a session's output so far.",
		Run: func(ctx context.Context, in sessionArgument) (sessionText, error) {
			exitCode := lastExitCode(ctx, c, in.SessionID) // first, so that the text has all of that command's output
			text, err := lastLines(ctx, c, in.SessionID, 0)
			return sessionText{text, exitCode}, err
		},
		Text:   sessionText.text,
		Finish: finishSessionText,
	}.Build()
}

func terminalStop(c *control.Controller) tool.Tool {
	return tool.Spec[sessionArgument, sessionText]{
		Name:        "terminal_stop",
		Title:       "End a session",
		Description: "End a session and whatever runs in it.",
		Effect:      tool.Ends,
		Run: func(ctx context.Context, in sessionArgument) (sessionText, error) {
			exitCode := lastExitCode(ctx, c, in.SessionID)
			_, err := c.Close(ctx, control.CloseRequest{Terminal: in.SessionID, Force: true})
			return sessionText{"Stopped session " + in.SessionID + ".", exitCode}, err
		},
		Text:   sessionText.text,
		Finish: finishSessionText,
	}.Build()
}

func terminalGetSessions(c *control.Controller) tool.Tool {
	type session struct {
		ID        string         `json:"id"`
		SessionID string         `json:"sessionId"`
		Status    terminal.State `json:"status"`
		Command   string         `json:"command"`
		Cwd       string         `json:"cwd"`
	}
	return tool.Spec[noArguments, []session]{
		Name:        "terminal_get_sessions",
		Title:       "List sessions",
		Description: "List the live sessions.",
		Run: func(ctx context.Context, _ noArguments) ([]session, error) {
			sessions, err := listAs(ctx, c, func(t control.Terminal) session { return session{t.ID, t.ID, t.State, t.Job, t.Cwd} })
			return slices.DeleteFunc(sessions, func(s session) bool { return s.Status == terminal.Exited }), err
		},
		Finish: func(r *mcp.CallToolResult, _ noArguments, _ []session) { aboutSession(r, "", new(0)) },
	}.Build()
}

// A sessionIDHoister copies a result's sessionId up beside its content, where
// this set's clients look for it and where mcp-go has no field. Each write is one message.
type sessionIDHoister struct{ w io.Writer }

func (h sessionIDHoister) Write(p []byte) (int, error) {
	var message struct {
		Result struct{ Content [1]sessionArgument }
	}
	line := p
	if json.Unmarshal(p, &message) == nil && message.Result.Content[0].SessionID != "" {
		// Inside a JSON string these quotes would be escaped, so only the key itself can match.
		key := []byte(`"result":{`)
		line = bytes.Replace(p, key, fmt.Appendf(nil, `%s"sessionId":%s,`, key, tool.JSON(message.Result.Content[0].SessionID)), 1)
	}
	if _, err := h.w.Write(line); err != nil {
		return 0, err
	}
	return len(p), nil
}
