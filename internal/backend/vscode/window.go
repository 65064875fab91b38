//go:build unix

package vscode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"termpilot/internal/backend/rpc"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	protocol  = "1"
	listLimit = 2 * time.Second
	callLimit = 10 * time.Second
	// wrapLimit is how long a new terminal's `termpilot shell` may take to start.
	wrapLimit = 5 * time.Second
)

var (
	validID     = regexp.MustCompile(`^` + Name + `-[a-z0-9]{1,40}$`)
	errNoWindow = fmt.Errorf("no editor window is connected: the editor is %w, or the extension is %w (termpilot install vscode-extension)",
		terminal.ErrNotRunning, terminal.ErrNotInstalled)
	errReloading = terminal.Unsent(errors.New("an editor window is reloading, so try again in a few seconds; " +
		"if this lasts, its extension has been turned off"))
	wholeID = regexp.MustCompile(`^` + Name + `-[0-9a-f]{12}$`)
)

// A window is one editor window's extension host, and its reply to a list call.
type window struct {
	pid    int
	socket string

	Started, FocusChanged int64 // Unix milliseconds
	Focused, Full         bool
	Terminals             []description
}

func (b *Backend) callWindow(ctx context.Context, w *window, limit time.Duration, method string, in, out any) error {
	switch err := b.client.Call(ctx, w.socket, limit, method, in, out); {
	case errors.Is(err, rpc.ErrDown):
		return fmt.Errorf("%w: its editor window is %w", terminal.ErrGone, terminal.ErrNotRunning)
	case errors.Is(err, rpc.ErrBroken):
		return fmt.Errorf("an editor window (process %d) is frozen or reloading: %w, and the call may yet take effect",
			w.pid, rpc.ErrBroken)
	case errors.Is(err, rpc.ErrVersion):
		return fmt.Errorf("an editor window's extension cannot be used: %w. Run `termpilot install vscode-extension`, and reload it", err)
	default:
		return err
	}
}

func hasEnded(pid int) bool { return procs.Take(procs.Native{}).Ended(procs.Process{PID: pid}) }

// survey asks all windows at once, and returns those that answered, oldest first.
func (b *Backend) survey(ctx context.Context) ([]*window, error) {
	windows := b.discover()
	errs := make([]error, len(windows))
	var calls sync.WaitGroup
	for i, w := range windows {
		calls.Go(func() {
			err := b.callWindow(ctx, w, listLimit, "list", struct{}{}, w)
			if err != nil {
				windows[i] = nil
			}
			if !errors.Is(err, terminal.ErrGone) {
				errs[i] = err
			} else if hasEnded(w.pid) {
				_ = os.Remove(w.socket) // another process may have cleared it first
			}
		})
	}
	calls.Wait()
	windows = slices.DeleteFunc(windows, func(w *window) bool { return w == nil })
	slices.SortFunc(windows, func(a, b *window) int { return cmp.Compare(a.Started, b.Started) })
	if len(windows) == 0 {
		return nil, cmp.Or(errors.Join(errs...), errNoWindow)
	}
	return windows, errors.Join(errs...)
}

// inFront returns the window that has the keyboard, or else had it last, or else the newest. There must be one.
func inFront(windows []*window) *window {
	front := windows[0]
	for _, w := range windows {
		if w.Focused || !front.Focused && w.FocusChanged >= front.FocusChanged {
			front = w
		}
	}
	return front
}

// discover returns a window for each socket.
func (b *Backend) discover() (found []*window) {
	entries, _ := os.ReadDir(b.dir) // no directory, no windows
	for _, entry := range entries {
		w := &window{socket: filepath.Join(b.dir, entry.Name())}
		if _, err := fmt.Sscanf(entry.Name(), "vscode-%d.sock", &w.pid); err == nil {
			found = append(found, w)
		}
	}
	return found
}
