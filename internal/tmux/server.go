package tmux

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"termpilot/terminal"
)

const commandLimit = 5 * time.Second

// A server is one tmux server, which may or may not be running.
type server struct {
	letter string // stands for it in ids
	socket string
	ours   bool
}

// usersSocket returns the socket that the person's own tmux command would use.
func usersSocket() string {
	if socket, _, _ := strings.Cut(os.Getenv("TMUX"), ","); socket != "" {
		return socket
	}
	return filepath.Join(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"), fmt.Sprint("tmux-", os.Getuid()), "default")
}

// lastFound spares each call a walk along PATH.
var lastFound atomic.Pointer[string]

func findTmux() (string, error) {
	if path := lastFound.Load(); path != nil {
		if _, err := os.Stat(*path); err == nil {
			return *path, nil
		}
	}
	path, err := terminal.FindProgram("tmux")
	if err != nil {
		return "", fmt.Errorf("tmux is %w", terminal.ErrNotInstalled)
	}
	lastFound.Store(&path)
	return path, nil
}

var errNoServer = fmt.Errorf("a tmux server is %w; open_terminal starts a private one", terminal.ErrNotRunning)

// A command is one tmux command and its arguments, each taken literally.
type command []string

// prepare returns a tmux client that runs commands in order. -u keeps it from
// turning tabs and all that is not ASCII into "_" where there is no locale.
func (s server) prepare(ctx context.Context, commands ...command) (*exec.Cmd, error) {
	tmux, err := findTmux()
	if err != nil {
		return nil, err
	}
	args := []string{"-u", "-S", s.socket}
	if s.ours {
		args = append(args, "-f", os.DevNull)
	}
	for i, c := range commands {
		if i > 0 {
			args = append(args, ";")
		}
		for _, arg := range c {
			if rest, ok := strings.CutSuffix(arg, ";"); ok {
				arg = rest + `\;` // or it would end the command
			}
			args = append(args, arg)
		}
	}
	cmd := exec.CommandContext(ctx, tmux, args...)
	cmd.Env, cmd.WaitDelay = terminal.Environ(nil), time.Second
	return cmd, nil
}

// An invocation is what a client gets besides its commands.
type invocation struct {
	stdin  string
	dir    string
	starts bool // it may start the server
}

func (s server) run(ctx context.Context, with invocation, commands ...command) (string, error) {
	limited, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	cmd, err := s.prepare(limited, commands...)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(s.socket); err != nil && !with.starts {
		return "", errNoServer
	}
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = with.dir, &stdout, &stderr
	if with.stdin != "" {
		cmd.Stdin = strings.NewReader(with.stdin)
	}
	err = cmd.Run()
	switch message := strings.TrimSpace(stderr.String()); {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return "", errors.New("the tmux server is not responding; the call may still take effect")
	case strings.HasPrefix(message, "can't find"), strings.HasPrefix(message, "no current target"):
		return "", terminal.ErrGone
	case strings.HasPrefix(message, "no server running"), strings.HasPrefix(message, "error connecting"):
		return "", errNoServer
	case strings.HasPrefix(message, "server exited"), strings.HasPrefix(message, "lost server"):
		return "", fmt.Errorf("the tmux server is %w: it ended during the call", terminal.ErrNotRunning)
	default:
		return "", fmt.Errorf("tmux %s: %w: %.300s", commands[0][0], err, message)
	}
}
