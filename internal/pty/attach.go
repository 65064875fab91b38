package pty

import (
	"context"
	"errors"
	"io"
	"slices"

	"termpilot/terminal"
)

// feedBacklog is how many reads an attached person may fall behind before it is redrawn instead.
const feedBacklog = 256

// Attach writes a terminal's screen to w and then its output as it comes, until
// the shell or ctx ends. A slow w skips output; it never holds up the terminal.
func (set *Set) Attach(ctx context.Context, id string, w io.Writer) error {
	s, err := set.session(id)
	if err != nil {
		return err
	}
	for {
		feed, live := s.subscribe()
		stop := context.AfterFunc(ctx, func() { s.unsubscribe(feed) })
		for output := range feed {
			if _, err = w.Write(output); err != nil {
				s.unsubscribe(feed)
				break
			}
		}
		stop()
		if err != nil || ctx.Err() != nil || !live || s.describe().Exited {
			return err
		}
	}
}

// Resize changes a terminal's size, and tells its programs.
func (set *Set) Resize(id string, columns, rows int) error {
	s, err := set.session(id)
	if err != nil {
		return err
	}
	if min(columns, rows) < 2 || max(columns, rows) > terminal.MaxSide {
		return errors.New("that is not a terminal's size")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.screen.Resize(columns, rows)
	s.noteChange()
	return setSize(s.master, columns, rows)
}

// subscribe returns a feed of output that starts with a redraw.
func (s *session) subscribe() (feed chan []byte, live bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	feed = make(chan []byte, feedBacklog)
	feed <- s.screen.Redraw()
	if s.info.Exited {
		close(feed)
		return feed, false
	}
	if s.feeds == nil {
		s.feeds = map[chan []byte]bool{}
	}
	s.feeds[feed] = true
	return feed, true
}

func (s *session) unsubscribe(feed chan []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropFeed(feed)
}

// The caller of each of the rest holds s.mu.

func (s *session) broadcast(output []byte) {
	for feed := range s.feeds {
		select {
		case feed <- slices.Clone(output):
		default:
			s.dropFeed(feed)
		}
	}
}

func (s *session) dropFeed(feed chan []byte) {
	if s.feeds[feed] {
		delete(s.feeds, feed)
		close(feed)
	}
}

func (s *session) dropFeeds() {
	for feed := range s.feeds {
		s.dropFeed(feed)
	}
}
