//go:build unix

package main

import (
	"fmt"
	"os"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	backend "termpilot/iterm"
	"termpilot/procs"
)

// A transport is one way to reach the simulated iTerm2.
type transport struct {
	*desk
	name  string
	byAPI bool
}

// iterm counts what calls cost in the simulator, where their times would mean nothing, and times a tab that runs the wrapper.
func iterm(d *desk) {
	if os.Getenv("TERMPILOT_OSASCRIPT") == "" || rig.Simulator(d.bench) == "" {
		fmt.Fprintln(os.Stderr, "bench: iTerm2 is left out, since TERMPILOT_OSASCRIPT does not name its simulator")
		return
	}
	d.UseITerm(rig.Need(d.bench, "zsh"))
	for _, t := range []transport{{d, "AppleScript", false}, {d, "the API", true}} {
		t.inPlainTab()
		t.withManySessions()
	}
	transport{d, "the API", true}.inWrappedTab()
}

// start starts iTerm2 anew with a session, and a server that has reached it.
func (t transport) start(scrollback int) (id, session string) {
	t.Sim("stop")
	session = t.Sim("start", "--scrollback", fmt.Sprint(scrollback))
	if t.byAPI {
		t.Sim("api", "on")
	}
	t.client.Close()
	t.client = t.Serve("--backends", "iterm")
	id = backend.ID(session)
	t.awaitLastLine(id, "$")
	return id, session
}

func (t transport) awaitLastLine(id, want string) {
	rig.Eventually(t.bench, func() string {
		last := rig.Do[control.Reading](t.client, "read_terminal", rig.Args{"terminal": id, "lines": 1}).Text
		return rig.Unless(last == want, "the last line is %q", last)
	})
}

// cost says what some work asks of iTerm2.
func (t transport) cost(do func()) string {
	cost := t.SimCost(do)
	kB := rounded(float64(cost.Bytes+cost.APIBytes) / 1000)
	if t.byAPI && cost.Calls == 0 {
		return fmt.Sprintf("%d requests, %s kB", cost.Requests, kB)
	}
	return fmt.Sprintf("%d `osascript`, %d events, %s kB", cost.Calls, cost.AppleEvents, kB)
}

// inPlainTab counts calls on a session that does not run the wrapper, with a full scrollback of each of two sizes.
func (t transport) inPlainTab() {
	works := []string{"The first command in a plain iTerm2 tab of 10,000 lines, by " + t.name, "`echo hi` there", "A read there"}
	var costs [2][]string
	for i, lines := range []int{10_000, 1000} {
		id, session := t.start(lines)
		fill := fmt.Sprintf(`printf '%%06d is a line of a build, of about the usual length\n' $(seq %d); PS1='%%%% '`, lines+100)
		t.Sim("type", "--session", session, "--enter", fill)
		t.awaitLastLine(id, "%")
		costs[i] = []string{
			t.cost(func() { t.run(id, "cd /", "") }), t.cost(func() { t.run(id, "echo hi", "hi") }),
			t.cost(func() { rig.Do[control.Reading](t.client, "read_terminal", rig.Args{"terminal": id}) }),
		}
	}
	for i, work := range works {
		fmt.Printf("| %s | %s | 1,000 lines: %s | |\n", work, costs[0][i], costs[1][i])
	}
}

// inWrappedTab measures a tab that runs the wrapper. iTerm2 has no part in that but to draw, so here times do mean something.
func (t transport) inWrappedTab() {
	t.start(1000)
	t.client.Close()
	t.client = t.Serve()
	tab, builtIn := t.open("iterm", ""), t.open("pty", "zsh")
	var took []times
	cost := t.SimCost(func() {
		took = measure(200, func() { t.run(builtIn, "echo hi", "hi") }, func() { t.run(tab, "echo hi", "hi") })
	})
	t.against("`echo hi` in a wrapped iTerm2 tab", took[1].median(), took[0].median(), "on `pty`")
	t.row("Scripts and requests for 200 of those", float64(cost.Calls+cost.Requests), "in all")
	shell, _ := procs.Native{}.Process(rig.Do[control.Listing](t.client, "list_terminals", rig.Args{"backend": "iterm"}).Terminals[1].PID)
	t.run(tab, "seq 1 1000000", "1000000")
	time.Sleep(5 * time.Second)
	t.row("Its wrapper's own memory, when idle after `seq 1 1000000`", t.megabytes("RssAnon", shell.Parent), "MB")
}

func (t transport) withManySessions() {
	t.start(1000)
	addTabs := func(n int) {
		for range n {
			t.Sim("new-tab")
		}
	}
	list := func() { rig.Do[control.Listing](t.client, "list_terminals", rig.Args{}) }
	addTabs(19)
	search := t.cost(func() { rig.Do[control.Matches](t.client, "search_terminals", rig.Args{"pattern": "hi"}) })
	addTabs(80)
	list()
	fmt.Printf("| Searching 20 such tabs | %s | | |\n| Listing 100 again | %s | | |\n", search, t.cost(list))
}
