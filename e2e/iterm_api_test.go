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

// onEachAPI runs test on the fake of iTerm2's API, and on the simulator's.
func onEachAPI(t *testing.T, test func(d *desk)) {
	t.Parallel()
	for _, kind := range []string{fakeAPI, simulatedAPI} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newDesk(t, kind, "bash"))
		})
	}
}

// apiStats returns the totals of whichever stands in for iTerm2.
func (d *desk) apiStats() (processes, connections, bytes int) {
	if d.fake != nil {
		s := d.fake.Stats()
		return s.Processes, s.Connections, s.Bytes
	}
	s := d.SimStats()
	return s.Calls, s.Connections, s.APIBytes
}

func TestAPIStartsOneProcess(t *testing.T) {
	onEachAPI(t, func(d *desk) {
		a := d.theirs()
		a.runs("echo hi", "hi", 0)
		a.is(a.run("echo up; sleep 600", args{"until": "^up$"}), control.Matched)
		a.is(a.wait(args{"wait_seconds": 0.2}), control.Running)
		equal(d.T, "stopped", a.stop().Stopped, true)
		d.open(args{"cwd": "/usr", "name": `a \(b) $$c$$`}).runs("pwd", "/usr", 0)
		equal(d.T, "matches", len(rig.Do[control.Matches](d.Client, "search_terminals", args{"pattern": "^hi$"}).Matches), 1)
		rig.Do[control.Closed](d.Client, "close_terminal", a.with())
		equal(d.T, "what is left", d.list()[0].Name, `a \(b) $$c$$`)
		processes, connections, _ := d.apiStats()
		equal(d.T, "processes and connections", fmt.Sprint(processes, connections), "1 1")
	})
}

func TestAPIReadsOnlyWhatItNeeds(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeAPI, "bash")
	d.fake.SetScrollback(1 << 20)
	cost := func(lines int) int {
		a := d.theirs()
		cursor := a.read().Cursor
		p := a.run(fmt.Sprint("seq 100001 ", 100_000+lines), args{"max_bytes": 1000})
		equal(t, "lines in the output", int(p.OmittedLines)+strings.Count(p.Output, "\n"), lines)
		contains(t, a.read(args{"since": cursor, "lines": 9}).Text, "\n100001\n100002\n")

		_, _, before := d.apiStats()
		a.runs("echo hi", "hi", 0)
		equal(t, "lines read", strings.Count(a.read(args{"lines": 500}).Text, "\n"), 499)
		a.press("echo theirs\r")
		a.shows("\ntheirs\n")
		equal(t, "their output", a.read(args{"command": "last"}).Text, "theirs")
		_, _, after := d.apiStats()
		rig.Do[control.Closed](d.Client, "close_terminal", a.with())
		return after - before
	}
	// The number of polls varies, so this allows anything short of one read of the longer scrollback.
	if short, long := cost(1000), cost(40_000); long > short+40_000*len("100001") {
		t.Errorf("%d bytes were read beside 1,000 lines, and %d beside 40,000", short, long)
	}
}

func TestSendWhoseReplyIsLostIsNotRepeated(t *testing.T) {
	onEachAPI(t, func(d *desk) {
		dropNextSend := func() { d.Sim("fault", "api-drop") }
		if d.fake != nil {
			dropNextSend = d.fake.DropNextSend
		}
		a := d.theirs()
		a.atRest()
		dropNextSend()
		a.runs("true", "", 0) // the screen shows that the check of the prompt arrived
		dropNextSend()
		a.runs("echo once >>count; cat count", "once", 0) // the shell's answer shows that the key arrived

		a.start("cat >typed")
		dropNextSend()
		contains(d.T, d.Refused("send_input", a.with(args{"text": "once\r"})), "was lost", "may have")
		a.gives(a.send(args{"keys": "C-d"}), "", 0)
		equal(d.T, "what was typed", d.Read("typed"), "once\n")
		processes, connections, _ := d.apiStats()
		equal(d.T, "processes and connections", fmt.Sprint(processes, connections), "4 4")
	})
}

func TestWaitOutlivesItsConnection(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeAPI, "bash")
	a := d.theirs()
	pending := d.BeginCall("run_command", a.with(args{"command": "until [ -e go ]; do sleep 0.05; done; echo ready; sleep 600", "until": "^ready$"}))
	a.shows("sleep 600")
	d.fake.Disconnect()
	d.Write("go", "")
	equal(t, "output", a.is(rig.Structured[control.Progress](t, pending.Result()), control.Matched).Output, "ready")
}

