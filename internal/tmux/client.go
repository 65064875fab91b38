package tmux

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"

	"termpilot/terminal"
)

const commandLimit = 5 * time.Second

// A client is one tmux process, and the commands that it was started with.
type client struct {
	cmd    *exec.Cmd
	first  string // command, to name it by
	stdin  io.WriteCloser
	stdout io.ReadCloser
	lines  *bufio.Reader
	stderr bytes.Buffer
}

// An invocation is what a client gets besides its commands.
type invocation struct {
	stdin  string
	dir    string
	starts bool // it may start the server
}

// run runs commands, and returns what they printed.
func (s server) run(ctx context.Context, with invocation, commands ...command) (string, error) {
	c, err := s.start(ctx, with, commands...)
	if err != nil {
		return "", err
	}
	return c.finish(ctx, with.stdin)
}

// start starts a client, which the caller must finish.
func (s server) start(ctx context.Context, with invocation, commands ...command) (*client, error) {
	cmd, err := s.prepare(ctx, commands...)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(s.socket); errors.Is(err, fs.ErrNotExist) && !with.starts {
		return nil, errNoServer
	}
	c := &client{cmd: cmd, first: commands[0][0]}
	cmd.Dir, cmd.Stderr = with.dir, &c.stderr
	if c.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if c.stdout, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	c.lines = bufio.NewReader(c.stdout)
	return c, cmd.Start()
}

// limit bounds a wait on the client. Its pipes must be closed too, since the server has copies of them.
func (c *client) limit(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandLimit, errors.New("the tmux server is not responding; the call may still take effect"))
	spare := context.AfterFunc(ctx, func() {
		_ = errors.Join(c.cmd.Process.Kill(), c.stdin.Close(), c.stdout.Close()) // it may have just ended
	})
	return ctx, func() {
		spare()
		cancel()
	}
}

// readTo returns what the client prints before a line. If that never comes, the client is finished.
func (c *client) readTo(ctx context.Context, last string) (string, error) {
	ctx, stop := c.limit(ctx)
	defer stop()
	var text strings.Builder
	for {
		line, err := c.lines.ReadString('\n')
		if err != nil {
			return "", cmp.Or(c.wait(ctx), errGarbled)
		}
		if line == last+"\n" {
			return text.String(), nil
		}
		text.WriteString(line)
	}
}

// finish gives the client its input, and returns the rest of its output once it has ended.
func (c *client) finish(ctx context.Context, stdin string) (string, error) {
	ctx, stop := c.limit(ctx)
	defer stop()
	_, _ = io.WriteString(c.stdin, stdin) // a client that has ended says why
	_ = c.stdin.Close()
	out, err := io.ReadAll(c.lines)
	if failed := c.wait(ctx); failed != nil || err != nil {
		return "", cmp.Or(failed, context.Cause(ctx), err)
	}
	return string(out), nil
}

// wait reaps the client, and explains any failure.
func (c *client) wait(ctx context.Context) error {
	err := c.cmd.Wait()
	switch message := strings.TrimSpace(c.stderr.String()); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case strings.HasPrefix(message, "can't find"), strings.HasPrefix(message, "no current target"):
		return terminal.ErrGone
	case strings.HasPrefix(message, "no server running"),
		strings.HasPrefix(message, "error connecting") && strings.Contains(message, "No such file"):
		return errNoServer
	case strings.HasPrefix(message, "server exited"), strings.HasPrefix(message, "lost server"):
		return errHungUp
	default:
		return fmt.Errorf("tmux %s: %w: %.300s", c.first, err, message)
	}
}
