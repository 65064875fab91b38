package mcpserver

import (
	"context"
	"errors"
	"maps"

	"termpilot/internal/control"
	"termpilot/terminal"
)

var terminalis = Set{
	Name:     "terminalis",
	words:    readOnlyWords,
	resource: terminalisResource,
	tools:    func(c *control.Controller) []tool { return []tool{terminalisList(c), terminalisGetOutput(c)} },
}

// terminalisFields are those of this set's that the default tools name otherwise, or leave out when empty.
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

func terminalisResource(r terminalResource) any {
	return struct {
		terminalResource
		terminalisFields // less deeply embedded, so its cwd, env and tags are the ones that are encoded
	}{r, terminalisFieldsOf(r.Terminal)}
}

func terminalisList(c *control.Controller) tool {
	type entry struct {
		ID string `json:"id"`
		terminalisFields
	}
	return spec[noArguments, []entry]{
		name:        "list_terminals",
		title:       "List terminals",
		description: "List the person's terminals. env is only what each was opened with.",
		run: func(ctx context.Context, _ noArguments) ([]entry, error) {
			return listAs(ctx, c, func(t control.Terminal) entry { return entry{t.ID, terminalisFieldsOf(t)} })
		},
	}.tool()
}

func terminalisGetOutput(c *control.Controller) tool {
	type in struct {
		ID    string `json:"id"`
		Bytes int    `json:"bytes,omitempty" jsonschema:"At most 262144"`
	}
	return spec[in, string]{
		name:        "get_terminal_output",
		title:       "Read a terminal",
		long:        true,
		description: "Read the last bytes of a terminal's text.",
		defaults:    in{Bytes: resourceBytes},
		run: func(ctx context.Context, in in) (string, error) {
			if in.Bytes < 1 {
				return "", errors.New("bytes must be at least 1")
			}
			_, r, err := c.Describe(ctx, in.ID, min(in.Bytes, control.MaxBytes))
			return r.Text, err
		},
		text: asIs,
	}.tool()
}
