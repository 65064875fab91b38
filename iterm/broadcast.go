//go:build unix

package iterm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/shell/keys"
	"termpilot/internal/state/home"
	"termpilot/procs"
	"termpilot/terminal"
)

// Broadcast Input copies what AppleScript types to other sessions of the same window, and AppleScript cannot ask whether it is on.
// So termpilot types one key, and sees where it goes. Most ttys pause their output at Ctrl-S, which is exact, and which their programs
// never see. The other ttys would pass that key on, so they must first be ruled out with a backtick.

const (
	// arrivalTime is how long a key may take to reach a program, and its echo to reach the screen.
	arrivalTime = 100 * time.Millisecond
	// flowLimit is how long a tty that is not paused may take to pass a byte on, even in a flood.
	flowLimit = time.Second
)

// A trial finds out whether keys for one session reach others.
type trial struct {
	scripts *scriptTransport
	target  terminal.Info
	// pausable has the ttys of the window's other sessions that Ctrl-S would pause, and neighbours has the rest of those sessions.
	pausable   []uint64
	neighbours []*neighbour
}

// CheckNotBroadcast implements [terminal.Broadcaster].
func (b *Backend) CheckNotBroadcast(ctx context.Context, id string) error {
	listed, err := b.scripts.list(ctx)
	if err != nil {
		return goneIfAbsent(err)
	}
	i := slices.IndexFunc(listed, func(info terminal.Info) bool { return info.ID == id })
	if i < 0 {
		return terminal.ErrGone
	}
	t := &trial{scripts: b.scripts, target: listed[i]}
	others := slices.DeleteFunc(listed, func(info terminal.Info) bool { return info.Window != t.target.Window || info.ID == id })
	if len(others) == 0 {
		return nil
	}
	// Two trials at once would each see the other's keys.
	dir := b.link.options.Dir
	_ = os.MkdirAll(dir, 0o700) // if that fails, so does the lock
	lock, err := home.OpenLocked(ctx, filepath.Join(dir, "broadcast.lock"), os.O_RDWR|os.O_CREATE, queueLimit)
	if err != nil {
		return terminal.Unsent(fmt.Errorf("cannot check for Broadcast Input: %w", err))
	}
	defer lock.Close()
	return t.run(context.WithoutCancel(ctx), others) // a key must be undone
}

func (t *trial) run(ctx context.Context, others []terminal.Info) error {
	for _, info := range others {
		tty := procs.Native{}.Device(info.TTY)
		if t.canTryPausing(tty) {
			t.pausable = append(t.pausable, tty)
		} else if err := t.addNeighbour(info, tty); err != nil {
			return err
		}
	}
	if err := t.tryBacktick(ctx); err != nil {
		return err
	}
	return t.tryPausing(ctx)
}

// canTryPausing reports whether Ctrl-S would pause another session's tty, and can be kept from the target, which takes a tty too.
func (t *trial) canTryPausing(tty uint64) bool { return t.target.TTY != "" && procs.CanBePaused(tty) }

// tryPausing types Ctrl-S. It fails if another session is then paused, and Ctrl-Q resumes it. The person may have paused one too.
func (t *trial) tryPausing(ctx context.Context) error {
	for _, n := range t.neighbours { // its job may have ended or begun during the trial with a backtick
		if t.canTryPausing(n.tty) {
			t.pausable = append(t.pausable, n.tty)
		}
	}
	if len(t.pausable) == 0 {
		return nil
	}
	err := t.pressUnseen(ctx, keys.CtrlS)
	var watches []<-chan struct{}
	for _, tty := range t.pausable {
		watches = append(watches, procs.WatchOutput(tty))
	}
	if paused := stillPaused(watches); len(paused) > 0 {
		if err = t.pressUnseen(ctx, keys.CtrlQ); len(stillPaused(paused)) < len(paused) {
			return errBroadcast(t.target.ID)
		}
	}
	hasChanged := func(tty uint64) bool {
		_, isThere := procs.Native{}.Modes(tty)
		return isThere && !procs.CanBePaused(tty)
	}
	if err == nil && slices.ContainsFunc(t.pausable, hasChanged) {
		return errMayBroadcast(t.target.ID, "is starting or ending a program")
	}
	return err
}

// stillPaused waits for the channels from [procs.WatchOutput], and returns those that have not been closed in time.
func stillPaused(watches []<-chan struct{}) (paused []<-chan struct{}) {
	deadline := time.Now().Add(flowLimit)
	for _, flows := range watches {
		select {
		case <-flows:
		case <-time.After(max(time.Until(deadline), time.Millisecond)):
			paused = append(paused, flows)
		}
	}
	return paused
}

// pressUnseen types a key into the target, whose tty is made to drop it.
func (t *trial) pressUnseen(ctx context.Context, key string) error {
	undo, err := procs.DropKey(procs.Native{}.Device(t.target.TTY), key[0])
	if err != nil {
		return fmt.Errorf("cannot check for Broadcast Input: %w", err)
	}
	defer undo()
	return t.press(ctx, key)
}

// press types a key into the target, and gives it time to arrive.
func (t *trial) press(ctx context.Context, key string) error {
	defer time.Sleep(arrivalTime)
	return t.scripts.send(ctx, SessionID(t.target.ID), key)
}

const turnOnAPI = "turn on iTerm2's Settings > General > Magic > Enable Python API, through which nothing is broadcast"

func errBroadcast(id string) error {
	return problem.New(problem.Busy, "keys for %s %w, since iTerm2's Broadcast Input is on", problem.ID(id), terminal.ErrBroadcast).
		Then(problem.Say("ask the person to turn that off or to "+turnOnAPI), problem.Open)
}

// errMayBroadcast is the refusal if no trial is possible. why says what another session does that prevents it.
func errMayBroadcast(id, why string) error {
	const format = "if iTerm2's Broadcast Input is on, keys for %s %w. That cannot be checked while another in its window %s"
	return terminal.Unsent(problem.New(problem.Busy, format, problem.ID(id), terminal.ErrBroadcast, why).
		Then(problem.Say("try again later"), problem.Say("ask the person to "+turnOnAPI)))
}
