package session

import (
	"context"
	"os"

	"termpilot/internal/detect"
	"termpilot/internal/shell"
	"termpilot/internal/store"
)

// A firstHookFollower follows a command that termpilot's first release entered, before an upgrade.
// That release's hook reports in a file of its own. The shell gets the present hook with its next command.
type firstHookFollower struct{ session *Session }

func (t firstHookFollower) progress(run *store.Run) commandProgress {
	if run.Nonce == "" { // it was sent as keys
		return commandProgress{}
	}
	text, _ := os.ReadFile(t.session.call.store().ReportPath(t.session.id)) // a file that cannot be read holds no report
	report, ended := shell.ParseReport(string(text), run.Nonce)
	switch {
	case !ended:
		return commandProgress{}
	case run.Doubtful: // that hook reports whichever command ends next, which may be the person's
		return commandProgress{ended: true, ending: detect.Unreported, superseded: report.Superseded}
	}
	return commandProgress{ended: true, exitCode: &report.ExitCode, dir: report.Dir, superseded: report.Superseded, endMarker: run.Nonce}
}

// askExitCode does not ask: only the call that entered a command knows that $? is still its own.
func (firstHookFollower) askExitCode(context.Context, *Keyboard, *store.Run) (asked bool, err error) {
	return false, nil
}
