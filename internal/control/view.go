package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"termpilot/internal/ledger"
	"termpilot/internal/policy"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// lockLimit is the longest wait for another call to finish reading or typing.
const lockLimit = 15 * time.Second

// glance is what every look fetches: enough for a prompt, and for a short command's output.
var glance = terminal.Span{To: terminal.Latest, Lines: 24, Bytes: 16 << 10, Tail: true}

// A view is one call's knowledge of one terminal. It hides the difference
// between backends that number their lines and those that give a whole dump.
type view struct {
	*call
	id      string
	backend terminal.Backend
	traits  terminal.Traits

	text   terminal.Text // unmasked; as of the last look
	lost   bool          // a look could not tell how far the text had moved
	status procs.Status  // as of the last inspection
	dir    string
	record store.Record
}

func (k *call) newView(b terminal.Backend, id string) *view {
	return &view{call: k, id: id, backend: b, traits: b.Traits()}
}

var idPattern = regexp.MustCompile(`^[a-z]+-[a-z0-9-]{1,80}$`)

func errGone(ref string) error {
	return fmt.Errorf("%w: %.100q is unknown or has been closed", terminal.ErrGone, ref)
}

// byID returns a view, with nothing in it yet, of the terminal that id would name.
func (k *call) byID(id string) (*view, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	if b, err := k.backend(terminal.BackendOf(id)); err == nil && idPattern.MatchString(id) {
		return k.newView(b, id), nil
	}
	return nil, fmt.Errorf("%w: %.100q is not an id, and only reading tools take a name", terminal.ErrGone, id)
}

// find returns a loaded view of the terminal with an id or, failing that, an exact and unique name.
func (k *call) find(ctx context.Context, ref string) (*view, error) {
	if v, err := k.byID(ref); err == nil {
		if err := v.load(ctx); !errors.Is(err, terminal.ErrGone) || terminal.Absent(err) {
			return v, err
		}
	}
	views, _ := k.survey(ctx, k.Backends)
	views = slices.DeleteFunc(views, func(v *view) bool { return !slices.Contains(v.names(), ref) })
	switch len(views) {
	case 0:
		return nil, errGone(ref)
	case 1:
		return views[0], views[0].load(ctx)
	}
	ids := make([]string, len(views))
	for i, v := range views {
		ids[i] = v.id
	}
	return nil, refuse("%d terminals are named %q; use one of their ids: %s", len(ids), ref, strings.Join(ids, ", "))
}

// findToAct returns a loaded view of a terminal that may be acted on.
func (k *call) findToAct(ctx context.Context, id string) (*view, error) {
	v, err := k.byID(id)
	if err != nil {
		return nil, err
	}
	if err := v.load(ctx); err != nil {
		return nil, err
	}
	return v, k.mayAct(ctx, v)
}

// findToType is findToAct with the sole right to type there, until unlock.
func (k *call) findToType(ctx context.Context, id string) (v *view, unlock func(), err error) {
	if v, err = k.byID(id); err != nil {
		return nil, nil, err
	}
	if unlock, err = v.lockTyping(ctx); err != nil {
		return nil, nil, err
	}
	if v, err = k.findToAct(ctx, id); err == nil {
		err = v.takesInput()
	}
	if err != nil {
		unlock()
	}
	return v, unlock, err
}

func (v *view) lockTyping(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockLimit)
	defer cancel()
	if unlock, err = v.store.LockTyping(ctx, v.id); err != nil {
		return nil, refuse("nothing was typed in %s: %w", v.id, err)
	}
	return unlock, nil
}

func (v *view) takesInput() error {
	switch info := v.text.Info; {
	case info.Exited:
		return refuse("the shell in %s has ended; nothing was typed. Its text can still be read; use open_terminal for a new one", v.id)
	case info.NoInput != "":
		return refuse("%s takes no input: %s; nothing was typed", v.id, info.NoInput)
	}
	return nil
}

// load fills the view. A hidden terminal fails exactly as one that never existed.
func (v *view) load(ctx context.Context) (err error) {
	if v.record, err = v.store.Load(v.id); err != nil {
		return err
	}
	if err = v.look(ctx); err != nil {
		if errors.Is(err, terminal.ErrGone) && !v.record.Owned && v.record.HiddenBy == nil {
			v.store.Forget(v.id) // asking for it has left lock files
		}
		return err
	}
	v.inspect()
	return v.checkVisible(ctx)
}

func (v *view) checkVisible(ctx context.Context) error {
	if len(v.settings.Hide) == 0 {
		return nil
	}
	v.findDirs(ctx, v)
	hidden, err := v.hidden(v)
	if err == nil && (hidden || v.showsHidden(ctx)) {
		return errGone(v.id)
	}
	return err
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
	if info.Exited {
		v.status = procs.Status{State: terminal.Exited}
		return
	}
	pid := cmp.Or(info.PID, v.status.Shell.PID)
	v.status = snapshot.Inspect(info.TTY, pid)
	for pause := time.Millisecond; v.status.Changing && pause < settleTime; pause *= 2 {
		time.Sleep(pause)
		v.status = procs.Take(v.System).Inspect(info.TTY, pid)
	}
}

