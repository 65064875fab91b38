package run

import (
	"context"
	"time"

	"termpilot/internal/session"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A tracker is one way to start a command so that its end will be known. [session.ProgressOf] reads that end. There are three:
//
//   - [hookTracker], for a shell on this machine
//   - [markerTracker], for one behind ssh or the like
//   - [editorTracker], for a terminal in which an editor runs the commands
type tracker interface {
	// prepare makes the foreground shell ready for a command, or refuses. It returns sh with what it has learned about it.
	prepare(ctx context.Context, sh store.Shell, assumeShell bool) (store.Shell, error)
	// start enters a command. It calls commit with the line that the screen will show, and types nothing if that fails.
	start(ctx context.Context, run *store.Run, e entry, commit func(line string) error) (session.Delivery, error)
	askExitCode(ctx context.Context, run *store.Run) (asked bool, err error)
}

// An entry is a command that is about to be entered.
type entry struct {
	text      string
	isolation shell.Isolation
}

func trackerFor(k *session.Keyboard, sh store.Shell) tracker {
	switch {
	case !sh.HasNoHook:
		return hookTracker{k}
	case k.Session.Executor() != nil:
		return editorTracker{markerTracker{k}}
	}
	return markerTracker{k}
}

// AskExitCode has a shell that is back at its prompt report $? as the end of a command. asked is false if the prompt is not empty.
func AskExitCode(ctx context.Context, k *session.Keyboard, run *store.Run) (asked bool, err error) {
	return trackerFor(k, run.Shell).askExitCode(ctx, run)
}

// pastePause separates a pasted command from its Enter, in the shells that need that.
const pastePause = 30 * time.Millisecond

// enter types a line and Enter at an empty prompt, in the way that suits sh. The zero Shell gets plain keys.
// record is the [terminal.Input.Record] of the command that the line starts, if that is wanted.
func enter(ctx context.Context, k *session.Keyboard, sh shell.Shell, line, record string) (session.Delivery, error) {
	var inputs []terminal.Input
	for _, data := range sh.Submit(line) {
		inputs = append(inputs, terminal.Input{Data: data})
	}
	inputs[0].Record = record
	return k.Write(ctx, func(int) { time.Sleep(pastePause) }, inputs...)
}
