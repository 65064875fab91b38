package control_test

import (
	"fmt"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestStop(t *testing.T) {
	onEachBackend(t, func(a *term) {
		stops := func(upTo control.Escalation, want, note string) {
			a.Helper()
			s := a.stop(upTo)
			equal(a, "stopped, method, remaining", fmt.Sprint(s.Stopped, " ", s.Method, " ", len(s.Remaining)), want)
			contains(a, s.Note, note)
		}
		stops(control.CtrlC, "true none 0", "Nothing was running")

		a.start("sleep 600")
		a.personTypes("unread")
		stops(control.CtrlC, "true ctrl-c 0", "")
		equal(a, "exit code", *a.wait(control.WaitRequest{}).ExitCode, 130)

		a.start("stubborn 600")
		stops(control.CtrlC, "false ctrl-c 1", "still running")
		stops(control.Terminate, "false sigterm 1", "still running")
		stops(control.Kill, "true sigkill 0", "")

		a.run("repl")
		a.enter("spin")
		stops(control.CtrlC, "true ctrl-c 1", "back at its own prompt")
		a.enter("quit")

		a.run("ssh far")
		a.enter("sleep 600")
		stops(control.CtrlC, "true ctrl-c 1", "connection was kept")
	})
}

func TestClose(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.ours(control.OpenRequest{Backend: "tmux"})
		b := d.ours(control.OpenRequest{Near: a.id, Placement: "tab", Command: "sleep 600"})
		c := d.ours(control.OpenRequest{Near: a.id, Placement: "split_down"})
		c.run("sleep 600 &")
		other := d.ours(control.OpenRequest{Backend: "tmux"})

		_, err := d.core.Close(d.Context(), control.CloseRequest{Terminal: a.id, Scope: "window"})
		fails(d, err, b.id, `is running "sleep 600"`, c.id, "background job", "othing was closed")
		closed, err := d.core.Close(d.Context(), control.CloseRequest{Terminal: a.id, Scope: "tab", Force: true})
		rig.Must(d, err)
		equal(d, "closed", fmt.Sprint(closed.Closed), fmt.Sprint([]string{a.id, c.id}))
		_, err = d.core.Close(d.Context(), control.CloseRequest{Terminal: other.id})
		rig.Must(d, err)
		_, err = d.core.Close(d.Context(), control.CloseRequest{Terminal: other.id})
		fails(d, err, "no such terminal", b.id)
	})
}

func TestOpen(t *testing.T) {
	needUsr(t)
	for _, backend := range []string{"pty", "tmux", "iterm", "vscode"} {
		t.Run(backend, func(t *testing.T) {
			atDesk(t, func(d *desk) {
				a := d.ours(control.OpenRequest{Backend: backend, Name: "dev", Cwd: "/usr", Env: map[string]string{"A": "b"}, Tags: []string{"t"}})
				a.gives(a.run("echo $PWD $A $PAGER"), "/usr b cat", 0)
				got := a.describe()
				equal(d, "description", fmt.Sprintln(got.Name, got.State, got.Cwd, got.Owned, got.Tags, got.Env), "dev idle /usr true [t] map[A:b]\n")
			})
		})
	}
	atDesk(t, func(d *desk) {
		equal(d, "the default backend", terminal.BackendOf(d.ours(control.OpenRequest{}).id), "iterm")
	})
}
