//go:build unix

package tmux

import (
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

	"termpilot/internal/problem"
	"termpilot/terminal"
)

const commandLimit = 5 * time.Second

var errNoServer = problem.Wrap("a tmux server is %w", terminal.ErrNotRunning).
	Then(problem.Say("%s, which starts a private one", problem.Open))

var errNoReply = errors.New("the tmux server is not responding; the call may still take effect")

// errHungUp does not show that the server has ended: a newer server does the same to an older client.
var errHungUp = errors.New("the tmux server hung up; if it is still running, every tmux that termpilot can find is probably older than it")

// A command is one tmux command and its arguments, each taken literally.
type command []string

// An invocation is what a client gets besides its commands.
type invocation struct {
	stdin  string
	dir    string
	starts bool // it may start the server
}

// run runs commands in one tmux client, and returns what they printed, even if one then failed.
func (s server) run(ctx context.Context, with invocation, commands ...command) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandLimit, errNoReply)
	defer cancel()
	program, err := s.program()
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(s.socket); errors.Is(err, fs.ErrNotExist) && !with.starts {
		return "", errNoServer
	}
	out, err := s.runWith(ctx, program, with, commands...)
	if errors.Is(err, errHungUp) && s.changeProgram(ctx, program) {
		return s.run(ctx, with, commands...)
	}
	return out, err
}

func (s server) runWith(ctx context.Context, program string, with invocation, commands ...command) (string, error) {
	var stderr strings.Builder
	cmd := s.prepare(ctx, program, commands...)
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
	case strings.HasPrefix(message, "invalid option: termpilot-"):
		return string(out), refusal(strings.TrimPrefix(message, "invalid option: "))
	case strings.HasPrefix(message, "can't find"), strings.HasPrefix(message, "no current target"):
		return string(out), terminal.ErrGone
	case strings.HasPrefix(message, "no server running"),
		strings.HasPrefix(message, "error connecting") && strings.Contains(message, "No such file"):
		return "", errNoServer
	case strings.HasPrefix(message, "server exited"), strings.HasPrefix(message, "lost server"),
		strings.HasPrefix(message, "protocol version mismatch"):
		return "", errHungUp
	default:
		return string(out), fmt.Errorf("tmux %s: %w: %.300s", commands[0][0], err, message)
	}
}

// prepare returns a tmux client that runs commands in order. -u keeps it from
// turning tabs and all that is not ASCII into "_" where there is no locale.
func (s server) prepare(ctx context.Context, program string, commands ...command) *exec.Cmd {
	args := []string{"-u", "-S", s.socket}
	if s.ours {
		args = append(args, "-f", os.DevNull)
	}
	for i, c := range commands {
		// Before 3.4, the server never frees a semicolon that is an argument by itself. So it goes on the one before, where it can.
		if last := &args[len(args)-1]; i > 0 && *last != "" && strings.TrimRight(*last, `\;`) == *last {
			*last += ";"
		} else if i > 0 {
			args = append(args, ";")
		}
		for _, arg := range c {
			if rest, ok := strings.CutSuffix(arg, ";"); ok {
				arg = rest + `\;` // or it would end the command
			}
			args = append(args, arg)
		}
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.WaitDelay = terminal.Environ(nil), time.Second
	return cmd
}
