package pty

import (
	"context"
	"time"

	"termpilot/terminal"
)

// maxWait is the longest that a read waits for a change.
const maxWait = time.Minute

// noteChange wakes the readers that are waiting for a change. The caller holds t.mu.
func (t *Terminal) noteChange() {
	t.revision++
	t.info.LastActivity = time.Now()
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

// AwaitChange returns once the revision differs from the given one, limit has passed, or ctx has ended.
func (t *Terminal) AwaitChange(ctx context.Context, revision uint64, limit time.Duration) {
	t.mu.Lock()
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	changed, isCurrent := t.changed, t.revision == revision
	t.mu.Unlock()
	if isCurrent && limit > 0 {
		select {
		case <-changed:
		case <-ctx.Done():
		case <-time.After(min(limit, maxWait)):
		}
	}
}

// Read returns the lines that span selects.
func (t *Terminal) Read(span terminal.Span) terminal.Text {
	hasMore := t.shell.hasOutput() // first, so that what it finds is either drawn by the time of the read, or told of
	t.mu.Lock()
	defer t.mu.Unlock()
	text := t.screen.Text(span)
	text.Info, text.Revision, text.Typing = t.describeLocked(), t.revision, t.typist.typing(t.keyboard.collectsLines, t.caretLine)
	if text.Alternate && t.typist.escaped { // it ends an insertion in vim, but leaves a line half typed in a shell under tmux
		text.Typing = ""
	}
	text.Behind = t.pace.isBehind() && !t.info.Exited
	text.Unfinished = text.Unfinished || hasMore
	return text
}

// caretLine returns the line that the cursor is on. The caller holds t.mu.
func (t *Terminal) caretLine() terminal.CaretLine {
	return t.screen.Text(terminal.Span{To: terminal.Latest, Lines: terminal.MaxSide, Bytes: 64 << 10, Tail: true}).CaretLine()
}
