package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/store"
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
	s.call.store().Forget(s.id)
}

// Prune deletes the old files of a backend's terminals that were closed from outside. It does so once in a process.
func (c *Call) Prune(ctx context.Context, b terminal.Backend) {
	name, files := b.Traits().Name, c.store()
	if _, done := c.manager.pruned.LoadOrStore(name, true); done {
		return
	}
	c.manager.pruneJournals()
	stale := slices.DeleteFunc(files.IDs(name), func(id string) bool { return !files.Stale(id) })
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
