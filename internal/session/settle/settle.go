// Package settle has the short waits for a terminal to catch up with something that is about to happen, such as a
// prompt being drawn. Each has a limit, and running out of time is not an error. The long wait for a command is package wait.
package settle

import (
	"cmp"
	"context"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/poll"
	"termpilot/internal/session"
)

// Until checks something cheap until it holds: very often at first, and then less so.
func Until(ctx context.Context, s *session.Session, limit time.Duration, holds func() bool) (held bool, err error) {
	pause := func(ctx context.Context, waited time.Duration) error {
		return s.Call.Pause(ctx, detect.PollInterval(waited))
	}
	return poll.Until(ctx, limit, pause, holds)
}

// Process reads the foreground process until a condition holds.
func Process(ctx context.Context, s *session.Session, limit time.Duration, holds func(detect.Observation) bool) error {
	_, err := Until(ctx, s, limit, func() bool {
		s.ReadProcess()
		return holds(s.Observe())
	})
	return err
}

// Screen reads the screen until a condition holds. The limit is extended by the time that the screen may lag.
func Screen(ctx context.Context, s *session.Session, limit time.Duration, holds func() bool) (held bool, err error) {
	return screen(ctx, s, limit, output.Reading{}, holds)
}

// TransientScreen reads a screen that shows keys of termpilot's own, which are about to be erased, until a condition holds.
func TransientScreen(ctx context.Context, s *session.Session, limit time.Duration, holds func() bool) (held bool, err error) {
	return screen(ctx, s, limit, output.Reading{IsTransient: true}, holds)
}

func screen(ctx context.Context, s *session.Session, limit time.Duration, how output.Reading, holds func() bool) (held bool, err error) {
	can, reads := s.Abilities(), 0
	limit += can.Lag
	reread := func(ctx context.Context, waited time.Duration) error {
		if err := s.Call.Pause(ctx, detect.RereadInterval(waited, reads, can)); err != nil {
			return err
		}
		how.AwaitChange, reads = limit-waited, reads+1
		return s.Read(ctx, how)
	}
	_, err = poll.Until(ctx, limit, reread, func() bool {
		held = holds()
		return held || s.Text().Unreadable != ""
	})
	return held, err
}

// PromptHooks waits for a shell that may be running the person's hooks that come before its prompt.
func PromptHooks(ctx context.Context, s *session.Session, limit time.Duration) error {
	return Process(ctx, s, limit, func(o detect.Observation) bool { return !o.MayBeBeforePrompt() })
}

// PromptAfter waits for the hook to report a later prompt than the one with a name, and for the line editor to be reading there.
func PromptAfter(ctx context.Context, s *session.Session, prompt string) error {
	return Process(ctx, s, detect.SlowHookLimit, func(o detect.Observation) bool {
		return s.Hook().Prompt != prompt && !o.MayBeBeforePrompt()
	})
}

// Hook gives a hook that should be there a moment to report its first prompt. fish looks idle before it has.
func Hook(ctx context.Context, s *session.Session) error {
	if s.Hook().Stage != detect.NoHook {
		return nil
	}
	err := Process(ctx, s, detect.NewPromptLimit, func(o detect.Observation) bool { return o.Report.Stage != detect.NoHook })
	return cmp.Or(err, s.ReadScreen(ctx))
}

// Handover gives a command that has only just been typed a moment to reach the foreground.
func Handover(ctx context.Context, s *session.Session) error {
	if !s.Observe().MayBeAboutToStart() {
		return nil
	}
	return Process(ctx, s, detect.HandoverLimit, func(o detect.Observation) bool { return !o.MayBeAboutToStart() })
}

// IsDrawingPrompt reads the process, and reports whether the shell has keys waiting although its line editor
// seems to have the tty. fish leaves it so while it runs the person's prompt function and hooks.
func IsDrawingPrompt(s *session.Session) bool {
	s.ReadProcess()
	p := s.Procs.Foreground
	return p.Input == detect.LineEditor && p.Unread && !s.Procs.Shell.Stopped
}
