package session

import (
	"context"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/state/store"
)

// These are short waits for the screen to show something that is about to appear.

// awaitScreen reads the screen until condition is true, for at most limit and the time
// that the screen may lag. Running out of time is not an error.
func (s *Session) awaitScreen(ctx context.Context, limit time.Duration, how screenRead, condition func() bool) (met bool, err error) {
	can := s.abilities()
	limit += can.Lag
	for start, reads := time.Now(), 0; !condition(); reads++ {
		waited := time.Since(start)
		if waited >= limit || s.text.Unreadable != "" {
			return false, nil
		}
		if !can.Wakes {
			if err := s.pause(ctx, detect.RereadInterval(waited, reads, can)); err != nil {
				return false, err
			}
		}
		how.awaitChange = limit - waited
		if err := s.readScreen(ctx, how); err != nil {
			return false, err
		}
	}
	return true, nil
}

// awaitNewPrompt lets a prompt appear below a line, since a command's output is looked for below its prompt.
func (s *Session) awaitNewPrompt(ctx context.Context, below int64) error {
	_, err := s.awaitScreen(ctx, detect.NewPromptLimit, screenRead{}, func() bool { return s.text.End > below && s.screen().LooksLikePrompt() })
	return err
}

// awaitPromptAfterEnd lets the screen catch up with a command that has reported its end: first its
// end marker, then the next prompt. nonce is "" if it has no marker. behindRelay says that the process table tells nothing about its shell.
// A marker is waited for until the deadline, if more text keeps coming.
func (s *Session) awaitPromptAfterEnd(ctx context.Context, run *store.Run, nonce string, behindRelay bool, deadline time.Time) error {
	if err := s.finishRecording(ctx, run.Nonce, nonce, deadline); err != nil {
		return err
	}
	isNewLine := func() bool { return true }
	if _, showsEnd := s.showsMarkers(run); !showsEnd && nonce != "" { // only a prompt on another line shows that the screen has caught up
		nonce, isNewLine = "", func() bool { return s.text.End-1 != run.Line }
	}
	showsMarker := func() bool {
		_, _, found := output.FindEnd(s.text, nonce)
		return found || nonce == "" || s.text.Info.Exited
	}
	showsPrompt := func() bool {
		end, _, found := output.FindEnd(s.text, nonce)
		return (found || nonce == "") && (s.abilities().HidesPrompt || s.text.End > end && isNewLine() && s.screen().LooksLikePrompt()) || s.text.Info.Exited
	}
	// Reading the process table of a busy terminal is slow, so first give a quick prompt the time to show.
	if _, err := s.poll(ctx, detect.QuickPromptLimit, func() bool { return s.report().Stage != detect.BeforePrompt }); err != nil {
		return err
	}
	can := s.abilities()
	if !can.Costly && can.Lag == 0 && nonce != "" {
		if _, err := s.awaitScreen(ctx, detect.QuickPromptLimit, screenRead{}, showsPrompt); err != nil {
			return err
		}
	}
	if !behindRelay {
		if err := s.awaitPromptHooks(ctx, detect.PromptHooksLimit); err != nil {
			return err
		}
	}
	if nonce == "" { // nothing would show that the last read is out of date
		if err := s.ReadScreen(ctx); err != nil {
			return err
		}
	}
	for end := int64(-1); end != s.text.End && (end < 0 || time.Now().Before(deadline)); {
		end = s.text.End
		if shown, err := s.awaitScreen(ctx, detect.EndMarkerLimit, screenRead{}, showsMarker); err != nil {
			return err
		} else if shown {
			break
		}
	}
	if can.Costly && nonce != "" && !behindRelay { // the marker ends the output, and the hook has reported its prompt
		return nil
	}
	_, err := s.awaitScreen(ctx, detect.PromptDrawLimit, screenRead{}, showsPrompt)
	return err
}
