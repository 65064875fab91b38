package detect

import (
	"time"

	"termpilot/terminal"
)

// A StopWaiter decides when Ctrl-C or a signal has worked. Its zero value waits for the job to be gone.
type StopWaiter struct {
	// AcceptsOwnPrompt makes it enough that the job is back at a prompt of its own. Ctrl-C does not end psql or ssh.
	AcceptsOwnPrompt bool

	goneSince time.Time
	screen    Screen    // as it was last read
	screenAt  time.Time // when that was
}

// A StopStep says how a stop stands. Each value is also the name of its rule.
type StopStep Rule

// The steps.
const (
	NotYet      StopStep = "not-stopped-yet"
	CheckScreen StopStep = "may-be-at-own-prompt" // read the screen, and call [StopWaiter.AfterScreen]
	JobIsGone   StopStep = "job-is-gone"
	AtOwnPrompt StopStep = "at-own-prompt"
)

// Restart forgets for how long the job has seemed gone. Call it after any break in the observations.
func (w *StopWaiter) Restart() { w.goneSince = time.Time{} }

// Next takes an observation whose process has just been read. mayHaveSurvivors
// is false only if the process table shows that nothing is left of the job.
func (w *StopWaiter) Next(o Observation, mayHaveSurvivors bool) StopStep {
	if mayHaveSurvivors || o.Process.Role == Vacant {
		w.goneSince = time.Time{}
		takesKeys := o.Process.Guess().State == terminal.Waiting || o.Process.PassesKeysOn()
		if w.AcceptsOwnPrompt && takesKeys && o.Process.Role != Shell && o.At.Sub(w.screenAt) >= ownPromptInterval(o.Abilities) {
			w.screenAt = o.At
			return CheckScreen
		}
		return NotYet
	}
	// One read proves nothing, however long it took, so measure from the end of the first to the start of the last.
	if w.goneSince.IsZero() {
		w.goneSince = o.At
	}
	if o.ProcessAt.Sub(w.goneSince) >= StoppedFor {
		return JobIsGone
	}
	return NotYet
}

// AfterScreen takes an observation whose screen has just been read. The same prompt must show in two reads.
func (w *StopWaiter) AfterScreen(o Observation) StopStep {
	before, now := w.screen.Text, o.Screen.Text
	w.screen, w.screenAt = o.Screen, o.At
	if now.Last() == "" || now.Alternate || now.End != before.End || now.Last() != before.Last() {
		return NotYet
	}
	// ssh takes keys whatever runs behind it, so there a prompt that is not known must also follow the echo of Ctrl-C.
	if o.Screen.AtEmptyPrompt() || o.Screen.looksLikeProgramPrompt() && (!o.Process.Relay || o.Screen.followsCtrlC()) {
		return AtOwnPrompt
	}
	return NotYet
}

// ShellIsTheJob reports whether the shell itself is busy, as with a loop of builtins, so that there is no other job to stop.
func (p Process) ShellIsTheJob() bool {
	state := p.Guess().State
	return p.Role == Shell && state != terminal.Idle && state != terminal.Unknown
}
