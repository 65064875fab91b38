//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// doesNotExist checks that no tool, error or resource shows a terminal, or the word "classified" in it.
func (t *term) doesNotExist() {
	t.Helper()
	unknown := t.id + "99"
	for tool, with := range map[string]args{
		"read_terminal": {}, "wait_for": {}, "list_commands": {}, "search_terminals": {"pattern": "."}, "run_command": {"command": "true"},
		"send_input": {"text": "x"}, "stop_process": {}, "close_terminal": {"force": true},
	} {
		want := t.Refused(tool, t.with(with, args{"terminal": unknown}))
		equal(t.T, tool, t.Refused(tool, t.with(with)), strings.ReplaceAll(want, unknown, t.id))
	}
	all := t.Call("list_terminals", args{}).Text() + t.Call("list_commands", args{}).Text() + t.Call("search_terminals", args{"pattern": "classi"}).Text()
	lacks(t.T, all+string(t.Request("resources/list", args{}).Result), t.id, "classified")
	equal(t.T, "its resource is an error", t.Request("resources/read", args{"uri": "terminal://" + t.id}).Error != nil, true)
}

func TestOnlyWhatIsSharedExists(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	a.runs("echo classified", "classified", 0)
	d.Configure(`show = "shared"`)
	a.doesNotExist()
	contains(t, rig.Do[control.Listing](d.Client, "list_terminals", args{}).Note, "`termpilot share`", "`termpilot shell`")
	contains(t, d.Call("list_terminals", args{}).Text(), "`termpilot share`")
	contains(t, d.Refused("open_terminal", args{"near": a.id}), "no such terminal")

	// An agent's own terminal exists, but not as a way to see the others.
	own := d.open(args{})
	own.runs("echo mine", "mine", 0)
	contains(t, d.Refused("run_command", own.with(args{"command": "TMUX= tmux attach -t " + a.pane})), "no such terminal")
	d.Tmux("detach-client", "-s", a.pane)
	d.wrapped().runs("echo wrapped", "wrapped", 0)

	a.press(d.Binary + " share --read\r")
	rig.Eventually(t, func() string {
		return rig.Unless(strings.Contains(a.screen(), "Agents can read "+a.id), "%s", a.screen())
	})
	equal(t, "shared", a.describe().Shared, control.ReadOnly)
	a.shows("classified")
	for tool, with := range map[string]args{"run_command": {"command": "true"}, "send_input": {"text": "x"}, "stop_process": {}, "close_terminal": {}} {
		contains(t, d.Refused(tool, a.with(with)), "only for reading")
	}
	contains(t, d.Refused("open_terminal", args{"near": a.id, "placement": "split_down"}), "only for reading")

	d.Exec(d.Binary, "share", a.id)
	a.await(terminal.Idle)
	a.runs("echo full", "full", 0)
	d.Configure(fmt.Sprintf("show = 'shared'\nhide = [%q]", a.id))
	_, stderr, _ := d.CLI("share", a.id)
	contains(t, stderr, "hide rule")
	a.doesNotExist()
}

func TestWithdrawingEndsWaits(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"pty", "tmux", "shell"} {
		d := newDesk(t, backend, "bash")
		a, other := d.theirs(), d.theirs()
		a.runs("echo classified", "classified", 0)
		bystander := d.BeginCall("run_command", other.with(args{"command": "until [ -e go ]; do sleep 0.05; done"}))
		running := d.BeginCall("run_command", a.with(args{"command": "sleep 600"}))
		a.awaitJob("sleep 600")
		d.Exec(d.Binary, "share", "--read", a.id)
		contains(t, running.Result().Text(), "only for reading", "runs on")

		waiting := d.BeginCall("wait_for", a.with(args{"wait_seconds": 50}))
		a.is(a.wait(args{"wait_seconds": 0.3}), control.Running)
		contains(t, d.Exec(d.Binary, "unshare", a.id), "no longer see "+a.id)
		contains(t, waiting.Result().Text(), "no such terminal")
		a.doesNotExist()
		d.Write("go", "")
		other.gives(rig.Structured[control.Progress](t, bystander.Result()), "", 0)

		d.Configure(`access = "off"`) // which does not restrict the person
		d.Exec(d.Binary, "share", a.id)
		d.Configure("")
		equal(t, "stopped", a.stop().Stopped, true)
	}
}

