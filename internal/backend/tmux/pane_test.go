//go:build unix

package tmux

import (
	"slices"
	"testing"
)

func FuzzPane(f *testing.F) {
	f.Add("12\t1700000000\t%3\t$0\t@1\t/dev/pts/1\t40\t1\t3\t\t0\t1700000001\t80\t24\t0\t0\t1\t2\t30\t2000\t0\t0\t2\t\t1\t" +
		"host\twork\t\twork,other\tvim\ta\ttitle")
	s := server{letter: theirLetter}
	f.Fuzz(func(t *testing.T, line string) {
		if p, err := parsePane(line); err == nil {
			if a, err := parseID(p.info(s).ID); err == nil && a != p.address(s) {
				t.Errorf("the id of %v leads to %+v", p, a)
			}
		}
		if a, err := parseID(line); err == nil && a.id() != line {
			t.Errorf("%q is taken for %s", line, a.id())
		}
	})
}

func TestCommandsAreSeparated(t *testing.T) {
	for last, want := range map[string][]string{"x": {"x;"}, "": {"", ";"}, `x\`: {`x\`, ";"}, "x;": {`x\;`, ";"}} {
		args := server{}.prepare(t.Context(), "tmux", command{"first", last}, command{"second"}).Args
		if got := args[slices.Index(args, "first")+1 : len(args)-1]; !slices.Equal(got, want) {
			t.Errorf("after %q: got %q, want %q", last, got, want)
		}
	}
}
