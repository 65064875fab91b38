package host

import (
	"context"
	"errors"
	"io"

	"termpilot/internal/backend/ptyservice"
	"termpilot/terminal"
)

// Attach implements [terminal.Attacher].
func (c *Client) Attach(ctx context.Context, id string, columns, rows int) (terminal.Link, error) {
	l, peer := &link{client: c, id: id}, c.peerOf(id)
	err := l.Resize(columns, rows)
	if errors.Is(err, terminal.ErrGone) { // an exited terminal has no size to change, but can still be shown
		return nil, err
	}
	if l.ReadCloser, err = c.RPC.Stream(ctx, peer.Socket, "attach", ptyservice.Request{ID: id}); err != nil {
		return nil, peer.Explain(ctx, "attach", err)
	}
	return l, nil
}

type link struct {
	io.ReadCloser
	client *Client
	id     string
}

func (l *link) Write(p []byte) (int, error) {
	if err := l.client.Send(context.Background(), l.id, terminal.Input{Data: string(p)}); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (l *link) Resize(columns, rows int) error {
	size := ptyservice.Request{ID: l.id, Columns: columns, Rows: rows}
	return l.client.Call(context.Background(), l.client.peerOf(l.id), callLimit, "resize", size, nil)
}
