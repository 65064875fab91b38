package ptyservice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"termpilot/internal/backend/rpc"
	"termpilot/internal/poll"
	"termpilot/terminal"
)

const (
	// CallLimit is how long a call may take, unless it is one that waits.
	CallLimit = 5 * time.Second
	sendLimit = 30 * time.Second // a program may read its input slowly
	// listenLimit is how long a live server may be without its socket: starting, leaving, or making it again.
	listenLimit = 3 * CheckInterval
	// RetryInterval is the pause between two attempts to reach a server.
	RetryInterval = 3 * time.Millisecond
)

// ErrEnded means that the server's process has ended, and its terminals with it. It is a [terminal.ErrGone].
var ErrEnded = fmt.Errorf("%w", terminal.ErrGone)

// A Peer is a process that runs a [Server], as a client knows it.
type Peer struct {
	Socket string
	// Name and Upgrade go in the sentence about a peer of another protocol: what it is, and what the person should do.
	Name, Upgrade string
	// IsAlive reports whether the process may still be running, whether or not it is listening.
	IsAlive func() bool
	// EndsWithShell is set for a process that exits when its shell does, so that a call may be cut off with nothing wrong.
	EndsWithShell bool
	// Explain words the error of a call. [rpc.ErrDown] means that the process is alive, but has no socket.
	Explain func(ctx context.Context, call string, err error) error
}

// A Client has those methods of a [terminal.Backend] that take an id, and is a [terminal.Stream].
type Client struct {
	RPC    *rpc.Client
	peerOf func(id string) Peer
}

// NewClient returns a client for the servers whose sockets are in dir. peerOf says which of them would have a terminal.
func NewClient(dir string, peerOf func(id string) Peer) *Client {
	return &Client{RPC: rpc.NewClient(dir, Protocol), peerOf: peerOf}
}

// Call makes one call. It waits for a peer that is alive but not listening, and never repeats a send that may have arrived.
func (c *Client) Call(ctx context.Context, peer Peer, limit time.Duration, call string, in, out any) (err error) {
	_, cancelled := poll.Until(ctx, min(limit, listenLimit), poll.Every(RetryInterval), func() bool {
		err = c.RPC.Call(ctx, peer.Socket, limit, call, in, out)
		mayRepeat := errors.Is(err, rpc.ErrDown) || errors.Is(err, rpc.ErrBroken) && peer.EndsWithShell && call != "send"
		if mayRepeat && !peer.IsAlive() {
			err, mayRepeat = ErrEnded, false
		}
		return !mayRepeat
	})
	switch err = cmp.Or(cancelled, err); {
	case err == nil:
		return nil
	case errors.Is(err, rpc.ErrVersion):
		status := Status{Version: "unknown"}
		_ = c.RPC.Call(ctx, peer.Socket, limit, "status", None{}, &status) // not every release's wrapper answers this
		const sentence = "%s (version %.40s) %w: %w. %s"
		return terminal.Unsent(fmt.Errorf(sentence, peer.Name, status.Version, terminal.ErrLeftRunning, err, peer.Upgrade))
	case errors.Is(err, terminal.ErrGone):
		err = terminal.Unsent(err)
	}
	return peer.Explain(ctx, call, err)
}

// ListOf asks peers for their terminals, all at once. If some fail, it returns the others' terminals along with the error.
func (c *Client) ListOf(ctx context.Context, limit time.Duration, peers ...Peer) ([]terminal.Info, error) {
	infos, errs := make([][]terminal.Info, len(peers)), make([]error, len(peers))
	var calls sync.WaitGroup
	for i, peer := range peers {
		calls.Go(func() { errs[i] = c.Call(ctx, peer, limit, "list", None{}, &infos[i]) })
	}
	calls.Wait()
	errs = slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, terminal.ErrGone) })
	return slices.Concat(infos...), errors.Join(errs...)
}

// Read implements [terminal.Backend].
func (c *Client) Read(ctx context.Context, id string, span terminal.Span) (terminal.Text, error) {
	return c.ReadChanged(ctx, id, span, 0, 0)
}

// ReadChanged implements [terminal.Stream].
func (c *Client) ReadChanged(ctx context.Context, id string, span terminal.Span, rev uint64, limit time.Duration) (terminal.Text, error) {
	var page Page
	err := c.Call(ctx, c.peerOf(id), limit+CallLimit, "read", Request{ID: id, Span: span, Revision: rev, Limit: limit}, &page)
	if page.Joined != "" {
		page.Lines = strings.Split(strings.TrimSuffix(page.Joined, "\n"), "\n")
	}
	return page.Text, err
}

// Send implements [terminal.Backend].
func (c *Client) Send(ctx context.Context, id string, in terminal.Input) error {
	return c.Call(ctx, c.peerOf(id), sendLimit, "send", Request{ID: id, Data: []byte(in.Data), Paste: in.Paste, ByAgent: in.ByAgent}, nil)
}

// Close implements [terminal.Backend].
func (c *Client) Close(ctx context.Context, id string) error {
	return c.Call(ctx, c.peerOf(id), CallLimit, "close", Request{ID: id}, nil)
}
