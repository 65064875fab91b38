package detect

import (
	"time"

	"termpilot/terminal"
)

// Readiness says whether a command may be typed, and if not, why. Each value is also the name of its rule.
type Readiness Rule

// A command may be typed in the first two cases only.
const (
	ReadyAtShell    Readiness = "ready-at-shell" // a shell on this machine is at its prompt
	ReadyAssumed    Readiness = "ready-assumed"  // the caller says that a prompt is showing, as behind ssh
	BusyWithSecret  Readiness = "busy-with-secret"
	BusyUnreported  Readiness = "busy-unreported" // the shell looks idle, but its last command's end was never reported
	BusyWithEarlier Readiness = "busy-with-earlier"
	BusyVacant      Readiness = "busy-vacant" // see [Vacant]
	BusyUnknown     Readiness = "busy-unknown"
	BusyBehindRelay Readiness = "busy-behind-relay"
	BusyWithInput   Readiness = "busy-with-input"
	BusyRunning     Readiness = "busy-running"
)

// CheckReady says whether a shell would read a command that was typed now. assumeShell says
// that the caller has seen a shell's prompt. That fills gaps in the evidence, and never overrules it.
func CheckReady(o Observation, assumeShell bool) Readiness {
	p, guess, state := o.Process, o.Process.Guess(), Classify(o).State
	inShell, inFlight := p.Role == Shell, o.InFlight()
	// Behind ssh, a command ends without its marker only if keys such as Ctrl-C have been sent since.
	farAndUninterrupted := !inShell && o.SentAt.IsZero()
	worksLocally := guess.State == terminal.Running && !p.PassesKeysOn()
	// A prompt may be showing behind ssh, in any program that is not working, and behind sudo, which only seems to be.
	mayShowPrompt := p.PassesKeysOn() || state != terminal.Running || (guess.Unsure && p.Input != Lines)
	switch {
	case state == terminal.Password:
		return BusyWithSecret
	case inFlight && !assumeShell && guess.State == terminal.Idle:
		return BusyUnreported
	case inFlight && (!assumeShell || farAndUninterrupted || worksLocally):
		return BusyWithEarlier
	case inShell && (state == terminal.Idle || assumeShell && state == terminal.Unknown):
		return ReadyAtShell
	case !inShell && assumeShell && mayShowPrompt:
		return ReadyAssumed
	case p.Role == Vacant:
		return BusyVacant
	case state == terminal.Unknown:
		return BusyUnknown
	case p.PassesKeysOn():
		return BusyBehindRelay
	case state == terminal.Waiting:
		return BusyWithInput
	}
	return BusyRunning
}

// BetweenPrompts reports whether the shell may be on its way to or from a prompt, so that
// [CheckReady] should wait for it. pause is how long keys that were just sent may yet take to start a command.
func BetweenPrompts(o Observation) (pause time.Duration, between bool) {
	sinceKeys := o.At.Sub(o.SentAt)
	if sinceKeys < HandoverLimit && (o.Command == nil || !o.Command.Told) {
		return HandoverLimit - max(sinceKeys, 0), true
	}
	return 0, o.Process.MayBeInPromptHook() && !o.InFlight()
}

// A Startup follows a new shell while it runs its rc files. The zero Startup is ready to use.
type Startup struct{ lastWorked time.Time }

// IsOver reports whether the shell has reached its first prompt, or has stopped on the way to ask a question.
func (s *Startup) IsOver(o Observation) bool {
	state := o.Process.Guess().State
	if state == terminal.Running || s.lastWorked.IsZero() {
		s.lastWorked = o.At
	}
	return state == terminal.Idle || o.At.Sub(s.lastWorked) > RCQuestionFor
}
