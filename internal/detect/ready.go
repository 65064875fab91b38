package detect

import (
	"time"

	"termpilot/terminal"
)

// Readiness says whether a command may be typed, and if not, why. Each value is also the name of its rule.
type Readiness Rule

// A command may be typed in the first two cases only.
const (
	ReadyAtShell       Readiness = "ready-at-shell" // a shell on this machine is at its prompt
	ReadyAssumed       Readiness = "ready-assumed"  // the caller says that a prompt is showing, as behind ssh
	BusyWithSecret     Readiness = "busy-with-secret"
	BusyUnreported     Readiness = "busy-unreported" // the shell looks idle, but its last command's end was never reported
	BusyWithEarlier    Readiness = "busy-with-earlier"
	BusyVacant         Readiness = "busy-vacant" // see [Vacant]
	BusyUnknown        Readiness = "busy-unknown"
	BusyBehindRelay    Readiness = "busy-behind-relay"
	BusyWithInput      Readiness = "busy-with-input"
	BusyWithSearch     Readiness = "busy-with-search" // the person is searching the history, which any key would disturb
	BusyWithPromptHook Readiness = "busy-with-prompt-hook"
	BusyRunning        Readiness = "busy-running"
)

// CheckReady says whether a shell would read a command that was typed now. assumeShell says
// that the caller has seen a shell's prompt. That fills gaps in the evidence, and never overrules it.
func CheckReady(o Observation, assumeShell bool) Readiness {
	p, guess, state := o.Process, o.Process.Guess(), Classify(o).State
	inShell, inFlight := p.Role == Shell, o.InFlight()
	// Behind ssh, a command ends without its marker only if keys such as Ctrl-C have been sent since.
	remoteAndUninterrupted := !inShell && o.SentAt.IsZero() && !o.showsRemoteNestedPrompt()
	worksLocally := guess.State == terminal.Running && !p.PassesKeysOn()
	// A prompt may be showing behind ssh, in any program that is not working, and behind sudo, which only seems to be.
	mayShowPrompt := p.PassesKeysOn() || state != terminal.Running || (guess.Unsure && p.Input != Lines)
	switch {
	case state == terminal.Password:
		return BusyWithSecret
	case inFlight && !assumeShell && guess.State == terminal.Idle:
		return BusyUnreported
	case inFlight && (!assumeShell || remoteAndUninterrupted || worksLocally):
		return BusyWithEarlier
	case (inShell || assumeShell) && o.Screen.ShowsSearch():
		return BusyWithSearch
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
	case o.InPromptHook():
		return BusyWithPromptHook
	}
	return BusyRunning
}

// BetweenPrompts reports whether the shell may be on its way to or from a prompt, so that
// [CheckReady] should wait for it. pause is how long keys that were just sent may yet take to start a command.
func BetweenPrompts(o Observation) (pause time.Duration, between bool) {
	sinceKeys := o.At.Sub(o.SentAt)
	if sinceKeys < HandoverLimit && (o.Command == nil || !o.Command.EndDelivered) {
		return HandoverLimit - max(sinceKeys, 0), true
	}
	return 0, o.MayBeBeforePrompt() && !o.InFlight()
}

// InPromptHook reports whether the hook's report shows that what is running is one of the person's prompt hooks, and no command.
func (o Observation) InPromptHook() bool {
	guess, r := o.Process.Guess(), o.Report
	mayBeWorking := guess.State == terminal.Running || guess.State == terminal.Waiting && guess.Unsure || o.Process.Role == Vacant
	return mayBeWorking && (r.Stage == BeforePrompt || r.Stage == AtPrompt && r.SeesStarts)
}

// MayBeBeforePrompt reports whether the shell may be busy only with getting to its next prompt, or with keys that were typed ahead of that.
func (o Observation) MayBeBeforePrompt() bool {
	p := o.Process
	return o.InPromptHook() || p.MayBeInPromptHook() && o.Report.Stage != InCommand || p.Input == LineEditor && p.Unread
}

// A Startup follows a new shell while it runs its rc files. The zero Startup is ready to use.
type Startup struct{ lastWorked time.Time }

// IsOver reports whether the shell has reached its first prompt, or has stopped on the way to ask a question.
func (s *Startup) IsOver(o Observation) bool {
	return Classify(o).State == terminal.Idle || s.HasStoppedToAsk(o)
}

// HasStoppedToAsk reports whether the shell has not been seen working for a while. One that cannot be seen at all is taken to be working.
func (s *Startup) HasStoppedToAsk(o Observation) bool {
	if o.Process.Guess().State == terminal.Running || o.Process.IsUnobservedShell() || s.lastWorked.IsZero() {
		s.lastWorked = o.At
	}
	return o.At.Sub(s.lastWorked) > RCQuestionFor
}
