package e2e

import (
	"fmt"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/rig"
	"termpilot/iterm"
	"termpilot/terminal"
)

func TestITermCosts(t *testing.T) {
	t.Parallel()
	for shell, processes := range map[string]int{"zsh": 3, "bash": 3, "fish": 4} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "iterm", shell)
			a := d.theirs()
			a.runs("true", "", 0)
			for range 4 {
				d.Sim("new-tab")
			}
			within := func(what string, processes int, work func()) rig.SimStats {
				cost := d.SimCost(work)
				if cost.Calls > processes || cost.MovedFocus+cost.Launched > 0 {
					t.Errorf("%s cost %+v; at most %d processes are allowed", what, cost, processes)
				}
				return cost
			}
			equal(t, "events in a list", within("list", 1, func() { d.list() }).AppleEvents, 5)
			within("read", 1, func() { a.read() })
			within("search", 2, func() { d.Call("search_terminals", args{"pattern": "true"}) })
			within("a quick command", processes, func() { a.runs("echo hi", "hi", 0) })
			within("a quiet command", processes+1, func() { a.runs("sleep 3", "", 0) })
		})
	}
}

func TestITermFaults(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	a := d.theirs()
	built := rig.Do[control.Terminal](d.Client, "open_terminal", args{"backend": "pty"})
	for _, c := range []struct{ fault, want string }{{"hang", "not responding"}, {"denied", "Automation"}, {"not-installed", "not installed"}} {
		d.Sim("fault", c.fault)
		listing := rig.Do[control.Listing](d.Client, "list_terminals", args{})
		contains(t, listing.Backends[0].Reason, c.want)
		equal(t, "the other backends' terminals", listing.Terminals[0].ID, built.ID)
	}
	d.Sim("fault", "none")
	a.runs("echo back", "back", 0)
	contains(t, d.Refused("open_terminal", args{"profile": "Nonesuch"}), "no profile")

	d.Sim("stop")
	cost := d.SimCost(func() { contains(t, d.Refused("read_terminal", a.with()), "not running") })
	equal(t, "launches", cost.Launched, 0)
	equal(t, "the default backend", rig.Do[control.Terminal](d.Client, "open_terminal", args{}).Backend, "iterm")
}

func TestITermTmuxIntegration(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	gateway := &term{desk: d, id: iterm.ID(d.Sim("new-window", "--variable", "tmuxRole=gateway"))}
	contains(t, d.Refused("send_input", gateway.with(args{"text": "X"})), "gateway")
	lacks(t, gateway.read().Text, "X")

	pane := &term{desk: d, id: iterm.ID(d.Sim("new-window", "--no-tty"))}
	equal(t, "state", pane.describe().State, terminal.Unknown)
	pane.refuses("echo hi", "assume_shell")
	pane.gives(pane.run("sleep 1; echo hi", args{"assume_shell": true}), "hi", 0)
	contains(t, d.Refused("close_terminal", pane.with()), "unknown")
	contains(t, d.Refused("close_terminal", pane.with(args{"force": true})), "dialog")
}

func TestITermLogsTools(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh", "--tools", "iterm-logs")
	first := d.Sim("new-window", "--name", "first", "--cwd", "/usr")
	quiet := d.Sim("new-window")
	busy := d.Sim("new-tab", "--name", "server")
	opened := d.Call("open_iterm_window", args{"cwd": "/etc"}).Text()

	type tab struct {
		SessionID      string `json:"session_id"`
		TabIndex       int    `json:"tab_index"`
		Name, Cwd, Job string
	}
	tabs := func() map[string]tab {
		all := map[string]tab{}
		for _, tab := range rig.Do[struct{ Result []tab }](d.Client, "list_iterm_tabs", args{}).Result {
			all[tab.SessionID] = tab
		}
		return all
	}
	d.Call("send_iterm_command", args{"session_id": busy, "command": "seq 3; sleep 600"})
	rig.Eventually(t, func() string { return rig.Unless(tabs()[busy].Job == "sleep 600", "tabs: %v", tabs()) })
	all := tabs()
	equal(t, "tabs", fmt.Sprint(len(all), all[first].Cwd, all[opened].Cwd, all[busy].TabIndex), "4/usr/etc2")
	equal(t, "logs", d.Call("get_iterm_tab_logs", args{"session_id": busy, "max_lines": 2}).Text(), "2\n3")
	contains(t, d.Call("get_iterm_tab_logs", args{"session_id": busy, "max_lines": -1}).Text(), "seq 3")

	contains(t, d.Refused("close_iterm_window", args{"session_id": quiet}), busy, "server", "sleep 600")
	equal(t, "stop", d.Call("stop_iterm_process", args{"session_id": busy}).Text(), `{"stopped":true,"method":"ctrl-c","remaining":[]}`)
	equal(t, "close failed", d.Call("close_iterm_window", args{"session_id": quiet}).IsError, false)
	equal(t, "tabs left", len(tabs()), 2)
}
