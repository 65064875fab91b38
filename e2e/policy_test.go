//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/mcpserver"
	"termpilot/internal/state/config"
	"termpilot/internal/testkit/rig"
	"termpilot/iterm"
	"termpilot/terminal"
)

// A use is one way to reach a terminal. In its arguments, ID stands for the terminal.
type use struct {
	name string // a tool, or a command line
	args string
	need config.Access // Own if it only opens, Full if it acts on a terminal that is there
}

// uses lists each set's tools, with those that close last.
var uses = map[string][]use{
	"default": {
		{"list_terminals", `{}`, config.Read}, {"read_terminal", `{"terminal":"ID"}`, config.Read},
		{"list_commands", `{}`, config.Read}, {"search_terminals", `{"pattern":"x"}`, config.Read}, {"wait_for", `{"terminal":"ID","wait_seconds":0}`, config.Read},
		{"open_terminal", `{"backend":"pty"}`, config.Own}, {"run_command", `{"terminal":"ID","command":"true"}`, config.Full},
		{"send_input", `{"terminal":"ID","enter":true}`, config.Full}, {"stop_process", `{"terminal":"ID"}`, config.Full},
		{"close_terminal", `{"terminal":"ID","force":true}`, config.Full},
	},
	"iterm-logs": {
		{"list_iterm_tabs", `{}`, config.Read}, {"get_iterm_tab_logs", `{"session_id":"ID"}`, config.Read},
		{"open_iterm_window", `{}`, config.Own}, {"send_iterm_command", `{"session_id":"ID","command":"true"}`, config.Full},
		{"stop_iterm_process", `{"session_id":"ID"}`, config.Full}, {"close_iterm_window", `{"session_id":"ID","force":true}`, config.Full},
	},
	"terminally": {
		{"list_tabs", `{}`, config.Read}, {"read_output", `{"window_id":"ID"}`, config.Read}, {"create_tab", `{}`, config.Own},
		{"execute_command", `{"window_id":"ID","command":"true"}`, config.Full}, {"read_logs_from_tab", `{"window_id":"ID"}`, config.Read},
		{"start_process", `{"window_id":"ID","command":"true"}`, config.Full}, {"stop_process", `{"window_id":"ID"}`, config.Full},
		{"close_tab", `{"window_id":"ID"}`, config.Full},
	},
	"electron-terminal": {
		{"terminal_get_sessions", `{}`, config.Read}, {"terminal_get_output", `{"sessionId":"ID"}`, config.Read},
		{"terminal_start", `{"command":"true"}`, config.Own}, {"terminal_execute", `{"sessionId":"ID","command":"true"}`, config.Full},
		{"terminal_stop", `{"sessionId":"ID"}`, config.Full},
	},
	"terminal-hook": {{"list_terminals", `{}`, config.Read}, {"get_terminal_output", `{"terminal_name":"ID"}`, config.Read}},
	"terminalis":    {{"list_terminals", `{}`, config.Read}, {"get_terminal_output", `{"id":"ID"}`, config.Read}},
	"cli": {
		{"list", "", config.Read}, {"read ID", "", config.Read}, {"search .", "", config.Read}, {"commands", "", config.Read}, {"open --backend pty", "", config.Own},
		{"run true", "", config.Own}, {"run --in ID true", "", config.Full}, {"send --enter ID", "", config.Full},
		{"stop ID", "", config.Full}, {"close --force ID", "", config.Full},
	},
}

// A subject is a terminal for a set to be tried on, and a way to see it that no mode restricts.
type subject struct {
	ref   string
	owned bool
	text  func() string
}

func newSubject(d *desk, set string) subject {
	if set == "terminally" { // its server is its own
		ref := rig.Do[map[string]string](d.Client, "create_tab", args{})["window_id"]
		text := func() string {
			return d.Exec("sh", "-c", `tmux -S "$TERMPILOT_HOME"/run/tmux-*.sock capture-pane -p -t `+ref)
		}
		rig.Eventually(d.T, func() string { return rig.Unless(strings.Contains(text(), "\n$"), "no prompt yet") })
		return subject{ref, true, text}
	}
	served := d.Client
	d.Client = d.Serve()
	a := d.theirs()
	a.atRest()
	d.Client = served
	switch d.backend {
	case "tmux":
		return subject{a.id, false, func() string { return d.Tmux("capture-pane", "-p", "-t", a.pane) }}
	case "iterm":
		return subject{iterm.SessionID(a.id), false, func() string { return d.Exec("tmux", "-S", d.Root+"/sim/tmux.sock", "capture-pane", "-p") }}
	}
	return subject{a.id, true, func() string {
		text, err := d.direct().Read(d.Context(), a.id, terminal.Span{To: terminal.Latest})
		rig.Must(d.T, err)
		return strings.Join(text.Lines, "\n")
	}}
}