func TestPeopleMayAbbreviate(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	for range 10 {
		d.Tmux("new-window", "-d", "-n", "many", "cat")
	}
	d.Tmux("kill-pane", "-t", "%1")
	api := d.Exec(d.Binary, "open", "--backend", "pty", "--name", "api")
	equal(t, "by name", d.Exec(d.Binary, "run", "--in", "api", "echo one"), "one")
	contains(t, d.Exec(d.Binary, "read", " "+strings.ToUpper(api[:6])), "one")
	contains(t, d.Exec(d.Binary, "share", "api"), api)
	contains(t, d.Refused("close_terminal", args{"terminal": "api"}), "not an id")
	contains(t, d.Refused("read_terminal", args{"terminal": api[:8]}), "no such terminal")

	closedPane := strings.TrimSuffix(d.inSession("keep").id, "0") + "1" // and the start of the id of pane 10
	for ref, why := range map[string]string{"many": "fits 9 terminals", "tmux-": "fits 10 terminals", "p": "no such terminal", closedPane: "no such terminal"} {
		_, stderr, status := d.CLI("close", "--force", ref)
		contains(t, fmt.Sprint(status, stderr), "1termpilot", why)
	}

	viewer := d.newWindow(nil, d.Binary, "attach", "api")
	viewer.gets("Attached to " + api)
	viewer.types("\x1d")
	equal(t, "attach", viewer.exitCode(), 0)
	equal(t, "closed", d.Exec(d.Binary, "close", api[:7]), "Closed "+api+".")
	equal(t, "terminals left", len(d.list()), 10)
}

func TestLog(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	_, stderr, _ := d.CLI("log")
	contains(t, stderr, "nothing has been logged")
	follower := d.newWindow(nil, d.Binary, "log", "--follow")
	a := d.theirs()
	a.runs("echo one\necho two", "one\ntwo", 0)
	a.start("sleep 600")
	a.refuses("echo \x1b[31m", "busy")
	follower.gets(`refused`)

	d.Configure(`access = "off"`)
	lines := strings.Split(d.Exec(d.Binary, "log"), "\n")
	equal(t, "the heading", strings.Join(strings.Fields(lines[0]), " "), "TIME CLIENT ACTION TERMINAL OUTCOME WHAT")
	equal(t, "a row", lines[2][strings.Index(lines[0], "CLIENT"):], "rig     run     "+a.id+"  ok       echo one⏎echo two")
	contains(t, lines[4], `refused  echo \x1b[31m  (`, "is busy")
	var last struct{ Outcome string }
	rig.Must(t, json.Unmarshal([]byte(d.Exec(d.Binary, "log", "--json", "-n", "1")), &last))
	equal(t, "the last entry", last.Outcome, "refused")

	rig.Must(t, os.Rename(d.State+"/audit.jsonl", d.State+"/audit.jsonl.1"))
	d.Exec(d.Binary, "unshare", a.id)
	follower.gets(`cli +unshare`)
	equal(t, "rows that were followed", strings.Count(follower.bytes(), a.id+" "), strings.Count(d.Exec(d.Binary, "log"), a.id+" "))
}

func TestListLeavesOutWhatCannotExist(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	_, stderr, _ := d.CLI("list")
	for _, text := range []string{d.Call("list_terminals", args{}).Text(), stderr} {
		lacks(t, text, "iterm")
		contains(t, text, "`termpilot shell`", "vscode: ")
	}
	contains(t, d.Call("list_terminals", args{"backend": "iterm"}).Text(), "not installed")
	equal(t, "backends in the structured result", len(rig.Do[control.Listing](d.Client, "list_terminals", args{}).Backends), 5)
}

func TestFocusedSessionInITerm(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"iterm", fakeAPI} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, kind, "bash")
			first, second := d.theirs(), d.theirs()
			equal(t, "focused", fmt.Sprint(first.describe().Focused, second.describe().Focused), "false true")
			split := d.open(args{"near": first.id, "placement": "split_right", "focus": true})
			equal(t, "after a split", fmt.Sprint(first.describe().Focused, second.describe().Focused, split.describe().Focused), "false false true")
		})
	}
}
