// Package mcpserver offers the core as MCP tools and resources, on stdio. Only it and the packages beneath it know mcp-go.
//
// tools.go has the default tools, and package dropin the sets that stand in for other servers.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"termpilot/internal/control"
	"termpilot/internal/mcpserver/dropin"
	"termpilot/internal/mcpserver/tool"
	"termpilot/internal/poll"
	"termpilot/internal/state/config"
)

const (
	// workers is mcp-go's maximum. With its default of five, waiting calls would block the one meant to stop them.
	workers = 100
	// settingsInterval is how soon a client hears that the access mode has changed its tools.
	settingsInterval = time.Second
)

// A Set is a family of tools, of which a server offers one.
type Set = tool.Set

var sets = append([]Set{defaultSet}, dropin.Sets...)

// SetNames lists the names of the tool sets, the default first.
func SetNames() (names []string) {
	for _, s := range sets {
		names = append(names, s.Name)
	}
	return names
}

// FindSet returns the set with a name.
func FindSet(name string) (Set, error) {
	if i := slices.Index(SetNames(), strings.ToLower(name)); i >= 0 {
		return sets[i], nil
	}
	return Set{}, fmt.Errorf("unknown tool set %q; the sets are %s", name, strings.Join(SetNames(), ", "))
}

// Options say what a server offers.
type Options struct {
	Set     Set
	Version string
	// TextOnly leaves out output schemas and structured content. Given those, some
	// clients show the model only the JSON, which is longer and escapes every line break.
	TextOnly bool
}

type service struct {
	set   Set
	core  *control.Controller
	mcp   *server.MCPServer
	tools []mcp.Tool
}

// Serve answers MCP on in and out until in or ctx ends.
func Serve(ctx context.Context, core *control.Controller, o Options, in io.Reader, out io.Writer) error {
	s := newService(core, o)
	if o.Set.Wrap != nil {
		out = o.Set.Wrap(out)
	}
	w := newWire(in, out)

	// This caller is for resources. A call of a tool gets one that also names the client.
	ctx, cancel := context.WithCancel(control.WithCaller(ctx, control.Caller{Words: o.Set.Words}))
	defer cancel()
	go s.watchAccess(ctx, s.access(), w.announceTools)
	go core.CloseExpired(ctx)
	stdio := server.NewStdioServer(s.mcp)
	server.WithWorkerPoolSize(workers)(stdio)
	stdio.SetErrorLogger(slog.NewLogLogger(slog.Default().Handler(), slog.LevelError))
	if err := stdio.Listen(ctx, w, w); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func newService(core *control.Controller, o Options) *service {
	s := &service{set: o.Set, core: core}
	hooks := &server.Hooks{}
	hooks.AddAfterListTools(s.filterTools)
	s.mcp = server.NewMCPServer("termpilot", o.Version,
		server.WithToolCapabilities(true), server.WithHooks(hooks), server.WithInstructions(o.Set.Instructions))
	if o.Set.Resource != nil {
		s.offerResources(hooks)
	}
	for _, build := range o.Set.Tools {
		t := build(core)
		if o.TextOnly {
			t.RawOutputSchema = nil
		}
		s.tools = append(s.tools, t.Tool)
		s.mcp.AddTool(t.Tool, func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result := t.Call(control.WithCaller(ctx, s.caller(ctx, req)), req.Params.RawArguments)
			if o.TextOnly {
				result.StructuredContent = nil
			}
			return result, nil
		})
	}
	return s
}

// access returns the mode by which tools are listed. Broken settings leave them
// all listed, so that calling one explains what is wrong.
func (s *service) access() config.Access {
	settings, err := s.core.Settings()
	if err != nil {
		return min(s.core.Options().Ceiling, config.Own)
	}
	return min(settings.Access, config.Own) // own and full offer the same tools
}

// filterTools drops forbidden tools from the list alone. mcp-go's own filter
// would also answer a call to one with "not found", where the mode should be named.
func (s *service) filterTools(_ context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
	access := s.access()
	result.Tools = []mcp.Tool{}
	for _, t := range s.tools {
		if access >= config.Own || access == config.Read && *t.Annotations.ReadOnlyHint {
			result.Tools = append(result.Tools, t)
		}
	}
}

// watchAccess calls changed whenever the mode by which tools are listed is no longer the last one.
func (s *service) watchAccess(ctx context.Context, last config.Access, changed func()) {
	for poll.Sleep(ctx, settingsInterval) == nil {
		if access := s.access(); access != last {
			last = access
			changed()
		}
	}
}

// caller names the client, and passes on progress if it asked for that.
func (s *service) caller(ctx context.Context, req mcp.CallToolRequest) control.Caller {
	caller := control.Caller{Name: "unknown", Words: s.set.Words}
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientInfo != nil {
		caller.Name = info.ClientInfo.Name
	} else if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok && session.GetClientInfo().Name != "" {
		caller.Name = session.GetClientInfo().Name
	}
	if meta := req.Params.Meta; meta != nil && meta.ProgressToken != nil {
		caller.Progress = func(waited time.Duration, message string) {
			params := map[string]any{"progressToken": meta.ProgressToken, "progress": waited.Seconds(), "message": message}
			_ = s.mcp.SendNotificationToClient(ctx, "notifications/progress", params) // there will be another
		}
	}
	return caller
}
