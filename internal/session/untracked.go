package session

import (
	"context"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/shell/journal"
)

// The person's commands, and lines that were sent as keys, are not tracked: a wait for one ends when the prompt is back. But if the
// shell has the hook, its journal then has the exit code all the same. A result gets that only if its text is of that command alone.

// addUntrackedResult adds to a result what the journal says of the command that the wait has been about.
// It takes the text that has appeared during the wait, and returns the text to give the caller.
func (w *Watch) addUntrackedResult(ctx context.Context, r *Result, appeared output.Site) (output.Site, error) {
	s := w.session
	if !r.Outcome.EndsCommand() && r.Outcome != detect.NothingRunning {
		return w.addRunningCommand(ctx, r, appeared)
	}
	if c, ok := w.awaitedEntry(); ok {
		w.addEntry(r, c)
		return w.cutToAwaited(ctx, appeared)
	}
	if w.standing().HasSuccessor { // it was private
		return appeared, s.ReadScreen(ctx)
	}
	c, ok := w.latestEntry(r.Outcome)
	if !ok {
		return appeared, nil
	}

	site, err := s.locate(ctx, c.ID)
	switch isRepeat := c.ID == w.endedBefore && w.run == nil; {
	case err != nil:
		return appeared, err
	case isRepeat && w.fromNow: // nothing has appeared, so give all its output
		w.addEntry(r, c)
		return site, nil
	case appeared.To <= appeared.From.Line && isRepeat:
		w.addEntry(r, c)
		return appeared, nil
	}
	if isAlone, err := w.isAloneIn(ctx, appeared, c, site); !isAlone {
		w.notes = append(w.notes, severalNote)
		return appeared, err
	}
	if w.addEntry(r, c); !site.Found {
		return w.ifPromptShows(appeared), nil
	}
	appeared.To, appeared.ToColumn = max(site.To, appeared.From.Line), site.ToColumn
	return appeared, nil
}

var severalNote = problem.Remark("This text is not that of one command alone, so it has no exit code.").Then(problem.ListCommands)

// addRunningCommand names the command that is running, unless some of the text that has appeared may be another's.
func (w *Watch) addRunningCommand(ctx context.Context, r *Result, appeared output.Site) (output.Site, error) {
	s, id := w.session, w.awaited
	if id == "" && w.startsNow() && w.hadHook && w.endedSince() == 0 {
		id = s.runningCommand()
	}
	c, _, found := s.log().Command(id)
	isKnown := found || !s.isOver(id) && s.hookedShell().Stage == detect.AtPrompt
	if id == "" || !isKnown || s.hides(c) || w.standing().HasSuccessor {
		return appeared, nil
	}
	if w.fromNow && appeared.From.Line < appeared.To && !s.text.Alternate { // the screen may have been read before the command began
		site, err := s.locateIn(ctx, s.Transcript(), id)
		if err != nil || !site.Found && !s.Transcript().HasLostText() {
			return appeared, err
		}
		if isAlone, err := w.isAloneIn(ctx, appeared, journal.Command{ID: id, Text: c.Text}, site); !isAlone {
			return appeared, err
		}
	}
	r.Command, r.ByPerson = id, !c.ByAgent && (found || s.findRun(id) == nil)
	if !c.Started.IsZero() && r.Took == nil && !w.cause.SentKeys() {
		r.Took = s.recorded(c).Took
	}
	return appeared, nil
}

func (w *Watch) addEntry(r *Result, c journal.Command) {
	r.Command, r.ByPerson = c.ID, !c.ByAgent
	if r.Outcome != detect.ShellEnded {
		r.ExitCode = c.ExitCode
	}
	if took := w.session.measuredTime(c); took != nil && !w.cause.SentKeys() {
		r.Took = took
	}
}

// awaitedEntry returns the command that the wait is for, if the journal has its end.
func (w *Watch) awaitedEntry() (c journal.Command, ok bool) {
	c, _, found := w.session.log().Command(w.awaited)
	return c, found && w.standing().IsOver && !w.session.hides(c)
}

