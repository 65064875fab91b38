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

// A guard that cannot get its evidence refuses.

func TestHideCoversEverySessionOfAPane(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	grouped, linked := d.theirs(), d.theirs()
	for a, session := range map[*term]string{grouped: "prod", linked: "stage,eu"} {
		a.runs("echo classified", "classified", 0)
		d.Tmux("rename-session", "-t", a.pane, session)
	}
	// tmux lists sessions by name, and describes a pane by the one used last.
	d.Tmux("new-session", "-d", "-t", "prod", "-s", "other", ";", "new-session", "-d", "-s", "a", "cat", ";", "link-window", "-s", linked.pane, "-t", "a:9")
	d.Configure(`hide = ["prod", "stage,eu"]`)
	for _, a := range []*term{grouped, linked} {
		a.refuses("true", "no such terminal")
		rig.Must(t, os.Remove(d.State+"/terminals/"+a.id+".json")) // so that the list has to find it out afresh
		lacks(t, d.Call("list_terminals", args{}).Text()+d.Call("search_terminals", args{"pattern": "classified"}).Text(), a.id)
	}
	equal(t, "the other panes", len(d.list()), 2)
}

func TestHideCoversAShellThatHasExited(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"pty", "tmux"} {
		d := newDesk(t, backend, "bash")
		d.Write("vault/x", "classified\n")
		inside, outside := d.open(args{"cwd": d.Home + "/vault"}), d.open(args{})
		inside.runs("cat x", "classified", 0)
		shell := inside.describe().PID
		d.Configure(`hide = ["~/vault"]`)
		kill(t, shell)
		contains(t, d.Refused("read_terminal", inside.with()), "no such terminal")
		lacks(t, d.Call("list_terminals", args{}).Text()+d.Call("search_terminals", args{"pattern": "classified"}).Text(), inside.id)

		equal(t, "exit code", exitCode(outside.is(outside.run("exit 3"), control.Exited)), 3)
		equal(t, "state", outside.read().State, terminal.Exited)
		byKey := d.open(args{})
		byKey.send(args{"keys": "C-d"})
		byKey.await(terminal.Exited)
	}
}

func TestTmuxThatCannotBeAskedIsNotTypedInto(t *testing.T) {
	t.Parallel()
	d, tmux := newDesk(t, "pty", "bash"), rig.Need(t, "tmux")
	socket := d.Root + "/tmux-elsewhere/socket"
	d.Write(d.Root+"/tmux-elsewhere/x", "")
	d.Tmux("-S", socket, "new-session", "-d", "cat")
	direct, wrapped := d.theirs(), d.theirs()
	direct.press(tmux + " -S " + socket + " attach\r")
	wrapped.press("sh -c '" + tmux + " -S " + socket + " attach; :'\r")
	rig.Eventually(t, func() string {
		return rig.Unless(d.Tmux("-S", socket, "list-clients", "-F", "x") == "x\nx", "the clients have not attached")
	})

	for _, a := range []*term{direct, wrapped} {
		for tool, with := range map[string]args{
			"send_input": {"text": "typed"}, "run_command": {"command": "typed", "assume_shell": true}, "stop_process": {},
		} {
			contains(t, d.Refused(tool, a.with(with)), "cannot be asked")
		}
	}
	equal(t, "the pane", d.Tmux("-S", socket, "capture-pane", "-p", "-E0"), "")
	equal(t, "closed", len(rig.Do[control.Closed](d.Client, "close_terminal", wrapped.with(args{"force": true})).Closed), 1)

	// An agent in one of the panes cannot close it either.
	d.Tmux("-S", socket, "new-window", "-d", "env -u TMUX "+d.Binary+" close --force "+direct.id+" 2>~/said; echo $? >~/status")
	rig.Eventually(t, func() string { return rig.Unless(d.Read("status") != "", "it has not tried") })
	contains(t, d.Read("said"), "cannot be asked")
	d.Configure(`hide = ["anything"]`)
	equal(t, "terminals that might show a hidden one", len(d.list()), 0)
}

// A limit on the size of files stands in for a full disk.
func TestActionIsLoggedOrRefused(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	idle, busy := d.theirs(), d.open(args{"command": "sleep 600"})
	idle.runs("true", "", 0)
	limited := func(args ...string) string {
		out, _ := d.Command("/bin/sh", append([]string{"-c", `ulimit -f 8; exec "$@"`, "sh", d.Binary}, args...)...).CombinedOutput()
		return string(out)
	}
	var complaint string
	for tries := 0; complaint == "" && tries < 40; tries++ {
		complaint = limited("run", "--in", idle.id, "echo >>ran "+strings.Repeat("x", 500))
	}
	contains(t, complaint, "audit log", "othing was typed")
	idle.runs(": "+strings.Repeat("x", 1000), "", 0) // with no limit, which leaves no room even for a short line
	for _, command := range [][]string{{"send", "--enter", idle.id, "echo >>ran"}, {"stop", busy.id}, {"close", idle.id}, {"open"}} {
		contains(t, limited(command...), "audit log cannot record it")
	}
	equal(t, "terminals, and the job", fmt.Sprint(len(d.list()), busy.describe().Job), "2sleep 600")

	logged := 0
	for line := range strings.Lines(d.Read(d.State + "/audit.jsonl")) {
		var e struct{ Outcome, Input string }
		rig.Must(t, json.Unmarshal([]byte(line), &e))
		if e.Outcome == "ok" && strings.Contains(e.Input, ">>ran") {
			logged++
		}
	}
	equal(t, "some ran", logged > 0, true)
	equal(t, "commands that ran", strings.Count(d.Read("ran"), "\n"), logged)
}
