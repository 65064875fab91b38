package run

import (
	"context"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/poll"
	"termpilot/internal/session"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell/keys"
)

const (
	// keyPause separates Enter from fast typing, which some programs take for part of
	// a paste for up to 120 ms, and Escape from the next key, which they take for Meta.
	keyPause = 200 * time.Millisecond
	// longText is the most bytes on one line that a program is expected to take in at once.
	longText = 500
)

// pauseBefore lets the program get ready for one of the writes.
func (t typing) pauseBefore(ctx context.Context, s *session.Session, next int) {
	sent, toSend := t.writes[next-1].Data, t.writes[next].Data
	isEnter := strings.IndexAny(toSend, "\r\n") == 0 && !strings.HasSuffix(sent, keys.Escape)
	switch {
	case !isEnter && !t.writes[next-1].Paste:
		time.Sleep(keyPause)
	case t.before.Process.MindsTiming():
		t.awaitTakenIn(ctx, s, len(sent) > longText || lineBreaks(sent) > 0)
	}
}

// awaitTakenIn returns once a program has read some text, and has then been left alone for [keyPause]. One that
// is still at work on a long text may throw an Enter away. If a read fails, so will the write that follows.
func (t typing) awaitTakenIn(ctx context.Context, s *session.Session, isLong bool) {
	began, limit, shown := time.Now(), detect.TakeInLimit, s.Text()
	if isLong {
		limit = detect.LongTextLimit
		_, _ = settle.Screen(ctx, s, limit, func() bool { return s.Text().End != shown.End || !slices.Equal(s.Text().Lines, shown.Lines) })
	}
	const lookInterval = keyPause / 8
	line, quietSince := s.Text().CaretLine(), time.Time{} // the pause starts at a look that finds it done, however late that is
	_, _ = poll.Until(ctx, max(limit-time.Since(began), 0)+keyPause, poll.Every(lookInterval), func() bool {
		s.ReadProcess()
		rest, was := s.Procs.Rest(), line
		if isLong && !s.Abilities().Costly && s.ReadScreen(ctx) == nil {
			line = s.Text().CaretLine()
		}
		switch {
		case s.Procs.Foreground.Unread, rest.IsKnown() && (!rest.IsAsleep || rest == t.rest):
			quietSince = time.Time{}
			return false
		case quietSince.IsZero(), line != was:
			quietSince = time.Now()
		}
		return time.Since(quietSince) >= keyPause
	})
}
