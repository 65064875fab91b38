// Package detect decides what a terminal is doing: whether it is idle, running
// a command or waiting for input, and whether a command has ended.
//
// It does no I/O and reads no clock. Its caller gathers the facts into an
// [Observation], and asks one of these:
//
//   - [Classify]: what state is the terminal in?
//   - [CheckReady]: may a command be typed now?
//   - [Waiter]: is a wait over, and if not, what should be read next?
//   - [StopWaiter]: has the job stopped?
//
// Each answer carries the name of the [Rule] that gave it, and each rule has a
// row in the tests. The durations that the rules use are all in thresholds.go.
//
// The shell's own report is trusted first, then the operating system, and the
// text on the screen last. Text that merely looks right never gives an exit code.
package detect

import (
	"fmt"
	"time"
)

// A Rule names the reason for a decision, such as "editor-reads-keys". It is for tests and the debug log.
type Rule string

// An Observation is what is known about one terminal at one moment.
type Observation struct {
	At        time.Time
	Abilities Abilities

	Process    Process
	ProcessAt  time.Time // just before Process was read
	LastOutput time.Time // when the terminal was last written to, if the system or a notification tells
	Screen     Screen
	Report     Report

	Command *Command  // the last one that a caller entered, or nil
	SentAt  time.Time // when a caller last sent keys since then, or zero

	// These are set only during a wait.
	Awaited Awaited
	Known   Question
	Answers Answers
}

// Awaited is what the hook has reported of the command that a wait is for, whoever entered that.
type Awaited struct {
	IsOver bool
	// HasSuccessor is set if a later command has begun, so that neither the foreground nor the end of the screen is that of this one.
	HasSuccessor bool
}

// A Report is what the hook of the shell nearest to the foreground has last said. The zero Report is that of a shell with no hook.
type Report struct {
	Stage Stage
	// SeesStarts is set if the hook reports the person's commands as they start. bash's does so only when they end.
	SeesStarts bool
	// IsPlain is set if the shell's line editor has been turned off.
	IsPlain bool
}

// A Stage is a place in a shell's round from one prompt to the next.
type Stage string

// The stages.
const (
	NoHook       Stage = ""
	AtPrompt     Stage = "at prompt"
	InCommand    Stage = "in command"
	BeforePrompt Stage = "before prompt" // a command has ended, and the person's own prompt hooks come next
)

// Abilities are what a terminal can do at the moment. They may differ between terminals of one backend.
type Abilities struct {
	// Wakes is set if the backend tells when the screen changes, so that it need not be polled.
	Wakes bool
	// Immediate is [terminal.Info.Immediate].
	Immediate bool
	// Notifies is set if notifications move [Observation.LastOutput] when the screen changes. One may come late or never.
	Notifies bool
	// Lag is how far a read of the screen may be behind the output, as it is for an iTerm2 tab that is not selected.
	Lag time.Duration
	// Costly is set if reading the screen is slow, as it is through AppleScript.
	Costly bool
	// HidesPrompt is set if only commands' output can be read, and neither the prompt nor what is typed at it.
	HidesPrompt bool
}

// String describes the observation for the debug log. It holds none of the terminal's text.
func (o Observation) String() string {
	return fmt.Sprintf("process %+v, screen %v, report %+v, command %v, sent keys %t, abilities %+v, awaited %+v, answers %+v",
		o.Process, o.Screen, o.Report, o.Command, !o.SentAt.IsZero(), o.Abilities, o.Awaited, o.Answers)
}