// look reads the terminal afresh.
func (v *view) look(ctx context.Context) error { return v.read(ctx, true, 0) }

// peek is a look at a passing state, which must not become the basis of line numbers.
func (v *view) peek(ctx context.Context) error { return v.read(ctx, false, 0) }

// read first waits up to patience for a change, if the backend can tell of one.
func (v *view) read(ctx context.Context, keep bool, patience time.Duration) (err error) {
	if !v.traits.Numbered {
		unlock, err := v.lockLedger(ctx)
		if err != nil {
			return err
		}
		defer unlock()
	}
	var text terminal.Text
	if waker, ok := v.backend.(terminal.Waker); ok {
		text, err = waker.ReadChanged(ctx, v.id, glance, v.text.Revision, patience)
	} else {
		text, err = v.backend.Read(ctx, v.id, glance)
	}
	switch {
	case errors.Is(err, terminal.ErrGone) && !terminal.Absent(err):
		return errGone(v.id)
	case err != nil:
		return fmt.Errorf("%s: %w", v.id, err)
	case v.traits.Numbered:
		v.text = text
		return nil
	}
	return v.number(text, keep)
}

func (v *view) lockLedger(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockLimit)
	defer cancel()
	return v.store.LockLedger(ctx, v.id)
}

// number takes in a whole dump, under the terminal's ledger lock.
func (v *view) number(text terminal.Text, keep bool) error {
	old := v.store.Ledger(v.id)
	match := old.Align(text.Lines)
	if !match.Found && (text.Alternate || text.ScreenTop == 0 && old.End()-old.Start() <= 1) {
		match.First = old.Start() // only a prompt was redrawn, or the main screen is out of sight
	}
	firm := int(text.ScreenTop)
	for i := len(text.Lines) - 1; i >= firm; i-- {
		if _, ok := shell.ParseMarker(text.Lines[i]); ok {
			firm = i + 1
		}
	}
	text.Start, text.First = match.First, match.First
	text.End += match.First
	text.ScreenTop += match.First
	v.text, v.lost = text, v.lost || match.Ambiguous
	if !keep || text.Alternate {
		return nil
	}
	if now := ledger.Record(text.Lines, match.First, firm); !now.Equal(old) {
		return v.store.SaveLedger(v.id, now)
	}
	return nil
}

// raw returns lines as they are, from the last look if it has them all.
func (v *view) raw(ctx context.Context, span terminal.Span) (terminal.Text, error) {
	held := v.text
	span.To = min(span.To, held.End)
	text := held
	text.First = held.Start
	text.Fill(span, func(n int64) string { return held.Lines[n-held.Start] })
	if text.First = held.First; max(span.From, held.First) >= held.Start || span.Tail && text.Start > held.Start {
		return text, nil
	}
	return v.backend.Read(ctx, v.id, span)
}

// lines returns lines with their secrets masked. All text that leaves the package comes from here.
func (v *view) lines(ctx context.Context, span terminal.Span) (terminal.Text, error) {
	text, err := v.raw(ctx, span)
	if err != nil || !v.settings.Redact || len(text.Lines) == 0 {
		return text, err
	}
	// A secret can start above the lines asked for, or be known only by what follows them.
	end := text.Start + int64(len(text.Lines))
	before, err := v.context(ctx, terminal.Span{To: text.Start, Tail: true}, text.Lines[0])
	if err != nil {
		return text, err
	}
	after, err := v.context(ctx, terminal.Span{From: end, To: terminal.Latest}, text.Last())
	masked := policy.Mask(slices.Concat(before, text.Lines, after), text.Columns)
	text.Lines = masked[len(before) : len(masked)-len(after)]
	return text, err
}

// context returns the neighbours of edge that masking needs, which are usually just one.
func (v *view) context(ctx context.Context, span terminal.Span, edge string) ([]string, error) {
	span.Lines, span.Bytes = 1, 32<<10
	text, err := v.raw(ctx, span)
	if err == nil && (policy.NeedsContext(edge, text.Columns) || policy.NeedsContext(text.Last(), text.Columns)) {
		span.Lines = policy.KeyLines
		text, err = v.raw(ctx, span)
	}
	return text.Lines, err
}

// tail returns the last n lines of the last look, unmasked.
func (v *view) tail(n int) []string { return v.text.Lines[max(len(v.text.Lines)-n, 0):] }

// send types data, and says what that means for the caller if it fails.
func (v *view) send(ctx context.Context, in terminal.Input) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := v.backend.Send(context.WithoutCancel(ctx), v.id, in); err != nil {
		return fmt.Errorf("typing in %s: %w", v.id, err)
	}
	v.typed = true
	return nil
}

func (v *view) press(ctx context.Context, keys string) error {
	return v.send(ctx, terminal.Input{Data: keys})
}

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
