package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"termpilot/internal/output"
	"termpilot/internal/output/marked"
	"termpilot/internal/output/scraped"
	"termpilot/internal/problem"
	"termpilot/terminal"
)

// This is the only file above package output that knows of the two kinds of source.

func newSource(s *Session, info terminal.Info) output.Terminal {
	hasMarks := s.Backend.Traits().Marks
	env := output.Env{Pause: s.Call.Pause, LastWrite: func() time.Time { return s.Call.System.LastOutput(s.Procs.Job.TTY) }}
	env.NewTranscript = func() output.Transcript {
		t := output.Transcript{
			Terminal: s.ID, Screens: s.Call.Store, Redact: s.Call.Settings.Redact, HasMarks: hasMarks,
			AtPrompt: s.Procs.Foreground.LooksIdle(), EmptyPrompts: s.Record.Prompts, PromptHeight: s.Record.PromptHeight,
		}
		if run := s.Record.Run; run != nil && !run.EndDelivered {
			t.CoveredFrom = run.CoveredFrom
		}
		return t
	}
	if stream, ok := s.Backend.(terminal.Stream); ok {
		return marked.NewTerminal(stream, info, env, scraped.Finder{})
	}
	return scraped.NewTerminal(s.Backend, info, env, s.Call.Store)
}

// ReadScreen reads the end of the terminal's text.
func (s *Session) ReadScreen(ctx context.Context) error { return s.Read(ctx, output.Reading{}) }

// Read reads the end of the terminal's text, in a given way.
func (s *Session) Read(ctx context.Context, how output.Reading) error {
	err := s.Call.awaitBackend(ctx, s.Backend, func(ctx context.Context) error { return s.Source.Read(ctx, how) })
	if errors.Is(err, terminal.ErrGone) {
		s.Call.Store.RemoveLocks(s.ID)
	}
	switch {
	case err == nil:
		return nil
	case IsClosed(err):
		return NotFound(s.ID)
	}
	return problem.Wrap("%s: %w", problem.ID(s.ID), err)
}

// IsClosed reports whether a backend that is working says that it has no such terminal.
func IsClosed(err error) bool { return errors.Is(err, terminal.ErrGone) && !terminal.Absent(err) }

// ReadScreens reads the screens of a listing's terminals, and returns those that it could read. One that has closed is no error.
func (l Listing) ReadScreens(ctx context.Context) ([]*Session, error) {
	batch, takesBatches := l.Backend.(terminal.DumpReader)
	var (
		together []*scraped.Terminal
		reads    errgroup.Group
		isRead   = make([]bool, len(l.Sessions))
	)
	reads.SetLimit(readsAtOnce)
	for i, s := range l.Sessions {
		if dumped, ok := s.Source.(*scraped.Terminal); ok && takesBatches {
			together = append(together, dumped)
			continue
		}
		reads.Go(func() error {
			err := s.ReadScreen(ctx)
			if isRead[i] = err == nil; errors.Is(err, terminal.ErrGone) {
				return nil
			}
			return err
		})
	}
	var ids []string
	if len(together) > 0 {
		reads.Go(func() (err error) {
			ids, err = scraped.ReadTogether(ctx, batch, together)
			return err
		})
	}
	err := reads.Wait()
	var read []*Session
	for i, s := range l.Sessions {
		if isRead[i] || slices.Contains(ids, s.ID) {
			read = append(read, s)
		}
	}
	return read, err
}
