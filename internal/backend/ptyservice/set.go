package ptyservice

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/rpc"
	"termpilot/terminal"
)

const (
	maxLive    = 256
	maxExited  = 20
	keepExited = time.Hour
)

// A Set holds the terminals of one process, and carries out the calls about them. It is safe for concurrent use.
type Set struct {
	mu        sync.Mutex      // held while a terminal starts
	terminals []*pty.Terminal // oldest first
	lastUsed  time.Time
	closed    bool
}

// NewSet returns a set that holds some terminals to begin with.
func NewSet(terminals ...*pty.Terminal) *Set { return &Set{terminals: terminals, lastUsed: time.Now()} }

// List describes the terminals, oldest first.
func (set *Set) List() (infos []terminal.Info) {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.sweep()
	for _, t := range set.terminals {
		infos = append(infos, t.Info())
	}
	return infos
}

// sweep forgets the exited terminals that are past their limits, and counts the live ones. The caller holds set.mu.
func (set *Set) sweep() (live int) {
	exited := 0
	for i, t := range slices.Backward(set.terminals) {
		if info := t.Info(); !info.Exited {
			live++
		} else if exited++; exited > maxExited || time.Since(info.LastActivity) > keepExited {
			set.terminals = slices.Delete(set.terminals, i, i+1)
		}
	}
	return live
}

func (set *Set) find(id string) (*pty.Terminal, error) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if i := slices.IndexFunc(set.terminals, func(t *pty.Terminal) bool { return t.ID == id }); i >= 0 {
		return set.terminals[i], nil
	}
	return nil, terminal.ErrGone
}

// Start opens a terminal. Its id is random, and so is not that of any earlier one.
func (set *Set) Start(_ context.Context, launch pty.Launch) (terminal.Info, error) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.closed {
		return terminal.Info{}, rpc.ErrDown
	}
	if set.sweep() >= maxLive {
		return terminal.Info{}, fmt.Errorf("%d built-in terminals are open, which is the limit; close one first", maxLive)
	}
	t, err := pty.Start(pty.Name+"-"+strings.ToLower(rand.Text()[:10]), launch, nil)
	if err != nil {
		return terminal.Info{}, err
	}
	set.terminals, set.lastUsed = append(set.terminals, t), time.Now()
	return t.Info(), nil
}

// Read returns the lines that r.Span selects, once the terminal's revision differs from r.Revision or r.Limit has passed.
func (set *Set) Read(ctx context.Context, r Request) (terminal.Text, error) {
	t, err := set.find(r.ID)
	if err != nil {
		return terminal.Text{}, err
	}
	t.AwaitChange(ctx, r.Revision, r.Limit)
	_, err = set.find(r.ID) // it may have been closed during the wait
	return t.Read(r.Span), err
}

func (set *Set) readPage(ctx context.Context, r Request) (page Page, err error) {
	page.Text, err = set.Read(ctx, r)
	page.Joined, page.Lines = strings.Join(append(page.Lines, ""), "\n"), nil
	return page, err
}

// Send types into a terminal. It fails if the program stops taking input.
func (set *Set) Send(_ context.Context, r Request) (None, error) {
	t, err := set.find(r.ID)
	if err == nil {
		err = t.Send(terminal.Input{Data: string(r.Data), Paste: r.Paste, ByAgent: r.ByAgent})
	}
	return None{}, err
}

func (set *Set) resize(_ context.Context, r Request) (None, error) {
	t, err := set.find(r.ID)
	if err != nil {
		return None{}, err
	}
	if min(r.Columns, r.Rows) < 2 || max(r.Columns, r.Rows) > terminal.MaxSide {
		return None{}, errors.New("that is not a terminal's size")
	}
	return None{}, t.Resize(pty.Size{Cols: uint16(r.Columns), Rows: uint16(r.Rows)})
}

func (set *Set) attach(ctx context.Context, r Request, w io.Writer) error {
	t, err := set.find(r.ID)
	if err != nil {
		return err
	}
	return t.Attach(ctx, w)
}

// Close hangs up a terminal, and waits for its shell to end.
func (set *Set) Close(_ context.Context, r Request) (None, error) {
	if set.hangUp(func(t *pty.Terminal) bool { return t.ID == r.ID }) == 0 {
		return None{}, terminal.ErrGone
	}
	return None{}, nil
}

// Shutdown closes every terminal, and lets no more start.
func (set *Set) Shutdown() {
	set.mu.Lock()
	set.closed = true
	set.mu.Unlock()
	set.hangUp(func(*pty.Terminal) bool { return true })
}

// hangUp takes the terminals that match out of the set, waits for their shells to end, and returns how many there were.
func (set *Set) hangUp(match func(*pty.Terminal) bool) (count int) {
	var shells sync.WaitGroup
	defer shells.Wait()
	set.mu.Lock()
	defer set.mu.Unlock()
	for i, t := range slices.Backward(set.terminals) {
		if match(t) {
			set.terminals = slices.Delete(set.terminals, i, i+1)
			shells.Go(t.HangUp)
			count++
		}
	}
	return count
}

// RetireIfIdle lets no more terminals start if the set has been seen empty for limit. It reports whether no more can.
func (set *Set) RetireIfIdle(limit time.Duration) bool {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.sweep(); len(set.terminals) > 0 {
		set.lastUsed = time.Now()
	}
	set.closed = set.closed || time.Since(set.lastUsed) >= limit
	return set.closed
}
