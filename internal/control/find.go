package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/problem"
	"termpilot/terminal"
)

var idPattern = regexp.MustCompile(`^[a-z]+-[a-z0-9-]{1,80}$`)

func errGone(ref string) error {
	if idPattern.MatchString(ref) {
		return problem.Wrap("%w: %s is unknown or has been closed", terminal.ErrGone, problem.ID(ref))
	}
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

// findToEnd returns a view of a terminal that is to be stopped or closed, if allowed says that it may be.
// Where reading means a whole dump it does without, since a flood may have made that slow.
func (k *call) findToEnd(ctx context.Context, id string, allowed func(*view, context.Context) error) (*view, error) {
	v, err := k.byID(id)
	if err != nil {
		return nil, err
	}
	if !v.traits.Numbered {
		views, _ := k.surveyAll(ctx, []terminal.Backend{v.backend})
		// A terminal with no tty, or with a command unaccounted for, is known only by its text.
		if i := slices.IndexFunc(views, func(u *view) bool { return u.id == v.id && u.state() != terminal.Unknown }); i >= 0 {
			return views[i], cmp.Or(views[i].checkVisible(ctx), allowed(views[i], ctx))
		}
	}
	if err := v.load(ctx); err != nil {
		return nil, err
	}
	return v, allowed(v, ctx)
}

// load fills the view. A hidden terminal fails exactly as one that never existed.
func (v *view) load(ctx context.Context) (err error) {
	if v.record, err = v.store.Load(v.id); err != nil {
		return err
	}
	if err = v.look(ctx); err != nil {
		if errors.Is(err, terminal.ErrGone) {
			v.store.RemoveLocks(v.id)
		}
		return err
	}
	v.inspect()
	return v.checkVisible(ctx)
}
