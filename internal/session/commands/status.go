package commands

import (
	"slices"

	"termpilot/internal/detect"
	"termpilot/internal/session"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
)

// Running returns the id of the command that is running, or "" if there is none or it has no id.
func Running(s *session.Session) string {
	o, sh := s.Observe(), s.Hook()
	if c := o.Command; c != nil && c.Tracking == detect.Markers && !c.Ended && !c.EndDelivered {
		return s.Record.Run.Nonce
	}
	c, isRunning := s.Journal.Log().Running(sh.PID)
	switch {
	case isRunning && (c.Text != "" || c.ByAgent):
		return c.ID
	case !sh.Can.Records || sh.Stage == detect.BeforePrompt || o.Process.LooksIdle() || o.InPromptHook():
		return ""
	}
	return sh.Prompt // bash has yet to report the line, or it is private
}

// IsOver reports whether the shell has gone past a command, as far as the journal tells.
func IsOver(s *session.Session, id string) bool {
	log := s.Journal.Log()
	if c, _, found := log.Command(id); found {
		return c.Phase != journal.Running
	}
	return !slices.ContainsFunc(log.Shells, func(sh journal.Shell) bool { return sh.Prompt == id })
}

// Status says how far the command with an id has got. run is its record, if it has one.
func Status(s *session.Session, id string, run *store.Run) (status detect.Awaited) {
	if id == "" {
		return status
	}
	switch c, isLatest, found := s.Journal.Log().Command(id); {
	case session.TrackingOf(run) != detect.Untracked:
		p := session.ProgressOf(s, run)
		status = detect.Awaited{IsOver: p.Ended, HasSuccessor: p.Ended && p.Superseded}
	case run != nil && !c.ByAgent: // several lines were sent, or the person's got in first
		return status
	default:
		status.IsOver = IsOver(s, id)
		status.HasSuccessor = status.IsOver && found && !isLatest
	}
	// bash's journal does not show a command that is running. The process table does, if it was read after the prompt had come.
	if job := s.Procs.Foreground; status.IsOver && job.Role == detect.Program && !job.Subshell && s.Procs.Prompt == s.Hook().Prompt {
		status.HasSuccessor = status.HasSuccessor || (run == nil || !run.Shell.HasNoHook) && Running(s) != ""
	}
	return status
}

// LastEnded returns the id of the latest command that is over, or "".
func LastEnded(s *session.Session) string {
	for _, c := range slices.Backward(s.Journal.Log().Commands) {
		if c.Phase != journal.Running {
			return c.ID
		}
	}
	return ""
}

// LastFinished returns the latest command, if it has an exit code that a caller may be told.
func LastFinished(s *session.Session) (c journal.Command, ok bool) {
	c = s.Journal.Log().Latest()
	return c, c.ExitCode != nil && !IsHidden(s, c) && !s.Journal.HasLostLatest()
}

// LastExit returns the exit code of the terminal's shell if that has ended, and otherwise of the last command, or nil.
func LastExit(s *session.Session) (code *int, byPerson bool) {
	o := s.Observe()
	code = o.LastExitCode()
	if s.Info().Exited || o.CommandIsBehindRelay() || code != nil && (!s.Record.Run.InJournal || !s.Journal.HasLostLatest()) {
		return code, false
	}
	if c, ok := LastFinished(s); ok && s.Hook().Stage != detect.NoHook {
		return c.ExitCode, !c.ByAgent
	}
	return nil, false
}
