// Package pty runs the built-in terminals: shells on PTYs of our own, rendered
// by package screen. Package host keeps them in a background process, and makes
// a [terminal.Backend] of them.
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

// Set holds built-in terminals in this process.
type Set struct {
	mu       sync.Mutex
	sessions map[string]*session
}

// New returns a set with no terminals.
func New() *Set { return &Set{sessions: map[string]*session{}} }

// List describes the terminals, oldest first.
func (set *Set) List() []terminal.Info {
	set.mu.Lock()
	defer set.mu.Unlock()
	return set.sweep()
}

// sweep forgets the exited terminals that are past their limits, and describes the rest.
func (set *Set) sweep() []terminal.Info {
	newestFirst := slices.SortedFunc(maps.Values(set.sessions), func(x, y *session) int { return y.opened.Compare(x.opened) })
	var infos []terminal.Info
	exited := 0
	for _, s := range newestFirst {
		info := s.describe()
		if info.Exited {
			exited++
			if exited > maxExited || time.Since(info.LastActivity) > keepExited {
				delete(set.sessions, info.ID)
				continue
			}
		}
		infos = append(infos, info)
	}
	slices.Reverse(infos)
	return infos
}

func (set *Set) session(id string) (*session, error) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if s, ok := set.sessions[id]; ok {
		return s, nil
	}
	return nil, terminal.ErrGone
}

// A Launch is a [terminal.Spec] with nothing left that depends on who starts it.
type Launch struct {
	Name          string
	Command       []string
	Dir           string
	Env           []string
	Columns, Rows int `json:",omitempty"` // zero for the usual size
}

// NewLaunch completes spec from this process's environment.
func NewLaunch(spec terminal.Spec) Launch {
	env := terminal.Environ(slices.Concat([]string{"TERM=xterm-256color"}, spec.Env, spec.ShellEnv))
	return Launch{Name: spec.Name, Command: spec.Command(), Dir: spec.Dir, Env: env, Columns: spec.Columns, Rows: spec.Rows}
}

// Start opens a terminal. Its id is random, and so is not that of any earlier one.
func (set *Set) Start(launch Launch) (terminal.Info, error) {
	set.mu.Lock()
	defer set.mu.Unlock()
	live := slices.DeleteFunc(set.sweep(), func(info terminal.Info) bool { return info.Exited })
	if len(live) >= maxLive {
		return terminal.Info{}, fmt.Errorf("%d built-in terminals are open, which is the limit; close one first", maxLive)
	}
	id := Name + "-" + strings.ToLower(rand.Text()[:10])
	s, err := start(id, launch)
	if err != nil {
		return terminal.Info{}, err
	}
	set.sessions[id] = s
	return s.describe(), nil
}

// Read returns the lines that span selects.
func (set *Set) Read(id string, span terminal.Span) (terminal.Text, error) {
	s, err := set.session(id)
	if err != nil {
		return terminal.Text{}, err
	}
	return s.read(span), nil
}

// Send types into a terminal. It fails if the program stops taking input.
func (set *Set) Send(id string, in terminal.Input) error {
	s, err := set.session(id)
	if err != nil {
		return err
	}
	return s.send(in)
}

// Await blocks until a terminal's revision differs from revision, it is gone, or ctx ends.
func (set *Set) Await(ctx context.Context, id string, revision uint64) {
	if s, err := set.session(id); err == nil {
		select {
		case <-s.changeSince(revision):
		case <-ctx.Done():
		}
	}
}

// Close hangs up a terminal, and waits for its shell to end.
func (set *Set) Close(id string) error {
	set.mu.Lock()
	s, ok := set.sessions[id]
	delete(set.sessions, id)
	set.mu.Unlock()
	if !ok {
		return terminal.ErrGone
	}
	s.hangUp()
	return nil
}

// Shutdown closes every terminal.
func (set *Set) Shutdown() {
	set.mu.Lock()
	sessions := set.sessions
	set.sessions = map[string]*session{}
	set.mu.Unlock()
	var wg sync.WaitGroup
	for _, s := range sessions {
		wg.Go(s.hangUp)
	}
	wg.Wait()
}
