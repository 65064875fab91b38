//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"termpilot/internal/backend/host"
	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/control"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func hostStatus(d *desk) (status host.Status) {
	rig.Must(d.T, json.Unmarshal([]byte(d.Exec(d.Binary, "host", "status", "--json")), &status))
	return status
}

func hostSocket(dir string) string { return dir + "/host" + ptyservice.Protocol + ".sock" }

func TestTerminalsOutliveTheServer(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		a, b := d.open(args{}), d.open(args{"command": "sleep 600"})
		d.BeginCall("run_command", a.with(args{"command": "echo before; until [ -e ~/go ]; do sleep 0.05; done; echo after; (exit 9)"}))
		a.shows("\nbefore")
		a.await(terminal.Running)
		d.Kill()
		d.Write("go", "")
		d.Client = d.Serve()
		a.await(terminal.Idle)
		a.gives(a.wait(), "before\nafter", 9)
		equal(d.T, "the other terminal", fmt.Sprintln(b.describe().Job, b.describe().Owned), "sleep 600 true\n")
	})
}

func TestOneHostForTenServers(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	d.Set("TERMPILOT_HOME", d.Root+"/"+strings.Repeat("long ", 40))
	t.Cleanup(func() {
		d.CLI("host", "stop")
		rig.Must(t, os.RemoveAll(home.At(d.Root+"/"+strings.Repeat("long ", 40)).Run()))
	})
	var servers []*rig.Client
	for i := range 10 {
		d.Set("CALLER", fmt.Sprint("number", i))
		servers = append(servers, d.Serve())
	}
	var pending []rig.Pending
	for _, server := range servers {
		pending = append(pending, server.BeginCall("open_terminal", args{}))
	}
	d.Client = servers[0]
	for i, p := range pending {
		opened := &term{desk: d, id: rig.Structured[control.Terminal](t, p.Result()).ID}
		opened.runs("echo $CALLER", fmt.Sprint("number", i), 0)
	}
	equal(t, "terminals in the one host", hostStatus(d).Terminals, 10)
}

func TestHostDies(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.theirs()
	pending := d.BeginCall("run_command", a.with(args{"command": "echo once >>count; sleep 600"}))
	a.awaitJob("sleep 600")
	kill(t, hostStatus(d).PID)
	r := pending.Result()
	equal(t, "an error", r.IsError, true)
	contains(t, r.Text(), "PTY host")
	lacks(t, r.Text(), "othing was typed")
	contains(t, d.Refused("read_terminal", a.with()), "host is not running")

	b := d.theirs() // over the stale socket
	b.runs("cat count", "once", 0)
	contains(t, d.Refused("read_terminal", a.with()), "no such terminal")
}

func TestIdleHostExits(t *testing.T) {
	t.Parallel()
	dir := rig.New(t).Root + "/run"
	rig.Must(t, host.Serve(t.Context(), dir, "test", 50*time.Millisecond))
	_, err := os.Stat(hostSocket(dir))
	equal(t, "the socket is gone", os.IsNotExist(err), true)
}

func TestStateDirectoryProblems(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	rig.Must(t, os.MkdirAll(d.State+"/run", 0o700))
	rig.Must(t, os.Chmod(d.State+"/run", 0o777))
	contains(t, d.Refused("open_terminal", args{}), "open to other users")
	rig.Must(t, os.Chmod(d.State+"/run", 0o700))

	// Root can write anywhere, so make the state unwritable by putting things in its way.
	a := d.theirs()
	rig.Must(t, os.Remove(d.State+"/audit.jsonl"))
	rig.Must(t, os.Mkdir(d.State+"/audit.jsonl", 0o700))
	a.refuses("echo typed", "cannot write termpilot's state", "nothing was done")
	lacks(t, a.read().Text, "typed")
}

func TestExitedTerminalsAreLimited(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "dash")
	for range 22 {
		a := d.open(args{})
		a.press("exit\r")
		rig.Eventually(t, func() string { return rig.Unless(a.describe().State == terminal.Exited, "it has not exited") })
	}
	equal(t, "terminals kept", len(d.list()), 20)
}
