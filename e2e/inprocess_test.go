package e2e

import (
	"context"
	"runtime"
	"testing"
	"time"

	"termpilot/internal/config"
	"termpilot/internal/control"
	"termpilot/internal/detect"
	"termpilot/internal/home"
	"termpilot/internal/host"
	"termpilot/internal/rig"
	"termpilot/internal/tmux"
	"termpilot/procs"
	"termpilot/terminal"
)

// blind is this system with no view of what a process waits for, as on macOS.
type blind struct{ procs.Native }

func (blind) Activity(procs.Process) detect.Activity { return detect.Unseen }

// core returns a core in this process, which reaches the desk's terminals through b.
func (d *desk) core(b terminal.Backend, system procs.System) *control.Controller {
	return control.New(control.Options{Home: home.At(d.State), Backends: []terminal.Backend{b}, Ceiling: config.Full, System: system})
}

// The soak cannot count another process's goroutines, so this runs a core and a host in this one.
func TestCallsLeaveNoGoroutines(t *testing.T) {
	s := rig.New(t)
	adopt(t, s)
	before := runtime.NumGoroutine()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	dir := home.At(s.State).Run()
	go func() { _ = host.Serve(ctx, dir, "test", time.Hour) }() // if it fails, so do the calls
	client := host.NewClient(dir, []string{"true"})
	core := control.New(control.Options{Home: home.At(s.State), Backends: []terminal.Backend{client}, Ceiling: config.Full})
	for range 50 {
		p, err := core.Run(ctx, control.RunRequest{Command: "true", WaitSeconds: 30})
		rig.Must(t, err)
		equal(t, "closed", p.Closed, true)
	}
	settlesTo := func(most int) {
		rig.Eventually(t, func() string {
			return rig.Unless(runtime.NumGoroutine() <= most, "%d goroutines, from %d", runtime.NumGoroutine(), before)
		})
	}
	settlesTo(before + 10) // the host's own, and an idle connection's
	stop()
	settlesTo(before)
}

func TestWithoutKernelEvidence(t *testing.T) {
	for _, backend := range []string{"pty", "tmux"} {
		t.Run(backend, func(t *testing.T) {
			d := newDesk(t, backend, "bash")
			adopt(t, d.Sandbox)
			a := d.theirs()
			var b terminal.Backend = tmux.New(home.At(d.State).Run())
			if backend == "pty" {
				b = d.direct()
			}
			core := d.core(b, blind{})
			run := func(command string, wait time.Duration) control.Progress {
				p, err := core.Run(t.Context(), control.RunRequest{Terminal: a.id, Command: command, WaitSeconds: wait.Seconds()})
				rig.Must(t, err)
				return p
			}

			p := a.is(run("printf 'Go on? [y/N] '; read reply", rig.Patience), control.Running)
			equal(t, "output", p.Output, "Go on? [y/N]")
			contains(t, p.Note, "reads as a question")
			a.is(a.send(args{"enter": true}), control.Done)

			p = a.is(run("printf 'name please '; read reply", time.Second), control.Running)
			equal(t, "the unfinished line", p.Output, "name please")
			lacks(t, p.Note, "question")
			a.is(a.send(args{"enter": true}), control.Done)

			a.gives(run("printf 'scanning ... '; sleep 1; echo ok", rig.Patience), "scanning ... ok", 0)
			a.gives(run("stty -echo; echo quiet; sleep 1; stty echo", rig.Patience), "quiet", 0)
			a.is(run("read -s -p 'Password: ' secret", rig.Patience), control.Password)
			a.is(a.send(args{"enter": true}), control.Done)
			a.is(run("read -n1 key", rig.Patience), control.Waiting)
		})
	}
}
