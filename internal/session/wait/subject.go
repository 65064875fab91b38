package wait

import (
	"cmp"
	"context"
	"slices"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/session"
	"termpilot/internal/session/commands"
	"termpilot/internal/session/run"
	"termpilot/internal/session/seen"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
)

// A wait is for one command, wherever that can be named. This file chooses the command.

// A subject is the command that a wait is for.
type subject struct {
	id       string           // or "" if the wait is for none in particular
	isChosen bool             // the caller asked for it, or has yet to be told of its end
	run      *store.Run       // its record, if a caller entered it
	progress session.Progress // of run
	input    *store.Typed     // what was last sent to it as keys, or nil
}

// nonce returns the name in the command's markers, or "" if there are none.
func (c *subject) nonce() string {
	if c.run == nil {
		return ""
	}
	return c.run.Nonce
}

// endMarker returns the name in the marker that follows the command's output, or "" if there is none.
func (c *subject) endMarker() string {
	if c.progress.Ending != detect.Reported {
		return ""
	}
	return cmp.Or(c.progress.EndMarker, c.nonce())
}

// readProgress brings the command's progress up to date. An end is kept once it has been seen, since a marker may scroll out of sight.
func (c *subject) readProgress(s *session.Session) session.Progress {
	if p := session.ProgressOf(s, c.run); !c.progress.Ended || p.ExitCode != nil {
		c.progress = p
	}
	return c.progress
}

// Ended reports whether the command has reported its end.
func (w *Watch) Ended() bool { return w.subject.readProgress(w.Session).Ended }

func (w *Watch) status() detect.Awaited {
	return commands.Status(w.Session, w.subject.id, w.subject.run)
}

// A Target says what to wait for.
type Target struct {
	Command string // its id, or [commands.Last]
	Since   string // this terminal's part of a cursor; only the text after it counts
	// HasPattern is set if the wait is also for some text. That is not looked for in a command that the caller has gone on from.
	HasPattern bool
}

// On starts to watch a terminal without typing anything. The watch is for the first of these that there is: the target's command,
// the one that its cursor points into, the caller's own whose end it has yet to be told, and the last that any caller entered.
// If that is history too, it is for whatever comes next.
func On(ctx context.Context, s *session.Session, target Target) (w *Watch, err error) {
	if s.Procs.Foreground.Role == detect.Program {
		s.ReadProcess() // now that the shell is known; see [session.Processes.Prompt]
	}
	id, err := chooseCommand(s, target)
	if err != nil {
		return nil, err
	}
	watching := run.Entered{Session: s, Cause: detect.WatchesCommand, Run: s.Record.FindID(id), LastEnded: commands.LastEnded(s)}
	if id == "" && lastRunIsCurrent(s) && !hasCommandBetween(ctx, s, target.Since, s.Record.Run) {
		watching.Run = s.Record.Run
	}
	if watching.Run == nil {
		watching.Cause = detect.WatchesTerminal
	}
	w = After(watching)
	w.subject.id, w.subject.isChosen = cmp.Or(id, w.subject.id), id != ""
	w.origin.state, w.origin.line, w.origin.textEnd = s.State(), seen.LineHash(s), s.Text().End

	// A cursor from a later command would hide all of this one's output.
	isLater := w.subject.isChosen && id != commandOf(target.Since) && w.status().HasSuccessor
	switch {
	case target.Since != "" && !isLater:
		err = w.startAtCursor(ctx, target.Since)
	case w.subject.run == nil:
		err = w.startWithoutCursor(ctx)
	}
	return w, err
}

// commandOf returns the id of the command that a cursor is in, or "".
func commandOf(cursor string) string {
	return cmp.Or(output.CommandOf(cursor), output.RecordingOf(cursor))
}

// chooseCommand returns the id of the command that a wait is for, or "" if the caller has no particular one in mind.
func chooseCommand(s *session.Session, target Target) (id string, err error) {
	switch pointedInto := commandOf(target.Since); {
	case target.Command != "":
		return resolveCommand(s, commands.CleanID(target.Command))
	case pointedInto != "" && !hostsLastRun(s, pointedInto):
		return pointedInto, nil
	}
	_, hasMemory := s.Call.Memory.Recall(s.ID)
	return s.Record.Find(func(run *store.Run) bool {
		isOwn := run.AwaitedBy == s.Call.Caller() || run.AwaitedBy != "" && !run.EndDelivered && (!hasMemory || s.Call.IsCommandLine)
		return isOwn && (!run.CallerMovedOn || !target.HasPattern)
	}).ID(), nil
}

// resolveCommand checks an id that a caller has given. Not every command that can be waited for is on record: one behind ssh is not.
func resolveCommand(s *session.Session, id string) (string, error) {
	if id == commands.Last {
		id = cmp.Or(commands.Running(s), id)
	}
	entry, _, found := s.Journal.Log().Command(id)
	if found && !commands.IsHidden(s, entry) || !found && id != "" && (s.Record.FindID(id) != nil || id == commands.Running(s)) {
		return id, nil
	}
	c, err := commands.Find(s, id)
	return c.ID, err
}

// hostsLastRun reports whether a command is one such as ssh, in which a caller has since run another.
func hostsLastRun(s *session.Session, id string) bool {
	last := s.Record.Run
	if last == nil || last.ID() == id || commands.IsOver(s, id) {
		return false
	}
	return lastRunIsCurrent(s) && !commands.Status(s, last.ID(), last).HasSuccessor
}

// lastRunIsCurrent reports whether a wait for no particular command is for the last that a caller entered.
func lastRunIsCurrent(s *session.Session) bool {
	last := s.Record.Run
	return s.Observe().CommandIsCurrent() && (!last.EndDelivered || s.Info().Exited || !hasInputAfter(s, last.ID()))
}

// hasInputAfter reports whether a caller has typed something since a command ended. The command's exit code says nothing of that.
func hasInputAfter(s *session.Session, id string) bool {
	return id != "" && s.Record.LastInput().After == id
}

// hasCommandBetween reports whether another command may have run after a cursor was given out, and before one that a caller entered.
// If the text cannot be read, its answer does not matter, since the wait fails anyway.
func hasCommandBetween(ctx context.Context, s *session.Session, since string, last *store.Run) bool {
	if id := output.RecordingOf(since); id != "" {
		since, _ = commands.Restart(ctx, s, id)
	}
	line := s.Source.Transcript().PositionOf(since).Line
	if since == "" || line >= last.Line {
		return false
	}
	if last.Shell.HasNoHook {
		return s.Record.Find(func(other *store.Run) bool { return other != last && other.Line >= line }) != nil
	}
	isFirst, _ := isFirstFrom(ctx, s, line, last.ID())
	return !isFirst
}

// isFirstFrom reports whether the output of all the commands before the one with an id is above a line.
func isFirstFrom(ctx context.Context, s *session.Session, line int64, id string) (bool, error) {
	all := s.Journal.Log().Commands
	i := slices.IndexFunc(all, func(c journal.Command) bool { return c.ID == id })
	if i < 0 { // bash has yet to report it
		i = len(all)
	}
	if i == 0 { // only a command from before the shell had the hook could be there
		return true, nil
	}
	before, err := findInTerminal(ctx, s, all[i-1].ID)
	return before.Found && line >= before.To, err
}
