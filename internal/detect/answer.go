package detect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"termpilot/terminal"
)

// These are a Waiter's rules for telling that a program has answered, with no need to watch it stay still for [StableFor].
// That takes all of these:
//
//  1. The screen shows a sign of an answer, and is not in the middle of being drawn.
//  2. The tty has no unread input, and the text that the caller will get has all that the screen shows.
//  3. All of the job's threads were asleep before the screen was read and after, and did no work in between.

// A Rest is what the system tells of whether the foreground job is working. The zero Rest tells nothing.
type Rest struct {
	Threads  int    // in all of its processes
	IsAsleep bool   // none of them is runnable
	Work     uint64 // the processor time that it has used, in any unit
}

// IsKnown reports whether the system has told anything.
func (r Rest) IsKnown() bool { return r.Threads > 0 }

// A Sent describes input, and where it was typed. The zero Sent is for a command.
type Sent struct {
	Kind    InputKind
	Process Process
	Screen  Screen
	Rest    Rest
}

// An InputKind says what sort of answer some input gets.
type InputKind string

// The kinds.
const (
	OtherInput InputKind = ""
	OneLine    InputKind = "line"  // it ends with its only Enter
	SomeLines  InputKind = "lines" // it ends with the last of several
	OnlyKeys   InputKind = "keys"  // it enters no text, and a program can act on its last key at once
)

// A sign is something on the screen that a program shows once it has answered. It is named as the rule that finds it.
type sign = Rule

const (
	noSign     sign = ""
	samePrompt sign = "same-prompt-is-back"
	newPrompt  sign = "prompt-shows"
	redrawn    sign = "keys-have-shown"
	// ignored is the one sign that does not show: the job has woken for some keys, such as Down on the last line, and changed nothing.
	ignored sign = "keys-have-been-taken"
)

// A sleep is a stretch of time in which the job has done no work.
type sleep struct {
	Rest
	since, until time.Time // the first look that found it so, and the last

	hasRead    bool // the screen has been read since it began
	outlasts   bool // a look in this round has found it still asleep after that read
	readIsSame bool // that read showed the same as the one before
}

// takeInLook notes what a [CheckRest] has found.
func (s *sleep) takeInLook(o Observation) {
	if rest := o.Answers.Rest; rest != s.Rest || !rest.IsAsleep || o.Process.Unread {
		*s = sleep{Rest: rest, since: o.At, until: o.At}
		return
	}
	s.until, s.outlasts = o.At, s.hasRead
}

// signOfAnswer returns what the screen shows of an answer. Until the process has been read again, that may be too hopeful.
func (w *Waiter) signOfAnswer(o Observation) sign {
	text, before, c := o.Screen.Text, w.Sent.Screen.Text, w.command(o)
	switch {
	case text.Unfinished:
		return noSign
	case !w.screenChanged && w.Sent.Kind == OnlyKeys && w.Sent.Rest.IsAsleep && w.onlyReads(o.Process) && o.Abilities.Immediate:
		return ignored
	case !w.screenChanged:
		return noSign
	}
	line, typedOn := text.CaretLine(), before.CaretLine().Number
	if w.cause == RanCommand {
		typedOn = c.Line
	}
	var prompt uint32
	if !text.Alternate && line.Number > typedOn && line.Number == o.Screen.lastLineNumber() { // a chat's box stays, whatever it is doing
		prompt = o.Screen.WaitingPrompt()
	}
	switch {
	case prompt != 0 && w.Sent.Kind == OneLine && prompt == w.Sent.Screen.WaitingPrompt():
		return samePrompt
	case prompt != 0 && endsAsPrompt(line.Text()):
		return newPrompt
	case w.Sent.Kind == OnlyKeys && text.Alternate == before.Alternate && (text.Alternate || text.End == before.End):
		return redrawn // a program that has gone on to new lines may be at work on an answer to a question
	}
	return noSign
}

