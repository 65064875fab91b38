package tmux

import (
	"context"
	"crypto/rand"
	"slices"

	"termpilot/terminal"
)

// Prime implements [terminal.Primer]. Starting a client takes longer than all
// that it does, so one client reads the pane and then waits for keys on its input.
func (b *Backend) Prime(ctx context.Context, id string) (terminal.Text, terminal.Typist, error) {
	a, err := b.parseID(id)
	if err != nil {
		return terminal.Text{}, nil, err
	}
	end := rand.Text() // of the text, which cannot foresee it
	commands := slices.Concat(a.reading(), []command{{"display-message", "-p", end}}, a.typing(false))
	var out string
	c, err := a.server.start(context.WithoutCancel(ctx), invocation{}, commands...)
	if err == nil {
		out, err = c.readTo(ctx, end)
	}
	if out, err = orGone(out, err); err != nil {
		return terminal.Text{}, nil, err
	}
	typist := func(keys string) error {
		_, err := orGone(c.finish(context.WithoutCancel(ctx), keys))
		return err
	}
	p, dump, err := a.parse(out, nil)
	if err != nil {
		_ = typist("")
		return terminal.Text{}, nil, err
	}
	return p.text(a.server, dump), typist, nil
}
