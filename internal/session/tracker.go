package session

import (
	"context"

	"termpilot/internal/detect"
	"termpilot/internal/store"
)

// A tracker is one way to start a command and to learn of its end. There are three:
//
//   - [hookTracker], for a shell on this machine
//   - [markerTracker], for one behind ssh or the like
//   - [editorTracker], for a terminal in which an editor runs the commands
type tracker interface {
	// prepare brings the foreground shell to an empty prompt at which a command can
	// be tracked, or refuses. It returns sh with what it has learned about it.
	prepare(ctx context.Context, k *Keyboard, sh store.Shell, assumeShell bool) (store.Shell, error)
	// arm tells the shell's hook the nonce under which to report the next exit code, or to report none.
	arm(run *store.Run) error
	// start enters the line that runs the command.
	start(ctx context.Context, k *Keyboard, run *store.Run, line string) (Delivery, error)
	// hold keeps the present command's exit code readable until release is
	// called, even if another call enters the next command and replaces the report file.
	hold() (release func())
	// end returns how the command ended, or nil if that has not been reported.
	end(run *store.Run) *commandEnd
	// askExitCode has a shell that is at an empty prompt report $? as the command's end.
	askExitCode(ctx context.Context, k *Keyboard, run *store.Run) error
}

// A commandEnd is a shell's report of how a command ended.
type commandEnd struct {
	exitCode   *int
	dir        string // where the shell then was, if the report says
	superseded bool   // the person has run another command since
}

func (s *Session) trackerFor(sh store.Shell) tracker {
	switch {
	case !sh.Inline:
		return &hookTracker{session: s}
	case s.executor() != nil:
		return editorTracker{markerTracker{s}}
	}
	return markerTracker{s}
}

func trackingOf(run *store.Run) detect.Tracking {
	switch {
	case run == nil || run.Nonce == "":
		return detect.Untracked
	case run.Shell.Inline:
		return detect.Markers
	}
	return detect.Hook
}
