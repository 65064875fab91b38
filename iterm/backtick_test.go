//go:build unix

package iterm

import (
	"strings"
	"testing"
)

func TestGainsKey(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          bool
	}{
		"at a prompt":                     {"$", "$ `", true},
		"on a line of its own":            {"$ cat", "$ cat|`", true},
		"after half of a pair":            {"$ echo `date", "$ echo `date`", true},
		"beside a prompt on the right":    {"$      10:00", "$ `    10:00", true},
		"make's quotes":                   {"building", "building|Entering directory `/x'", false},
		"one that was there before":       {"$ echo `", "$ echo `", false},
		"a compiler's quotes":             {"building", "building|cannot find `x` in `y`", false},
		"the person types something else": {"`a|$ l", "`a|$ ls", false},
		"one is deleted":                  {"$ `", "$", false},
	} {
		if got := gainsKey(strings.Split(c.before, "|"), strings.Split(c.after, "|")); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
