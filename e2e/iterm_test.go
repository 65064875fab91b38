//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/iterm"
	"termpilot/terminal"
)

// onEachTransport runs test on the simulator, by AppleScript and by the API.
func onEachTransport(t *testing.T, test func(d *desk, byAPI bool)) {
	t.Parallel()
	for _, kind := range []string{"iterm", simulatedAPI} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newDesk(t, kind, "zsh"), kind == simulatedAPI)
		})
	}
}

// within fails if work starts more than so many processes, or moves the focus.
func (d *desk) within(what string, processes int, work func()) rig.SimStats {
	d.Helper()
	cost := d.SimCost(work)
	if cost.Calls > processes || cost.MovedFocus+cost.Launched > 0 {
		d.Errorf("%s cost %+v; at most %d processes are allowed", what, cost, processes)
	}
	return cost
}

func TestAppleScriptCosts(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"zsh", "bash", "fish"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "iterm", shell)
			a := d.theirs()
			a.atRest()
			d.within("the first command", 6, func() { a.runs("true", "", 0) })
			lacks(t, a.read().Text, "set-up")
			for range 4 {
				d.Sim("new-tab")
			}
			equal(t, "events in a list", d.within("list", 1, func() { d.list() }).AppleEvents, 6)
			d.within("read", 1, func() { a.read() })
			d.within("search", 2, func() { d.Call("search_terminals", args{"pattern": "true"}) })
			d.within("a quick command", 3, func() { a.runs("cd /usr; echo hi", "hi", 0) })
			d.within("one after cd", 3, func() { a.runs("pwd", "/usr", 0) })
			d.within("a slow one", 3, func() { a.runs("sleep 1; echo a; sleep 1; echo b; sleep 1", "a\nb", 0) })
		})
	}
}

func TestTypedTextIsNotAmongOsascriptsArguments(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	d.Set("TERMPILOT_OSASCRIPT", d.Write("bin/osascript", fmt.Sprintf("#!/bin/sh\necho \"$@\" >>~/arguments\nexec %s \"$@\"", rig.Osascript(t))))
	d.Client = d.Serve()
	a := d.theirs()
	a.start("cat >typed")
	text := strings.Repeat("private 100% %13% \"caf\u00e9\" \\ \u4e16\U0001F600e\u0301%\u0301\t\n", 60) // three variables' worth
	a.is(a.send(args{"text": text, "keys": "C-d"}), control.Done)
	equal(t, "what was typed", d.Read("typed"), text)
	lacks(t, d.Read("arguments"), "private")
}

func TestITermFaults(t *testing.T) {
	onEachTransport(t, func(d *desk, byAPI bool) {
		a := d.theirs()
		built := rig.Do[control.Terminal](d.Client, "open_terminal", args{"backend": "pty"})
		for _, c := range []struct{ fault, want string }{{"hang", "not responding"}, {"denied", "Automation"}, {"not-installed", "not installed"}} {
			d.Sim("fault", c.fault)
			asking := d.Client
			if byAPI && c.fault != "hang" { // a connection outlasts these, but a new process gets no cookie
				a.runs("echo connected", "connected", 0)
				asking = d.Serve()
			}
			listing := rig.Do[control.Listing](asking, "list_terminals", args{})
			contains(d.T, listing.Backends[0].Reason, c.want)
			equal(d.T, "the other backends' terminals", listing.Terminals[0].ID, built.ID)
			if c.fault == "hang" {
				contains(d.T, d.Refused("send_input", a.with(args{"text": "lost"})), c.want, "Nothing was typed")
			}
		}
		d.Sim("fault", "none")
		a.runs("echo back", "back", 0)
		contains(d.T, d.Refused("open_terminal", args{"profile": "Nonesuch"}), "no profile")

		d.Sim("stop")
		cost := d.SimCost(func() { contains(d.T, d.Refused("read_terminal", a.with()), "not running") })
		equal(d.T, "launches", cost.Launched, 0)
		equal(d.T, "the default backend", rig.Do[control.Terminal](d.Client, "open_terminal", args{}).Backend, "iterm")
	})
}

func TestUnansweredPermissionDialogStrandsOneEvent(t *testing.T) {
	onEachTransport(t, func(d *desk, _ bool) {
		a := &term{desk: d, id: iterm.ID(d.Sim("new-window"))}
		d.Sim("fault", "pending")
		// The script that waits outlives the process that started it.
		for _, command := range [][]string{{"read", a.id}, {"send", a.id, "typed"}, {"open"}} {
			_, complaint, _ := d.CLI(command...)
			contains(d.T, complaint, "waiting for permission")
		}
		a.refuses("echo typed", "waiting for permission", "Nothing was typed")
		equal(d.T, "stranded events", d.SimStats().Stranded, 1)

		d.Sim("fault", "none")
		rig.Eventually(d.T, func() string {
			r := d.Call("read_terminal", a.with())
			return rig.Unless(!r.IsError, "once allowed: %s", r.Text())
		})
		lacks(d.T, a.atRest(), "typed")
		equal(d.T, "terminals", len(d.list()), 1)
	})
}

