package session

import (
	"context"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/poll"
)

// pause is Sleep for a duration that may be under a millisecond.
func (s *Session) pause(ctx context.Context, d time.Duration) error {
	if d >= time.Millisecond {
		return poll.Sleep(ctx, d)
	}
	s.call.system().Pause(d)
	return ctx.Err()
}

// poll calls condition until it is true, for at most limit. Running out of time is not an error.
func (s *Session) poll(ctx context.Context, limit time.Duration, condition func() bool) (met bool, err error) {
	for start := time.Now(); !condition(); {
		waited := time.Since(start)
		if waited >= limit {
			return false, nil
		}
		if err := s.pause(ctx, detect.PollInterval(waited)); err != nil {
			return false, err
		}
	}
	return true, nil
}

// awaitProcess reads the foreground process until condition holds, for at most limit.
func (s *Session) awaitProcess(ctx context.Context, limit time.Duration, condition func(detect.Observation) bool) error {
	_, err := s.poll(ctx, limit, func() bool {
		s.readProcess()
		return condition(s.Observe())
	})
	return err
}

// awaitPromptHooks waits, for at most limit, for a shell that may be running the hooks that come before its prompt.
func (s *Session) awaitPromptHooks(ctx context.Context, limit time.Duration) error {
	return s.awaitProcess(ctx, limit, func(o detect.Observation) bool { return !o.MayBeBeforePrompt() })
}

// awaitPromptAfter waits for the hook to report a later prompt than the one with an id, and for the line editor to be reading there.
func (s *Session) awaitPromptAfter(ctx context.Context, prompt string) error {
	return s.awaitProcess(ctx, detect.SlowHookLimit, func(o detect.Observation) bool {
		return s.hookedShell().Prompt != prompt && !o.MayBeBeforePrompt()
	})
}

// awaitHandover gives a command that has only just been typed a moment to reach the foreground.
func (s *Session) awaitHandover(ctx context.Context) error {
	if !s.Observe().MayBeAboutToStart() {
		return nil
	}
	return s.awaitProcess(ctx, detect.HandoverLimit, func(o detect.Observation) bool { return !o.MayBeAboutToStart() })
}
