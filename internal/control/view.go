package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
	"termpilot/procs"
	"termpilot/terminal"
)

// glance is what every look fetches: enough for a prompt, and for a short command's output.
var glance = terminal.Span{To: terminal.Latest, Lines: 24, Bytes: 16 << 10, Tail: true}

// A view is one call's knowledge of one terminal. It hides the difference
// between backends that number their lines and those that give a whole dump.
type view struct {
	*call
	id      string
	backend terminal.Backend
	traits  terminal.Traits

	text      terminal.Text // unmasked; as of the last look
	numbering transcript.Numbering
	status    procs.Status    // as of the last inspection
	table     *procs.Snapshot // that it came from
	dir       string
	record    store.Record
}

func (k *call) newView(b terminal.Backend, id string) *view {
	return &view{call: k, id: id, backend: b, traits: b.Traits(), numbering: transcript.Numbering{Exact: b.Traits().Numbered}}
}

func (v *view) update(change func(*store.Record)) error {
	record, err := v.store.Update(v.id, change)
	if err == nil {
		v.record = record
	}
	return err
}

// inspect asks the process table what the terminal is doing.
func (v *view) inspect() { v.inspectIn(procs.Take(v.System)) }

func (v *view) inspectIn(snapshot *procs.Snapshot) {
	info := v.text.Info
	if v.table = snapshot; info.Exited {
		v.status = procs.Status{State: terminal.Exited}
		return
	}
	pid, waitedBefore := cmp.Or(info.PID, v.status.Shell.PID), v.status.Changing
	v.status = snapshot.Inspect(info.TTY, pid)
	for pause := time.Millisecond; v.status.Changing && !waitedBefore && pause < settleTime; pause *= 2 {
		time.Sleep(pause)
		v.table = procs.Take(v.System)
		v.status = v.table.Inspect(info.TTY, pid)
	}
}

// reload reads the record and the process table again, for a caller who has had to wait for the lock.
func (v *view) reload() (err error) {
	v.record, err = v.store.Load(v.id)
	v.inspect()
	return err
}

// backgroundJobs returns a process for each job that is stopped or in the background. known is false if they cannot be listed.
func (v *view) backgroundJobs() (jobs []procs.Process, known bool) {
	jobs = slices.DeleteFunc(v.table.Background(v.status), func(p procs.Process) bool { return slices.Contains(v.record.Helpers, p.Group) })
	return jobs, v.text.Info.Exited || v.table.Readable()
}

// look reads the terminal afresh.
func (v *view) look(ctx context.Context) error { return v.read(ctx, true, 0) }

// peek is a look at a passing state, which must not become the basis of line numbers.
func (v *view) peek(ctx context.Context) error { return v.read(ctx, false, 0) }

// read first waits up to patience for a change, if the backend can tell of one.
func (v *view) read(ctx context.Context, keep bool, patience time.Duration) error {
	return v.crowd.ask(ctx, v.traits.Name, func(ctx context.Context) error { return v.readNow(ctx, keep, patience) })
}

func (v *view) readNow(ctx context.Context, keep bool, patience time.Duration) error {
	if !v.traits.Numbered {
		unlock, err := v.store.LockLedger(ctx, v.id)
		if err != nil {
			return err
		}
		defer unlock()
	}
	switch text, err := v.fetch(ctx, patience); {
	case errors.Is(err, terminal.ErrGone) && !terminal.Absent(err):
		return errGone(v.id)
	case err != nil:
		return problem.Wrap("%s: %w", problem.ID(v.id), err)
	case v.traits.Numbered:
		v.text = text
		return nil
	default:
		return v.number(text, keep)
	}
}

// fetch gets a glance at the terminal, in the best way that its backend has.
func (v *view) fetch(ctx context.Context, patience time.Duration) (text terminal.Text, err error) {
	if waker, ok := v.backend.(terminal.Waker); ok {
		return waker.ReadChanged(ctx, v.id, glance, v.text.Revision, patience)
	}
	return v.backend.Read(ctx, v.id, glance)
}

// number takes in a whole dump, under the terminal's ledger lock.
func (v *view) number(text terminal.Text, keep bool) error {
	old := v.store.Ledger(v.id)
	text, now := v.numbering.Number(text, old)
	if v.text = text; keep && !now.Equal(old) {
		return v.store.SaveLedger(v.id, now)
	}
	return nil
}

func (v *view) transcript() transcript.Transcript {
	fetch := func(ctx context.Context, span terminal.Span) (terminal.Text, error) {
		return v.backend.Read(ctx, v.id, span)
	}
	return transcript.Transcript{Terminal: v.id, Recent: v.text, Fetch: fetch, Numbering: v.numbering, Redact: v.settings.Redact}
}

// typing returns the record of text being typed at the end of the last look.
func (v *view) typing(text string) store.Typed {
	t := v.transcript().Typing(text)
	t.At, t.NotHiddenBy = time.Now(), v.settings.Hide
	return t
}

// tail returns the last n lines of the last look, unmasked.
func (v *view) tail(n int) []string { return v.text.Lines[max(len(v.text.Lines)-n, 0):] }

// wakes reports whether the backend tells of changes, so that it need not be polled.
func (v *view) wakes() bool {
	_, ok := v.backend.(terminal.Waker)
	return ok
}

// lookUntil looks until the text satisfies done, or fails with errTimeUp after limit.
func (v *view) lookUntil(ctx context.Context, limit time.Duration, done func() bool) error {
	return v.readUntil(ctx, limit, true, done)
}

// peekUntil is to peek as lookUntil is to look.
func (v *view) peekUntil(ctx context.Context, limit time.Duration, done func() bool) error {
	return v.readUntil(ctx, limit, false, done)
}

func (v *view) readUntil(ctx context.Context, limit time.Duration, keep bool, done func() bool) error {
	for start := time.Now(); !done(); {
		waited := time.Since(start)
		if waited >= limit {
			return errTimeUp
		}
		if !v.wakes() {
			if err := sleep(ctx, waited/2); err != nil {
				return err
			}
		}
		if err := v.read(ctx, keep, limit-waited); err != nil {
			return err
		}
	}
	return nil
}