func TestTabThatLags(t *testing.T) {
	onEachTransport(t, func(d *desk, _ bool) {
		d.onlyMacOSEvidence()
		a := d.theirs()
		a.atRest()
		d.Sim("new-tab")
		d.Sim("fault", "lag")
		cursor := a.read().Cursor
		a.runs("echo hi; false", "hi", 1)
		equal(d.T, "missed since before the first command", a.read(args{"since": cursor}).Missed, false)
		d.Write("ask", `sleep 2; printf 'Go on? [y/N] '; read reply; stty -echo; printf 'Password: '; read secret; stty echo; echo; echo "got $reply"`)
		contains(d.T, a.is(a.run("sh ask"), control.Running).Note, "reads as a question")
		equal(d.T, "the next question", a.is(a.send(args{"text": "y", "enter": true}), control.Password).Output, "Password:")
		a.gives(a.send(args{"text": "hunter2", "enter": true}), "got y", 0)
		d.open(args{"placement": "tab", "near": a.id, "cwd": "/usr"}).runs("pwd", "/usr", 0)
	})
}

func TestSessionThatIsNamedBeforeItHasATTY(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"iterm", simulatedTabs} {
		d := newDesk(t, kind, "zsh")
		d.TurnOnAPI()
		d.Sim("fault", "late-tty")
		d.open(args{"cwd": "/usr"}).runs("pwd", "/usr", 0)
	}
}

func TestOpeningLeavesTheFocus(t *testing.T) {
	onEachTransport(t, func(d *desk, byAPI bool) {
		behind := d.theirs()
		d.Sim("new-tab")
		selectedBehind, _ := d.SimFocus()
		front := d.theirs()
		d.Sim("background")
		for _, with := range []args{{"placement": "tab", "near": behind.id}, {"placement": "tab", "near": front.id}, {"placement": "split_down", "near": front.id}, {}} {
			d.open(with)
			session, inFront := d.SimFocus()
			equal(d.T, fmt.Sprint("the selected session after ", with), session, front.pane)
			equal(d.T, "iTerm2 came to the front", inFront, !byAPI && with["near"] == nil) // AppleScript cannot help that
		}
		rig.Do[control.Closed](d.Client, "close_terminal", front.with(args{"scope": "window"}))
		for _, listed := range d.list() {
			if listed.Owned && listed.TabIndex == 1 {
				rig.Do[control.Closed](d.Client, "close_terminal", args{"terminal": listed.ID})
			}
		}
		session, _ := d.SimFocus()
		equal(d.T, "the selected tab of the other window", session, selectedBehind)

		d.Sim("background")
		wanted := d.open(args{"placement": "split_right", "near": behind.id, "focus": true})
		equal(d.T, "with focus", fmt.Sprint(d.SimFocus()), fmt.Sprint(wanted.pane, true))
	})
}

func TestScrollbackTooLongForAppleScript(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	hooked, other := d.theirs(), d.theirs()
	hooked.runs("true", "", 0)
	const wrapper = "#!/bin/sh\ncase $5 in text) exec head -c 70000000 /dev/zero ;; esac\nexec %s \"$@\""
	d.Set("TERMPILOT_OSASCRIPT", d.Write("bin/osascript", fmt.Sprintf(wrapper, rig.Osascript(t))))
	d.Client = d.Serve()

	p := hooked.run("echo unread; (exit 7)")
	hooked.gives(p, "", 7)
	equal(t, "missed", p.Missed, true)
	contains(t, p.Note, "too long", "Enable Python API")
	contains(t, d.Refused("read_terminal", hooked.with()), "too long")
	other.refuses("true", "too long", "Nothing was typed")
	d.Sim("api", "on")
	equal(t, "by the API", hooked.read(args{"command": "last"}).Text, "unread")
}

func TestITermTmuxIntegration(t *testing.T) {
	onEachTransport(t, func(d *desk, byAPI bool) {
		gateway := &term{desk: d, id: iterm.ID(d.Sim("new-window", "--variable", "tmuxRole=gateway"))}
		contains(d.T, d.Refused("send_input", gateway.with(args{"text": "X"})), "gateway")
		lacks(d.T, gateway.read().Text, "X")

		pane := &term{desk: d, id: iterm.ID(d.Sim("new-window", "--no-tty"))}
		equal(d.T, "state", pane.describe().State, terminal.Unknown)
		pane.refuses("echo hi", "assume_shell")
		pane.gives(pane.run("sleep 1; echo hi", args{"assume_shell": true}), "hi", 0)
		contains(d.T, d.Refused("close_terminal", pane.with()), "unknown")
		if byAPI {
			rig.Do[control.Closed](d.Client, "close_terminal", pane.with(args{"force": true}))
		} else {
			contains(d.T, d.Refused("close_terminal", pane.with(args{"force": true})), "dialog")
		}
	})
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
