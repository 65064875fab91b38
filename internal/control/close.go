package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"termpilot/internal/audit"
	"termpilot/internal/problem"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	// forceLimit is how long a forced close waits for another call to finish with a terminal.
	forceLimit = 2 * time.Second
	// pruneLimit is how long a call may spend on deleting old files.
	pruneLimit = 2 * time.Second
)

// CloseRequest names what to close.
type CloseRequest struct {
	Terminal string
	Scope    string // terminal (the default), tab or window
	Force    bool
}

// Closed is the result of [Controller.Close].
type Closed struct {
	Closed []string `json:"closed"`
}

// Close closes a terminal, its tab or its window, or else nothing.
func (c *Controller) Close(ctx context.Context, r CloseRequest) (Closed, error) {
	entry := &audit.Entry{Action: "close", Terminal: r.Terminal}
	return guarded(ctx, c, entry, func(ctx context.Context, k *call) (Closed, error) {
		views, err := k.closeScope(ctx, r)
		if err != nil {
			return Closed{}, err
		}
		for _, v := range views {
			if err := v.mayClose(ctx); err != nil {
				return Closed{}, fmt.Errorf("nothing was closed: %w", err)
			}
		}
		unlock, err := lockAll(ctx, views, r.Force)
		if err != nil {
			return Closed{}, refuse("nothing was closed: %w", err)
		}
		defer unlock()
		var ids, busy []string
		for _, v := range views {
			if ids = append(ids, v.id); r.Force {
				continue
			}
			if work := v.work(ctx); work != "" {
				busy = append(busy, v.label()+" "+work)
			}
		}
		if len(busy) > 0 {
			return Closed{}, refuse("nothing was closed: %s", strings.Join(busy, "; ")).Then(problem.Stop, problem.Force)
		}

		entry.Detail = strings.Join(ids, " ")
		if err := k.logAhead(entry); err != nil {
			return Closed{}, fmt.Errorf("nothing was closed: %w", err)
		}
		k.prune(ctx, views[0].backend)
		for i, v := range views {
			if err := v.close(ctx); err != nil {
				return Closed{Closed: ids[:i]}, fmt.Errorf("closed %v, but not %s: %w", ids[:i], v.id, err)
			}
		}
		return Closed{Closed: ids}, nil
	})
}

// lockAll takes the terminals' typing locks, in the order of their ids so that two
// calls cannot deadlock. With force it does without those that it cannot get in forceLimit.
func lockAll(ctx context.Context, views []*view, force bool) (unlock func(), err error) {
	if force {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, forceLimit)
		defer cancel()
	}
	var held []func()
	unlock = func() {
		for _, release := range held {
			release()
		}
	}
	for _, v := range slices.SortedFunc(slices.Values(views), func(a, b *view) int { return strings.Compare(a.id, b.id) }) {
		if release, err := v.lockTyping(ctx); err == nil {
			held = append(held, release)
		} else if !force {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

func (k *call) closeScope(ctx context.Context, r CloseRequest) ([]*view, error) {
	scope := cmp.Or(strings.ToLower(r.Scope), "terminal")
	if !slices.Contains([]string{"terminal", "tab", "window"}, scope) {
		return nil, refuse("scope must be terminal, tab or window; nothing was closed")
	}
	target, err := k.findToEnd(ctx, r.Terminal, (*view).mayClose)
	if err != nil {
		return nil, err
	}
	place := func(v *view) string {
		return map[string]string{"tab": v.text.Info.Tab, "window": v.text.Info.Window}[scope]
	}
	if place(target) == "" {
		return []*view{target}, nil
	}

	views, statuses := k.surveyAll(ctx, []terminal.Backend{target.backend})
	if statuses[0].Reason != "" {
		return nil, fmt.Errorf("nothing was closed: %s", statuses[0].Reason)
	}
	// Tabs may have moved since the look, so take the target's place from the same listing.
	i := slices.IndexFunc(views, func(v *view) bool { return v.id == target.id })
	if i < 0 {
		return nil, errGone(target.id)
	}
	target = views[i]
	views = slices.DeleteFunc(views, func(v *view) bool { return place(v) != place(target) })
	if slices.ContainsFunc(views, func(v *view) bool { return v.checkVisible(ctx) != nil }) {
		return nil, refuse("nothing was closed: the person's settings do not allow closing this whole %s. Close its terminals one by one", scope)
	}
	return views, nil
}

// label names a terminal as the person would find it.
func (v *view) label() string {
	return fmt.Sprintf("%s (%q%s)", v.id, v.name(), when(v.text.Info.TabIndex > 0, fmt.Sprint(", tab ", v.text.Info.TabIndex)))
}

// work describes what closing the terminal would destroy, if anything.
func (v *view) work(ctx context.Context) string {
	const unknown = "may be busy: its state is unknown"
	if v.reload() != nil || v.awaitHandover(ctx) != nil {
		return unknown
	}
	if v.status.MayBeInHook() {
		_ = v.awaitPrompt(ctx, handoverTime) // it may only be drawing its prompt; if cancelled, it counts as busy
	}
	if v.status.State == terminal.Idle && v.state() == terminal.Unknown {
		_ = v.look(ctx) // only its text can show that a command with no report has ended; without that, it stays unknown
	}
	var work []string
	jobs, known := v.backgroundJobs()
	switch state := v.state(); {
	case state == terminal.Unknown || !known:
		work = append(work, unknown)
	case v.status.State != terminal.Idle && state != terminal.Idle && state != terminal.Exited:
		work = append(work, fmt.Sprintf("is running %q", v.job()))
	}
	for _, job := range jobs {
		command, _ := v.redact(v.table.Command(job))
		work = append(work, fmt.Sprintf("has the background job %q", transcript.Head(command, maxLabel)))
	}
	return strings.Join(work, " and ")
}

// close closes the terminal and deletes its files. The caller holds the typing lock.
func (v *view) close(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := v.backend.Close(ctx, v.id); err != nil && !errors.Is(err, terminal.ErrGone) {
		return err
	}
	v.store.Forget(v.id)
	return nil
}

// prune deletes the old files of a backend's terminals that were closed from
// outside. It does so once in a process, and only for calls that open or close.
func (k *call) prune(ctx context.Context, b terminal.Backend) {
	if _, done := k.pruned.LoadOrStore(b.Traits().Name, true); done {
		return
	}
	stale := slices.DeleteFunc(k.store.IDs(b.Traits().Name), func(id string) bool { return !k.store.Stale(id) })
	if len(stale) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, pruneLimit)
	defer cancel()
	listed, _ := b.List(ctx) // it only spares reading the live ones
	table := procs.Take(k.System)
	for _, id := range stale {
		record, err := k.store.Load(id)
		if err != nil || slices.ContainsFunc(listed, func(info terminal.Info) bool { return info.ID == id }) ||
			slices.ContainsFunc(record.Shells, func(sh store.Shell) bool {
				return processOf(sh.Process).PID != 0 && !table.Ended(processOf(sh.Process))
			}) {
			continue
		}
		if _, err := b.Read(ctx, id, glance); errors.Is(err, terminal.ErrGone) {
			k.store.Forget(id)
		}
	}
}
