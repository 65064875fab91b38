package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/session"
	"termpilot/internal/session/run"
	"termpilot/internal/session/settle"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	// forcedLockLimit is how long a forced close waits for another call to finish with a terminal.
	forcedLockLimit = 2 * time.Second
	// pruneLimit is how long a call may spend on deleting old files.
	pruneLimit = 2 * time.Second
)

// Keyboards are those of several terminals.
type Keyboards []*session.Keyboard

// Unlock gives them all back.
func (keyboards Keyboards) Unlock() {
	for _, k := range keyboards {
		if k != nil {
			k.Unlock()
		}
	}
}

// LockToClose returns the keyboards of sessions, in the same order. With force it cannot fail.
func LockToClose(ctx context.Context, force bool, sessions ...*session.Session) (_ Keyboards, err error) {
	if force {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, forcedLockLimit)
		defer cancel()
	}
	keyboards, ids := make(Keyboards, len(sessions)), session.IDs(sessions)
	for _, id := range slices.Sorted(slices.Values(ids)) { // the order of locking
		if i := slices.Index(ids, id); force {
			keyboards[i] = sessions[i].Seize(ctx)
		} else if keyboards[i], err = sessions[i].Lock(ctx); err != nil {
			keyboards.Unlock()
			return nil, err
		}
	}
	return keyboards, nil
}

// BusyReason says what closing the terminal would destroy, as in `is running "make"`. It is "" if nothing would be.
func BusyReason(ctx context.Context, k *session.Keyboard) string {
	const unknown = "may be busy: its state is unknown"
	s := k.Session
	if s.Reload() != nil || settle.Handover(ctx, s) != nil {
		return unknown
	}
	// If either of these fails, the terminal goes on counting as busy.
	if s.Observe().MayBeBeforePrompt() {
		_ = settle.PromptHooks(ctx, s, detect.PromptHooksBeforeCloseLimit)
	}
	if s.Procs.Foreground.LooksIdle() && s.State() == terminal.Unknown {
		_ = s.ReadScreen(ctx) // only the prompt can show that a command with no report has ended
	}

	var reasons []string
	jobs, jobsKnown := s.BackgroundJobs()
	if s.State() == terminal.Idle && s.ReadScreen(ctx) == nil && k.CheckTakesInput() == nil {
		switch holds, err := run.HoldsPersonsLine(ctx, k); {
		case err != nil:
			return "may have a half-typed line, which cannot be checked while Broadcast Input may be on"
		case holds: // so the shell cannot be asked for its jobs
			return "has a line that the person has half typed"
		}
		jobs = keepListedJobs(ctx, k, jobs)
	}
	switch state := s.State(); {
	case state == terminal.Unknown || !jobsKnown:
		reasons = append(reasons, unknown)
	case !s.Procs.Foreground.LooksIdle() && state != terminal.Idle && state != terminal.Exited:
		reasons = append(reasons, fmt.Sprintf("is running %q", s.Job()))
	}
	for _, job := range jobs {
		command, _ := s.CommandOf(job)
		reasons = append(reasons, fmt.Sprintf("has the background job %q", command))
	}
	return strings.Join(reasons, " and ")
}

// keepListedJobs returns those of some processes that are in the shell's own job table, if it can be asked. A theme's worker is not.
func keepListedJobs(ctx context.Context, k *session.Keyboard, found []procs.Process) []procs.Process {
	if len(found) == 0 {
		return nil
	}
	listed, known := run.ListJobs(ctx, k)
	return slices.DeleteFunc(found, func(p procs.Process) bool {
		return known && !slices.Contains(listed, p.Group) && !slices.Contains(listed, p.PID)
	})
}

// Close closes a terminal, whatever runs in it, and deletes its files.
func Close(ctx context.Context, k *session.Keyboard) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s := k.Session
	rootName := s.Procs.RootName() // while there is still a process to find it by
	if err := s.Backend.Close(ctx, s.ID); err != nil && !errors.Is(err, terminal.ErrGone) {
		return err
	}
	s.Record.Forget()
	s.Call.Journals.Dir(rootName).Remove()
	return nil
}

// Prune deletes the old files of a backend's terminals that were closed from outside. It does so once in a process.
func Prune(ctx context.Context, c *session.Call, b terminal.Backend) {
	name := b.Traits().Name
	if _, done := c.Pruned.LoadOrStore(name, true); done {
		return
	}
	var stale []string
	for _, id := range c.Store.IDs(name) {
		if c.Store.Stale(id) {
			stale = append(stale, id)
		} else {
			c.ScrubRecord(id) // no other call may load it again
		}
	}
	if len(stale) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, pruneLimit)
	defer cancel()
	listed, _ := b.List(ctx) // this only saves reading the terminals that are alive
	table := procs.Take(c.System)
	mayBeAlive := func(sh store.Shell) bool { return sh.LocalProcess().PID != 0 && !table.Ended(sh.LocalProcess()) }
	for _, id := range stale {
		record, err := c.Store.Load(id)
		isListed := slices.ContainsFunc(listed, func(info terminal.Info) bool { return info.ID == id })
		if err != nil || isListed || slices.ContainsFunc(record.Shells, mayBeAlive) || record.Run != nil && mayBeAlive(record.Run.Shell) {
			continue
		}
		if _, err := terminal.For(b, id).Read(ctx, id, output.Recent); errors.Is(err, terminal.ErrGone) {
			c.Store.Forget(id)
		}
	}
}
