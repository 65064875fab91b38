package mcpserver

import (
	"context"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"termpilot/internal/control"
)

const (
	scheme        = "terminal://"
	resourceBytes = 16 << 10
	jsonType      = "application/json"
	maxCompletion = 100 // the protocol's limit
)

// A terminalResource is a terminal with the end of its text.
type terminalResource struct {
	control.Terminal
	Text      string `json:"text"`
	Cursor    string `json:"cursor"`
	Truncated bool   `json:"truncated"`
	Missed    bool   `json:"missed"`
}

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

func resourceTemplate() mcp.ResourceTemplate {
	return mcp.NewResourceTemplate(scheme+"{id}", "terminal",
		mcp.WithTemplateDescription("A terminal, with its last 16 KiB of text."), mcp.WithTemplateMIMEType(jsonType))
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
	t, reading, err := s.core.Describe(ctx, strings.TrimPrefix(req.Params.URI, scheme), resourceBytes)
	if isNotFound(err) {
		err = server.NewHandlerError(notFound{err, req.Params.URI, server.RequestProtocolVersion(ctx)})
	}
	if err != nil {
		return nil, err
	}
	t.Redacted += reading.Redacted
	t.Note = control.WithMaskedNote(t.Note, t.Redacted)
	body := toJSON(s.set.resource(terminalResource{t, reading.Text, reading.Cursor, reading.Truncated, reading.Missed}))
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: req.Params.URI, MIMEType: jsonType, Text: string(body)}}, nil
}

// CompleteResourceArgument completes an id.
func (s *service) CompleteResourceArgument(ctx context.Context, _ string, argument mcp.CompleteArgument, _ mcp.CompleteContext) (*mcp.Completion, error) {
	ids := []string{}
	for _, t := range s.terminals(ctx) {
		if strings.HasPrefix(t.ID, argument.Value) {
			ids = append(ids, t.ID)
		}
	}
	return &mcp.Completion{Values: ids[:min(len(ids), maxCompletion)], Total: len(ids), HasMore: len(ids) > maxCompletion}, nil
}
