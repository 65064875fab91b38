//go:build unix

package iterm

import (
	"errors"
	"fmt"
	"slices"

	"termpilot/internal/problem"
	"termpilot/iterm/internal/api"
	"termpilot/scripts"
	"termpilot/terminal"
)

// AppleScript's error numbers.
const (
	refusedByApp = 1 // iTerm2's own: no such profile, or no cookie since its API is off
	notRunning   = -600
	quitMidCall  = -609
	timedOut     = -1712
	badIndex     = -1719
	noSuchObject = -1728 // the scripts let this through only for the application itself
	denied       = -1743
	needsConsent = -1744
	badToken     = -2740
	badSyntax    = -2741
	appNotFound  = -10814
)

// ErrAwaitingPermission means that a script, perhaps another process's, is being held up although iTerm2 is responding.
var ErrAwaitingPermission = errors.New("waiting for permission: macOS is probably asking whether this app may control iTerm2. " +
	"Ask the person to click Allow, then try again; with no such dialog, iTerm2 is not responding")

var (
	errMoved    = errors.New("iTerm2's windows or tabs moved while they were being looked up")
	errGateway  = errors.New("that session is a tmux gateway, where every character is a menu key. Use one of its panes")
	errKeptOpen = errors.New("iTerm2 kept the session open: the person may have cancelled its prompt, or locked the layout")
	errNoCookie = errors.New("iTerm2 gave no cookie for its API")
	errTooLong  = errors.New("its scrollback is too long to read by AppleScript; " +
		"ask the person to turn on iTerm2's Settings > General > Magic > Enable Python API, or to clear the scrollback")
)

// ifDenied is the advice for a person whose client may not send Apple events.
const ifDenied = "In System Settings > Privacy & Security > Automation, turn on iTerm2 under the app that started termpilot. " +
	"Tabs of the profile that `termpilot install iterm2` adds need no permission, nor does `termpilot shell` or the pty backend. " +
	"As a last resort, `tccutil reset AppleEvents` has macOS ask again; " +
	"it forgets what every app has been allowed, and does not help an app that cannot ask"

// mayHaveHappened ends the message for an action whose outcome is unknown.
const mayHaveHappened = "; it may have taken effect all the same, so look before repeating it"

// A ScriptError is a failure that osascript reported. Its message is left out:
// it is translated, and may quote the script or the person's text.
type ScriptError struct {
	Number int
}

func (e *ScriptError) Error() string { return fmt.Sprintf("AppleScript error %d", e.Number) }

func errorNumber(err error) int {
	if e, ok := errors.AsType[*ScriptError](err); ok {
		return e.Number
	}
	return 0
}

// beforeActing lists the errors that stop a script before it has changed anything.
var beforeActing = []int{
	noSuchObject, appNotFound, notRunning, badIndex, denied, needsConsent, badToken, badSyntax,
	scripts.NotRunning, scripts.Gone, scripts.Moved, scripts.Gateway,
}

// explain turns a script's failure into its cause and its remedy. It passes nil through.
func explain(script scripts.Script, err error) error {
	switch {
	case err == nil:
		return nil
	case script.Acts && slices.Contains(beforeActing, errorNumber(err)):
		return terminal.Unsent(describe(script, err))
	}
	return describe(script, err)
}

// describe puts a script's failure into words. It never says that nothing was typed: an earlier script of the same call may have typed.
func describe(script scripts.Script, err error) error {
	caution := ""
	if script.Acts {
		caution = mayHaveHappened
	}
	switch number := errorNumber(err); number {
	case noSuchObject, appNotFound:
		return fmt.Errorf("iTerm2 is %w; install it (brew install --cask iterm2), or use the pty backend", terminal.ErrNotInstalled)
	case scripts.NotRunning, notRunning:
		return problem.Wrap("iTerm2 is %w", terminal.ErrNotRunning).Then(problem.Say("start it"), problem.Say("%s in it", problem.Open))
	case quitMidCall:
		return fmt.Errorf("iTerm2 is %w: it quit during the %s step%s", terminal.ErrNotRunning, script.Name, caution)
	case scripts.Gone:
		return terminal.ErrGone
	case scripts.Moved, badIndex:
		return errMoved
	case denied, needsConsent:
		return fmt.Errorf("macOS denied permission to control iTerm2 (%d). %s", number, ifDenied)
	case timedOut:
		return fmt.Errorf("iTerm2 is not responding: the %s step timed out (%d). Ask the person to answer any dialog that it shows%s",
			script.Name, number, caution)
	case scripts.Gateway:
		return errGateway
	case scripts.TmuxPane:
		return errors.New("that is the last pane of a tmux window, which iTerm2 closes only through a dialog; " +
			"nothing was closed. Close its tmux pane, or type exit in it")
	case scripts.NotCreated:
		return api.ErrNotCreated
	case refusedByApp:
		if script == scripts.Open {
			return api.ErrNoProfile
		}
	case badToken, badSyntax:
		return fmt.Errorf("the %s script did not compile (%d): iTerm2 is missing or too old. Run `termpilot doctor`",
			script.Name, number)
	}
	return fmt.Errorf("iTerm2's %s step failed: %w%s", script.Name, err, caution)
}
