//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"termpilot/internal/mcpserver"
	"termpilot/internal/testkit/rig"
)

// A schema keeps its properties in the order that they are served in.
type schema struct {
	Properties json.RawMessage
	Required   []string
}

// describe lists a schema's properties as docs/tools.md does.
func (s schema) describe(t *testing.T, arguments bool) string {
	var names []string
	d := json.NewDecoder(strings.NewReader(string(s.Properties)))
	for _, err := d.Token(); d.More(); {
		rig.Must(t, err)
		name, _ := d.Token()
		var property struct{ Default json.RawMessage }
		rig.Must(t, d.Decode(&property))
		text := fmt.Sprintf("`%s`", name)
		if arguments && slices.Contains(s.Required, name.(string)) {
			text = "**" + text + "**"
		} else if property.Default != nil {
			text += " = " + string(property.Default)
		}
		names = append(names, text)
	}
	return strings.Join(names, ", ")
}

func TestDocsMatchTheSchemas(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	page := func(name string) string {
		text, err := os.ReadFile("../docs/" + name)
		rig.Must(t, err)
		return string(text)
	}
	var list struct {
		Tools []struct {
			Name                      string
			InputSchema, OutputSchema schema
		}
	}
	_, raw := listTools(t, s.Serve())
	rig.Must(t, json.Unmarshal(raw, &list))
	equal(t, "tools on the page", strings.Count(page("tools.md"), "\nArguments: "), len(list.Tools))
	for _, tool := range list.Tools {
		contains(t, page("tools.md"),
			fmt.Sprintf("## %s\n\nArguments: %s\n\nResult: %s\n", tool.Name, tool.InputSchema.describe(t, true), tool.OutputSchema.describe(t, false)))
	}
	for _, set := range mcpserver.SetNames()[1:] {
		_, section, _ := strings.Cut(page("moving.md"), "## "+set+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		tools, _ := listTools(t, s.Serve("--tools", set))
		for _, tool := range tools {
			contains(t, section, "`"+tool.Name+"(")
		}
	}
}