func TestEveryModeWithEveryTool(t *testing.T) {
	t.Parallel()
	for _, set := range append(mcpserver.SetNames(), "cli") {
		for mode := config.Off; mode <= config.Full; mode++ {
			t.Run(set+"/"+mode.String(), func(t *testing.T) {
				t.Parallel()
				backend := map[string]string{"iterm-logs": "iterm", "electron-terminal": "pty"}[set]
				if backend == "" {
					backend = "tmux"
				} else if backend == "iterm" && rig.Simulator(t) == "" {
					t.Skip("this needs the simulated iTerm2")
				}
				d := newDesk(t, backend, "bash", "--tools", strings.Replace(set, "cli", "default", 1))
				target := newSubject(d, set)
				before, hosts := target.text(), hostStatus(d)
				d.Exec(d.Binary, "access", mode.String())
				tryUses(d, set, mode, target)
				if mode < config.Own || mode == config.Own && !target.owned && backend != "iterm" {
					equal(t, "the terminal's text", target.text(), before)
				}
				if mode < config.Own {
					equal(t, "the host", fmt.Sprint(hostStatus(d)), fmt.Sprint(hosts))
				}
			})
		}
	}
}

func tryUses(d *desk, set string, mode config.Access, target subject) {
	tools, _ := listTools(d.T, d.Client)
	offered := 0
	for _, u := range uses[set] {
		var failure string
		if set == "cli" {
			if _, complaint, status := d.CLI(strings.Fields(strings.ReplaceAll(u.name, "ID", target.ref))...); status != 0 {
				failure = complaint + "!"
			}
		} else if r := d.Call(u.name, json.RawMessage(strings.ReplaceAll(u.args, "ID\"", target.ref+`"`))); r.IsError {
			failure = r.Text()
		}
		if mode >= u.need || mode == config.Own && target.owned {
			equal(d.T, u.name, failure, "")
		} else {
			contains(d.T, failure, fmt.Sprintf("mode is %q", mode))
		}
		if mode >= min(u.need, config.Own) {
			offered++
			equal(d.T, u.name+" is listed", set == "cli" || slices.ContainsFunc(tools, func(t listedTool) bool { return t.Name == u.name }), true)
		}
	}
	if set != "cli" {
		equal(d.T, "tools listed", len(tools), offered)
	}
	if set == "terminalis" {
		equal(d.T, "the resource is refused", d.Request("resources/read", args{"uri": "terminal://" + target.ref}).Error != nil, mode == config.Off)
	}
}

func TestModeChangeEndsWaits(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.theirs()
	pending := d.BeginCall("run_command", a.with(args{"command": "sleep 600"}))
	a.awaitJob("sleep 600")
	d.Exec(d.Binary, "access", "Read")
	contains(t, pending.Result().Text(), `mode is "read"`, "runs on")
	rig.Eventually(t, func() string {
		return rig.Unless(len(d.Unasked()) == 1 && d.Unasked()[0].Method == "notifications/tools/list_changed", "got %v", d.Unasked())
	})
	contains(t, d.Serve("--access", "full").Refused("stop_process", a.with()), `mode is "read"`)

	d.Configure("# fine\nacess = \"full\"")
	contains(t, d.Refused("list_terminals", args{}), "config.toml, line 2", "acess")
	d.Configure("")
	contains(t, d.Serve("--access", "read").Refused("stop_process", a.with()), `mode is "read"`)
	equal(t, "stopped", a.stop().Stopped, true)
}

func TestOwnershipSurvivesRestart(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		if d.backend == "shell" {
			d.Skip("these terminals are never owned")
		}
		d.Configure(`access = "own"`)
		a := d.open(args{})
		d.Kill()
		d.Client = d.Serve()
		a.runs("echo mine", "mine", 0)
		if b := d.theirs(); !b.describe().Owned {
			b.refuses("echo theirs", `mode is "own"`)
			contains(d.T, d.Refused("open_terminal", args{"near": b.id, "placement": "split_right"}), `mode is "own"`)
			lacks(d.T, b.read().Text, "theirs", "termpilot")
		}
	})
}

