package control

import (
	"context"
	"slices"
	"strings"

	"termpilot/internal/config"
	"termpilot/internal/policy"
	"termpilot/internal/store"
	"termpilot/terminal"
)

// The guards on single terminals. Those on whole calls are in guard.go.

// checkVisible fails for a hidden terminal exactly as for one that never existed.
// A terminal that shows a hidden one is hidden, and so is one that might.
func (v *view) checkVisible(ctx context.Context) error {
	if len(v.settings.Hide) == 0 {
		return nil
	}
	panes, err := v.shown(ctx)
	panes = append(panes, v)
	v.findDirs(ctx, panes...)
	if err != nil || slices.ContainsFunc(panes, (*view).hidden) {
		return errGone(v.id)
	}
	return nil
}

// hidden reports whether a hide rule matches the terminal, ever has, or might if its directory could be read.
func (v *view) hidden() bool {
	for _, rule := range v.settings.Hide {
		if slices.Contains(v.record.HiddenBy, rule) {
			return true
		}
		if policy.Hides(rule, append(v.names(), v.id), v.dir) {
			_ = v.update(func(r *store.Record) { r.HiddenBy = append(r.HiddenBy, rule) }) // or it is hidden only while it matches
			return true
		}
	}
	aboutDirs := func(rule string) bool { return strings.ContainsAny(rule, "/~") || strings.HasPrefix(rule, "*") }
	if pid := v.status.Shell.PID; v.dir == "" && pid != 0 && slices.ContainsFunc(v.settings.Hide, aboutDirs) {
		_, alive := v.System.Process(pid)
		return alive && v.System.Mine(pid) // another user's directory can never be read
	}
	return false
}

// mayAct fails unless the terminal may be typed into, signalled or closed.
func (v *view) mayAct(ctx context.Context) error {
	if v.isSelf(ctx) {
		return refuse("%s is the terminal that this agent runs in, which is never typed into, signalled or closed; use another, or open_terminal", v.id)
	}
	return v.checkOwned()
}

func (v *view) checkOwned() error {
	if v.settings.Access == config.Own && !v.record.Owned {
		return refuse("refused: termpilot's access mode is %q, and %s was not opened through it; use open_terminal", config.Own, v.id)
	}
	return nil
}

// isSelf reports whether we descend from a process in the terminal, or in a pane that it shows.
func (v *view) isSelf(ctx context.Context) bool {
	panes, _ := v.shown(ctx) // a multiplexer that does not answer passes on no keys either
	return slices.ContainsFunc(append(panes, v), func(v *view) bool {
		return v.ownTTYs()[v.System.Device(v.text.Info.TTY)] || v.ownTTYs()[v.status.Job.TTY]
	})
}

// shown returns the other terminals that this one shows, and passes keys on to.
func (v *view) shown(ctx context.Context) ([]*view, error) {
	if v.status.Job.Program() == "termpilot" {
		return v.attached(ctx), nil
	}
	return v.panes(ctx)
}

// attached returns the terminal that `termpilot attach` is showing, if that is the job.
func (v *view) attached(ctx context.Context) []*view {
	args := v.System.Args(v.status.Job.PID)
	if !slices.Contains(args, "attach") {
		return nil
	}
	all, _ := v.surveyAll(ctx, v.Backends)
	return slices.DeleteFunc(all, func(other *view) bool { return !slices.Contains(args, other.id) })
}

// panes returns the multiplexer's panes that the terminal reaches: through a
// client running in it, or by mirroring one.
func (v *view) panes(ctx context.Context) ([]*view, error) {
	mux, mirrored := v.Multiplexer, v.text.Info.MirrorsPID
	if mux == nil || mirrored == 0 && v.status.Job.Program() != mux.ClientProgram() {
		return nil, nil
	}
	clients := mux.Clients(ctx)
	var ids []string
	for tty, reached := range clients {
		if v.System.Device(tty) == v.status.Job.TTY && mirrored == 0 {
			ids = reached
		}
	}
	panes, _ := v.surveyAll(ctx, []terminal.Backend{mux})
	return slices.DeleteFunc(panes, func(p *view) bool {
		return !slices.Contains(ids, p.id) && (mirrored == 0 || p.text.Info.PID != mirrored)
	}), nil
}
