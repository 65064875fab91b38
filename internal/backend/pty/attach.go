package pty

import (
	"context"
	"io"
	"slices"
)

// feedBacklog is how many reads an attached person may fall behind before it is redrawn instead.
const feedBacklog = 256

// Attach writes a terminal's screen to w and then its output as it comes, until
// the shell or ctx ends. A slow w skips output; it never holds up the terminal.
func (t *Terminal) Attach(ctx context.Context, w io.Writer) (err error) {
	for {
		feed := t.subscribe()
		stop := context.AfterFunc(ctx, func() { t.unsubscribe(feed) })
		for output := range feed {
			if _, err = w.Write(output); err != nil {
				t.unsubscribe(feed)
				break
			}
		}
		stop()
		if err != nil || ctx.Err() != nil || t.Info().Exited {
			return err
		}
	}
}

// subscribe returns a feed of output that starts with a redraw.
func (t *Terminal) subscribe() (feed chan []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	feed = make(chan []byte, feedBacklog)
	feed <- t.screen.Redraw()
	if t.info.Exited {
		close(feed)
	} else {
		t.feeds[feed] = true
	}
	return feed
}

func (t *Terminal) unsubscribe(feed chan []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropFeed(feed)
}

// broadcast gives output to each feed, and drops any that is full. The caller holds t.mu.
func (t *Terminal) broadcast(output []byte) {
	for feed := range t.feeds {
		select {
		case feed <- slices.Clone(output):
		default:
			t.dropFeed(feed)
		}
	}
}

// dropFeed ends a feed, unless it has ended. The caller holds t.mu.
func (t *Terminal) dropFeed(feed chan []byte) {
	if t.feeds[feed] {
		delete(t.feeds, feed)
		close(feed)
	}
}
