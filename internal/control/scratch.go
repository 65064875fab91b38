package control

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"termpilot/internal/audit"
	"termpilot/internal/config"
	"termpilot/internal/redact"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
	"termpilot/terminal"
)

// A scratch terminal is opened for a command that was given no terminal. It is
// closed with the call if there is no more to be had from it, and otherwise later.

// scratchBackend hosts them. Its terminals take no focus.
const scratchBackend = "pty"

const (
	// keepReported is how long one stays after a caller was last told of its command's end.
	keepReported = 10 * time.Minute
	// keepUnreported is how long one stays idle with a result that nobody has collected.
	keepUnreported = 24 * time.Hour
	// sweepInterval is how often both are checked.
	sweepInterval = 30 * time.Second
)

// runInScratch runs a command in a new terminal.
func (k *call) runInScratch(ctx context.Context, w *watch, r RunRequest) (Progress, error) {
	opening := &audit.Entry{Action: "open"}
	v, err := k.open(ctx, OpenRequest{Backend: scratchBackend, Cwd: r.Cwd}, opening)
	if err != nil {
		k.log(*opening, err)
		return Progress{}, err
	}
	r.Terminal, k.entry.Terminal = v.id, v.id
	var p Progress
	if err = v.update(func(rec *store.Record) { rec.Label, rec.Temporary = labelFor(r.Command), !r.Keep }); err == nil {
		p, err = k.run(ctx, w, r)
	}
	switch _, ended := w.ended(); {
	case w.run == nil:
		v.discard(ctx)
	case ended && errors.Is(err, terminal.ErrGone): // it became hidden, so nobody else could
		w.closeIfUnused(ctx)
	case (p.Status == Done || p.Status == Exited) && p.OmittedCursor == "" && !r.Keep:
		p.Closed = w.closeIfUnused(ctx)
	}
	return p, err
}

// labelFor names a terminal for its command. The name is stored, so it is masked whatever the settings say.
func labelFor(command string) string {
	const longest = 60
	masked, _ := redact.Text(command)
	label := strings.Join(strings.FieldsFunc(masked, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	return transcript.Head(label, longest) + when(len(label) > longest, "…")
}

// closeIfUnused closes a terminal, unless it has been typed into since the view
// was taken, or has a job that would be lost with it.
func (v *view) closeIfUnused(ctx context.Context) (closed bool) {
	ctx, seen := context.WithoutCancel(ctx), v.record
	unlock, err := v.lockTyping(ctx)
	if err != nil {
		return false
	}
	defer unlock()
	if v.reload() != nil || v.record.Temporary != seen.Temporary || !v.record.LastTyped().Equal(seen.LastTyped()) {
		return false
	}
	state := v.state()
	if jobs, known := v.backgroundJobs(); !known || len(jobs) > 0 || state != terminal.Idle && state != terminal.Exited && !v.status.MayBeInHook() {
		return false
	}
	return v.logAhead(&audit.Entry{Action: "close", Terminal: v.id}) == nil && v.close(ctx) == nil
}

// postponeExpiry records that a caller has just been told of a scratch terminal's ended command.
func (v *view) postponeExpiry() {
	if v.record.Temporary {
		_ = v.update(func(r *store.Record) { r.Reported = time.Now() }) // at worst it closes sooner
	}
}

// CloseExpired closes scratch terminals as their time runs out, until ctx ends.
// Servers and the PTY host all run it, since any of them may be the last one left.
func (c *Controller) CloseExpired(ctx context.Context) {
	for ctx.Err() == nil {
		for _, id := range c.store.IDs(scratchBackend) {
			c.closeIfExpired(ctx, id)
		}
		_ = sleep(ctx, sweepInterval) // the loop's condition sees a cancellation
	}
}

func (c *Controller) closeIfExpired(ctx context.Context, id string) {
	record, err := c.store.Load(id)
	if err != nil || !expired(record, record.LastTyped()) {
		return
	}
	k := &call{Controller: c, caller: Caller{Name: "termpilot"}}
	if k.settings, err = c.Settings(); err != nil || k.settings.Access < config.Own {
		return
	}
	v, err := k.byID(id)
	if err != nil {
		return
	}
	switch err := v.look(ctx); {
	case errors.Is(err, terminal.ErrGone):
		c.store.Forget(id)
	case err == nil && v.reload() == nil && expired(v.record, v.text.Info.LastActivity) && !v.status.MayBeInHook() && v.mayClose(ctx) == nil:
		v.closeIfUnused(ctx)
	}
}

// expired reports whether a terminal that was last active at a time is a scratch one whose time is up.
func expired(r store.Record, active time.Time) bool {
	if r.Reported.IsZero() {
		return r.Temporary && time.Since(active) >= keepUnreported
	}
	return r.Temporary && time.Since(r.Reported) >= keepReported
}
