package control

import (
	"context"
	"errors"

	"termpilot/internal/output"
	"termpilot/internal/session"
	"termpilot/internal/session/lifecycle"
	"termpilot/terminal"
)

// Attach joins the person's own terminal to another. It is the person who acts
// here, so neither the access mode nor hiding stands in the way.
func (c *Controller) Attach(ctx context.Context, id string, columns, rows int) (terminal.Link, error) {
	guard := c.policy.AdmitPerson()
	defer guard.End()
	s, err := guard.Call().ByID(id)
	if err != nil {
		return nil, err
	}
	attacher, ok := s.Backend.(terminal.Attacher)
	if !ok {
		return nil, errors.New("only pty and tmux terminals can be attached to; the others have windows of their own")
	}
	if err := s.Read(ctx, output.Reading{IsTransient: true}); err != nil {
		return nil, err
	}
	if guard.IsSelf(s) {
		return nil, errors.New("that is the terminal you are in")
	}
	if err := lifecycle.Keep(s); err != nil {
		return nil, err
	}
	c.policy.NewAction(callerOf(ctx).Name, "attach", s.ID).Finish(nil, session.NotTyped)
	return attacher.Attach(ctx, s.ID, columns, rows)
}
