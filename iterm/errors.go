package iterm

import (
	"errors"
	"fmt"
	"slices"

	"termpilot/internal/problem"
	"termpilot/scripts"
	"termpilot/terminal"
)

// AppleScript's error numbers.
const (
	noSuchProfile = 1
	notRunning    = -600
	quitMidCall   = -609
	timedOut      = -1712
	badIndex      = -1719
	noSuchObject  = -1728 // the scripts let this through only for the application itself
	denied        = -1743
	needsConsent  = -1744
	badToken      = -2740
	badSyntax     = -2741
	appNotFound   = -10814
)

// ErrAwaitingPermission means that iTerm2 has never answered this process, and is not answering now.
var ErrAwaitingPermission = errors.New("waiting for permission: macOS is probably asking whether this app may control iTerm2. " +
	"Ask the person to click Allow, then try again; with no such dialog, iTerm2 is not responding")

var errMoved = errors.New("iTerm2's windows or tabs moved while they were being looked up")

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

// describe never says that nothing was typed: an earlier script of the same call may have typed.
func describe(script scripts.Script, err error) error {
	effect := ""
	if script.Acts {
		effect = "; it may have taken effect all the same, so look before repeating it"
	}
	switch number := errorNumber(err); number {
	case noSuchObject, appNotFound:
		return fmt.Errorf("iTerm2 is %w; install it (brew install --cask iterm2), or use the pty backend", terminal.ErrNotInstalled)
	case scripts.NotRunning, notRunning:
		return problem.Wrap("iTerm2 is %w", terminal.ErrNotRunning).Then(problem.Say("start it"), problem.Say("%s in it", problem.Open))
	case quitMidCall:
		return fmt.Errorf("iTerm2 is %w: it quit during the %s step%s", terminal.ErrNotRunning, script.Name, effect)
	case scripts.Gone:
		return terminal.ErrGone
	case scripts.Moved, badIndex:
		return errMoved
	case denied, needsConsent:
		return fmt.Errorf("macOS denied permission to control iTerm2 (%d). In System Settings > Privacy & Security > Automation, "+
			"turn on iTerm2 under the app that started termpilot; if it is not listed, run `tccutil reset AppleEvents` "+
			"to be asked again", number)
	case timedOut:
		return fmt.Errorf("iTerm2 is not responding: the %s step timed out (%d). Ask the person to answer any dialog that it shows%s",
			script.Name, number, effect)
	case scripts.Gateway:
		return errors.New("that session is a tmux gateway, where every character is a menu key. Use one of its panes")
	case scripts.TmuxPane:
		return errors.New("that is the last pane of a tmux window, which iTerm2 closes only through a dialog; " +
			"nothing was closed. Close its tmux pane, or type exit in it")
	case scripts.NotCreated:
		return errors.New("iTerm2 reported no new session: its layout may be locked, or the tab may be tmux's. List the terminals before trying again")
	case noSuchProfile:
		return errors.New("iTerm2 has no profile of that name; see its Settings > Profiles, or leave profile out")
	case badToken, badSyntax:
		return fmt.Errorf("the %s script did not compile (%d): iTerm2 is missing or too old. Run `termpilot doctor`",
			script.Name, number)
	}
	return fmt.Errorf("iTerm2's %s step failed: %w%s", script.Name, err, effect)
}
