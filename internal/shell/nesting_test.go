package shell

import (
	"strings"
	"testing"
)

func TestIsTooDeep(t *testing.T) {
	nest := func(open, shut string, depth int) string {
		return strings.Repeat(open, depth) + "x" + strings.Repeat(shut, depth)
	}
	for _, pair := range [][2]string{{"( ", " )"}, {"{ ", "; }"}, {"$(", ")"}, {"${a:-", "}"}, {"if a; then ", "; fi"},
		{"while a; do ", "; done"}} {
		for depth, want := range map[int]bool{MaxNesting: false, MaxNesting + 1: true, 8000: true} {
			if Bash.IsTooDeep(nest(pair[0], pair[1], depth)) != want {
				t.Errorf("%d of %q: want %t", depth, pair[0], want)
			}
		}
	}
	for _, d := range append(Dialects(), "") {
		if !d.IsTooDeep(nest("(", ")", 50_000)) || !d.IsTooDeep(nest("(", "", 50_000)) || d.IsTooDeep("echo '"+nest("(", "", 500)+"'") {
			t.Errorf("%q misjudges brackets", d)
		}
	}
	for _, flat := range []string{nest("a && ", "", 1000), nest("a; ", "", 30_000), "if a; then b; " +
		strings.Repeat("elif a; then b; ", 500) + "fi"} {
		if Bash.IsTooDeep(flat) {
			t.Errorf("%.20q is not nested", flat)
		}
	}
}
