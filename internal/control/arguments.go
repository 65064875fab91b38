package control

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"termpilot/internal/problem"
)

// The limits on what goes in and comes out, in bytes.
const (
	DefaultBytes  = 10_000
	MaxBytes      = 256 << 10
	MaxInputBytes = 120_000
)

func invalid(format string, args ...any) *problem.Error {
	return problem.New(problem.Invalid, format, args...)
}

// checkText fails for text that cannot be typed. what names it in the error.
func checkText(what, text string) error {
	switch {
	case len(text) > MaxInputBytes:
		return invalid("%s is %d bytes, over the limit of %d", what, len(text), MaxInputBytes).Then(problem.Say("send it in parts"))
	case strings.ContainsRune(text, 0):
		return invalid("%s holds a NUL, which cannot be sent", what)
	case !utf8.ValidString(text):
		return invalid("%s is not valid UTF-8", what)
	}
	return nil
}

// byteLimit returns the limit that a max_bytes argument sets. Zero gives the default.
func byteLimit(maxBytes int) (int, error) {
	if maxBytes < 0 || maxBytes > MaxBytes {
		return 0, invalid("%s must be from 1 to %d", problem.Argument("max_bytes"), MaxBytes)
	}
	return cmp.Or(maxBytes, DefaultBytes), nil
}

// deadline returns the end of a wait of some seconds, and a note if that had to be shortened.
func (cl *call) deadline(seconds float64) (at time.Time, note problem.Note, err error) {
	if valid := seconds >= 0; !valid { // NaN is not
		return at, note, invalid("%s must not be negative", problem.Argument("wait_seconds"))
	}
	if limit := cl.guard.Settings().MaxWaitSeconds; seconds > limit {
		seconds, note = limit, problem.Remark("The wait was clamped to %g s (max_wait_seconds).", limit)
	}
	return cl.began.Add(time.Duration(seconds * float64(time.Second))), note, nil
}
