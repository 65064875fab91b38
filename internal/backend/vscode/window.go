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
	"sync/atomic"
	"time"

	"termpilot/internal/backend/rpc"
	"termpilot/internal/state/home"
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
	errReloading = errors.New("an editor window is reloading, so try again in a few seconds; if this lasts, its extension has been turned off")
	wholeID      = regexp.MustCompile(`^` + Name + `-[0-9a-f]{12}$`)
)

// A window is one editor window's extension host.
type window struct {
	pid    int
	socket string
	client *rpc.Client
	// started is when its extension did, in Unix milliseconds. It is known once the window has listed its terminals.
	started atomic.Int64
}

func (w *window) call(ctx context.Context, limit time.Duration, method string, in, out any) error {
	switch err := w.client.Call(ctx, limit, method, in, out); {
	case errors.Is(err, rpc.ErrDown):
		return fmt.Errorf("%w: its editor window is %w", terminal.ErrGone, terminal.ErrNotRunning)
	case errors.Is(err, rpc.ErrBroken):
		return fmt.Errorf("an editor window (process %d) is frozen or reloading: %w, and the call may yet take effect", w.pid, rpc.ErrBroken)
	case errors.Is(err, rpc.ErrVersion):
		return fmt.Errorf("an editor window's extension cannot be used: %w. Run `termpilot install vscode-extension`, and reload it", err)
	default:
		return err
	}
}

func hasEnded(pid int) bool { return procs.Take(procs.Native{}).Ended(procs.Process{PID: pid}) }

// A listing is a window's reply to a list call.
type listing struct {
	*window
	Started, FocusChanged int64 // Unix milliseconds
	Focused, Full         bool
	Terminals             []description
}

// survey asks all windows at once, and returns those that answered, oldest first.
func (b *Backend) survey(ctx context.Context) ([]listing, error) {
	windows := b.discover()
	listings, errs := make([]listing, len(windows)), make([]error, len(windows))
	var wg sync.WaitGroup
	for i, w := range windows {
		wg.Go(func() {
			if err := w.call(ctx, listLimit, "list", struct{}{}, &listings[i]); err == nil {
				listings[i].window = w
				w.started.Store(listings[i].Started)
			} else if !errors.Is(err, terminal.ErrGone) {
				errs[i] = err
			} else if hasEnded(w.pid) {
				_ = os.Remove(w.socket) // another process may have cleared it first
			}
		})
	}
	wg.Wait()
	listings = slices.DeleteFunc(listings, func(l listing) bool { return l.window == nil })
	slices.SortFunc(listings, func(a, b listing) int { return cmp.Compare(a.Started, b.Started) })
	if len(listings) == 0 {
		return nil, cmp.Or(errors.Join(errs...), errNoWindow)
	}
	return listings, errors.Join(errs...)
}

// inFront returns the window that has the keyboard, or else had it last, or else the newest. There must be one.
func inFront(windows []listing) listing {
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
	b.mu.Lock()
	defer b.mu.Unlock()
	known := b.windows
	b.windows = map[string]*window{}
	for _, entry := range entries {
		socket := filepath.Join(b.dir, entry.Name())
		w := &window{socket: socket}
		if _, err := fmt.Sscanf(entry.Name(), "vscode-%d.sock", &w.pid); err != nil {
			continue
		}
		if known[socket] != nil {
			w = known[socket]
			delete(known, socket)
		} else {
			w.client = rpc.NewClient(socket, protocol, func() error { return home.CheckPrivate(b.dir) })
		}
		b.windows[socket], found = w, append(found, w)
	}
	for _, w := range known {
		w.client.Close()
	}
	return found
}
