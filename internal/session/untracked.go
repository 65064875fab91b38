package session

import (
	"context"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/journal"
	"termpilot/internal/transcript"
)

// The person's commands, and lines that were sent as keys, are not tracked: a wait for one ends when the
// prompt is back. But if the shell has the hook, its journal then has the exit code all the same.

// untrackedCommand returns the untracked command that a wait has been about, if the journal has it.
func (w *Watch) untrackedCommand(outcome detect.Outcome) (c journal.Command, ok bool) {
	s := w.session
	if trackingOf(w.run) != detect.Untracked || s.hookedShell().Stage == detect.NoHook || s.status.Foreground.Relay {
		return c, false
	}
	if outcome != detect.PromptReturned && outcome != detect.NothingRunning {
		c = s.log().Latest()
		return c, c.Phase == journal.Running && c.Text != "" && !s.hides(c)
	}
	c, ok = s.lastFinished()
	isNew := c.ID != w.finishedBefore
	if w.run != nil { // the line that was sent may not be the one that ran
		return c, ok && c.Sent && (isNew || !w.cause.SentKeys())
	}
	// An old result is repeated only for a caller who has typed nothing, and waits for no particular text.
	return c, ok && (isNew || w.cause == detect.WatchesTerminal && w.wait.Until == nil)
}

// addUntrackedResult adds to a result what the journal says of the command that the wait has been about.
// It takes the text that has appeared during the wait, and returns the text to give the caller.
func (w *Watch) addUntrackedResult(ctx context.Context, r *Result, appeared transcript.Site, news transcript.News) (transcript.Site, error) {
	c, ok := w.untrackedCommand(r.Outcome)
	if !ok {
		return appeared, nil
	}
	r.ExitCode, r.ByPerson = c.ExitCode, !c.ByAgent
	if c.Took() != nil && !w.cause.SentKeys() {
		r.Took = c.Took()
	}
	isRepeat := c.ID == w.finishedBefore && w.run == nil
	if c.ExitCode == nil || isRepeat && !w.fromNow {
		return appeared, nil
	}

	site, err := w.session.locate(ctx, c.ID)
	echo := site.From.Line - 1 - int64(strings.Count(c.Text, "\n"))
	switch {
	case isRepeat: // nothing has appeared, so give all its output
		return site, err
	case site.Found && w.fromNow && news.From.Line < echo:
		r.ExitCode, r.ByPerson = nil, false // the text is that of several commands
	case site.Found: // leave out the next prompt
		appeared.To = max(site.To, appeared.From.Line)
	}
	return appeared, err
}
