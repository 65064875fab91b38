//go:build unix

package e2e

import (
	"context"
	"runtime"
	"testing"
	"time"

	"termpilot/internal/backend/host"
	"termpilot/internal/control"
	"termpilot/internal/state/config"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
)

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
	client := host.NewClient(dir, func() []string { return []string{"true"} })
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
