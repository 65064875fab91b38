package iterm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
	// promptLimit outlasts macOS's permission prompt, which stays for two minutes.
	promptLimit = 130 * time.Second
	// launchLimit allows for iTerm2 starting up.
	launchLimit = 15 * time.Second
	// scriptSlack is the time for the rest of a script, after which osascript is killed.
	scriptSlack = 6 * time.Second
	// maxTries bounds the reads that are repeated because windows moved under them.
	maxTries = 3
)

// A caller runs scripts without ever killing the one that macOS is asking the
// person about, since that can be stored as a denial.
type caller struct {
	run       Runner
	permitted atomic.Bool // iTerm2 has answered, so macOS will show no permission dialog
	prompting atomic.Bool // a harmless script is waiting for as long as that dialog may stay open
}

// call runs a script, and returns its reply in rows of width fields.
func (c *caller) call(ctx context.Context, script scripts.Script, width int, args ...string) ([][]string, error) {
	if c.run == nil {
		return nil, terminal.Unsent(fmt.Errorf("iTerm2 is %w: it runs only on macOS", terminal.ErrNotInstalled))
	}
	limit, launch := eventLimit, ""
	if script == scripts.Open && args[0] == string(terminal.Window) {
		limit, launch = launchLimit, "launch"
	}
	if script.Acts && !c.permitted.Load() {
		// An action that sat behind the permission dialog would happen minutes after its caller gave up.
		if _, err := c.try(ctx, scripts.Probe, limit, []string{"probe", launch}); err != nil {
			return nil, terminal.Unsent(err)
		}
	}
	// The separator is random, so that no name or terminal text can hold it.
	separator := "x" + rand.Text()
	for tries := 1; ; tries++ {
		reply, err := c.try(ctx, script, limit, append([]string{separator}, args...))
		if errors.Is(err, errMoved) && !script.Acts && tries < maxTries {
			continue
		}
		if err != nil {
			return nil, err
		}
		return parseReply(reply, separator, width)
	}
}

// try runs a script once. The time limit goes in as its second argument.
func (c *caller) try(ctx context.Context, script scripts.Script, limit time.Duration, args []string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	mayPrompt := !script.Acts && !c.permitted.Load()
	patience := limit + scriptSlack
	outwaits := mayPrompt && c.prompting.CompareAndSwap(false, true)
	if outwaits {
		patience, limit = limit, promptLimit
	}

	type result struct {
		reply string
		err   error
	}
	done := make(chan result, 1)
	go func() {
		// The script ends by its own time limit; killing it is the last resort.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit+scriptSlack)
		defer cancel()
		reply, err := c.run(ctx, script.Source, slices.Insert(args, 1, strconv.Itoa(int(limit.Seconds()))))
		if err != nil && ctx.Err() != nil {
			err = &ScriptError{Number: timedOut}
		}
		if err == nil || errorNumber(err) == denied {
			c.permitted.Store(err == nil)
		}
		if outwaits {
			c.prompting.Store(false)
		}
		done <- result{reply, err}
	}()

	var r result
	select {
	case r = <-done:
	case <-time.After(patience):
		r.err = &ScriptError{Number: timedOut}
	case <-ctx.Done():
		if !script.Acts {
			return "", ctx.Err()
		}
		r = <-done // the caller must learn whether it happened
	}
	if mayPrompt && errorNumber(r.err) == timedOut {
		return "", ErrAwaitingPermission
	}
	return r.reply, explain(script, r.err)
}

func parseReply(reply, separator string, width int) ([][]string, error) {
	fields := strings.Split(strings.ToValidUTF8(reply, "\uFFFD"), separator)
	last := len(fields) - 1
	if last%width != 0 || strings.TrimSpace(fields[last]) != "" {
		return nil, errors.New("osascript's reply was cut short or garbled")
	}
	return slices.Collect(slices.Chunk(fields[:last], width)), nil
}