// processFits reports whether the process is as it would be after an answer with some sign.
func (w *Waiter) processFits(o Observation, shown sign) bool {
	p, was, guess := o.Process, w.Sent.Process, o.Process.Guess()
	isAsBefore := p.PID == was.PID && p.Input == was.Input && p.Echo == was.Echo
	switch {
	case p.Relay, p.Unread:
		return false
	case p.LooksIdle():
		return (shown == samePrompt || shown == newPrompt) && !w.command(o).isTracked() // keys may have started a completion
	case shown == newPrompt:
		return guess.State == terminal.Password || guess.State == terminal.Waiting && (!guess.Unsure || !p.Echo)
	case shown == samePrompt:
		return isAsBefore
	case shown == ignored && w.sleep.Work == w.Sent.Rest.Work:
		return false
	}
	return isAsBefore && p.Input == Keys && guess.State == terminal.Waiting
}

// onlyReads reports whether a job that is asleep can be waiting for nothing but input.
func (w *Waiter) onlyReads(p Process) bool {
	isSeenReading := p.JobActivity >= Blocked
	return p.Synchronous && (p.Alone || p.Activity >= Blocked) || isSeenReading && w.sleep.Threads <= 1
}

// neededSleep returns how long a job must sleep after it has shown a sign.
func (w *Waiter) neededSleep(o Observation, shown sign) time.Duration {
	switch {
	case shown == samePrompt, shown == newPrompt && o.Process.Input == LineEditor:
		return 0
	case !o.Abilities.Immediate:
		return AppDrawsWithin
	case w.onlyReads(o.Process):
		return 0
	case shown == newPrompt:
		return NewPromptSleep
	}
	return RedrawnSleep
}

// hasAnswered reports whether this round has shown that the program has answered.
func (w *Waiter) hasAnswered(o Observation) bool {
	if !w.sleep.outlasts || w.outputLags(o) {
		return false
	}
	shown := w.signOfAnswer(o)
	needed := w.neededSleep(o, shown)
	return shown != noSign && w.processFits(o, shown) && (needed == 0 || w.sleep.readIsSame && w.sleep.until.Sub(w.sleep.since) >= needed)
}

// outputLags reports whether the screen shows something new that the caller would not get yet.
func (w *Waiter) outputLags(o Observation) bool { return w.screenChanged && o.Answers.OutputLags }

// looksForAnswer reports whether it is worth looking for an answer now. After [StableFor], the rules that need no evidence decide.
func (w *Waiter) looksForAnswer(o Observation) bool {
	can := o.Abilities
	switch {
	case !w.typed() || o.Answers.Pattern != NoPattern || w.QuietFor > 0 || w.timeIsUp():
		return false
	case can.Costly || can.Lag > 0 || o.Process.Relay || !w.sleep.since.IsZero() && !w.sleep.IsKnown():
		return false
	case can.Wakes:
		return w.screenStableFor() < StableFor && w.signOfAnswer(o) != noSign
	case w.Sent.Kind != OtherInput && w.round.began.Sub(w.started) < StableFor:
		return true
	}
	state := o.Process.Guess().State
	wantsInput := state == terminal.Waiting || state == terminal.Password || state == terminal.Idle && w.cause.SentKeys()
	return wantsInput && w.ProcessStableFor() < StableFor
}

// lookForAnswer returns the next step towards [Waiter.hasAnswered], if there is one to take in this round.
func (w *Waiter) lookForAnswer(o Observation) (step Step, isDue bool) {
	if !w.looksForAnswer(o) {
		return Step{}, false
	}
	s, now, shown := w.sleep, w.round.began, w.signOfAnswer(o)
	hasSleptEnough := s.until.Sub(s.since) >= w.neededSleep(o, shown) && w.isConfirming(o) && !w.outputLags(o)
	switch {
	case !w.did(CheckRest):
		isDue = o.Abilities.Wakes || now.Sub(s.until) >= now.Sub(w.started)/4 || w.isConfirming(o)
		return Step{Action: CheckRest, Rule: cmp.Or(shown, "job-may-be-asleep")}, isDue
	case !s.IsAsleep || o.Process.Unread:
	case w.did(ReadScreen):
		return Step{Action: CheckRest, Rule: shown}, shown != noSign && s.hasRead && !s.outlasts
	case o.Abilities.Wakes: // the round began with a read, which counts if the job was asleep by then
		return Step{Action: ReadScreen, Rule: "answer-may-be-whole"}, hasSleptEnough && !s.hasRead
	case shown != noSign && s.hasRead:
		return Step{Action: ReadScreen, Rule: "answer-may-be-whole"}, hasSleptEnough && (!s.readIsSame || w.rereadIsAllowed(o))
	case !s.hasRead || w.screenAt.Sub(s.since) < AppDrawsWithin:
		const freeReads = 2 // the first look may come before the program has even been woken
		return Step{Action: ReadScreen, Rule: "job-has-gone-to-sleep"}, w.reads < freeReads || w.rereadIsAllowed(o)
	}
	return Step{}, false
}

