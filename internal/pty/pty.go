// Package pty is the backend for built-in terminals: shells on PTYs of our own,
// rendered by package screen.
package pty

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"termpilot/terminal"
)

// Name is the backend's name.
const Name = "pty"

const (
	maxLive    = 256
	maxExited  = 20
	keepExited = time.Hour
)

// Backend holds built-in terminals in this process.
type Backend struct {
	mu       sync.Mutex
	sessions map[string]*session
}

// New returns a backend with no terminals.
func New() *Backend { return &Backend{sessions: map[string]*session{}} }

// Traits implements [terminal.Backend].
func (*Backend) Traits() terminal.Traits {
	return terminal.Traits{Name: Name, Numbered: true, Spawns: true}
}

// List implements [terminal.Backend]. The oldest terminal comes first.
func (b *Backend) List(context.Context) ([]terminal.Info, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.sweep(), nil
}

// sweep forgets the exited terminals that are past their limits, and describes the rest.
func (b *Backend) sweep() []terminal.Info {
	newestFirst := slices.SortedFunc(maps.Values(b.sessions), func(x, y *session) int { return y.opened.Compare(x.opened) })
	var infos []terminal.Info
	exited := 0
	for _, s := range newestFirst {
		info := s.describe()
		if info.Exited {
			if exited++; exited > maxExited || time.Since(info.LastActivity) > keepExited {
				delete(b.sessions, info.ID)
				continue
			}
		}
		infos = append(infos, info)
	}
	slices.Reverse(infos)
	return infos
}

func (b *Backend) session(id string) (*session, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s, ok := b.sessions[id]; ok {
		return s, nil
	}
	return nil, terminal.ErrGone
}

// Open implements [terminal.Backend], with this process's environment.
func (b *Backend) Open(_ context.Context, spec terminal.Spec) (terminal.Info, error) {
	return b.Start(NewLaunch(spec))
}

// A Launch is a [terminal.Spec] with nothing left that depends on who starts it.
type Launch struct {
	Name    string
	Command []string
	Dir     string
	Env     []string
}

// NewLaunch completes spec from this process's environment.
func NewLaunch(spec terminal.Spec) Launch {
	env := terminal.Environ(append([]string{"TERM=xterm-256color"}, spec.Env...))
	return Launch{Name: spec.Name, Command: spec.Command(), Dir: spec.Dir, Env: env}
}

// Start opens a terminal. Its id is random, and so is not that of any earlier one.
func (b *Backend) Start(launch Launch) (terminal.Info, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	live := slices.DeleteFunc(b.sweep(), func(info terminal.Info) bool { return info.Exited })
	if len(live) >= maxLive {
		return terminal.Info{}, fmt.Errorf("%d built-in terminals are open, which is the limit; close one first", maxLive)
	}
	id := Name + "-" + strings.ToLower(rand.Text()[:10])
	s, err := start(id, launch)
	if err != nil {
		return terminal.Info{}, err
	}
	b.sessions[id] = s
	return s.describe(), nil
}

// Read implements [terminal.Backend].
func (b *Backend) Read(_ context.Context, id string, span terminal.Span) (terminal.Text, error) {
	s, err := b.session(id)
	if err != nil {
		return terminal.Text{}, err
	}
	return s.read(span), nil
}

// Send implements [terminal.Backend].
func (b *Backend) Send(_ context.Context, id string, in terminal.Input) error {
	s, err := b.session(id)
	if err != nil {
		return err
	}
	return s.send(in)
}

// Wake implements [terminal.Waker].
func (b *Backend) Wake(ctx context.Context, id string, revision uint64) error {
	s, err := b.session(id)
	if err != nil {
		return err
	}
	select {
	case <-s.changeSince(revision):
	case <-ctx.Done():
	}
	return nil
}

// Close implements [terminal.Backend].
func (b *Backend) Close(_ context.Context, id string) error {
	b.mu.Lock()
	s, ok := b.sessions[id]
	delete(b.sessions, id)
	b.mu.Unlock()
	if !ok {
		return terminal.ErrGone
	}
	s.hangUp()
	return nil
}

// Shutdown closes every terminal.
func (b *Backend) Shutdown() {
	b.mu.Lock()
	sessions := b.sessions
	b.sessions = map[string]*session{}
	b.mu.Unlock()
	var wg sync.WaitGroup
	for _, s := range sessions {
		wg.Go(s.hangUp)
	}
	wg.Wait()
}
