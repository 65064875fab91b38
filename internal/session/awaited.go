package session

import (
	"cmp"
	"context"
	"slices"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
)

// A wait is for one command, wherever that can be named. This file chooses the command, and keeps track of who has yet to hear of each.

// A Target says what to wait for.
type Target struct {
	Command string // its id, or [LastCommand]
	Since   string // this terminal's part of a cursor; only the text after it counts
	// HasPattern is set if the wait is also for some text. That is not looked for in a command that the caller has gone on from.
	HasPattern bool
}

// Watch starts to watch the terminal without typing anything. The watch is for the first of these that there is: the target's
// command, the one that its cursor points into, the caller's own whose end it has yet to be told, and the last that any caller entered.
// If that is history too, it is for whatever comes next.
func (s *Session) Watch(ctx context.Context, target Target) (w *Watch, err error) {
	if s.status.Foreground.Role == detect.Program {
		s.readProcess() // now that the shell is known; see statusPrompt
	}
	since := target.Since
	id, err := s.chooseCommand(target)
	if err != nil {
		return nil, err
	}
	switch run := s.findRun(id); {
	case run != nil:
		w = s.newWatch(detect.WatchesCommand, run)
	case id == "" && s.lastRunIsCurrent() && !s.hasCommandBetween(ctx, since, s.record.Run):
		w = s.newWatch(detect.WatchesCommand, s.record.Run)
	default:
		w = s.newWatch(detect.WatchesTerminal, nil)
		w.awaited = id
	}
	w.isChosen, w.firstState, w.firstLine, w.firstTextEnd = id != "", s.State(), s.lineHash(), s.text.End
	if w.isChosen && id != output.CommandOf(since) && w.standing().HasSuccessor {
		since = "" // it is from a later command, and would hide all of this one's output
	}
	if w.since = since; since != "" {
		w.firstTextEnd = s.Transcript().LineOf(since) + 1
	} else if w.run == nil {
		err = w.chooseStart(ctx)
	}
	return w, err
}

// chooseCommand returns the id of the command that a wait is for, or "" if the caller has no particular one in mind.
func (s *Session) chooseCommand(target Target) (id string, err error) {
	switch pointedInto := output.CommandOf(target.Since); {
	case target.Command != "":
		return s.resolveCommand(target.Command)
	case pointedInto != "" && !s.hostsLastRun(pointedInto):
		return pointedInto, nil
	}
	_, hasMemory := s.call.manager.memory.Recall(s.id)
	return s.record.Find(func(run *store.Run) bool {
		isOwn := run.AwaitedBy == s.call.caller() || run.AwaitedBy != "" && !run.EndDelivered && (!hasMemory || s.call.IsCommandLine)
		return isOwn && (!run.CallerMovedOn || !target.HasPattern)
	}).ID(), nil
}

// resolveCommand checks an id that a caller has given. Not every command that can be waited for is on record: one behind ssh is not.
func (s *Session) resolveCommand(ref string) (id string, err error) {
	id = commandID(ref)
	if id == LastCommand {
		id = cmp.Or(s.runningCommand(), id)
	}
	if c, _, found := s.log().Command(id); found && !s.hides(c) || !found && id != "" && (s.findRun(id) != nil || id == s.runningCommand()) {
		return id, nil
	}
	c, err := s.findCommand(id)
	return c.ID, err
}

func (s *Session) findRun(id string) *store.Run {
	return s.record.Find(func(run *store.Run) bool { return id != "" && run.ID() == id })
}

// hostsLastRun reports whether a command is one such as ssh, in which a caller has since run another.
func (s *Session) hostsLastRun(id string) bool {
	last := s.record.Run
	return last != nil && last.ID() != id && !s.isOver(id) && s.lastRunIsCurrent() && !s.standingOf(last.ID(), last).HasSuccessor
}

// lastRunIsCurrent reports whether a wait for no particular command is for the last that a caller entered.
func (s *Session) lastRunIsCurrent() bool {
	run := s.record.Run
	return s.Observe().CommandIsCurrent() && (!run.EndDelivered || s.text.Info.Exited || !s.hasInputAfter(run.ID()))
}

// hasCommandBetween reports whether another command may have run after a cursor was given out, and before one that a caller entered.
func (s *Session) hasCommandBetween(ctx context.Context, since string, run *store.Run) bool {
	line := s.Transcript().LineOf(since)
	if since == "" || line >= run.Line {
		return false
	}
	if run.Shell.Inline {
		return s.record.Find(func(other *store.Run) bool { return other != run && other.Line >= line }) != nil
	}
	isFirst, _ := s.isFirstFrom(ctx, line, run.ID()) // if the text cannot be read, the wait fails anyway
	return !isFirst
}

