package problem

import (
	"fmt"
	"testing"
	"time"
)

func TestLogLeavesOutQuotations(t *testing.T) {
	const job = `mysql -p"a\" b`
	busy := New(Busy, "%s is running %.40q", ID("tmux-1"), job)
	for want, err := range map[string]error{
		`tmux-1 is running "…"`:             busy,
		`typing: tmux-1 is running "…"`:     Wrap("typing: %w", busy),
		`flattened: tmux-1 is running "…"`:  fmt.Errorf("flattened: %w", busy),
		`it runs "…" and "…"; so does "…"`:  New(Busy, "%s; %s", fmt.Sprintf("it runs %q and %q", job, job), Say("so does %q", job)),
		`cannot get "…"`:                    fmt.Errorf(`cannot get "%s`, "cut short"),
		`in it, its reader has changed`:     New(Busy, "in it, %s", Private{job + " has ended", "its reader has changed"}),
		`the limit is "1s", and ab is over`: New(Invalid, "the limit is %q, and %.2s is over", time.Second, "abc"),
	} {
		if got := ForLog(err); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
