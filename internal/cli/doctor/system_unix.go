//go:build unix

package doctor

import (
	"context"
	"fmt"

	"termpilot/internal/backend/wrapper"
	"termpilot/internal/cli/clients"
	"termpilot/internal/control"
	"termpilot/iterm"
	"termpilot/terminal"
)

const (
	greetCommand = `printf '%s %s\n' ` + greeting
	sleepCommand = "sh -c 'echo begun; exec sleep 60'"
)

// open opens a terminal on a backend. Call done once that has been closed.
func (e *exam) open(ctx context.Context, b terminal.Backend) (id string, done func(), err error) {
	if wrappers, ok := b.(*wrapper.Backend); ok {
		return e.startWrapper(ctx, wrappers)
	}
	return e.openNew(ctx, b)
}

// moreOfTerminal runs this system's own checks of a terminal that works. It compares what iTerm2's API and AppleScript read.
func (e *exam) moreOfTerminal(ctx context.Context, name string, b terminal.Backend, id string) {
	if app, ok := b.(*iterm.Backend); ok && app.UsesAPI() {
		e.step(name, "compare", func() (string, error) {
			lines, err := app.CompareTransports(ctx, id)
			return fmt.Sprintf("the API and AppleScript gave the same %d lines", lines), err
		})
	}
}

// moreOfBackend runs this system's own checks of a backend. If iTerm2's API is
// in use, it tries AppleScript too, since that takes over whenever the API is off.
func (e *exam) moreOfBackend(ctx context.Context, b terminal.Backend) {
	app, ok := b.(*iterm.Backend)
	if !ok || !app.UsesAPI() {
		return
	}
	usual, options := e.core, e.core.Options()
	options.Backends = []terminal.Backend{app.ByAppleScript()}
	e.core = control.New(options)
	e.terminal(ctx, "iterm (script)", options.Backends[0])
	e.core = usual
}

// consent says what the person must allow before a client's server can work, as a sentence to add to another, or is "".
func consent(c clients.Client) string {
	if iterm.SystemRunner() == nil {
		return ""
	}
	return ". " + c.Consent
}
