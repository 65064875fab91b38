package tabs

import (
	"context"
	"errors"
	"time"

	"termpilot/terminal"
)

// A tab is the backend for one tab that runs a wrapper. It has none of the app's optional abilities.
type tab struct {
	terminal.Backend // the app
	set              *Set
	wrapperID        string
	known            known
}

// For returns the backend through which to use a tab. That is the app itself, unless the tab is known to run a wrapper.
func (s *Set) For(id string) terminal.Backend {
	if k, isRunning := s.recall(id); isRunning {
		if wrapperID := s.Wrappers.IDOf(k.PID); wrapperID != "" {
			return &tab{Backend: s.App, set: s, wrapperID: wrapperID, known: k}
		}
	}
	return s.App
}

// Traits implements [terminal.Backend].
func (t *tab) Traits() terminal.Traits {
	traits := t.Backend.Traits()
	traits.Marks = true
	return traits
}

// Read implements [terminal.Backend].
func (t *tab) Read(ctx context.Context, id string, span terminal.Span) (terminal.Text, error) {
	return t.ReadChanged(ctx, id, span, 0, 0)
}

// ReadChanged implements [terminal.Stream]. A tab that has been closed is gone, though its wrapper lives while that can be undone.
func (t *tab) ReadChanged(ctx context.Context, id string, span terminal.Span, revision uint64, limit time.Duration) (terminal.Text, error) {
	text, err := t.set.Wrappers.ReadChanged(ctx, t.wrapperID, span, revision, limit)
	if t.set.isForgotten(id) {
		return terminal.Text{}, terminal.ErrGone
	}
	text.Info = join(t.known.info(id), text.Info)
	return text, err
}

// Send implements [terminal.Backend].
func (t *tab) Send(ctx context.Context, _ string, in terminal.Input) error {
	return t.set.Wrappers.Send(ctx, t.wrapperID, in)
}

// Close implements [terminal.Backend]. If the app fails with [terminal.ErrUnsent], it hangs up the shell instead.
func (t *tab) Close(ctx context.Context, id string) error {
	err := t.Backend.Close(ctx, id)
	if errors.Is(err, terminal.ErrUnsent) {
		err = t.set.Wrappers.Close(ctx, t.wrapperID)
	}
	if err == nil {
		t.set.Forget(id)
	}
	return err
}
