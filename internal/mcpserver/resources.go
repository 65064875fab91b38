package mcpserver

import (
	"context"
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"termpilot/internal/control"
	"termpilot/internal/mcpserver/tool"
	"termpilot/terminal"
)

const (
	scheme        = "terminal://"
	jsonType      = "application/json"
	maxCompletion = 100 // the protocol's limit
)

// notFound says that there is no resource at a URI, with the code that the client's revision of MCP has for that.
type notFound struct {
	error
	uri, revision string
}

// JSONRPCError implements [server.JSONRPCErrorProvider].
func (e notFound) JSONRPCError() mcp.JSONRPCError {
	code := mcp.RESOURCE_NOT_FOUND
	if mcp.IsModernProtocol(e.revision) {
		code = mcp.INVALID_PARAMS
	}
	return mcp.JSONRPCError{Error: mcp.NewJSONRPCErrorDetails(code, e.Error(), map[string]string{"uri": e.uri})}
}

// offerResources makes each terminal a resource, whose id a client can complete.
func (s *service) offerResources(hooks *server.Hooks) {
	hooks.AddAfterListResources(s.listResources)
	server.WithResourceCapabilities(false, false)(s.mcp)
	server.WithCompletions()(s.mcp)
	server.WithResourceCompletionProvider(s)(s.mcp)
	template := mcp.NewResourceTemplate(scheme+"{id}", "terminal",
		mcp.WithTemplateDescription("A terminal, with its last 16 KiB of text."), mcp.WithTemplateMIMEType(jsonType))
	s.mcp.AddResourceTemplate(template, s.readResource)
}

// terminals returns none if the settings refuse a list.
func (s *service) terminals(ctx context.Context) []control.Terminal {
	listing, _ := s.core.List(ctx, "")
	return listing.Terminals
}

func (s *service) listResources(ctx context.Context, _ any, _ *mcp.ListResourcesRequest, result *mcp.ListResourcesResult) {
	for _, t := range s.terminals(ctx) {
		result.Resources = append(result.Resources, mcp.NewResource(scheme+t.ID, t.ID,
			mcp.WithResourceDescription(t.Name), mcp.WithMIMEType(jsonType)))
	}
}

func (s *service) readResource(ctx context.Context, req mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	t, reading, err := s.core.Describe(ctx, strings.TrimPrefix(req.Params.URI, scheme), tool.ResourceBytes)
	if errors.Is(err, terminal.ErrGone) {
		err = server.NewHandlerError(notFound{err, req.Params.URI, server.RequestProtocolVersion(ctx)})
	}
	if err != nil {
		return nil, err
	}
	t.Redacted += reading.Redacted
	t.Note = control.WithMaskedNote(t.Note, t.Redacted)
	resource := tool.Resource{Terminal: t, Text: reading.Text, Cursor: reading.Cursor, Truncated: reading.Truncated, Missed: reading.Missed}
	body := tool.JSON(s.set.Resource(resource))
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: req.Params.URI, MIMEType: jsonType, Text: string(body)}}, nil
}

// CompleteResourceArgument completes an id.
func (s *service) CompleteResourceArgument(
	ctx context.Context, _ string, argument mcp.CompleteArgument, _ mcp.CompleteContext,
) (*mcp.Completion, error) {
	ids := []string{}
	for _, t := range s.terminals(ctx) {
		if strings.HasPrefix(t.ID, argument.Value) {
			ids = append(ids, t.ID)
		}
	}
	return &mcp.Completion{Values: ids[:min(len(ids), maxCompletion)], Total: len(ids), HasMore: len(ids) > maxCompletion}, nil
}