func TestIDsAndCursorsHoldOnBothTransports(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulatedAPI, "zsh")
	a := d.theirs()
	cursor := a.run("printf '%0200d\\n' $(seq 100)").Cursor
	for i, c := range []struct {
		change func()
		byAPI  bool
	}{
		{func() { d.Sim("api", "off") }, false},
		{func() { d.Sim("api", "on") }, true},
		{func() { d.Configure("iterm_api = false") }, false},
		{func() { d.Configure("") }, true},
	} {
		c.change()
		cost := d.SimCost(func() { a.runs(fmt.Sprint("seq ", i+1), seq(1, i+1), 0) })
		equal(t, "by the API", cost.Requests > 0, c.byAPI)
		equal(t, "at most the cookie's process", cost.Calls <= 1, c.byAPI)
		r := a.read(args{"since": cursor})
		equal(t, "commands since the cursor, and missed", fmt.Sprint(strings.Count(r.Text, "seq "), r.Missed), fmt.Sprint(i+1, false))
	}

	d.Sim("stop")
	d.Sim("start")
	d.Sim("api", "on")
	equal(t, "connections after a restart", d.SimCost(func() { equal(t, "terminals", len(d.list()), 1) }).Connections, 1)
}

func TestOldAPIIsTriedOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeAPI, "bash")
	d.fake.SetProtocol("1.9")
	d.fake.NewWindow("")
	for range 2 { // the fake's AppleScript knows of no iTerm2
		contains(t, rig.Do[control.Listing](d.Client, "list_terminals", args{}).Backends[0].Reason, "not running")
	}
	stats := d.fake.Stats()
	equal(t, "connections and requests", fmt.Sprint(stats.Connections, stats.Requests), "1 0")
}

func TestBuriedAndCoveredSessions(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeAPI, "bash")
	buried, alsoBuried, big := d.theirs(), d.theirs(), d.theirs()
	covered := d.open(args{"placement": "split_right", "near": big.id})
	d.fake.Bury(buried.pane)
	d.fake.Bury(alsoBuried.pane)
	d.fake.Maximize(big.pane)
	for _, a := range []*term{buried, covered} {
		equal(t, "state", a.describe().State, terminal.Idle)
		a.runs("echo hi", "hi", 0)
	}
	contains(t, d.Refused("open_terminal", args{"placement": "tab", "near": buried.id}), "buried")
	equal(t, "closed", fmt.Sprint(rig.Do[control.Closed](d.Client, "close_terminal", buried.with(args{"scope": "window"})).Closed), "["+buried.id+"]")
	equal(t, "closed with the tab", len(rig.Do[control.Closed](d.Client, "close_terminal", big.with(args{"scope": "tab"})).Closed), 2)
}

func TestAPITakesNoFocus(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeAPI, "bash")
	a := d.theirs()
	for _, with := range []args{{}, {"placement": "tab", "near": a.id}, {"placement": "split_right", "near": a.id}} {
		d.open(with)
		equal(t, fmt.Sprint("the focus after ", with), fmt.Sprint(d.fake.Focus()), fmt.Sprint(a.pane, false))
	}
	opened := strings.TrimSpace(d.Exec(d.Binary, "open", "--focus"))
	equal(t, "with --focus", fmt.Sprint(d.fake.Focus()), fmt.Sprint(iterm.SessionID(opened), true))
	contains(t, d.Refused("open_terminal", args{"backend": "pty", "focus": true}), "cannot honour focus")
}

func TestNewerAPINeverMovesTheFocus(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	d.Sim("api", "on", "--protocol", "1.17")
	a := d.theirs()
	d.within("opening", 0, func() {
		d.open(args{})
		d.open(args{"placement": "tab", "near": a.id})
	})
}

func TestDoctorNamesTheTransport(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulatedTabs, "zsh")
	doctor := func() string { return d.Exec(d.Binary, "doctor", "--backends", "iterm") }
	contains(t, doctor(), "by AppleScript", "Enable Python API")
	d.Sim("api", "on")
	contains(t, doctor(), "by iTerm2's API, protocol 1.11", "the API and AppleScript gave the same", "iterm (API)     ok    close", "iterm (script)  ok    close")
	d.Configure("iterm_api = false")
	contains(t, doctor(), "by AppleScript, since iterm_api is false")
}
