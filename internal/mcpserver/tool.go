package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"

	"termpilot/terminal"
)

// A tool is an MCP tool and the way to call it.
type tool struct {
	mcp.Tool
	call func(ctx context.Context, arguments json.RawMessage) *mcp.CallToolResult
}

// An effect is what a tool can do, as its annotations tell a client.
type effect int

const (
	reads  effect = iota // changes nothing
	opens                // adds a terminal, and runs nothing in it
	ends                 // stops or closes
	enters               // types, and so can do whatever a shell can
)

// A spec defines a tool from a typed function. In's fields are its arguments:
// required unless omitempty, and described by their jsonschema tags.
type spec[In, Out any] struct {
	name, description string
	title             string // for people
	effect            effect
	long              bool // a result may hold up to [control.MaxBytes] of a terminal's text
	defaults          In
	run               func(context.Context, In) (Out, error)
	// text renders a result. Without it, the text is the result's JSON.
	text func(Out) string
	// finish, if set, changes a result or an error to suit the clients of a drop-in set.
	finish func(*mcp.CallToolResult, In, Out)
}

// longResults keeps Claude Code from moving a result to a file and showing the model only its start. The value is the most that it allows.
var longResults = mcp.NewMetaFromMap(map[string]any{"anthropic/maxResultSizeChars": 500_000})

// wrapped is the structured form of a result that is not an object.
type wrapped[T any] struct {
	Result T `json:"result"`
}

func isBare[Out any]() bool { return reflect.TypeFor[Out]().Kind() != reflect.Struct }

func (s spec[In, Out]) tool() tool {
	input, output := inputSchema(s.defaults), schemaFor[Out]()
	if isBare[Out]() {
		output = schemaFor[wrapped[Out]]()
	}
	allowAdditions(output)
	t := tool{Tool: mcp.Tool{
		Name: s.name, Title: s.title, Description: s.description, RawInputSchema: toJSON(input), RawOutputSchema: toJSON(output),
		Annotations: mcp.ToolAnnotation{
			ReadOnlyHint:    new(s.effect == reads),
			DestructiveHint: new(s.effect >= ends),
			IdempotentHint:  new(s.effect == reads),
			OpenWorldHint:   new(s.effect == enters),
		},
	}}
	if s.long {
		t.Meta = longResults
	}
	t.call = func(ctx context.Context, arguments json.RawMessage) *mcp.CallToolResult {
		in := s.defaults
		if err := decode(arguments, input, &in); err != nil {
			return mcp.NewToolResultErrorf("%s: %v. Nothing was typed or changed", s.name, err)
		}
		out, err := s.run(ctx, in)
		result := s.result(out, err)
		if s.finish != nil {
			s.finish(result, in, out)
		}
		return result
	}
	return t
}

func (s spec[In, Out]) result(out Out, err error) *mcp.CallToolResult {
	if err != nil {
		return mcp.NewToolResultError(err.Error())
	}
	var structured any = out
	if isBare[Out]() {
		structured = wrapped[Out]{out}
	}
	if s.text != nil {
		return mcp.NewToolResultStructured(structured, s.text(out))
	}
	return mcp.NewToolResultStructured(structured, string(toJSON(out)))
}

// isNotFound reports whether a call failed because there is no such terminal, or none that the caller may know of.
func isNotFound(err error) bool { return errors.Is(err, terminal.ErrGone) }

// toJSON is for our own types, which always encode. It leaves && and <> readable.
func toJSON(v any) json.RawMessage {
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
	_ = json.Unmarshal(toJSON(defaults), &values) // it was just encoded from a struct
	for name, property := range schema.Properties {
		property.Enum = choices[name]
		if !slices.Contains(schema.Required, name) {
			property.Default = values[name]
		}
	}
	return schema
}
