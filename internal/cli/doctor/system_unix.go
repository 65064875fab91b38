//go:build unix

package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"

	"termpilot/internal/backend/wrapper"
	"termpilot/internal/cli/clients"
	"termpilot/internal/control"
	"termpilot/iterm"
	"termpilot/iterm/profile"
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
	if app, ok := b.(*iterm.Backend); ok && app.UsesAPI() && name == byAPI {
		e.step(name, "compare", func() (string, error) {
			lines, err := app.CompareTransports(ctx, id)
			return fmt.Sprintf("the API and AppleScript gave the same %d lines", lines), err
		})
	}
}

// The subjects of the checks on iTerm2 tabs that do not run the wrapper.
const (
	byAPI    = "iterm (API)"
	byScript = "iterm (script)"
)

// moreOfBackend runs this system's own checks of a backend. A new iTerm2 tab runs the wrapper, but
// the person's older ones do not. So it tries the API if that is on, and AppleScript, which takes over when it is off.
func (e *exam) moreOfBackend(ctx context.Context, b terminal.Backend) {
	app, ok := b.(*iterm.Backend)
	if !ok {
		return
	}
	try := func(name string, plain *iterm.Backend) {
		usual, options := e.core, e.core.Options()
		options.Backends = []terminal.Backend{plain}
		e.core = control.New(options)
		e.terminal(ctx, name, plain)
		e.core = usual
	}
	if app.UsesAPI() {
		try(byAPI, app.Plain(true))
	}
	try(byScript, app.Plain(false))
}

// setUp checks what the person has installed for a backend. That needs nothing of its app, so it is worth doing even if that fails.
func (e *exam) setUp(b terminal.Backend) {
	if app, ok := b.(*iterm.Backend); ok && iterm.SystemRunner() != nil {
		e.step(iterm.Name, "profile", func() (string, error) { return checkProfile(app.Wrapper().Home) })
	}
}

// checkProfile checks the iTerm2 profile that `termpilot install iterm2` adds.
func checkProfile(termpilotHome string) (string, error) {
	const install = "`termpilot install iterm2`"
	profiles, err := profile.Load()
	if err != nil {
		return "", warning{fmt.Errorf("%w; new tabs will not run the wrapper", err)}
	}
	own, isThere := profiles.Own()
	if _, err := os.Stat(profile.Path()); !isThere && err == nil {
		return "", fmt.Errorf("%s is damaged; run %s", profile.Path(), install)
	} else if !isThere {
		return "", skip{errors.New("your own tabs are slower than they could be; " + install + " adds a profile for them")}
	}
	if err := profiles.CheckOwn(own, termpilotHome); err != nil {
		return "", fmt.Errorf("%w; run %s again", err, install)
	}
	if !profiles.OwnIsDefault() {
		return "it is installed; to use it for every new tab, " + profile.HowToMakeDefault, nil
	}
	return "it is your default one", nil
}

// consent says what the person must allow before a client's server can work, as a sentence to add to another, or is "".
func consent(c clients.Client) string {
	if iterm.SystemRunner() == nil {
		return ""
	}
	return ". " + c.Consent
}
