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

const countsHeader = "| Transport | Scrollback | Work | Processes | Events | Requests | kB |\n|---|---|---|---|---|---|---|\n"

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
	for _, t := range []transport{{d, "AppleScript", false}, {d, "API", true}} {
		short, long := t.atScrollback(1000), t.atScrollback(10_000)
		if t.byAPI {
			const work = "iTerm2's API: bytes for a read and a command at 10,000 lines"
			d.row(work, float64(long)/1000, 1.2*float64(short)/1000, "kB", "1.2 × those at 1,000")
		}
		t.withManySessions()
		t.inWrappedTab()
	}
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

// count adds a row to the table of counts. By AppleScript the work may start so many processes, and by the API none.
func (t transport) count(scrollback, work string, processes int, do func()) (bytes int) {
	cost := t.SimCost(do)
	bytes = cost.Bytes + cost.APIBytes
	shown := fmt.Sprint(cost.Calls)
	if cost.Calls > processes || t.byAPI && cost.Calls > 0 {
		shown, t.missed = "**"+shown+", too many**", true
	}
	t.counts = append(t.counts, fmt.Sprintf("| %s | %s | %s | %s | %d | %d | %.1f |\n",
		t.name, scrollback, work, shown, cost.AppleEvents, cost.Requests, float64(bytes)/1000))
	return bytes
}

// atScrollback counts calls on a session that is full, and returns the bytes of a read and a quick command.
func (t transport) atScrollback(lines int) (bytes int) {
	id, session := t.start(lines)
	fill := fmt.Sprintf(`printf '%%06d is a line of a build, of about the usual length\n' $(seq %d); PS1='%%%% '`, lines+100)
	t.Sim("type", "--session", session, "--enter", fill)
	t.awaitLastLine(id, "%")
	size := fmt.Sprintf("%d,000", lines/1000)
	t.count(size, "The first command in the person's tab", 6, func() { t.run(id, "cd /", "") })
	bytes += t.count(size, "`echo hi`", 3, func() { t.run(id, "echo hi", "hi") })
	t.count(size, "A line a second, for 10 s", 3, func() { t.run(id, "for i in $(seq 10); do sleep 1; echo $i; done", "10") })
	return bytes + t.count(size, "A read", 1, func() { rig.Do[control.Reading](t.client, "read_terminal", rig.Args{"terminal": id}) })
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
	work := "`echo hi` in an iTerm2 tab that was opened by " + t.name
	t.against(work, took[1].median(), 1.5, took[0].median(), "on `pty`")
	t.row("Processes and API requests for those", float64(cost.Calls+cost.Requests), 0, "", "")
	if !t.byAPI {
		return
	}
	shell, _ := procs.Native{}.Process(rig.Do[control.Listing](t.client, "list_terminals", rig.Args{"backend": "iterm"}).Terminals[1].PID)
	t.run(tab, "seq 1 1000000", "1000000")
	time.Sleep(5 * time.Second)
	t.row("Its wrapper's own memory, when idle after `seq 1 1000000`", t.megabytes("RssAnon", shell.Parent), 8, "MB", "")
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
	t.count("empty", "Search 20 sessions", 2, func() { rig.Do[control.Matches](t.client, "search_terminals", rig.Args{"pattern": "hi"}) })
	addTabs(80)
	list()
	t.count("empty", "List 100 sessions again", 1, list)
}
