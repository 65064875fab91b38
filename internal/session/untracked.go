package session

import (
	"context"

	"termpilot/internal/detect"
	"termpilot/internal/journal"
	"termpilot/internal/transcript"
)

// The person's commands, and lines that were sent as keys, are not tracked: a wait for one ends when the
// prompt is back. But if the shell has the hook, its journal then has the exit code all the same.

// reportedAnyway returns the untracked command that a wait has been about, if the journal has it.
func (w *Watch) reportedAnyway(outcome detect.Outcome) (c journal.Command, ok bool) {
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

// narrowTo takes the text that has appeared during a wait, and leaves out the prompt that follows c.
// If c had ended before a wait with no cursor began, it returns all of c's output instead.
func (w *Watch) narrowTo(ctx context.Context, c journal.Command, appeared transcript.Site) (transcript.Site, error) {
	isRepeat := c.ID == w.finishedBefore && w.run == nil
	if c.ExitCode == nil || isRepeat && !w.fromNow {
		return appeared, nil
	}
	site, err := w.session.locate(ctx, c.ID)
	if isRepeat {
		return site, err
	}
	if site.Found {
		appeared.To = max(site.To, appeared.From.Line)
	}
	return appeared, err
}
