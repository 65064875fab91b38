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

func TestCommandLine(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	expect := func(stdout, stderr string, status int, args ...string) {
		t.Helper()
		out, complaint, got := s.CLI(args...)
		equal(t, fmt.Sprint(args, " (", complaint, ")"), fmt.Sprintln(got, out), fmt.Sprintln(status, stdout))
		contains(t, complaint, stderr)
	}
	expect("hello\n", "", 0, "run", "echo hello")
	expect("a  'b\\\n", "", 3, "run", "sh", "-c", `printf '%s\n' "$0"; exit 3`, `a  'b\`)
	expect(seq(1, 200_000)+"\n", "", 0, "run", "seq 200000")
	expect("", "had not ended", 124, "run", "--wait", "0.3", "sleep 600")
	expect("", "no terminals", 0, "list")
	expect("", "no such terminal", 125, "run", "--in", "pty-none", "true")
	expect("", "--help", 2, "read")
	expect("", "unknown command", 2, "lsit")
	expect("", "unknown tool set", 2, "--tools", "none")

	id := s.Exec(s.Binary, "open", "--name", "work", "--env", "A=b")
	expect("b\n", "", 0, "run", "--in", id, "echo $A")
	table := strings.Split(s.Exec(s.Binary, "list"), "\n")
	equal(t, "columns line up", strings.Index(table[1], "idle"), strings.Index(table[0], "STATE"))
	lacks(t, table[1], "\x1b")
	contains(t, s.Exec(s.Binary, "__complete", "read", ""), id)
	contains(t, s.Exec(s.Binary, "search", "^b$"), id)
	expect("", "", 1, "search", "nowhere")

	s.Exec(s.Binary, "send", "--enter", "--wait", "0", id, "sleep 600")
	rig.Eventually(t, func() string {
		return rig.Unless(strings.Contains(s.Exec(s.Binary, "list"), "sleep 600"), "no job yet")
	})
	expect("", "termpilot stop", 1, "close", id)
	expect("Stopped (method ctrl-c).\n", "", 0, "stop", id)
	var r control.Reading
	rig.Must(t, json.Unmarshal([]byte(s.Exec(s.Binary, "read", "--json", "work")), &r))
	equal(t, "state", r.State, terminal.Idle)

	follower := s.Command(s.Binary, "read", "--follow", "--since", r.Cursor, id)
	var followed strings.Builder
	follower.Stdout = &followed
	rig.Must(t, follower.Start())
	s.CLI("run", "--in", id, "printf one; sleep 0.3; echo ' two'; sleep 0.3; echo three; exit")
	rig.Must(t, follower.Wait())
	contains(t, followed.String(), "\none two\nthree\n")
	expect("Closed "+id+".\n", "", 0, "close", id)
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.theirs()
	before := a.atRest()
	report := d.Exec(d.Binary, "doctor")
	for _, step := range []string{"open", "type", "read", "interrupt", "close"} {
		contains(t, strings.Join(strings.Fields(report), " "), "pty ok "+step)
	}
	equal(t, "terminals and text", fmt.Sprint(len(d.list()), a.read().Text), fmt.Sprint(1, before))

	d.Set("TERMPILOT_OSASCRIPT", d.Write("denied", "#!/bin/sh\necho '1:2: execution error: nope (-1743)' >&2; exit 1"))
	report, _, status := d.CLI("doctor", "--json")
	equal(t, "status", status, 1)
	contains(t, report, `"ok":false`, "Automation")
	lacks(t, report, "hook saw", "termpilot works")
}

func TestRunPrintsLinesAsTheyCome(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	const command = `printf 'a\tb \nghp_%035d\nhalf' 7; until [ -e go ]; do sleep 0.02; done; echo ' done'`
	run := s.Command(s.Binary, "run", command)
	printed, err := os.Create(s.Home + "/printed")
	rig.Must(t, err)
	defer printed.Close()
	run.Stdout = printed
	rig.Must(t, run.Start())
	rig.Eventually(t, func() string {
		return rig.Unless(s.Read("printed") == "a\tb \n[REDACTED]\n", "it has printed %q", s.Read("printed"))
	})
	s.Write("go", "")
	rig.Must(t, run.Wait())
	equal(t, "all that it printed", s.Read("printed"), "a\tb \n[REDACTED]\nhalf done\n")

	equal(t, "through a reader that leaves", s.Exec("sh", "-c", `"$0" run 'while echo a; do sleep 0.02; done' | head -n 1; "$0" list --json | grep -c '"id"'; :`, s.Binary), "a\n0")

	var p control.Progress
	rig.Must(t, json.Unmarshal([]byte(s.Exec(s.Binary, "run", "--json", command)), &p))
	equal(t, "the one object", fmt.Sprint(p.Output, p.Redacted), "a\tb \n[REDACTED]\nhalf done1")
}

func TestAttach(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"pty", "tmux"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "tmux", "bash")
			person := d.theirs()
			d.backend = backend
			a := d.open(args{})
			d.Write("ask", `stty -echo; printf 'Password: '; read secret; stty echo; echo "${#secret}"`)
			a.run(`printf '\033[31mred\033[0m\n'`)
			contains(t, a.is(a.run("sh ask"), control.Password).Note, "`termpilot attach "+a.id+"`")
			pending := d.BeginCall("wait_for", a.with())

			hands := func(keys string) { d.Tmux("send-keys", "-t", person.pane, "-l", keys) }
			hands("stty -g >before; " + d.Binary + " attach " + a.id + "; stty -g >after\r")
			person.shows("Password:")
			contains(t, d.Tmux("capture-pane", "-p", "-e", "-t", person.pane), "\x1b[31mred")
			equal(t, "shows", fmt.Sprint(person.describe().Shows), "["+a.id+"]")
			hands("secret\r")
			a.gives(rig.Structured[control.Progress](t, pending.Result()), "Password: 6", 0)

			d.Tmux("resize-window", "-t", person.pane, "-x", "90", "-y", "30")
			rig.Eventually(t, func() string { return rig.Unless(a.run("stty size").Output == "30 90", "the size has not changed") })
			person.shows("30 90")
			d.Configure(`hide = ["` + a.id + `"]`)
			contains(t, d.Refused("read_terminal", person.with()), "no such terminal")
			d.Configure("")
			hands("\x1d")
			rig.Eventually(t, func() string { return rig.Unless(d.Read("after") != "", "it has not detached") })
			equal(t, "the person's tty", d.Read("after"), d.Read("before"))
			a.runs("echo alive", "alive", 0)
		})
	}
}

func TestDebugLog(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	_, quiet, _ := s.CLI("run", "echo hunter2")
	equal(t, "the log when it is off", quiet, "")

	s.Set("TERMPILOT_DEBUG", "1")
	output, log, _ := s.CLI("run", "echo hunter2; sleep 0.1")
	equal(t, "output", output, "hunter2\n")
	contains(t, log, "rule=ready-at-shell", "rule=end-reported", "Input:editor")
	lacks(t, log, "hunter2")
}
