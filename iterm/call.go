//go:build unix

package iterm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"termpilot/scripts"
	"termpilot/terminal"
)

const (
	// eventLimit is how long iTerm2 may take over one event.
	eventLimit = 6 * time.Second
	// launchLimit allows for iTerm2 starting up.
	launchLimit = 15 * time.Second
	// pingLimit is how long it may take over an event that does nothing.
	pingLimit = 2 * time.Second
	// promptLimit outlasts macOS's permission dialog, which stays for two minutes.
	promptLimit = 130 * time.Second
	// readSlack and actSlack are the time for the rest of a script, besides its slowest event.
	readSlack, actSlack = 2 * time.Second, 6 * time.Second
	// maxTries bounds the reads that are repeated because windows moved under them. Windows that were closed
	// one after another leave iTerm2's list some seconds later at the same pace, and each can spoil a read.
	maxTries = 12
)

// A caller runs scripts. It never kills one that macOS may be asking the person
// about, since that can be stored as a denial, and runs no other meanwhile (see [gate]).
type caller struct {
	run       Runner
	gate      gate
	permitted atomic.Bool // iTerm2 has answered, so macOS should show no permission dialog
}

// call runs a script, each of whose events may take limit. It returns the reply in rows of width fields.
func (c *caller) call(ctx context.Context, script scripts.Script, limit time.Duration, width int, args ...string) ([][]string, error) {
	return c.invoke(ctx, invocation{script: script, limit: limit, args: args}, width)
}

// invoke runs a script, and again if it only reads and windows moved under it. It returns the reply in rows of width fields.
func (c *caller) invoke(ctx context.Context, in invocation, width int) ([][]string, error) {
	if c.run == nil {
		return nil, terminal.Unsent(fmt.Errorf("iTerm2 is %w: it runs only on macOS", terminal.ErrNotInstalled))
	}
	// The separator is random, so that no name or terminal text can hold it.
	in.separator = "x" + rand.Text()
	run := c.fetch
	if in.script.Acts {
		run = c.act
	}
	for tries := 1; ; tries++ {
		reply, err := run(ctx, in)
		if errors.Is(err, errMoved) && !in.script.Acts && tries < maxTries {
			continue
		}
		if err != nil {
			return nil, err
		}
		return parseReply(reply, in.separator, width)
	}
}

// An invocation is one run of a script.
type invocation struct {
	script    scripts.Script
	separator string
	limit     time.Duration // for each event
	args, env []string
}

// runFor runs a script, and kills it if it has not ended by itself after lifetime.
func (c *caller) runFor(lifetime time.Duration, in invocation, lock *os.File) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lifetime)
	defer cancel()
	args := append([]string{in.separator, strconv.Itoa(int(in.limit.Seconds()))}, in.args...)
	reply, err := c.run(ctx, Program{Source: in.script.Source, Args: args, Env: in.env, Lock: lock})
	killed := err != nil && ctx.Err() != nil
	if killed {
		err = &ScriptError{Number: timedOut}
	}
	if in.script != scripts.Ping && (err == nil || killed || errorNumber(err) == denied) {
		c.permitted.Store(err == nil)
	}
	return reply, err
}

// act runs a script that changes something. It waits for that even if ctx ends, since the caller must learn whether it happened.
func (c *caller) act(ctx context.Context, in invocation) (string, error) {
	err := cmp.Or(ctx.Err(), c.gate.check(ctx))
	if err == nil && !c.permitted.Load() {
		// An action that sat behind the permission dialog would happen minutes after its caller gave up.
		mayLaunch := in.script == scripts.Open && in.args[0] == string(terminal.Window)
		_, err = c.fetch(ctx, invocation{scripts.Probe, in.separator, in.limit, []string{wordIf(mayLaunch, "launch")}, nil})
	}
	if err != nil {
		return "", terminal.Unsent(err)
	}
	reply, err := c.runFor(in.limit+actSlack, in, nil)
	return reply, explain(in.script, err)
}

// An outcome is what became of a script.
type outcome struct {
	reply string
	err   error
}

// fetch runs a script that changes nothing. If that is overdue, fetch says why and leaves it running.
func (c *caller) fetch(ctx context.Context, in invocation) (string, error) {
	var lock *os.File
	patience, err := in.limit+readSlack, cmp.Or(ctx.Err(), c.gate.check(ctx))
	if err == nil && !c.permitted.Load() {
		lock, err = c.gate.hold(ctx, in.limit)
		patience, in.limit = in.limit, promptLimit
	}
	if err != nil {
		return "", err
	}
	verdict := make(chan outcome, 1)
	go c.supervise(in, lock, patience, verdict)
	select {
	case o := <-verdict:
		return o.reply, o.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// supervise sees a script through to its end, and gives one verdict on it: its outcome, or why it is overdue.
func (c *caller) supervise(in invocation, lock *os.File, patience time.Duration, verdict chan<- outcome) {
	ended := make(chan outcome, 1)
	go func(inherited *os.File) {
		reply, err := c.runFor(promptLimit+actSlack, in, inherited)
		ended <- outcome{reply, explain(in.script, err)}
	}(lock)
	select {
	case o := <-ended:
		release(lock)
		verdict <- o
		return
	case <-time.After(patience):
	}

	if lock == nil { // the person may have reset the permission
		c.permitted.Store(false)
		lock, _ = c.gate.hold(context.Background(), 0) // if another overdue script has it, that serves as well
	}
	defer release(lock)
	why := ErrAwaitingPermission
	ping := invocation{script: scripts.Ping, separator: in.separator, limit: pingLimit}
	if _, err := c.runFor(pingLimit+readSlack, ping, nil); errorNumber(err) == timedOut {
		why = explain(in.script, err)
		release(lock) // there is no dialog to wait for
	}
	verdict <- outcome{err: why}
	<-ended
}

func parseReply(reply, separator string, width int) ([][]string, error) {
	fields := strings.Split(strings.ToValidUTF8(reply, "\uFFFD"), separator)
	last := len(fields) - 1
	if last%width != 0 || strings.TrimSpace(fields[last]) != "" {
		return nil, errors.New("osascript's reply was cut short or garbled")
	}
	return slices.Collect(slices.Chunk(fields[:last], width)), nil
}