// isConfirming reports whether all that an answer lacks is that the job should stay asleep.
func (w *Waiter) isConfirming(o Observation) bool {
	shown := w.signOfAnswer(o)
	return w.sleep.IsAsleep && shown != noSign && w.processFits(o, shown)
}

// untilNextLook returns the longest pause before the next look for an answer. It grows if the looks lead to nothing.
func (w *Waiter) untilNextLook(o Observation) time.Duration {
	shownFor := o.At.Sub(w.screenSince)
	if w.isConfirming(o) && !w.hasAnswered(o) {
		return max(w.neededSleep(o, w.signOfAnswer(o))-o.At.Sub(w.sleep.since), PollInterval(shownFor))
	}
	return PollInterval(2 * shownFor)
}

// awaitsPrompt reports whether a line was typed at a program's prompt, and nothing like a prompt has come since.
// node, for one, goes on taking keys while it waits for a promise. Text before the cursor may be a prompt of any kind, if it stays.
func (w *Waiter) awaitsPrompt(o Observation) bool {
	was, text, p := w.Sent, o.Screen.Text, o.Process
	wasAtPrompt := (was.Kind == OneLine || was.Kind == SomeLines) && !was.Screen.Text.Alternate && was.Screen.WaitingPrompt() != 0
	isAsBefore := p.PID == was.Process.PID && p.Input == Keys && was.Process.Input == Keys && !p.Relay
	if !wasAtPrompt || !isAsBefore || w.onlyReads(p) || w.promptHasShown || o.Screen.mayBeAsking() {
		return false
	}
	if text.CaretLine().Text() != "" && w.screenStableFor() >= UnobservedStableFor {
		return false
	}
	known := append(slices.Clone(o.Known.Prompts), was.Screen.WaitingPrompt())
	showsMenu := text.Look != nil && len(text.Look.Selected) > 0 || text.CaretLine().Number < o.Screen.lastLineNumber()
	wasAsked := needsAnswer.MatchString(was.Screen.Text.CaretLine().Text()) // and so is not to be expected again
	return !showsMenu && !wasAsked && !slices.Contains(known, o.Screen.WaitingPrompt())
}

// isFollowedByPrompt reports whether a later line starts with the prompt at which one line was typed. A timer may have printed after it.
func (s Sent) isFollowedByPrompt(now Screen) bool {
	if s.Kind != OneLine {
		return false
	}
	typedOn := s.Screen.Text.CaretLine()
	later := now.Tail(int(max(now.lastLineNumber()-typedOn.Number, 0)))
	return typedOn.Before != "" && slices.ContainsFunc(later, func(line string) bool { return strings.HasPrefix(line, typedOn.Before) })
}

// unlessAwake holds back a step that would tell a caller who has typed that input is wanted, while the job is at work.
// If it may have been at work after the screen was read, that is read again.
func (w *Waiter) unlessAwake(o Observation, step Step) Step {
	switch {
	case !step.Result.Outcome.WantsInput() || !w.typed() || o.Process.Relay || w.timeIsUp():
	case !w.did(CheckRest):
		return Step{Action: CheckRest, Rule: "job-may-be-awake"}
	case w.sleep.IsKnown() && !w.sleep.IsAsleep:
		w.screenInDoubt = true
		return keepWaiting("job-is-awake")
	case w.sleep.IsKnown() && !w.sleep.hasRead && !o.Abilities.Costly && !w.round.hasReadAgain:
		w.round.hasReadAgain = true
		return Step{Action: ReadScreen, Rule: "job-may-have-just-printed"}
	}
	return step
}
