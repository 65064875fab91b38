//go:build unix

package tmux

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"termpilot/internal/poll"
	"termpilot/procs"
	"termpilot/terminal"
)

// endLimit is how long a server that has stopped answering may take to end.
const endLimit = time.Second

// explain takes an error from commands about the pane, and lets it stand as
// [terminal.ErrGone] only with proof: the pane's own server lacks it, or has
// ended. Under another TMUX_TMPDIR we would be asking the wrong server, or none.
func (a address) explain(ctx context.Context, err error) error {
	notFound := errors.Is(err, terminal.ErrGone)
	switch {
	case !notFound && !terminal.Absent(err) && !errors.Is(err, errHungUp):
		return err
	case notFound && a.serverAnswers(ctx):
		return terminal.ErrGone
	case a.serverEnds(ctx):
		return fmt.Errorf("%w: its tmux server is not running", terminal.ErrGone)
	case errors.Is(err, errHungUp):
		return err
	case errors.Is(err, terminal.ErrNotInstalled):
		return fmt.Errorf("its tmux server (process %d) is running, but there is no tmux on termpilot's PATH to reach it with", a.pid)
	}
	return fmt.Errorf("its tmux server (process %d) is running, but cannot be reached from here; check TMUX and TMUX_TMPDIR", a.pid)
}

// outcome takes the error of a client that was to act on the pane. It is [terminal.ErrUnsent] if that cannot have done anything.
func (a address) outcome(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, refusal(refusedGone)):
		err = terminal.ErrGone
	case errors.Is(err, refusal(refusedScrolling)):
		return errScrolling
	}
	if errors.Is(err, terminal.ErrGone) || terminal.Absent(err) {
		return terminal.Unsent(a.explain(ctx, err))
	}
	return a.explain(ctx, err)
}

// serverAnswers reports whether the server on the socket is the pane's own.
func (a address) serverAnswers(ctx context.Context) bool {
	out, err := a.server.run(ctx, invocation{}, command{"display-message", "-p", "#{pid} #{start_time}"})
	return err == nil && out == fmt.Sprintln(a.pid, a.start)
}

// serverEnds reports whether the pane's server has ended, or does so within endLimit.
func (a address) serverEnds(ctx context.Context) bool {
	ended, _ := poll.Until(ctx, endLimit, poll.Every(10*time.Millisecond), func() bool {
		table := procs.Take(procs.Native{})
		p, found := table.Process(int(a.pid))
		return found && !strings.HasPrefix(p.Name, "tmux") || table.Ended(procs.Process{PID: int(a.pid)})
	})
	return ended
}
