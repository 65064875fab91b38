package wait

import (
	"context"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session/commands"
	"termpilot/internal/shell/journal"
)

// The person's commands, and lines that were sent as keys, are not tracked: a wait for one ends when the prompt is back. But if the
// shell has the hook, its journal then has the exit code all the same. A result gets that only if its text is of that command alone.

// addUntracked adds to a result what the journal says of the command that the wait has been about. It takes the text that has
// appeared during the wait, and returns the text to give the caller. isWhole is false if the screen has yet to show the command's end.
func (w *Watch) addUntracked(ctx context.Context, r *Result, appeared output.Site) (_ output.Site, isWhole bool, err error) {
	s := w.Session
	if !r.Outcome.EndsCommand() && r.Outcome != detect.NothingRunning {
		return appeared, true, w.addRunningCommand(ctx, r, appeared)
	}
	status := w.status()
	if c, _, found := s.Journal.Log().Command(w.subject.id); found && status.IsOver && !commands.IsHidden(s, c) {
		w.addEntry(r, c)
		return w.cutToSubject(ctx, appeared)
	}
	if status.HasSuccessor { // it was private
		return appeared, true, s.ReadScreen(ctx)
	}
	c, ok := w.latestEntry(r.Outcome)
	if !ok {
		return appeared, true, nil
	}

	site, err := w.locate(ctx, c.ID)
	switch isRepeat := c.ID == w.origin.lastEnded && w.subject.run == nil; {
	case err != nil:
		return appeared, false, err
	case isRepeat && w.place.isFromNow: // nothing has appeared, so give all its output
		w.addEntry(r, c)
		return site, true, nil
	case isRepeat && appeared.IsEmpty():
		w.addEntry(r, c)
		return appeared, true, nil
	}
	if isAlone, err := w.isAloneIn(ctx, appeared, c, site); !isAlone {
		w.notes = append(w.notes, problem.Remark("This text is not that of one command alone, so it has no exit code.").
			Then(problem.ListCommands))
		return appeared, true, err
	}
	if w.addEntry(r, c); !site.Found {
		return w.ifPromptShows(appeared)
	}
	appeared.To, appeared.ToColumn = max(site.To, appeared.From.Line), site.ToColumn
	return appeared, true, nil
}

// addRunningCommand names the command that is running, unless some of the text that has appeared may be another's.
func (w *Watch) addRunningCommand(ctx context.Context, r *Result, appeared output.Site) error {
	s, id := w.Session, w.subject.id
	if id == "" && w.startsNow() && w.origin.hadHook && w.endedSince() == 0 {
		id = commands.Running(s)
	}
	c, _, found := s.Journal.Log().Command(id)
	isKnown := found || !commands.IsOver(s, id) && s.Hook().Stage == detect.AtPrompt
	if id == "" || !isKnown || commands.IsHidden(s, c) || w.status().HasSuccessor {
		return nil
	}
	if w.place.isFromNow && !appeared.IsEmpty() && !s.Text().Alternate { // the screen may have been read before the command began
		site, err := findInTerminal(ctx, s, id)
		if err != nil || !site.Found && !s.Source.Transcript().HasLostText() {
			return err
		}
		if isAlone, err := w.isAloneIn(ctx, appeared, journal.Command{ID: id, Text: c.Text}, site); !isAlone {
			return err
		}
	}
	r.Command, r.ByPerson = id, !c.ByAgent && (found || s.Record.FindID(id) == nil)
	if !c.Started.IsZero() && r.Took == nil && !w.sentKeys() {
		r.Took = commands.Describe(s, c).Took
	}
	return nil
}

func (w *Watch) addEntry(r *Result, c journal.Command) {
	r.Command, r.ByPerson = c.ID, !c.ByAgent
	if r.Outcome != detect.ShellEnded {
		r.ExitCode = c.ExitCode
	}
	if took := commands.MeasuredTime(w.Session, c); took != nil && !w.sentKeys() {
		r.Took = took
	}
}

