package dropin

import (
	"context"
	"errors"
	"maps"

	"termpilot/internal/control"
	"termpilot/internal/mcpserver/tool"
	"termpilot/terminal"
)

var terminalis = tool.Set{
	Name:     "terminalis",
	Words:    readOnlyWords,
	Resource: terminalisResource,
	Tools:    []tool.Builder{terminalisList, terminalisGetOutput},
}

// terminalisFields are the fields of a terminal that this set names differently from the default tools, or gives even when empty.
type terminalisFields struct {
	DisplayName  string            `json:"displayName"`
	Cwd          string            `json:"cwd"`
	Env          map[string]string `json:"env"`
	Tags         []string          `json:"tags"`
	Status       terminal.State    `json:"status"`
	LastExitCode *int              `json:"lastExitCode,omitempty"`
}

func terminalisFieldsOf(t control.Terminal) terminalisFields {
	fields := terminalisFields{t.Name, t.Cwd, map[string]string{}, append([]string{}, t.Tags...), t.State, t.LastExitCode}
	maps.Copy(fields.Env, t.Env)
	return fields
}

func terminalisResource(r tool.Resource) any {
	return struct {
		tool.Resource
		terminalisFields // less deeply embedded, so its cwd, env and tags are the ones that are encoded
	}{r, terminalisFieldsOf(r.Terminal)}
}

func terminalisList(c *control.Controller) tool.Tool {
	type entry struct {
		ID string `json:"id"`
		terminalisFields
	}
	return tool.Spec[noArguments, []entry]{
		Name:        "list_terminals",
		Title:       "List terminals",
		Description: "List the person's terminals. env is only what each was opened with.",
		Run: func(ctx context.Context, _ noArguments) ([]entry, error) {
			return listAs(ctx, c, func(t control.Terminal) entry { return entry{t.ID, terminalisFieldsOf(t)} })
		},
	}.Build()
}

func terminalisGetOutput(c *control.Controller) tool.Tool {
	type in struct {
		ID    string `json:"id"`
		Bytes int    `json:"bytes,omitempty" jsonschema:"At most 262144"`
	}
	return tool.Spec[in, string]{
		Name:        "get_terminal_output",
		Title:       "Read a terminal",
		Long:        true,
		Description: "Read the last bytes of a terminal's text.",
		Defaults:    in{Bytes: tool.ResourceBytes},
		Run: func(ctx context.Context, in in) (string, error) {
			if in.Bytes < 1 {
				return "", errors.New("bytes must be at least 1")
			}
			_, r, err := c.Describe(ctx, in.ID, min(in.Bytes, control.MaxBytes))
			return r.Text, err
		},
	}.Build()
}
