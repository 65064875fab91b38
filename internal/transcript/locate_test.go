package transcript

import (
	"fmt"
	"strings"
	"testing"

	"termpilot/internal/rig"
)

func TestLocateTheLatestCommand(t *testing.T) {
	// In a screen, "|" is a line break. An entry is a directory and a command; the last has the id "lastlast".
	for name, c := range map[string]struct {
		screen  string
		entries []string
		want    string
		found   bool
	}{
		"outputs that differ in a number": {"welcome|$ echo 1|1|$ echo 2|2|$", []string{"/ echo 1", "/ echo 2"}, "2", true},
		"outputs that end alike":          {"welcome|$ a|x|Done|$ b|y|Done|$", []string{"/ a", "/ b"}, "y|Done", true},
		"they end alike, across a cd":     {"$ cd x && a|Done|$ b|Done|$", []string{"/ cd x && a", "/x b"}, "Done", true},
		"a repeat":                        {"welcome|$ a|x|$ a|x|$", []string{"/ a", "/ a"}, "x", true},
		"a tall prompt":                   {"|~ 9:01|$ a|x||~ 9:02|$ b|y||~ 9:03|$", []string{"/ a", "/ b"}, "y", true},
		"a tall prompt, after a cd":       {"~|$ cd x|~/x|$ b|y|~/x|$", []string{"/ cd x", "/x b"}, "y", true},
		"a marker shows a hook's line":    {"$ a|[termpilot earliera exit 1]|saw 1|$ b|y|saw 0|$", []string{"/ a", "/ b"}, "y", true},
		"a marker shows a plain prompt":   {"$ a|[termpilot earliera exit 1]|$ cd x && b|Done|$ c|Done|$", []string{"/ a", "/ cd x && b", "/x c"}, "Done", true},
		"its start has scrolled away":     {"y|[termpilot lastlast exit 0]|$", []string{"/ a", "/ b"}, "y", false},
		"its start has been written over": {"$ a|x|y|[termpilot lastlast exit 0]|$", []string{"/ a", "/ b"}, "", false},
	} {
		var entries []Entry
		for i, entry := range c.entries {
			dir, text, _ := strings.Cut(entry, " ")
			entries = append(entries, Entry{ID: fmt.Sprintf("earlier%c", 'a'+i), Text: text, Dir: dir})
		}
		entries[len(entries)-1].ID = "lastlast"
		lines := strings.Split(c.screen, "|")
		transcript := of(lines...)
		transcript.Numbering.Exact = true

		site, err := transcript.Locate(t.Context(), entries, "lastlast", true)
		rig.Must(t, err)
		if got := strings.Join(lines[site.From.Line:site.To], "|"); got != c.want || site.Found != c.found {
			t.Errorf("%s: got %q, found %v", name, got, site.Found)
		}
	}
}

func TestLocateBeforeTheNextEchoIsDrawn(t *testing.T) {
	lines := []string{"$ a", "x", "$"}
	site, err := of(lines...).Locate(t.Context(), []Entry{{ID: "earliera", Text: "a"}, {ID: "lastlast", Text: "b"}}, "earliera", false)
	rig.Must(t, err)
	if got := strings.Join(lines[site.From.Line:site.To], "|"); got != "x" {
		t.Errorf("got %q", got)
	}
}
