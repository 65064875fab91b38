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
	if err != nil {
		return terminal.Text{}, nil, a.explain(ctx, err)
	}
	typist := func(keys string) error {
		ctx := context.WithoutCancel(ctx)
		out, err := c.finish(ctx, keys)
		if keys == "" { // standing down, which is not worth explaining
			return err
		}
		return a.outcome(ctx, out, err)
	}
	p, dump, err := a.parse(out)
	if err != nil {
		_ = typist("")
		return terminal.Text{}, nil, a.explain(ctx, err)
	}
	return p.text(a.server, dump), typist, nil
}
