package control

import (
	"context"
	"errors"

	"termpilot/internal/audit"
	"termpilot/internal/store"
	"termpilot/terminal"
)

// Attach joins the person's own terminal to another. It is the person who acts
// here, so neither the access mode nor hiding stands in the way.
func (c *Controller) Attach(ctx context.Context, id string, columns, rows int) (terminal.Link, error) {
	k := &call{Controller: c}
	k.caller, _ = ctx.Value(callerKey{}).(Caller)
	v, err := k.byID(id)
	if err != nil {
		return nil, err
	}
	attacher, ok := v.backend.(terminal.Attacher)
	if !ok {
		return nil, errors.New("only pty and tmux terminals can be attached to; the others have windows of their own")
	}
	if err := v.peek(ctx); err != nil {
		return nil, err
	}
	if v.holdsClient() {
		return nil, errors.New("that is the terminal you are in")
	}
	if v.reload() == nil && v.record.Temporary {
		if err := v.update(func(r *store.Record) { r.Temporary = false }); err != nil {
			return nil, err
		}
	}
	k.log(audit.Entry{Action: "attach", Terminal: v.id}, nil)
	return attacher.Attach(ctx, v.id, columns, rows)
}
