package tmux

import (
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

	"termpilot/internal/problem"
	"termpilot/terminal"
)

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

var errNoServer = problem.Wrap("a tmux server is %w", terminal.ErrNotRunning).Then(problem.Say("%s, which starts a private one", problem.Open))

// errHungUp does not show that the server has ended: a newer server does the same to an older client.
var errHungUp = errors.New("the tmux server hung up; if it is still running, the first tmux on termpilot's PATH is probably older than it")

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
