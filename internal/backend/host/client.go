package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/poll"
	"termpilot/internal/problem"
	"termpilot/internal/state/home"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	callLimit  = ptyservice.CallLimit
	startLimit = 10 * time.Second
)

var errNoStart = errors.New("the PTY host did not start in time; see `termpilot host status`, " +
	"and restart this server if termpilot has been upgraded")

type none = ptyservice.None

// Client is the backend for built-in terminals.
type Client struct {
	*ptyservice.Client
	dir     string
	command func() []string
}

// NewClient returns the backend whose host serves in dir. When a terminal is to
// be opened and there is no host, it starts one with the program and arguments that command then gives.
func NewClient(dir string, command func() []string) *Client {
	c := &Client{dir: dir, command: command}
	c.Client = ptyservice.NewClient(dir, c.peerOf)
	return c
}

// Traits implements [terminal.Backend].
func (*Client) Traits() terminal.Traits {
	traits := terminal.Traits{
		Name: pty.Name, WholeID: pty.IDPattern, Marks: !pty.Redraws,
		Spawns: true, TakesArgs: true, KeepsExited: true, Sizes: true, OnlyShell: terminal.OnlyShell,
	}
	if procs.IsMacOS() {
		traits.IfNotPermitted = ifNotPermitted
	}
	return traits
}

// macOS holds the client that first started the host responsible for all its terminals. If
// an upgrade deletes that program, protected folders are closed to them, and nobody is asked.
const ifNotPermitted = "If macOS is refusing a folder such as Documents or Desktop, the person can run `termpilot host stop`, " +
	"which ends all built-in terminals. New ones then get the permissions of the client that opens them."

// peer returns the host that speaks a protocol, whether or not there is one.
func (c *Client) peer(protocol string) ptyservice.Peer {
	return ptyservice.Peer{
		Socket: address(c.dir, protocol), IsAlive: func() bool { return isAlive(c.dir, protocol) }, Explain: explain,
		Name: "another PTY host", Upgrade: UpgradeStep,
	}
}

// explain says what a failed call means for the terminals.
func explain(_ context.Context, _ string, err error) error {
	switch {
	case errors.Is(err, ptyservice.ErrEnded):
		return fmt.Errorf("%w: the PTY host is %w, and its terminals ended with it", err, terminal.ErrNotRunning)
	case errors.Is(err, rpc.ErrDown):
		return terminal.Unsent(errors.New("the PTY host is running and still has its terminals, but its socket has been deleted " +
			"and it has not made another; try again, or end the `termpilot host serve` process and its terminals"))
	case errors.Is(err, rpc.ErrBroken):
		return problem.New(problem.Failed, "the PTY host died or hung during the call, which may have taken effect").
			Then(problem.List, problem.Say("see `termpilot host status`"))
	case terminal.SaysNotPermitted(err.Error()) && procs.IsMacOS():
		return fmt.Errorf("%w. %s", err, strings.TrimSuffix(ifNotPermitted, "."))
	}
	return err
}

// List implements [terminal.Backend]. It never starts a host. Its error names any host of another protocol.
func (c *Client) List(ctx context.Context) ([]terminal.Info, error) {
	return c.ListOf(ctx, callLimit, append(c.others(), c.peer(ptyservice.Protocol))...)
}

// Open implements [terminal.Backend]. It first starts the host, if there is none. The terminal gets this process's environment.
func (c *Client) Open(ctx context.Context, spec terminal.Spec) (info terminal.Info, err error) {
	var exited <-chan error // gets the outcome of the host that this call last started
	isSettled, _ := poll.Until(ctx, startLimit, poll.Every(ptyservice.RetryInterval), func() bool {
		err = c.Call(ctx, c.peer(ptyservice.Protocol), callLimit, "start", pty.NewLaunch(spec), &info)
		switch {
		case !errors.Is(err, ptyservice.ErrEnded):
			return true
		case exited == nil:
			exited, err = c.startHost()
			return err != nil
		}
		select {
		case err = <-exited: // without an error, it lost the lock to a host that is starting or leaving, so start another
			exited = nil
			return err != nil
		default:
			return false
		}
	})
	if !isSettled {
		return info, cmp.Or(ctx.Err(), errNoStart)
	}
	return info, err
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
