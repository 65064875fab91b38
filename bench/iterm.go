//go:build unix

package main

import (
	"fmt"
	"os"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	backend "termpilot/iterm"
)

const countsHeader = "| Road | Scrollback | Work | Processes | Events | Requests | kB |\n|---|---|---|---|---|---|---|\n"

// A road is one way to reach the simulated iTerm2.
type road struct {
	*desk
	name  string
	byAPI bool
}

// iterm counts what calls cost in the simulator, where their times would mean nothing.
func iterm(d *desk) {
	if os.Getenv("TERMPILOT_OSASCRIPT") == "" || rig.Simulator(d.bench) == "" {
		fmt.Fprintln(os.Stderr, "bench: iTerm2 is left out, since TERMPILOT_OSASCRIPT does not name its simulator")
		return
	}
	d.UseITerm(rig.Need(d.bench, "zsh"))
	for _, r := range []road{{d, "AppleScript", false}, {d, "API", true}} {
		short, long := r.atScrollback(1000), r.atScrollback(10_000)
		if r.byAPI {
			d.row("iTerm2's API: bytes for a read and a command at 10,000 lines", float64(long)/1000, 1.2*float64(short)/1000, "kB", "1.2 × those at 1,000")
		}
		r.withManySessions()
	}
}

// start starts iTerm2 anew with a session, and a server that has reached it.
func (r road) start(scrollback int) (id, session string) {
	r.Sim("stop")
	session = r.Sim("start", "--scrollback", fmt.Sprint(scrollback))
	if r.byAPI {
		r.Sim("api", "on")
	}
	r.client.Close()
	r.client = r.Serve("--backends", "iterm")
	id = backend.ID(session)
	r.awaitLastLine(id, "$")
	return id, session
}

func (r road) awaitLastLine(id, want string) {
	rig.Eventually(r.bench, func() string {
		last := rig.Do[control.Reading](r.client, "read_terminal", rig.Args{"terminal": id, "lines": 1}).Text
		return rig.Unless(last == want, "the last line is %q", last)
	})
}

// count adds a row to the table of counts. By AppleScript the work may start so many processes, and by the API none.
func (r road) count(scrollback, work string, processes int, do func()) (bytes int) {
	cost := r.SimCost(do)
	bytes = cost.Bytes + cost.APIBytes
	shown := fmt.Sprint(cost.Calls)
	if cost.Calls > processes || r.byAPI && cost.Calls > 0 {
		shown, r.missed = "**"+shown+", too many**", true
	}
	r.counts = append(r.counts, fmt.Sprintf("| %s | %s | %s | %s | %d | %d | %.1f |\n", r.name, scrollback, work, shown, cost.AppleEvents, cost.Requests, float64(bytes)/1000))
	return bytes
}

// atScrollback counts calls on a session that is full, and returns the bytes of a read and a quick command.
func (r road) atScrollback(lines int) (bytes int) {
	id, session := r.start(lines)
	r.Sim("type", "--session", session, "--enter", fmt.Sprintf(`printf '%%06d is a line of a build, of about the usual length\n' $(seq %d); PS1='%%%% '`, lines+100))
	r.awaitLastLine(id, "%")
	size := fmt.Sprintf("%d,000", lines/1000)
	r.count(size, "The first command in the person's tab", 6, func() { r.run(id, "cd /", "") })
	bytes += r.count(size, "`echo hi`", 3, func() { r.run(id, "echo hi", "hi") })
	r.count(size, "A line a second, for 10 s", 3, func() { r.run(id, "for i in $(seq 10); do sleep 1; echo $i; done", "10") })
	return bytes + r.count(size, "A read", 1, func() { rig.Do[control.Reading](r.client, "read_terminal", rig.Args{"terminal": id}) })
}

func (r road) withManySessions() {
	r.start(1000)
	addTabs := func(n int) {
		for range n {
			r.Sim("new-tab")
		}
	}
	list := func() { rig.Do[control.Listing](r.client, "list_terminals", rig.Args{}) }
	addTabs(19)
	r.count("empty", "Search 20 sessions", 2, func() { rig.Do[control.Matches](r.client, "search_terminals", rig.Args{"pattern": "hi"}) })
	addTabs(80)
	list()
	r.count("empty", "List 100 sessions again", 1, list)
}
