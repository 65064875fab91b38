package tmux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"termpilot/terminal"
)

const commandLimit = 5 * time.Second

// An invocation is what a client gets besides its commands.
type invocation struct {
	stdin  string
	dir    string
	starts bool // it may start the server
}

// run runs commands in one tmux client, and returns what they printed.
func (s server) run(ctx context.Context, with invocation, commands ...command) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandLimit, errors.New("the tmux server is not responding; the call may still take effect"))
	defer cancel()
	cmd, err := s.prepare(ctx, commands...)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(s.socket); errors.Is(err, fs.ErrNotExist) && !with.starts {
		return "", errNoServer
	}
	var stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = with.dir, strings.NewReader(with.stdin), &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	// Killing the client does not close its output: the server has a copy of the pipe.
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()
	out, err := io.ReadAll(stdout)
	err = cmp.Or(cmd.Wait(), err)
	switch message := strings.TrimSpace(stderr.String()); {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case strings.HasPrefix(message, "can't find"), strings.HasPrefix(message, "no current target"):
		return "", terminal.ErrGone
	case strings.HasPrefix(message, "no server running"),
		strings.HasPrefix(message, "error connecting") && strings.Contains(message, "No such file"):
		return "", errNoServer
	case strings.HasPrefix(message, "server exited"), strings.HasPrefix(message, "lost server"):
		return "", errHungUp
	default:
		return "", fmt.Errorf("tmux %s: %w: %.300s", commands[0][0], err, message)
	}
}
