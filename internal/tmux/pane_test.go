package tmux

import "testing"

func FuzzPane(f *testing.F) {
	f.Add("12\t1700000000\t%3\t$0\t@1\t/dev/pts/1\t40\t1\t3\t\t0\t1700000001\t80\t24\t0\t0\thost\twork\t\twork,other\tvim\ta\ttitle")
	b := &Backend{servers: []server{{letter: "u"}}}
	f.Fuzz(func(t *testing.T, line string) {
		if p, err := parsePane(line); err == nil {
			if a, err := b.parseID(p.info(b.servers[0]).ID); err == nil && a != p.address(b.servers[0]) {
				t.Errorf("the id of %v leads to %+v", p, a)
			}
		}
		if a, err := b.parseID(line); err == nil && a.id() != line {
			t.Errorf("%q is taken for %s", line, a.id())
		}
	})
}
