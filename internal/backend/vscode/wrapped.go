//go:build unix

package vscode

import (
	"context"
	"time"

	"termpilot/terminal"
)

// Wrappers reaches the shells that the extension has started through `termpilot shell`.
type Wrappers interface {
	terminal.Backend
	terminal.Waker
	// IDOf returns the id by which to reach the wrapper with a process id, or "" if that process is none.
	IDOf(pid int) string
}

// nameLimit is how long a wrapped terminal goes by the name that its editor last gave.
const nameLimit = time.Second

// A wrapped is the backend as it is for one terminal that runs through `termpilot shell`. It reads and
// types through the wrapper, which sees every byte and outlives a reload. The editor only names the terminal.
type wrapped struct {
	*Backend
	wrapperID string
	name      string
	namedAt   time.Time
}

// For implements [terminal.Varied].
func (b *Backend) For(id string) terminal.Backend {
	if w := b.wrappedOf(id); w != nil {
		return w
	}
	return b
}

// wrappedOf returns nil for a terminal that has no wrapper, or that has not been listed.
func (b *Backend) wrappedOf(id string) *wrapped {
	k, ok := b.recall(id)
	if wrapperID := b.wrappers.IDOf(k.PID); ok && wrapperID != "" {
		return &wrapped{Backend: b, wrapperID: wrapperID, name: k.Name}
	}
	return nil
}

// asEditors returns what a wrapper says of its shell, under the editor's id and name for the terminal.
func asEditors(info terminal.Info, id, name string) terminal.Info {
	info.ID, info.Aliases, info.Capture = id, []string{info.Name}, terminal.CaptureFull
	if name != "termpilot" { // unless it has been named, the editor calls it after the wrapper's process
		info.Name = name
	}
	return info
}

// Traits implements [terminal.Backend].
func (w *wrapped) Traits() terminal.Traits {
	traits := w.Backend.Traits()
	traits.Numbered = true
	return traits
}

// Read implements [terminal.Backend].
func (w *wrapped) Read(ctx context.Context, id string, span terminal.Span) (terminal.Text, error) {
	return w.ReadChanged(ctx, id, span, 0, 0)
}

// ReadChanged implements [terminal.Waker].
func (w *wrapped) ReadChanged(ctx context.Context, id string, span terminal.Span, revision uint64, limit time.Duration) (terminal.Text, error) {
	if time.Since(w.namedAt) > nameLimit { // a hide rule may match a new name
		_, _ = w.List(ctx) // if its window does not answer, the last name stands
		if k, ok := w.recall(id); ok {
			w.name = k.Name
		}
		w.namedAt = time.Now()
	}
	text, err := w.wrappers.ReadChanged(ctx, w.wrapperID, span, revision, limit)
	text.Info = asEditors(text.Info, id, w.name)
	return text, err
}
