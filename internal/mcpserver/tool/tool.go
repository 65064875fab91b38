// Package tool turns a typed Go function into an MCP tool: it makes the schemas, checks the arguments and encodes the result.
// The default tools and the drop-in sets are both defined with it.
package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"

	"termpilot/internal/control"
	"termpilot/internal/problem"
)

// A Set is a family of tools, of which a server offers one.
type Set struct {
	Name         string
	Instructions string // for the model
	Backend      string // if set, the only backend that the tools work on
	OwnTmux      bool   // its tmux server is private to this process
	Tools        []Builder
	Words        problem.Vocabulary // how errors and notes name the tools
	// Resource, if set, offers each terminal as an MCP resource, and returns the value to encode for one.
	Resource func(Resource) any
	// Wrap, if set, returns a writer that changes each message on its way to the client.
	Wrap func(io.Writer) io.Writer
}

// A Resource is a terminal with the last [ResourceBytes] of its text.
type Resource struct {
	control.Terminal
	Text      string `json:"text"`
	Cursor    string `json:"cursor"`
	Truncated bool   `json:"truncated"`
	Missed    bool   `json:"missed"`
}

// ResourceBytes is how much of a terminal's text its resource holds.
const ResourceBytes = 16 << 10

// A Tool is an MCP tool and the way to call it.
type Tool struct {
	mcp.Tool
	Call func(ctx context.Context, arguments json.RawMessage) *mcp.CallToolResult
}

// A Builder makes a tool that works through a controller.
type Builder func(*control.Controller) Tool

// An Effect is what a tool can do, as its annotations tell a client.
type Effect int

// The effects.
const (
	Reads  Effect = iota // changes nothing
	Opens                // adds a terminal, and runs nothing in it
	Ends                 // stops or closes
	Enters               // types, and so can do whatever a shell can
)

// A Spec defines a tool from a typed function. In's fields are its arguments:
// required unless omitempty, and described by their jsonschema tags.
type Spec[In, Out any] struct {
	Name, Description string
	Title             string // for people
	Effect            Effect
	Long              bool // a result may hold up to [control.MaxBytes] of a terminal's text
	Defaults          In
	Run               func(context.Context, In) (Out, error)
	// Text renders a result. Without it, a string is given as it is, and any other result as JSON.
	Text func(Out) string
	// Finish, if set, changes a result or an error to suit the clients of a drop-in set.
	Finish func(*mcp.CallToolResult, In, Out)
}

// longResults keeps Claude Code from moving a result to a file and showing the model only its start. The value is the most that it allows.
var longResults = mcp.NewMetaFromMap(map[string]any{"anthropic/maxResultSizeChars": 500_000})

// wrapped is the structured form of a result that is not an object.
type wrapped[T any] struct {
	Result T `json:"result"`
}

func isBare[Out any]() bool { return reflect.TypeFor[Out]().Kind() != reflect.Struct }

// Build makes the tool.
func (s Spec[In, Out]) Build() Tool {
	input, output := inputSchema(s.Defaults), schemaFor[Out]()
	if isBare[Out]() {
		output = schemaFor[wrapped[Out]]()
	}
	allowAdditions(output)
	t := Tool{Tool: mcp.Tool{
		Name: s.Name, Title: s.Title, Description: s.Description, RawInputSchema: JSON(input), RawOutputSchema: JSON(output),
		Annotations: mcp.ToolAnnotation{
			ReadOnlyHint:    new(s.Effect == Reads),
			DestructiveHint: new(s.Effect >= Ends),
			IdempotentHint:  new(s.Effect == Reads),
			OpenWorldHint:   new(s.Effect == Enters),
		},
	}}
	if s.Long {
		t.Meta = longResults
	}
	t.Call = func(ctx context.Context, arguments json.RawMessage) *mcp.CallToolResult {
		in := s.Defaults
		if err := decode(arguments, input, &in); err != nil {
			return mcp.NewToolResultErrorf("%s: %v. Nothing was typed or changed", s.Name, err)
		}
		out, err := s.Run(ctx, in)
		result := s.result(out, err)
		if s.Finish != nil {
			s.Finish(result, in, out)
		}
		return result
	}
	return t
}

func (s Spec[In, Out]) result(out Out, err error) *mcp.CallToolResult {
	if err != nil {
		return mcp.NewToolResultError(err.Error())
	}
	var structured any = out
	if isBare[Out]() {
		structured = wrapped[Out]{out}
	}
	if s.Text != nil {
		return mcp.NewToolResultStructured(structured, s.Text(out))
	}
	if text, isText := any(out).(string); isText {
		return mcp.NewToolResultStructured(structured, text)
	}
	return mcp.NewToolResultStructured(structured, string(JSON(out)))
}

// JSON encodes one of our own types, which cannot fail. It leaves && and <> readable.
func JSON(v any) json.RawMessage {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	if err := e.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(b.Bytes())
}

func schemaFor[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // a mistake in one of our types, which any test would meet
	}
	// We never send null, and some clients cannot read a list of types.
	walk(schema, func(s *jsonschema.Schema) {
		if types := slices.DeleteFunc(s.Types, func(t string) bool { return t == "null" }); len(types) == 1 {
			s.Type, s.Types = types[0], nil
		}
	})
	return schema
}

func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	visit(s)
	walk(s.Items, visit)
	for _, property := range s.Properties {
		walk(property, visit)
	}
}

// allowAdditions lets a later release add a field without failing a client that kept this schema.
func allowAdditions(schema *jsonschema.Schema) {
	walk(schema, func(s *jsonschema.Schema) {
		if s.Properties != nil {
			s.AdditionalProperties = nil
		}
	})
}

// choices are the arguments that take one of a few words.
var choices = map[string][]any{
	"placement": {"window", "tab", "split_right", "split_down"},
	"scope":     {"terminal", "tab", "window"},
	"signal":    {"SIGINT", "SIGTERM"},
}

func inputSchema[In any](defaults In) *jsonschema.Schema {
	schema := schemaFor[In]()
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	var values map[string]json.RawMessage
	_ = json.Unmarshal(JSON(defaults), &values) // it was just encoded from a struct
	for name, property := range schema.Properties {
		property.Enum = choices[name]
		if !slices.Contains(schema.Required, name) {
			property.Default = values[name]
		}
	}
	return schema
}
