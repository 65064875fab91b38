package detect

import (
	"time"

	"termpilot/terminal"
)

// These are a Waiter's rules for when to read the process and the screen, and for how long to pause.

func (w *Waiter) processIsDue(o Observation) bool {
	now := w.round.began
	return w.timeIsUp() || now.Sub(w.processAt) >= processInterval(now.Sub(w.started), w.calmFor(o))
}

// reasonToReadScreen returns the rule by which the screen is to be read in this round, or "".
// A read that has to be polled for costs a process or a request, so one is made only if it could change the decision.
func (w *Waiter) reasonToReadScreen(o Observation) Rule {
	switch {
	case w.timeIsUp():
		return "last-read"
	case o.Abilities.Wakes:
		return "" // each pause ends with a read
	case o.Answers.Pattern != NoPattern && w.round.first && w.cause != RanCommand:
		return "pattern-may-be-there"
	case w.QuietFor > 0 && w.round.began.Sub(w.quietSince(o)) >= w.QuietFor+o.Abilities.Lag:
		return "may-have-been-quiet"
	case w.awaitsText(o), w.screenInDoubt:
		return w.reasonToReadForText(o)
	}
	return w.reasonToReadForQuestion(o)
}

// awaitsText reports whether the wait ends on something that only the screen shows: a pattern, quiet, or an end marker.
func (w *Waiter) awaitsText(o Observation) bool {
	c := w.command(o)
	return o.Answers.Pattern != NoPattern || w.QuietFor > 0 || c != nil && c.Tracking == Markers
}

// reasonToReadForText is for a decision that depends on the screen. That is read regularly, unless notifications say that it is the same.
func (w *Waiter) reasonToReadForText(o Observation) Rule {
	mayHaveChanged := w.screenInDoubt || w.hasUnreadOutput(o) || !o.Abilities.Notifies
	switch {
	case mayHaveChanged && w.rereadIsAllowed(o):
		return "only-screen-tells"
	case o.Abilities.Notifies && w.sinceRead() >= slowPoll && (w.awaitsText(o) || !o.Process.surelyRuns()):
		return "notification-may-be-lost"
	}
	return ""
}

// reasonToReadForQuestion is for a wait that the process or the hook will end, unless the screen shows a question or a prompt first.
func (w *Waiter) reasonToReadForQuestion(o Observation) Rule {
	mayRun, stability := o.Process.Guess().State == terminal.Running, w.neededStability(o)
	switch {
	case o.Process.surelyRuns():
		return "" // no text could make it anything but running
	case o.Abilities.Notifies && w.sinceRead() >= slowPoll:
		return "notification-may-be-lost"
	case w.ProcessStableFor() < stability:
		return "" // no result could be drawn from it yet
	case mayRun && o.Abilities.Costly && w.sinceRead() < questionInterval(w.round.began.Sub(w.started)):
		return "" // a question is unlikely, and the read is slow
	case w.isUnreadSinceStable(stability), o.onlyModeSuggestsKeys() && w.isUnreadSinceStable(UnobservedStableFor):
		return "process-became-stable"
	case w.hasUnreadOutput(o) && w.rereadIsAllowed(o) && w.round.began.Sub(o.LastOutput) >= max(OutputLull, o.Abilities.Lag):
		return "output-has-paused" // it may have ended in a question
	}
	return ""
}

func (w *Waiter) sinceRead() time.Duration           { return w.round.began.Sub(w.screenAt) }
func (w *Waiter) hasUnreadOutput(o Observation) bool { return !o.LastOutput.Equal(w.outputSeen) }

func (w *Waiter) rereadIsAllowed(o Observation) bool {
	return w.sinceRead() >= screenInterval(w.round.began.Sub(w.started), o.Abilities)
}

// isUnreadSinceStable reports whether the process has been stable for a time, and the screen has not been read since.
func (w *Waiter) isUnreadSinceStable(needed time.Duration) bool {
	return w.ProcessStableFor() >= needed && w.screenAt.Sub(w.processSince) < needed
}

// pause ends a round.
func (w *Waiter) pause(o Observation, rule Rule) Step {
	waited, left := o.At.Sub(w.started), w.deadline.Sub(o.At)
	if untilQuiet := w.quietSince(o).Add(w.QuietFor).Sub(o.At); w.QuietFor > 0 && untilQuiet > 0 {
		left = min(left, untilQuiet)
	}
	looksForAnswer := w.looksForAnswer(o)
	if looksForAnswer {
		left = min(left, w.untilNextLook(o))
	}
	c := w.command(o)
	if !o.Abilities.Wakes || waited < quickCommand && !w.cause.SentKeys() && c != nil && c.Tracking == Hook {
		return Step{Action: Sleep, Rule: rule, Limit: min(waitInterval(waited, w.calmFor(o)), left)}
	}
	var gather time.Duration
	if waited > floodPause && w.changesInRow >= floodReads && !looksForAnswer {
		gather = min(waited/4, floodPause)
	}
	return Step{Action: AwaitChange, Rule: rule, Gather: min(gather, left), Limit: min(processInterval(waited, w.calmFor(o)), left)}
}
