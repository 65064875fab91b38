package mcpserver

import (
	"context"
	"errors"
	"maps"

	"termpilot/internal/control"
	"termpilot/terminal"
)

var terminalis = Set{
	Name:      "terminalis",
	words:     readOnlyWords,
	resources: true,
	tools:     func(c *control.Controller) []tool { return []tool{terminalisList(c), terminalisGetOutput(c)} },
}

func terminalisList(c *control.Controller) tool {
	type entry struct {
		ID           string            `json:"id"`
		DisplayName  string            `json:"displayName"`
		Cwd          string            `json:"cwd"`
		Env          map[string]string `json:"env"`
		Tags         []string          `json:"tags"`
		Status       terminal.State    `json:"status"`
		LastExitCode *int              `json:"lastExitCode,omitempty"`
	}
	return spec[noArguments, []entry]{
		name:        "list_terminals",
		description: "List the person's terminals. env is only what each was opened with.",
		run: func(ctx context.Context, _ noArguments) ([]entry, error) {
			return listAs(ctx, c, func(t control.Terminal) entry {
				e := entry{t.ID, t.Name, t.Cwd, map[string]string{}, append([]string{}, t.Tags...), t.State, t.LastExitCode}
				maps.Copy(e.Env, t.Env)
				return e
			})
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
