//go:build unix

package doctor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/wrapper"
	"termpilot/internal/control"
	"termpilot/internal/poll"
	"termpilot/terminal"
)

// startWrapper runs `termpilot shell` as the person would, but in a terminal with no window. It returns at the shell's prompt.
func (e *exam) startWrapper(ctx context.Context, wrappers *wrapper.Backend) (id string, done func(), err error) {
	const limit = 10 * time.Second
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	outer, err := pty.Start("", pty.NewLaunch(terminal.Spec{Shell: self, Args: []string{"shell"}}), nil)
	if err != nil {
		return "", nil, err
	}
	isAtPrompt, _ := poll.Until(ctx, limit, poll.Every(20*time.Millisecond), func() bool {
		var r control.Reading
		if id = wrappers.IDOf(outer.Info().PID); id != "" {
			r, err = e.core.Read(ctx, control.ReadRequest{Terminal: id, Lines: 1})
		}
		return err == nil && r.State == terminal.Idle && r.Text != ""
	})
	if isAtPrompt {
		return id, outer.HangUp, nil
	}
	outer.HangUp()
	return "", nil, cmp.Or(err, errors.New("`termpilot shell` did not reach a prompt that agents can see; run it yourself to see why"))
}
