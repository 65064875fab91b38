package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/transcript"
	"termpilot/terminal"
)

// recentText is what a read of the screen asks for. A backend that does not number its lines gives all its text instead.
var recentText = terminal.Span{To: terminal.Latest, Lines: detect.RecentLines, Bytes: 16 << 10, Tail: true}

// A screenRead says how to read the screen. Its zero value is the usual way.
type screenRead struct {
	// awaitChange is how long to wait first for the screen to change, if the backend can tell of that.
	awaitChange time.Duration
	// skipLedger keeps the read from being saved as the basis of line numbers. It is for text that is about to be erased.
	skipLedger bool
}

// ReadScreen reads the end of the terminal's text.
func (s *Session) ReadScreen(ctx context.Context) error { return s.readScreen(ctx, screenRead{}) }

// ReadInfo is ReadScreen for a caller that needs only [Session.Info]. It saves nothing.
func (s *Session) ReadInfo(ctx context.Context) error {
	return s.readScreen(ctx, screenRead{skipLedger: true})
}

func (s *Session) readScreen(ctx context.Context, how screenRead) error {
	err := s.call.manager.load.awaitBackend(ctx, s.traits.Name, func(ctx context.Context) error {
		if !s.traits.Numbered {
			unlock, err := s.call.store().LockLedger(ctx, s.id)
			if err != nil {
				return err
			}
			defer unlock()
		}
		text, err := s.readBackend(ctx, how.awaitChange)
		if err != nil {
			return err
		}
		return s.setText(text, how)
	})
	if errors.Is(err, terminal.ErrGone) {
		s.call.store().RemoveLocks(s.id)
	}
	return err
}

func (s *Session) readBackend(ctx context.Context, awaitChange time.Duration) (text terminal.Text, err error) {
	if waker, ok := s.backend.(terminal.Waker); ok {
		text, err = waker.ReadChanged(ctx, s.id, recentText, s.text.Revision, awaitChange)
	} else {
		text, err = s.backend.Read(ctx, s.id, recentText)
	}
	switch {
	case isClosed(err):
		return text, NotFound(s.id)
	case err != nil:
		return text, problem.Wrap("%s: %w", problem.ID(s.id), err)
	}
	return text, nil
}

// isClosed reports whether a backend that is working says that it has no such terminal.
func isClosed(err error) bool { return errors.Is(err, terminal.ErrGone) && !terminal.Absent(err) }

// setText takes in what a backend gave. If the backend does not number its lines, the ledger lock must be held.
func (s *Session) setText(text terminal.Text, how screenRead) error {
	if s.traits.Numbered {
		s.text = text
		return nil
	}
	old := s.call.store().Ledger(s.id)
	text, now := s.numbering.Number(text, old)
	s.text = text
	if how.skipLedger || now.Equal(old) {
		return nil
	}
	return s.call.store().SaveLedger(s.id, now)
}

// awaitScreen reads the screen until condition is true, for at most limit. Running out of time is not an error.
func (s *Session) awaitScreen(ctx context.Context, limit time.Duration, how screenRead, condition func() bool) (met bool, err error) {
	for start := time.Now(); !condition(); {
		waited := time.Since(start)
		if waited >= limit {
			return false, nil
		}
		if !s.abilities().Wakes {
			if err := s.pause(ctx, max(waited/2, detect.PollInterval(waited))); err != nil {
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
func (s *Session) awaitPromptAfterEnd(ctx context.Context, nonce string, behindRelay bool) error {
	showsMarker := func() bool {
		_, _, found := transcript.FindEnd(s.text, nonce)
		return found || nonce == "" || s.text.Info.Exited
	}
	showsPrompt := func() bool {
		end, _, found := transcript.FindEnd(s.text, nonce)
		return (found || nonce == "") && (s.abilities().HidesPrompt || s.text.End > end && s.screen().LooksLikePrompt()) || s.text.Info.Exited
	}
	// Reading the process table of a busy terminal is slow, so first give a quick prompt the time to show.
	if _, err := s.poll(ctx, detect.QuickPromptLimit, func() bool { return s.report().Stage != detect.BeforePrompt }); err != nil {
		return err
	}
	if !s.abilities().Costly {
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
	if _, err := s.awaitScreen(ctx, detect.EndMarkerLimit, screenRead{}, showsMarker); err != nil {
		return err
	}
	_, err := s.awaitScreen(ctx, detect.PromptDrawLimit, screenRead{}, showsPrompt)
	return err
}

// ReadScreens reads the screens of a listing's terminals, and returns those that it could read. One that has closed is no error.
func (l Listing) ReadScreens(ctx context.Context) ([]*Session, error) {
	if batch, ok := l.Backend.(terminal.BatchReader); ok && len(l.Sessions) > 0 {
		return readBatch(ctx, batch, l.Sessions)
	}
	read := make([]*Session, len(l.Sessions))
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for i, s := range l.Sessions {
		reads.Go(func() error {
			err := s.ReadScreen(ctx)
			if err == nil {
				read[i] = s
			} else if errors.Is(err, terminal.ErrGone) {
				return nil
			}
			return err
		})
	}
	err := reads.Wait()
	return slices.DeleteFunc(read, func(s *Session) bool { return s == nil }), err
}

func readBatch(ctx context.Context, batch terminal.BatchReader, sessions []*Session) (read []*Session, err error) {
	sessions = inLockOrder(sessions)
	ids := make([]string, len(sessions))
	for i, s := range sessions {
		unlock, err := s.call.store().LockLedger(ctx, s.id)
		if err != nil {
			return nil, err
		}
		defer unlock()
		ids[i] = s.id
	}
	texts, err := batch.ReadBatch(ctx, ids)
	for _, text := range texts {
		if i := slices.Index(ids, text.Info.ID); i >= 0 {
			read = append(read, sessions[i])
			err = cmp.Or(err, sessions[i].setText(text, screenRead{}))
		}
	}
	return read, err
}

func inLockOrder(sessions []*Session) []*Session {
	return slices.SortedFunc(slices.Values(sessions), func(a, b *Session) int { return strings.Compare(a.id, b.id) })
}
