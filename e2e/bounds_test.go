//go:build unix

package e2e

import (
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

// Each of these would take minutes, and so outlast the rig's patience, if it had no bound.

func TestSlowPatternsAreBounded(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	start := a.read().Cursor
	a.run(`head -c 500000 /dev/zero | tr '\0' x; echo`)
	slow := func(repeats int) string { return strings.Repeat("[a-z]{1000}", repeats) + `\d` }

	contains(t, a.Refused("wait_for", a.with(args{"until": slow(100), "since": start})), "too complex")
	contains(t, a.Refused("search_terminals", args{"pattern": slow(100)}), "too complex")
	a.press("sleep 600\r")
	a.awaitJob("sleep 600")
	contains(t, a.is(a.wait(args{"until": slow(9), "since": start, "wait_seconds": 0.2}), control.Running).Note, "no time to try until")

	a.Configure("max_wait_seconds = 3600")
	a.BeginCall("search_terminals", args{"pattern": slow(9)})
	a.BeginCall("wait_for", a.with(args{"until": slow(9), "since": start, "wait_seconds": 3600}))
	a.is(a.wait(args{"wait_seconds": 0.5}), control.Running)
	go a.Close()
	awaitEnd(t, a.Cmd.Process.Pid)
}

func TestSearchBesideAHugeLine(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	a.run(`head -c 7000000 /dev/zero | tr '\0' '<'; echo; echo NEE''DLE; echo after`, args{"wait_seconds": 50})
	found := rig.Do[control.Matches](a.Client, "search_terminals", args{"pattern": "^NEEDLE", "context": 10, "max_bytes": 20_000})
	equal(t, "matches", len(found.Matches), 1)
	contains(t, found.Matches[0].Text, "<…\nNEEDLE\nafter")
}

func TestHungBackendDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.open(args{"command": "sleep 600"})
	a.awaitJob("sleep 600")
	d.Set("TERMPILOT_OSASCRIPT", d.Write("hung", "#!/bin/sh\nwhile [ -e ~/hung ]; do sleep 0.5; done; exit 1"))
	d.Client = d.Serve()
	var reads []rig.Pending
	for range 120 {
		reads = append(reads, d.BeginCall("read_terminal", args{"terminal": "iterm-hung"}))
	}
	equal(t, "stopped", a.stop().Stopped, true)

	// Had the stop queued behind the reads, they would have timed out, and none given way.
	d.Exec("rm", "hung")
	gaveWay := 0
	for _, read := range reads {
		gaveWay += strings.Count(read.Result().Text(), "too many calls")
	}
	equal(t, "reads gave way", gaveWay > 20, true)
}
