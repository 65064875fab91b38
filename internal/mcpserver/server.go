// Package mcpserver offers the core as MCP tools and resources, on stdio. It is
// the only package that knows mcp-go.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"termpilot/internal/config"
	"termpilot/internal/control"
	"termpilot/internal/problem"
)

const (
	// workers is mcp-go's maximum. With its default of five, waiting calls would block the one meant to stop them.
	workers = 100
	// settingsInterval is how soon a client hears that the access mode has changed its tools.
	settingsInterval = time.Second
)

// A Set is a family of tools, of which a server offers one.
type Set struct {
	Name string
	// Backend, if set, is the only one that it works on.
	Backend string
	// OwnTmux is set if its tmux server is to be private to this process.
	OwnTmux bool

	instructions string
	tools        func(*control.Controller) []tool
	resources    bool
	words        problem.Vocabulary // for errors and notes
	wrap         func(io.Writer) io.Writer
}

// Sets lists the tool sets, the default first.
var Sets = []Set{defaultSet, itermLogs, terminally, electronTerminal, terminalHook, terminalis}

// SetNames lists the names of [Sets].
func SetNames() (names []string) {
	for _, s := range Sets {
		names = append(names, s.Name)
	}
	return names
}

// FindSet returns the set with a name.
func FindSet(name string) (Set, error) {
	if i := slices.Index(SetNames(), strings.ToLower(name)); i >= 0 {
		return Sets[i], nil
	}
	return Set{}, fmt.Errorf("unknown tool set %q; the sets are %s", name, strings.Join(SetNames(), ", "))
}

type service struct {
	core  *control.Controller
	mcp   *server.MCPServer
	tools []tool
	words problem.Vocabulary
	// offered is the access that the client was last told of the tools for.
	offered atomic.Int32
}

// Serve answers MCP on in and out until in or ctx ends.
func Serve(ctx context.Context, core *control.Controller, set Set, version string, in io.Reader, out io.Writer) error {
	s := &service{core: core, tools: set.tools(core), words: set.words}
	s.offered.Store(int32(s.access()))
	hooks := &server.Hooks{}
	hooks.AddAfterListTools(s.filterTools)
	options := []server.ServerOption{server.WithToolCapabilities(true), server.WithHooks(hooks), server.WithInstructions(set.instructions)}
	if set.resources {
		hooks.AddAfterListResources(s.listResources)
		options = append(options, server.WithResourceCapabilities(false, false), server.WithCompletions(), server.WithResourceCompletionProvider(s))
	}
	s.mcp = server.NewMCPServer("termpilot", version, options...)
	for _, t := range s.tools {
		s.mcp.AddTool(t.Tool, func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result, err := t.call(control.WithCaller(ctx, s.caller(ctx, req)), req.Params.RawArguments)
			if err != nil {
				return mcp.NewToolResultError(err.Error()), nil
			}
			return result, nil
		})
	}
	if set.resources {
		s.mcp.AddResourceTemplate(resourceTemplate(), s.readResource)
	}
	if set.wrap != nil {
		out = set.wrap(out)
	}

	ctx, cancel := context.WithCancel(control.WithCaller(ctx, control.Caller{Words: set.words})) // for resources; tools also name the client
	defer cancel()
	go s.announceChanges(ctx)
	go core.CloseExpired(ctx)
	stdio := server.NewStdioServer(s.mcp)
	server.WithWorkerPoolSize(workers)(stdio)
	stdio.SetErrorLogger(slog.NewLogLogger(slog.Default().Handler(), slog.LevelError))
	if err := stdio.Listen(ctx, &lineLimiter{r: in}, out); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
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
			result.Tools = append(result.Tools, t.Tool)
		}
	}
}

func (s *service) announceChanges(ctx context.Context) {
	for tick := time.Tick(settingsInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if access := int32(s.access()); s.offered.Swap(access) != access {
				s.mcp.SendNotificationToAllClients(mcp.MethodNotificationToolsListChanged, nil)
			}
		}
	}
}

// caller names the client, and passes on progress if it asked for that.
func (s *service) caller(ctx context.Context, req mcp.CallToolRequest) control.Caller {
	caller := control.Caller{Name: "unknown", Words: s.words}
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
