//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/state/store"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestTerminalOpenedForACommandExpires(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	person := d.theirs()
	const held = "until [ -e ~/go ]; do sleep 0.05; done"
	outlast := func(command string) *term {
		return &term{desk: d, id: rig.Do[control.Progress](d.Client, "run_command", args{"command": command, "wait_seconds": 0}).Terminal}
	}
	reported, recent, uncollected, reused, attached := outlast(held), outlast(held), outlast(held), outlast(held), outlast(held)
	withJob, answered := outlast("sleep 600 & "+held), outlast("read reply")
	equal(t, "name", reported.describe().Name, held)

	cancelled := d.BeginCall("run_command", args{"command": "sleep 700"})
	rig.Eventually(t, func() string {
		return rig.Unless(slices.ContainsFunc(d.list(), func(t control.Terminal) bool { return t.Job == "sleep 700" }), "it has not started")
	})
	d.Notify("notifications/cancelled", args{"requestId": cancelled.ID})
	equal(t, "the state of the terminal named for a cancelled call", rig.Do[control.Reading](d.Client, "read_terminal", args{"terminal": "sleep 700"}).State, terminal.Running)

	d.Write("go", "")
	answered.await(terminal.Waiting)
	answered.send(args{"enter": true})
	for _, a := range []*term{reported, recent, reused, attached, withJob} {
		a.is(a.wait(), control.Done)
	}
	reused.runs("true", "", 0)
	person.press(d.Binary + " attach " + attached.id + "\r")
	person.shows(held)

	records := store.New(d.State + "/terminals")
	for a, age := range map[*term]time.Duration{reported: 11, answered: 11, reused: 11, attached: 11, withJob: 11, recent: 9} {
		_, err := records.Update(a.id, func(r *store.Record) {
			if !r.Reported.IsZero() {
				r.Reported = r.Reported.Add(-age * time.Minute)
			}
		})
		rig.Must(t, err)
	}
	// A new server checks at once, in the order of the ids, and comes to this made-up one last.
	_, err := records.Update("pty-zzzzzzzzzzz", func(r *store.Record) { r.Temporary, r.Reported = true, time.Now().Add(-time.Hour) })
	rig.Must(t, err)
	d.Serve()
	rig.Eventually(t, func() string { return rig.Unless(len(d.filesOf("pty-zzzzzzzzzzz")) == 0, "the check has not ended") })
	for a, stays := range map[*term]bool{reported: false, answered: false, recent: true, uncollected: true, reused: true, attached: true, withJob: true} {
		equal(t, fmt.Sprint(a.id, " is listed"), slices.ContainsFunc(d.list(), func(t control.Terminal) bool { return t.ID == a.id }), stays)
	}
}

func TestCommandIsNoNameToHideBy(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	d.Configure(`hide = ["*prod*"]`)
	equal(t, "output", rig.Do[control.Progress](d.Client, "run_command", args{"command": "echo prod"}).Output, "prod")
}
