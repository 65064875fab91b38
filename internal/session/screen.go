package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"termpilot/internal/output"
	"termpilot/internal/output/redact"
	"termpilot/internal/output/scraped/ledger"
	"termpilot/internal/problem"
	"termpilot/terminal"
)

// recentText is what a read of the screen asks for: a screen of the usual height, and enough above it to mask that. A backend that does not number its lines gives more instead.
var recentText = terminal.Span{To: terminal.Latest, Lines: terminal.UsualRows + redact.Margin + 1, Bytes: 16 << 10, Tail: true}

// A screenRead says how to read the screen. Its zero value is the usual way.
type screenRead struct {
	// awaitChange is how long to wait first for the screen to change, if the backend can tell of that.
	awaitChange time.Duration
	// skipLedger keeps the read from being saved as the basis of line numbers. It is for text that is about to be erased.
	skipLedger bool
	// allIsNew says that none of the lines in the ledger is still there, however alike they look.
	allIsNew bool
}

// ReadScreen reads the end of the terminal's text.
func (s *Session) ReadScreen(ctx context.Context) error { return s.readScreen(ctx, screenRead{}) }

// ReadInfo is ReadScreen for a caller that needs only [Session.Info]. It saves nothing.
func (s *Session) ReadInfo(ctx context.Context) error {
	return s.readScreen(ctx, screenRead{skipLedger: true})
}

func (s *Session) readScreen(ctx context.Context, how screenRead) error {
	err := s.withLedger(ctx, func(ctx context.Context, old ledger.Ledger) error {
		if how.allIsNew {
			old, s.text.Rows = old.Emptied(), nil
		}
		text, err := s.readBackend(ctx, how.awaitChange, old)
		if err != nil {
			return s.explainRead(err)
		}
		return s.setText(text, old, how)
	})
	if errors.Is(err, terminal.ErrGone) {
		s.call.store().RemoveLocks(s.id)
	}
	return err
}

// withLedger runs use with the terminal's ledger locked. If the backend numbers its own lines, there is none.
func (s *Session) withLedger(ctx context.Context, use func(context.Context, ledger.Ledger) error) error {
	return s.call.manager.load.awaitBackend(ctx, s.traits.Name, func(ctx context.Context) error {
		if s.traits.Numbered {
			return use(ctx, ledger.Ledger{})
		}
		unlock, err := s.call.store().LockLedger(ctx, s.id)
		if err != nil {
			return err
		}
		defer unlock()
		return use(ctx, s.call.store().Ledger(s.id))
	})
}

func (s *Session) readBackend(ctx context.Context, awaitChange time.Duration, old ledger.Ledger) (terminal.Text, error) {
	switch b := s.backend.(type) {
	case terminal.Waker:
		return b.ReadChanged(ctx, s.id, recentText, s.text.Revision, awaitChange)
	case terminal.RowReader:
		return s.rowsFrom(b).ReadAfter(ctx, old)
	}
	return s.backend.Read(ctx, s.id, recentText)
}

func (s *Session) rowsFrom(b terminal.RowReader) output.RowSource {
	return func(ctx context.Context, row int64) (terminal.Text, error) { return b.ReadFromRow(ctx, s.id, row) }
}

// fetch reads lines that are above those of the last read. Any that it reads by rows are kept for the rest of the call.
func (s *Session) fetch(ctx context.Context, span terminal.Span) (text terminal.Text, err error) {
	b, byRows := s.backend.(terminal.RowReader)
	if !byRows {
		return s.backend.Read(ctx, s.id, span)
	}
	s.text, err = s.rowsFrom(b).ReadBack(ctx, s.text, span)
	text, _ = s.text.Select(span)
	return text, err
}

// explainRead names the terminal in a backend's error.
func (s *Session) explainRead(err error) error {
	if isClosed(err) {
		return NotFound(s.id)
	}
	return problem.Wrap("%s: %w", problem.ID(s.id), err)
}

// isClosed reports whether a backend that is working says that it has no such terminal.
func isClosed(err error) bool { return errors.Is(err, terminal.ErrGone) && !terminal.Absent(err) }

// setText takes in what a backend gave. old is the terminal's ledger, which must be locked.
func (s *Session) setText(text terminal.Text, old ledger.Ledger, how screenRead) error {
	if s.traits.Numbered || text.Unreadable != "" {
		s.text = text
		return nil
	}
	text, now := s.numbering.Number(text, old)
	s.text = output.Prepend(text, s.text)
	if how.skipLedger || now.Equal(old) {
		return nil
	}
	return s.call.store().SaveLedger(s.id, now)
}

// replaceText is setText for a text that did not come from [Session.readScreen]. It locks the ledger itself.
func (s *Session) replaceText(ctx context.Context, text terminal.Text, how screenRead) error {
	return s.withLedger(ctx, func(_ context.Context, old ledger.Ledger) error { return s.setText(text, old, how) })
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
	ids := IDs(sessions)
	for _, s := range sessions {
		unlock, err := s.call.store().LockLedger(ctx, s.id)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	texts, err := batch.ReadBatch(ctx, ids)
	for _, text := range texts {
		if i := slices.Index(ids, text.Info.ID); i >= 0 {
			read = append(read, sessions[i])
			err = cmp.Or(err, sessions[i].setText(text, sessions[i].call.store().Ledger(ids[i]), screenRead{}))
		}
	}
	return read, err
}

func inLockOrder(sessions []*Session) []*Session {
	return slices.SortedFunc(slices.Values(sessions), func(a, b *Session) int { return strings.Compare(a.id, b.id) })
}
