package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// Keyboards are those of several terminals.
type Keyboards []*Keyboard

// Unlock gives them all back.
func (keyboards Keyboards) Unlock() {
	for _, k := range keyboards {
		if k != nil {
			k.Unlock()
		}
	}
}

// LockToClose returns the keyboards of sessions, in the same order. With force it cannot fail:
// a call that is stuck must not keep a terminal open, so a keyboard that is not given up in time is taken without its lock.
func LockToClose(ctx context.Context, force bool, sessions ...*Session) (Keyboards, error) {
	if force {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, forcedLockLimit)
		defer cancel()
	}
	keyboards := make(Keyboards, len(sessions))
	for _, s := range inLockOrder(sessions) {
		k, err := s.Lock(ctx)
		if err != nil && !force {
			keyboards.Unlock()
			return nil, err
		}
		if err != nil {
			k = &Keyboard{session: s, release: func() {}}
		}
		keyboards[slices.Index(sessions, s)] = k
	}
	return keyboards, nil
}

// BusyReason says what closing the terminal would destroy, as in `is running "make"`. It is "" if nothing would be.
func (k *Keyboard) BusyReason(ctx context.Context) string {
	const unknown = "may be busy: its state is unknown"
	s := k.session
	if s.Reload() != nil || s.awaitHandover(ctx) != nil {
		return unknown
	}
	// If either of these fails, the terminal goes on counting as busy.
	if s.Observe().MayBeBeforePrompt() {
		_ = s.awaitPromptHooks(ctx, detect.PromptHooksBeforeCloseLimit)
	}
	if s.status.Foreground.LooksIdle() && s.State() == terminal.Unknown {
		_ = s.ReadScreen(ctx) // only the prompt can show that a command with no report has ended
	}

	var reasons []string
	jobs, jobsKnown := s.backgroundJobs()
	if s.State() == terminal.Idle && s.ReadScreen(ctx) == nil && s.CheckTakesInput() == nil {
		if k.holdsDraft(ctx) { // so the shell cannot be asked for its jobs
			return "has a line that the person has half typed"
		}
		jobs = k.keepListedJobs(ctx, jobs)
	}
	switch state := s.State(); {
	case state == terminal.Unknown || !jobsKnown:
		reasons = append(reasons, unknown)
	case !s.status.Foreground.LooksIdle() && state != terminal.Idle && state != terminal.Exited:
		reasons = append(reasons, fmt.Sprintf("is running %q", s.Job()))
	}
	for _, job := range jobs {
		command, _ := s.commandOf(job)
		reasons = append(reasons, fmt.Sprintf("has the background job %q", command))
	}
	return strings.Join(reasons, " and ")
}

// holdsDraft reports whether the person has begun a line at the shell's prompt.
func (k *Keyboard) holdsDraft(ctx context.Context) bool {
	s := k.session
	if s.text.Typing == terminal.NoKeys && !shell.Continues(s.screen().Tail(detect.RecentLines)) {
		return false
	}
	refusal, _ := k.findDraft(ctx, true) // a shell that cannot be reached shows no draft
	return refusal != nil
}

// keepListedJobs returns those of some processes that are in the shell's own job table, if it can be asked. A theme's worker is not.
func (k *Keyboard) keepListedJobs(ctx context.Context, found []procs.Process) []procs.Process {
	s := k.session
	if len(found) == 0 || !s.hookedShell().Can.ListsJobs || s.table.IsNested(s.status.Shell) {
		return found
	}
	answer, _ := k.askAtPrompt(ctx, journal.Request{ID: shell.NewNonce(), Action: journal.Check}, ctx.Err, k.pressKey(ctx))
	if answer != journal.Empty {
		return found
	}
	return slices.DeleteFunc(found, func(p procs.Process) bool {
		return !slices.Contains(s.jobs, p.Group) && !slices.Contains(s.jobs, p.PID)
	})
}

// Close closes the terminal, whatever runs in it, and deletes its files.
func (k *Keyboard) Close(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s := k.session
	rootName := s.rootJournalName() // while there is still a process to find it by
	if err := s.backend.Close(ctx, s.id); err != nil && !errors.Is(err, terminal.ErrGone) {
		return err
	}
	s.forget(rootName)
	return nil
}

// forget deletes the files of a terminal that has ended. rootName is from [Session.rootJournalName], if that is still known.
func (s *Session) forget(rootName string) {
	s.call.manager.journalDir(s.record.Journal).Remove()
	s.call.manager.journalDir(rootName).Remove()
	s.call.manager.givenEnv.Delete(s.id)
	s.call.store().Forget(s.id)
}

// Prune deletes the old files of a backend's terminals that were closed from outside. It does so once in a process.
func (c *Call) Prune(ctx context.Context, b terminal.Backend) {
	name, files := b.Traits().Name, c.store()
	if _, done := c.manager.pruned.LoadOrStore(name, true); done {
		return
	}
	var stale []string
	for _, id := range files.IDs(name) {
		if files.Stale(id) {
			stale = append(stale, id)
		} else {
			_, _ = c.manager.loadRecord(id) // no other call may load it again, and it may hold secrets
		}
	}
	if len(stale) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, pruneLimit)
	defer cancel()
	listed, _ := b.List(ctx) // this only saves reading the terminals that are alive
	table := procs.Take(c.system())
	mayBeAlive := func(sh store.Shell) bool { return processOf(sh).PID != 0 && !table.Ended(processOf(sh)) }
	for _, id := range stale {
		record, err := files.Load(id)
		isListed := slices.ContainsFunc(listed, func(info terminal.Info) bool { return info.ID == id })
		if err != nil || isListed || slices.ContainsFunc(record.Shells, mayBeAlive) || record.Run != nil && mayBeAlive(record.Run.Shell) {
			continue
		}
		if _, err := b.Read(ctx, id, recentText); errors.Is(err, terminal.ErrGone) {
			files.Forget(id)
		}
	}
}