// cutToAwaited returns as much of some text as is the output of the command that the wait is for.
func (w *Watch) cutToAwaited(ctx context.Context, appeared output.Site) (output.Site, error) {
	site, err := w.session.locate(ctx, w.awaited)
	switch {
	case !site.Found && !w.startIsLost && !w.standing().HasSuccessor:
		return w.ifPromptShows(appeared), err
	case w.startIsLost:
		return site, err
	case w.run == nil || !site.Found:
		appeared.From = output.Later(appeared.From, site.From)
	}
	appeared.To, appeared.ToColumn, appeared.Found = max(site.To, appeared.From.Line), site.ToColumn, site.Found
	return appeared, err
}

// latestEntry returns the last command that has ended, if a wait that was for no particular one may tell of it.
func (w *Watch) latestEntry(outcome detect.Outcome) (c journal.Command, ok bool) {
	s := w.session
	if outcome == detect.ShellEnded || s.hookedShell().Stage == detect.NoHook || s.status.Foreground.Relay {
		return c, false
	}
	c, ok = s.lastFinished()
	isNew := c.ID != w.endedBefore
	if w.run != nil { // the line that was sent may not be the one that ran
		return c, ok && c.Sent && c.ID != w.run.After
	}
	// An old result is repeated only for a caller who has typed nothing since, and waits for no particular text.
	mayRepeat := w.cause == detect.WatchesTerminal && (w.wait.Until == nil || !w.fromNow && w.hasNewText()) && !s.hasInputAfter(c.ID)
	return c, ok && (isNew || mayRepeat) && (w.awaited == "" || !w.isChosen)
}

// isAloneIn reports whether some text holds output of a command, which is at a site, and of no other.
func (w *Watch) isAloneIn(ctx context.Context, text output.Site, c journal.Command, site output.Site) (bool, error) {
	echo, from := site.From.Line-1-int64(strings.Count(c.Text, "\n")), text.From.Line
	switch {
	case w.startsNow() && w.endedSince() > 1:
		return false, nil
	case !site.Found:
		return w.run != nil || w.startsNow() && w.hadHook, nil
	case from >= echo:
		return from < site.To || c.ID != w.endedBefore, nil
	}
	if commands := w.session.log().Commands; len(commands) == 0 || commands[0].ID == c.ID {
		return false, nil // others may have run before the shell had the hook
	}
	return w.session.isFirstFrom(ctx, from, c.ID)
}

// hasNewText reports whether the terminal has more lines than it had where the watch's text begins.
func (w *Watch) hasNewText() bool { return w.session.text.End != w.firstTextEnd }

// startsNow reports whether the watch's text begins where the terminal's ended as the call began.
func (w *Watch) startsNow() bool { return w.fromNow || w.cause.SentKeys() }

// endedSince returns how many commands have ended since the watch began.
func (w *Watch) endedSince() (n int) {
	for _, c := range slices.Backward(w.session.log().Commands) {
		if c.ID == w.endedBefore {
			break
		}
		if c.Phase != journal.Running {
			n++
		}
	}
	return n
}

// lastEnded returns the latest command that is over, or the zero Command.
func lastEnded(log journal.Log) journal.Command {
	for _, c := range slices.Backward(log.Commands) {
		if c.Phase != journal.Running {
			return c
		}
	}
	return journal.Command{}
}

// ifPromptShows returns the text that has appeared while a command ran, if the screen has
// caught up with its end. Otherwise that may be anyone's.
func (w *Watch) ifPromptShows(appeared output.Site) output.Site {
	if screen := w.session.screen(); !screen.LooksLikePrompt() && screen.WaitingPrompt() == 0 && !w.session.abilities().HidesPrompt {
		w.endIsUnseen, appeared.To = true, appeared.From.Line
	}
	return appeared
}
