// Package pty runs the built-in terminals: shells on PTYs of our own, rendered
// by package screen. Package host keeps them in a background process, and makes
// a [terminal.Backend] of them. Package wrapper shows one in the person's own window.
package pty

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"termpilot/terminal"
)

// Name is the backend's name.
const Name = "pty"

// IDPattern matches the id of a built-in terminal.
var IDPattern = regexp.MustCompile(`^` + Name + `-[a-z2-7]{10}$`)

const (
	maxLive    = 256
	maxExited  = 20
	keepExited = time.Hour
)

// Set holds built-in terminals in this process.
type Set struct {
	mu        sync.Mutex
	terminals map[string]*Terminal
}

// New returns a set with no terminals.
func New() *Set { return &Set{terminals: map[string]*Terminal{}} }

// List describes the terminals, oldest first.
func (set *Set) List() []terminal.Info {
	set.mu.Lock()
	defer set.mu.Unlock()
	return set.sweep()
}

// sweep forgets the exited terminals that are past their limits, and describes the rest.
func (set *Set) sweep() []terminal.Info {
	newestFirst := slices.SortedFunc(maps.Values(set.terminals), func(x, y *Terminal) int { return y.opened.Compare(x.opened) })
	var infos []terminal.Info
	exited := 0
	for _, t := range newestFirst {
		info := t.Info()
		if info.Exited {
			exited++
			if exited > maxExited || time.Since(info.LastActivity) > keepExited {
				delete(set.terminals, info.ID)
				continue
			}
		}
		infos = append(infos, info)
	}
	slices.Reverse(infos)
	return infos
}

func (set *Set) find(id string) (*Terminal, error) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if t, ok := set.terminals[id]; ok {
		return t, nil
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
	t, err := Start(id, launch, nil)
	if err != nil {
		return terminal.Info{}, err
	}
	set.terminals[id] = t
	return t.Info(), nil
}

// Read returns the lines that span selects.
func (set *Set) Read(id string, span terminal.Span) (terminal.Text, error) {
	t, err := set.find(id)
	if err != nil {
		return terminal.Text{}, err
	}
	return t.Read(span), nil
}

// Send types into a terminal. It fails if the program stops taking input.
func (set *Set) Send(id string, in terminal.Input) error {
	t, err := set.find(id)
	if err != nil {
		return err
	}
	return t.Send(in)
}

// ReadChanged is [Terminal.ReadChanged] for the terminal that r names.
func (set *Set) ReadChanged(ctx context.Context, r Request) (terminal.Text, error) {
	t, err := set.find(r.ID)
	if err != nil {
		return terminal.Text{}, err
	}
	text := t.ReadChanged(ctx, r)
	_, err = set.find(r.ID) // it may have been closed during the wait
	return text, err
}

// Close hangs up a terminal, and waits for its shell to end.
func (set *Set) Close(id string) error {
	set.mu.Lock()
	t, ok := set.terminals[id]
	delete(set.terminals, id)
	set.mu.Unlock()
	if !ok {
		return terminal.ErrGone
	}
	t.HangUp()
	return nil
}

// Shutdown closes every terminal.
func (set *Set) Shutdown() {
	set.mu.Lock()
	terminals := set.terminals
	set.terminals = map[string]*Terminal{}
	set.mu.Unlock()
	var wg sync.WaitGroup
	for _, t := range terminals {
		wg.Go(t.HangUp)
	}
	wg.Wait()
}
