package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"termpilot/procs"
	"termpilot/terminal"
)

// A terminal can show others, and pass keys on to them: through a tmux client,
// through `termpilot attach`, or as iTerm2's mirror of a tmux pane. The guards
// must hold for those too.

// otherMultiplexers cannot be asked what their clients show.
var otherMultiplexers = []string{"screen", "zellij"}

var errUnknownServer = errors.New("it shows a tmux server that cannot be asked which panes its keys would reach; the server is on another socket, or is newer than the tmux on termpilot's PATH")

// shown returns the terminals that this one shows, and those that they show in
// turn. An error means that there may be more, which could not be found out.
func (v *view) shown(ctx context.Context) ([]*view, error) {
	all := []*view{v}
	for i := 0; i < len(all); i++ {
		next, err := all[i].shownDirectly(ctx)
		for _, other := range next {
			if !slices.ContainsFunc(all, func(known *view) bool { return known.id == other.id }) {
				all = append(all, other)
			}
		}
		if err != nil {
			return all[1:], err
		}
	}
	return all[1:], nil
}

func (v *view) shownDirectly(ctx context.Context) ([]*view, error) {
	if v.text.Info.MirrorsPID != 0 && v.Multiplexer != nil {
		return v.mirroredPane(ctx)
	}
	if v.status.Job.PID == 0 || v.status.InShell || v.status.Modes.Canonical {
		return nil, nil // whatever shows a terminal takes single keys
	}
	// A script may have started the client, so it need not lead the job.
	for _, p := range append([]procs.Process{v.status.Job}, v.table.Members(v.status.Job.Group)...) {
		switch program := p.Program(); {
		case v.Multiplexer != nil && program == v.Multiplexer.ClientProgram():
			return v.clientPanes(ctx)
		case program == "termpilot" && slices.Contains(v.System.Args(p.PID), "attach"):
			return v.attached(ctx, v.System.Args(p.PID))
		case slices.Contains(otherMultiplexers, program) && v.runsUnder(program):
			return nil, fmt.Errorf("it shows %s, which this agent runs inside", program)
		}
	}
	return nil, nil
}

// mirroredPane returns the pane that an iTerm2 session stands for. There is none if its server is on another machine.
func (v *view) mirroredPane(ctx context.Context) ([]*view, error) {
	panes, statuses := v.surveyAll(ctx, []terminal.Backend{v.Multiplexer})
	panes = slices.DeleteFunc(panes, func(p *view) bool { return p.text.Info.PID != v.text.Info.MirrorsPID })
	if len(panes) == 0 && statuses[0].Reason != "" && !terminal.Absent(statuses[0].Err) {
		return nil, fmt.Errorf("it mirrors a pane, and the panes cannot be listed (%s)", statuses[0].Reason)
	}
	return panes, nil
}

// clientPanes returns the panes that the multiplexer's client in this terminal can reach.
func (v *view) clientPanes(ctx context.Context) ([]*view, error) {
	var ids []string
	for tty, reached := range v.Multiplexer.Clients(ctx) {
		if v.System.Device(tty) == v.status.Job.TTY {
			ids = reached
		}
	}
	panes, _ := v.surveyAll(ctx, []terminal.Backend{v.Multiplexer})
	panes = slices.DeleteFunc(panes, func(p *view) bool { return !slices.Contains(ids, p.id) })
	if len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return !slices.ContainsFunc(panes, func(p *view) bool { return p.id == id }) }) {
		return panes, errUnknownServer
	}
	return panes, nil
}

// attached returns the terminal that `termpilot attach`, started with args, is showing.
func (v *view) attached(ctx context.Context, args []string) ([]*view, error) {
	all, _ := v.surveyAll(ctx, v.Backends)
	all = slices.DeleteFunc(all, func(other *view) bool {
		return !slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(strings.TrimSpace(arg), other.id) })
	})
	if len(all) == 0 {
		return nil, errors.New("it is attached to a terminal that cannot be listed")
	}
	return all, nil
}
