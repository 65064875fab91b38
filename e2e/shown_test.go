//go:build unix

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// What the logs keep, and how it is shown to the person.

func TestNothingOfThePersonsIsLogged(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.useInit()
	a, private := d.theirs(), rand.Text()[:8]
	d.Set("TERMPILOT_DEBUG", "1")
	var debugLog string
	isRefused := func(command ...string) {
		t.Helper()
		_, stderr, _ := d.CLI(command...)
		logged, message, _ := strings.Cut(stderr, "termpilot: ")
		contains(t, message, private)
		debugLog += logged
	}
	const job = "sh -c 'sleep 600; :' "

	d.Tmux("rename-window", "-t", a.pane, private)
	a.enters(" " + job + private + " &")
	isRefused("close", a.id)
	a.press(" " + job + private + "\r")
	a.await(terminal.Running)
	isRefused("run", "--in", a.id, "true")
	isRefused("close", a.id)

	d.Tmux("new-window", "-d", "-t", "keep", "sh", "-c", "sleep 600; :", private)
	for _, listed := range d.list() {
		if listed.ID != a.id && strings.Contains(listed.Job, private) {
			isRefused("stop", listed.ID)
		}
	}
	audited := d.Read(d.State + "/audit.jsonl")
	contains(t, audited+debugLog, "is busy running", "has the background job", "no shell beneath it", "DEBUG")
	lacks(t, audited+debugLog, private)
}

func TestPrivateCommandOfAnAgentsIsLoggedByItsProgram(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a, private := d.open(args{}), rand.Text()
	a.runs(" test "+private, "", 0)
	a.send(args{"text": " true " + private, "enter": true})
	d.Call("run_command", args{"command": " sh -c 'sleep 600' " + private, "wait_seconds": 0})
	contains(t, d.Exec(d.Binary, "log"), "test [private]", "true [private]", "sh [private]")
	rig.Eventually(t, func() string { return d.holders(private) }) // a request is there until its shell has taken it
}

func TestInvisibleCharactersAreSpeltOut(t *testing.T) {
	t.Parallel()
	const misleading, speltOut, ordinary = "a\u202eb\u200b", `a\u202eb\u200b`, "好👩\u200d💻"
	d := newDesk(t, "tmux", "bash")
	d.Write(misleading+"/file", "")
	a := d.open(args{"name": misleading + ordinary, "tags": []string{misleading}, "cwd": d.Home + "/" + misleading})
	a.runs(": "+misleading+ordinary+"\u2028", "", 0)
	a.start(`sh -c 'trap "" INT; sleep 600; :' ` + misleading + ordinary)
	lacks(t, a.read().Text, misleading+"好") // in the commands' echoes
	contains(t, d.Tmux("-S", d.State+"/run/tmux.sock", "list-windows"), speltOut)

	for _, command := range [][]string{
		{"log"}, {"commands"}, {"list"}, {"stop", "--wait", "0.1", a.id}, {"__complete", "read", ""}, {"list", "--json"}, {"log", "--json"},
		{"close", a.id}, {"--" + misleading},
	} {
		stdout, stderr, _ := d.CLI(command...)
		contains(t, stdout+stderr, speltOut)
		lacks(t, stdout+stderr, "\u202e", "\u200b", "\u2028")
		if stdout != "" {
			contains(t, stdout, ordinary)
		}
	}

	equal(t, "a command's output", d.Exec(d.Binary, "run", "echo "+misleading), misleading)
	var p control.Progress
	rig.Must(t, json.Unmarshal([]byte(d.Exec(d.Binary, "--json", "run", "echo "+misleading)), &p))
	equal(t, "the same in JSON", p.Output, misleading)
}
