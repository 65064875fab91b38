package session

import (
	"context"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
)

// A tracker is one way to start a command and to learn of its end. There are three:
//
//   - [hookTracker], for a shell on this machine
//   - [markerTracker], for one behind ssh or the like
//   - [editorTracker], for a terminal in which an editor runs the commands
type tracker interface {
	// prepare makes the foreground shell ready for a command that can be tracked,
	// or refuses. It returns sh with what it has learned about it.
	prepare(ctx context.Context, k *Keyboard, sh store.Shell, assumeShell bool) (store.Shell, error)
	// start enters a command. It calls commit with the line that the screen will show, and types nothing if that fails.
	start(ctx context.Context, k *Keyboard, run *store.Run, c entry, commit func(line string) error) (Delivery, error)
	// progress returns what the shell has reported about the command.
	progress(run *store.Run) commandProgress
	// askExitCode has the shell report $? as the command's end. asked is false if its prompt is not empty.
	askExitCode(ctx context.Context, k *Keyboard, run *store.Run) (asked bool, err error)
}

// An entry is a command that is about to be entered.
type entry struct {
	text      string
	isolation shell.Isolation
}

// A commandProgress is a shell's report on a command. The zero value is that of one which is running.
type commandProgress struct {
	unclaimed  bool // it is only a request so far
	ended      bool
	ending     detect.Ending
	exitCode   *int
	took       *time.Duration // nil if the report does not say
	dir        string         // where the shell then was, if the report says
	endMarker  string         // the name in the marker that follows its output
	superseded bool           // another command has run since
	stopped    bool           // by a stop, which first waits for it to start
	outputLost bool           // the terminal has not captured its output
	prevented  journal.Prevented
}

func (s *Session) trackerFor(sh store.Shell) tracker {
	switch {
	case !sh.Inline:
		return hookTracker{s}
	case s.executor() != nil:
		return editorTracker{markerTracker{s}}
	}
	return markerTracker{s}
}

// progressOf returns what the shell has reported about one of the record's commands.
func (s *Session) progressOf(run *store.Run) commandProgress {
	if trackingOf(run) == detect.Untracked {
		return commandProgress{}
	}
	if kept := s.findRun(run.Nonce); kept != nil && kept != s.record.Run && run.Shell.Inline { // its marker may be far up, or gone
		p := commandProgress{ended: true, exitCode: kept.ExitCode, endMarker: run.Nonce, superseded: true}
		if p.exitCode == nil {
			p.ending = detect.Unreported
		}
		return p
	}
	return s.trackerFor(run.Shell).progress(run)
}

func trackingOf(run *store.Run) detect.Tracking {
	switch {
	case run != nil && run.InJournal:
		return detect.Hook
	case run != nil && run.Shell.Inline:
		return detect.Markers
	}
	return detect.Untracked
}
