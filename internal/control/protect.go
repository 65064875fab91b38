package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"termpilot/internal/config"
	"termpilot/internal/policy"
	"termpilot/internal/problem"
	"termpilot/internal/store"
	"termpilot/procs"
)

// The guards on single terminals. Those on whole calls are in guard.go. A guard
// that cannot get its evidence refuses.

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
		if policy.Hides(rule, append(v.givenNames(), v.id), v.dir) {
			_ = v.update(func(r *store.Record) { r.HiddenBy = append(r.HiddenBy, rule) }) // or it is hidden only while it matches
			return true
		}
	}
	info := v.text.Info
	if hasNoProcess := info.TTY == "" && info.PID == 0 && !info.Exited; v.dir != "" || hasNoProcess {
		return false
	}
	return slices.ContainsFunc(v.settings.Hide, func(rule string) bool {
		aboutDirs := strings.ContainsAny(rule, "/~") || strings.HasPrefix(rule, "*")
		return aboutDirs && !v.wasLastSeenOutside(rule)
	})
}

// wasLastSeenOutside reports whether the shell has only acted on a caller's input since it was
// seen in a directory that rule did not hide. No other evidence is left of where a shell was when it ended.
func (v *view) wasLastSeenOutside(rule string) bool {
	const reactionLimit = 3 * time.Second
	run, sent := v.record.Run, v.record.Sent
	if _, ended := v.report(); run != nil && run.Nonce != "" && !run.Shell.Inline && !ended && slices.Contains(run.NotHiddenBy, rule) {
		return true
	}
	return sent != nil && slices.Contains(sent.NotHiddenBy, rule) && cmp.Or(v.text.Info.LastActivity, time.Now()).Sub(sent.At) < reactionLimit
}

// mayAct fails unless the terminal may be typed into or signalled.
func (v *view) mayAct(ctx context.Context) error {
	panes, unknown := v.shown(ctx)
	return cmp.Or(v.checkNotSelf(panes, unknown), v.checkOwned())
}

// mayClose fails unless the terminal may be closed. That sends no keys to the panes that
// it shows, so they matter only if the agent could be running in one of them.
func (v *view) mayClose(ctx context.Context) error {
	panes, unknown := v.shown(ctx)
	if errors.Is(unknown, errUnknownServer) && !v.runsUnder(v.Multiplexer.ClientProgram()) {
		unknown = nil
	}
	return cmp.Or(v.checkNotSelf(panes, unknown), v.checkOwned())
}

// checkNotSelf fails if the agent runs in the terminal or in panes, or if there is a reason that this is unknown.
func (v *view) checkNotSelf(panes []*view, unknown error) error {
	if v.ancestors() == nil {
		unknown = errors.New("the process table cannot be read")
	}
	switch {
	case slices.ContainsFunc(append(panes, v), (*view).holdsClient):
		return refuse("%s is the terminal that this agent runs in, which is never typed into, signalled or closed", problem.ID(v.id)).Then(problem.UseAnother, problem.Open)
	case unknown != nil:
		return refuse("%s is not safe to act on, so nothing was typed or changed: %w", problem.ID(v.id), unknown).Then(problem.UseAnother, problem.Open)
	}
	return nil
}

func (v *view) checkOwned() error {
	if v.settings.Access == config.Own && !v.record.Owned {
		return refuse("refused: termpilot's access mode is %q, and %s was not opened through it", config.Own, problem.ID(v.id)).Then(problem.Open)
	}
	return nil
}

// holdsClient reports whether termpilot descends from a process in the terminal.
func (v *view) holdsClient() bool {
	ttys := []uint64{v.System.Device(v.text.Info.TTY), v.status.Job.TTY}
	if pid := v.text.Info.MirrorsPID; pid != 0 {
		mirrored, _ := v.System.Process(pid)
		ttys = append(ttys, mirrored.TTY)
	}
	return slices.ContainsFunc(v.ancestors(), func(p procs.Process) bool { return p.TTY != 0 && slices.Contains(ttys, p.TTY) })
}

// runsUnder reports whether termpilot descends from a program. screen's server spells its name in capitals.
func (c *Controller) runsUnder(program string) bool {
	return slices.ContainsFunc(c.ancestors(), func(p procs.Process) bool { return strings.EqualFold(p.Program(), program) })
}

// ancestors returns termpilot's process and those that it descends from, or nil if they cannot be read now.
func (c *Controller) ancestors() []procs.Process {
	if known := c.lineage.Load(); known != nil {
		return *known
	}
	found := procs.Take(c.System).Ancestors()
	if found != nil {
		c.lineage.Store(&found)
	}
	return found
}