// cutToSubject returns as much of some text as is the output of the command that the wait is for.
func (w *Watch) cutToSubject(ctx context.Context, appeared output.Site) (_ output.Site, isWhole bool, err error) {
	site, err := w.locate(ctx, w.subject.id)
	switch {
	case err != nil, w.place.start.IsLost:
		return site, true, err
	case !site.Found && !w.status().HasSuccessor:
		return w.ifPromptShows(appeared)
	case w.subject.run == nil || !site.Found:
		appeared.From = output.Later(appeared.From, site.From)
	}
	appeared.To, appeared.ToColumn, appeared.Found = max(site.To, appeared.From.Line), site.ToColumn, site.Found
	return appeared, true, nil
}

// ifPromptShows returns the text that has appeared while a command ran, if the screen has caught up with its end.
// Otherwise that may be anyone's, and it returns none.
func (w *Watch) ifPromptShows(appeared output.Site) (_ output.Site, isWhole bool, _ error) {
	screen := w.Session.Screen()
	if isWhole = screen.LooksLikePrompt() || screen.WaitingPrompt() != 0 || w.Session.Abilities().HidesPrompt; !isWhole {
		appeared.To = appeared.From.Line
	}
	return appeared, isWhole, nil
}

// latestEntry returns the last command that has ended, if a wait that was for no particular one may tell of it.
func (w *Watch) latestEntry(outcome detect.Outcome) (c journal.Command, ok bool) {
	s := w.Session
	if outcome == detect.ShellEnded || s.Hook().Stage == detect.NoHook || s.Procs.Foreground.Relay {
		return c, false
	}
	c, ok = commands.LastFinished(s)
	if run := w.subject.run; run != nil { // the line that was sent may not be the one that ran
		return c, ok && c.Sent && c.ID != run.After
	}
	// An old result is repeated only for a caller who has typed nothing since, and waits for no particular text.
	wantsText := w.options.Until != nil && (w.place.isFromNow || !w.hasNewText())
	mayRepeat := w.typed.Cause == detect.WatchesTerminal && !wantsText && !hasInputAfter(s, c.ID)
	return c, ok && (c.ID != w.origin.lastEnded || mayRepeat) && !w.subject.isChosen
}

// isAloneIn reports whether some text holds output of a command, which is at a site, and of no other.
func (w *Watch) isAloneIn(ctx context.Context, text output.Site, c journal.Command, site output.Site) (bool, error) {
	echo, from := site.From.Line-1-int64(strings.Count(c.Text, "\n")), text.From.Line
	switch {
	case w.startsNow() && w.endedSince() > 1:
		return false, nil
	case !site.Found:
		return w.subject.run != nil || w.startsNow() && w.origin.hadHook, nil
	case from >= echo:
		return from < site.To || c.ID != w.origin.lastEnded, nil
	}
	if all := w.Session.Journal.Log().Commands; len(all) == 0 || all[0].ID == c.ID {
		return false, nil // others may have run before the shell had the hook
	}
	return isFirstFrom(ctx, w.Session, from, c.ID)
}

// startsNow reports whether the watch's text begins where the terminal's ended as the call began.
func (w *Watch) startsNow() bool { return w.place.isFromNow || w.sentKeys() }

// endedSince returns how many commands have ended since the watch began.
func (w *Watch) endedSince() (n int) {
	for _, c := range slices.Backward(w.Session.Journal.Log().Commands) {
		if c.ID == w.origin.lastEnded {
			break
		}
		if c.Phase != journal.Running {
			n++
		}
	}
	return n
}

// locate finds the output of a command in the journal. It reads the screen anew, unless that is of the prompt that the shell is still at.
func (w *Watch) locate(ctx context.Context, id string) (output.Site, error) {
	s, hook := w.Session, w.Session.Hook()
	if hook.Stage == detect.AtPrompt && hook.Prompt == w.promptBeforeRead && s.Abilities().Immediate && s.Screen().LooksLikePrompt() {
		return findInTerminal(ctx, s, id)
	}
	return commands.Locate(ctx, s, id)
}