// isFirstFrom reports whether the output of all the commands before the one with an id is above a line.
func (s *Session) isFirstFrom(ctx context.Context, line int64, id string) (bool, error) {
	commands := s.log().Commands
	i := slices.IndexFunc(commands, func(c journal.Command) bool { return c.ID == id })
	if i < 0 { // bash has yet to report it
		i = len(commands)
	}
	if i == 0 { // only a command from before the shell had the hook could be there
		return true, nil
	}
	before, err := s.locateIn(ctx, s.Transcript(), commands[i-1].ID)
	return before.Found && line >= before.To, err
}

// hasInputAfter reports whether a caller has typed something since a command ended. The command's exit code says nothing of that.
func (s *Session) hasInputAfter(id string) bool { return id != "" && s.record.LastInput().After == id }

// runningCommand returns the id of the command that is running, or "" if there is none or it has no id.
func (s *Session) runningCommand() string {
	o, sh := s.Observe(), s.hookedShell()
	if c := o.Command; c != nil && c.Tracking == detect.Markers && !c.Ended && !c.EndDelivered {
		return s.record.Run.Nonce
	}
	c, isRunning := s.log().Running(sh.PID)
	switch {
	case isRunning && (c.Text != "" || c.ByAgent):
		return c.ID
	case !sh.Can.Records || sh.Stage == detect.BeforePrompt || o.Process.LooksIdle() || o.InPromptHook():
		return ""
	}
	return sh.Prompt // bash has yet to report the line, or it is private
}

// isOver reports whether the shell has gone past a command, as far as the journal tells.
func (s *Session) isOver(id string) bool {
	log := s.log()
	if c, _, found := log.Command(id); found {
		return c.Phase != journal.Running
	}
	return !slices.ContainsFunc(log.Shells, func(sh journal.Shell) bool { return sh.Prompt == id })
}

// standingOf says how far the command with an id has got. run is its record, if it has one.
func (s *Session) standingOf(id string, run *store.Run) (a detect.Awaited) {
	c, isLatest, found := s.log().Command(id)
	switch {
	case trackingOf(run) != detect.Untracked:
		p := s.progressOf(run)
		a = detect.Awaited{IsOver: p.ended, HasSuccessor: p.ended && p.superseded}
	case id == "", run != nil && !c.ByAgent: // several lines were sent, or the person's got in first
		return a
	default:
		a.IsOver = s.isOver(id)
		a.HasSuccessor = a.IsOver && found && !isLatest
	}
	// bash's journal does not show a command that is running. The process table does, if it was read after the prompt had come.
	if job := s.status.Foreground; a.IsOver && job.Role == detect.Program && !job.Subshell && s.statusPrompt == s.hookedShell().Prompt {
		a.HasSuccessor = a.HasSuccessor || (run == nil || !run.Shell.Inline) && s.runningCommand() != ""
	}
	return a
}

func (w *Watch) standing() detect.Awaited { return w.session.standingOf(w.awaited, w.run) }

// chooseStart is for a watch with no cursor, of a command that no caller entered or of
// none. Its text starts with the command's, or else now.
func (w *Watch) chooseStart(ctx context.Context) (err error) {
	s := w.session
	if w.fromNow = w.awaited == ""; !w.fromNow {
		site, err := s.locate(ctx, w.awaited)
		if w.startIsLost = !site.Found; err != nil || site.Found || site.To > site.From.Line {
			w.since = s.Transcript().CursorAtLine(site.From.Line)
			return err
		}
	}
	w.since, err = s.Transcript().EndCursor(ctx)
	return err
}

// EndCursor returns the cursor that follows all the text. It points into the command that is running, if one is.
func (s *Session) EndCursor(ctx context.Context) (string, error) {
	cursor, err := s.Transcript().EndCursor(ctx)
	return s.PointIntoCommand(cursor), err
}

// PointIntoCommand takes a cursor at the end of the text, and has it point into the command that is running, if one is.
func (s *Session) PointIntoCommand(cursor string) string {
	return output.WithCommand(cursor, s.runningCommand())
}

// replaceRun makes next, which may be nil, the last command in r. It keeps the one before if some caller may yet wait for that.
func (s *Session) replaceRun(r *store.Record, next *store.Run) {
	last := r.Run
	if last.Is(next) {
		return
	}
	r.Run = next
	// A command that is not over has started the shell that takes this one, or will never report.
	if last.ID() != "" && (last.EndDelivered || s.standingOf(last.ID(), last).IsOver) {
		if last.Shell.Inline {
			last.ExitCode = cmp.Or(last.ExitCode, s.progressOf(last).exitCode)
		}
		r.Earlier = appendRecent(r.Earlier, *last)
	}
	for i := range r.Earlier {
		if run := &r.Earlier[i]; run.AwaitedBy == s.call.caller() && run.IsOptional {
			run.AwaitedBy = ""
		} else if run.AwaitedBy == s.call.caller() {
			run.CallerMovedOn = true
		}
	}
	r.DropCollected()
}

// markTold changes the record of a command for a caller who is being told of its end.
func (s *Session) markTold(r *store.Record, run *store.Run) {
	if run.EndDelivered = true; run.AwaitedBy == s.call.caller() {
		run.AwaitedBy = ""
	}
	r.DropCollected()
}