func TestHide(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.open(args{})
	byName := d.open(args{"name": "Prod-db", "near": a.id, "placement": "tab", "command": "echo classified"})
	byDir := d.theirs()
	d.Write("vault/deep/x", "")
	byDir.press("cd vault/deep; echo classified\r")
	byDir.shows("\nclassified")
	d.Configure(`hide = ["prod*", "~/vault"]`)

	everything := func() string {
		return d.Call("list_terminals", args{}).Text() + d.Call("search_terminals", args{"pattern": "classified"}).Text() +
			string(d.Request("resources/list", args{}).Result) + d.Refused("read_terminal", args{"terminal": "tmux-none"}) +
			d.Refused("close_terminal", a.with(args{"scope": "window", "force": true}))
	}
	lacks(t, everything(), byName.id, byDir.id, "Prod", "vault", "classified")
	byDir.press("cd /; echo moved-$?\r")
	rig.Eventually(t, func() string {
		return rig.Unless(strings.Contains(d.Tmux("capture-pane", "-p", "-t", byDir.pane), "moved-0"), "no cd yet")
	})
	d.Client = d.Serve()
	lacks(t, everything(), byDir.id)
	for _, tool := range []string{"read_terminal", "wait_for", "stop_process", "close_terminal"} {
		missing := strings.TrimRight(byDir.id, "0123456789") + "99"
		equal(t, tool, strings.Replace(d.Refused(tool, byDir.with()), byDir.id, missing, 1), d.Refused(tool, args{"terminal": missing}))
	}
	contains(t, d.Refused("run_command", a.with(args{"command": "cd ~/vault; echo classified"})), "no such terminal", "had been typed")
	d.open(args{}).refuses("cd ~/vault; sleep 600", "no such terminal")
	d.Refused("run_command", args{"command": "cd ~/vault"})
	equal(t, "built-in terminals left", hostStatus(d).Terminals, 0)

	d.Configure("")
	contains(t, d.Call("list_terminals", args{}).Text(), byName.id, byDir.id)
}

func TestRedaction(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		const inner = "Zq9Xw8Vu7"
		token := "ghp" + "_" + strings.Repeat(inner, 4)
		key := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat(inner, 7)+"\n", 90) + "-----END " + "PRIVATE KEY-----"
		d.Write("secrets", strings.Repeat("x", 65)+" "+token+"\n"+key+"\n")
		a := d.open(args{"env": args{"TOKEN": token}, "cwd": d.Home})
		start := a.read().Cursor
		p := a.run("cat secrets")
		equal(d.T, "count", p.Redacted, 2)

		var all strings.Builder
		see := func(tool string, with args) { all.WriteString(string(d.Call(tool, with).StructuredContent)) }
		see("run_command", a.with(args{"command": "cat secrets", "max_bytes": 300}))
		for _, skip := range []int{10, 70} {
			see("read_terminal", a.with(args{"lines": 2, "skip": skip}))
		}
		for cursor, i := start, 0; i < 8; i++ {
			r := a.read(args{"since": cursor, "max_bytes": 27})
			all.WriteString(r.Text)
			cursor = r.Cursor
		}
		equal(d.T, "matches", len(rig.Do[control.Matches](d.Client, "search_terminals", args{"pattern": "ghp_Z|Xw8"}).Matches), 0)
		a.is(a.run("sh -c 'cat secrets; sleep 600; :' "+strings.Repeat("y", 160)+" "+token, args{"until": "Xw8", "wait_seconds": 1}), control.Running)
		see("list_terminals", args{})
		see("read_terminal", a.with(args{"lines": 0, "max_bytes": 100_000}))
		lacks(d.T, all.String()+d.Refused("run_command", a.with(args{"command": "true"}))+d.Read(d.State+"/audit.jsonl"), inner[:5], inner[4:])

		d.Configure("redact = false")
		contains(d.T, a.read().Text, token)
	})
}

func TestAuditLog(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.theirs()
	a.run("echo out''put")
	a.start("sleep 600")
	a.refuses("true", "busy")
	a.read()
	a.stop()
	d.Exec(d.Binary, "close", a.id)
	var got []string
	for line := range strings.Lines(d.Read(d.State + "/audit.jsonl")) {
		var e struct{ Time, Client, Action, Terminal, Outcome string }
		rig.Must(t, json.Unmarshal([]byte(line), &e))
		equal(t, "terminal, and whether there is a time", fmt.Sprint(e.Terminal, e.Time != ""), fmt.Sprint(a.id, true))
		lacks(t, line, "output")
		got = append(got, e.Client+" "+e.Action+" "+e.Outcome)
	}
	equal(t, "entries", strings.Join(got, ", "), "rig open ok, rig run ok, rig run ok, rig run refused, rig stop ok, cli close ok")
	info, err := os.Stat(d.State + "/audit.jsonl")
	rig.Must(t, err)
	equal(t, "mode", info.Mode().Perm(), 0o600)
}

func TestOwnTerminalIsProtected(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		// Like a client, this gives termpilot none of the terminal's own variables, and no tty.
		var env []string
		for _, entry := range d.Env {
			env = append(env, "'"+entry+"'")
		}
		client := d.Write("client", "env -i "+strings.Join(env, " ")+" "+d.Binary+` "$@" </dev/null 2>&1 | cat`)
		contains(d.T, a.run("sh "+client+" list | grep "+a.id).Output, "self")
		for _, command := range []string{"send ID x", "stop ID", "close --force ID", "run --in ID true"} {
			contains(d.T, a.run("sh "+client+" "+strings.ReplaceAll(command, "ID", a.id)).Output, "this agent runs in")
		}
		equal(d.T, "self, from outside", a.describe().Self, false)
	})
}
