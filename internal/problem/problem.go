// Package problem holds what termpilot has to tell a caller, as data: errors,
// notes on results, and the steps that the caller can take next.
//
// The core and the backends do not know whether the caller is an agent with MCP
// tools or a person at the command line. They say [Stop], and the front end's
// [Vocabulary] turns that into "call stop_process" or "run `termpilot stop`".
// Nothing is ever searched for and replaced, so a message can safely quote a
// command, a name or a path.
package problem

import "errors"

// A Code says why something did not work.
type Code string

// The codes. All but Failed are refusals: termpilot chose not to try.
const (
	Failed    Code = ""          // it was tried, and went wrong
	Invalid   Code = "invalid"   // the request makes no sense, or is over a limit
	Forbidden Code = "forbidden" // the person's settings, or a safety check, rule it out
	Busy      Code = "busy"      // the terminal is not in a state to take it
)

// An Effect says what a call had done by the time that it failed, so that the caller knows whether to repeat it.
type Effect string

// The effects. The empty one says nothing, as suits a call that only reads.
const (
	NothingDone    Effect = "nothing was done"
	NothingTyped   Effect = "nothing was typed"
	NothingRun     Effect = "nothing was run" // though termpilot typed keys of its own, to check the prompt
	NothingOpened  Effect = "nothing was opened"
	NoneLeftOpen   Effect = "none was left open"
	NothingClosed  Effect = "nothing was closed"
	NothingChanged Effect = "nothing was typed or changed"
	InputNotTyped  Effect = "the input was not typed"
	MaybeTyped     Effect = "some or all of the input may have been typed, so read the terminal before repeating it"
	InputTyped     Effect = "the input had been typed"
)

// An Error is a failure or a refusal.
type Error struct {
	Code   Code
	Cause  Text
	Effect Effect
	Next   []Step // alternatives, of which the caller may take any
}

// New returns an error. Its format and arguments are those of [Say].
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Cause: Say(format, args...)}
}

// Wrap adds context to an error with %w. Unlike [fmt.Errorf], it leaves any [ID] for the front end to spell.
// The result has the code, effect and next steps of the error that it wraps.
func Wrap(format string, args ...any) *Error {
	e := New(Failed, format, args...)
	if inner, ok := errors.AsType[*Error](errors.Join(e.Unwrap()...)); ok {
		e.Code, e.Effect, e.Next = inner.Code, inner.Effect, inner.Next
	}
	return e
}

// Then returns a copy of e that suggests steps.
func (e Error) Then(steps ...Step) *Error {
	e.Next = steps
	return &e
}

// With returns a copy of e that states an effect.
func (e Error) With(effect Effect) *Error {
	e.Effect = effect
	return &e
}

// Error returns the cause alone. [Vocabulary.Error] gives the whole message.
func (e *Error) Error() string { return e.Cause.String() }

// Unwrap returns the errors among the cause's arguments.
func (e *Error) Unwrap() (errs []error) {
	for _, arg := range e.Cause.args {
		if err, ok := arg.(error); ok {
			errs = append(errs, err)
		}
	}
	return errs
}

// CodeOf returns the code of the first [Error] that err is or wraps, and otherwise [Failed].
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Failed
}
