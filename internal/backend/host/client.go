package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/problem"
	"termpilot/internal/state/home"
	"termpilot/terminal"
)

const (
	callLimit  = 5 * time.Second
	sendLimit  = 30 * time.Second // a program may read its input slowly
	startLimit = 10 * time.Second
	// listenLimit is how long a live host may be without its socket: starting, leaving, or making it again.
	listenLimit = 3 * checkInterval
)

// Client is the backend for built-in terminals.
type Client struct {
	dir     string
	command func() []string
	rpc     *rpc.Client
}

// NewClient returns the backend whose host serves in dir. When a terminal is to
// be opened and there is no host, it starts one with the program and arguments that command then gives.
func NewClient(dir string, command func() []string) *Client {
	private := func() error { return home.CheckPrivate(dir) }
	return &Client{dir: dir, command: command, rpc: rpc.NewClient(address(dir), protocol, private)}
}

// Traits implements [terminal.Backend].
func (*Client) Traits() terminal.Traits {
	return terminal.Traits{
		Name: pty.Name, WholeID: pty.IDPattern, Numbered: true, Marks: !pty.Redraws, Redraws: pty.Redraws,
		Spawns: true, TakesArgs: true, KeepsExited: true, Sizes: true, OnlyShell: terminal.OnlyShell,
	}
}

var errNoSocket = terminal.Unsent(errors.New("the PTY host is running and still has its terminals, but its socket has been deleted " +
	"and it has not made another; try again, or end the `termpilot host serve` process and its terminals"))

// call is [rpc.Client.Call], except that it fails with [rpc.ErrDown] only if no host is alive.
func (c *Client) call(ctx context.Context, limit time.Duration, method string, in, out any) error {
	for start := time.Now(); time.Since(start) < listenLimit; time.Sleep(3 * time.Millisecond) {
		if err := c.rpc.Call(ctx, limit, method, in, out); !errors.Is(err, rpc.ErrDown) || !isLocked(c.dir) {
			return err
		}
	}
	return errNoSocket
}

// explain says what a failed call means for the terminals.
func explain(err error) error {
	switch {
	case errors.Is(err, rpc.ErrDown):
		return terminal.Unsent(fmt.Errorf("%w: the PTY host is %w, and its terminals ended with it", terminal.ErrGone, terminal.ErrNotRunning))
	case errors.Is(err, terminal.ErrGone):
		return terminal.Unsent(err)
	case errors.Is(err, rpc.ErrBroken):
		return problem.New(problem.Failed, "the PTY host died or hung during the call, which may have taken effect").
			Then(problem.List, problem.Say("see `termpilot host status`"))
	case errors.Is(err, rpc.ErrVersion):
		return terminal.Unsent(fmt.Errorf("the running PTY host cannot be used: %w. Its terminals have been left alone; "+
			"when they can be spared, run `termpilot host stop`", err))
	}
	return err
}

// List implements [terminal.Backend]. It never starts a host.
func (c *Client) List(ctx context.Context) (infos []terminal.Info, err error) {
	if err = c.call(ctx, callLimit, "list", none{}, &infos); errors.Is(err, rpc.ErrDown) {
		return nil, nil
	}
	return infos, explain(err)
}

// Read implements [terminal.Backend].
func (c *Client) Read(ctx context.Context, id string, span terminal.Span) (terminal.Text, error) {
	return c.ReadChanged(ctx, id, span, 0, 0)
}

// Send implements [terminal.Backend].
func (c *Client) Send(ctx context.Context, id string, in terminal.Input) error {
	return explain(c.call(ctx, sendLimit, "send", pty.Typing(id, in), nil))
}

// Close implements [terminal.Backend].
func (c *Client) Close(ctx context.Context, id string) error {
	return explain(c.call(ctx, callLimit, "close", pty.Request{ID: id}, nil))
}

// ReadChanged implements [terminal.Waker].
func (c *Client) ReadChanged(ctx context.Context, id string, span terminal.Span, revision uint64, limit time.Duration) (text terminal.Text, err error) {
	err = c.call(ctx, limit+callLimit, "read", pty.Request{ID: id, Span: span, Revision: revision, Limit: limit}, &text)
	return text, explain(err)
}

// Open implements [terminal.Backend]. It first starts the host, if there is none. The terminal gets this process's environment.
func (c *Client) Open(ctx context.Context, spec terminal.Spec) (info terminal.Info, err error) {
	var exited <-chan error // of the host that this call last started
	for deadline := time.Now().Add(startLimit); time.Now().Before(deadline); time.Sleep(3 * time.Millisecond) {
		if err = c.call(ctx, callLimit, "start", pty.NewLaunch(spec), &info); !errors.Is(err, rpc.ErrDown) {
			return info, explain(err)
		}
		if exited != nil {
			select {
			case err := <-exited: // without an error, it lost the lock to one that is starting or leaving
				if err != nil {
					return info, err
				}
			default:
				continue
			}
		}
		if exited, err = c.startHost(); err != nil {
			return info, err
		}
	}
	return info, errors.New("the PTY host did not start in time; see `termpilot host status`")
}

func (c *Client) startHost() (<-chan error, error) {
	if err := home.MakePrivate(c.dir); err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	command := c.command()
	cmd, err := startDetached(func() *exec.Cmd {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Stderr = "/", &complaint
		return cmd
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start the PTY host: %w; if termpilot was removed or moved, restart this server", err)
	}
	exited := make(chan error, 1)
	go func() { // reaps the host, if it ends before we do
		err := cmd.Wait()
		if err != nil {
			err = fmt.Errorf("the PTY host failed to start (%w): %.500s", err, strings.TrimSpace(complaint.String()))
		}
		exited <- err
	}()
	return exited, nil
}

// Status describes the host, of whatever release it is.
func (c *Client) Status(ctx context.Context) (Status, error) {
	status := Status{Socket: address(c.dir)}
	if err := c.call(ctx, callLimit, "status", none{}, &status); !errors.Is(err, rpc.ErrDown) {
		return status, explain(err)
	}
	return status, nil
}

// Stop ends the host and all its terminals, and returns what it was.
func (c *Client) Stop(ctx context.Context) (Status, error) {
	was, err := c.Status(ctx)
	if err != nil || !was.Running {
		return was, err
	}
	if err := c.call(ctx, callLimit, "stop", none{}, nil); err != nil && !errors.Is(err, rpc.ErrDown) {
		return was, explain(err)
	}
	for deadline := time.Now().Add(callLimit); time.Now().Before(deadline); time.Sleep(3 * time.Millisecond) {
		if now, err := c.Status(ctx); err == nil && now.PID != was.PID {
			return was, nil
		}
	}
	return was, fmt.Errorf("the PTY host, process %d, has not ended", was.PID)
}

// Attach implements [terminal.Attacher].
func (c *Client) Attach(ctx context.Context, id string, columns, rows int) (terminal.Link, error) {
	l := &link{client: c, id: id}
	_ = l.Resize(columns, rows) // an exited terminal has no size to change, and can still be shown
	var err error
	if l.ReadCloser, err = c.rpc.Stream(ctx, "attach", pty.Request{ID: id}); err != nil {
		return nil, explain(err)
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
	return explain(l.client.call(context.Background(), callLimit, "resize", pty.Request{ID: l.id, Columns: columns, Rows: rows}, nil))
}
