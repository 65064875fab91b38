// Package pty runs shells on PTYs of our own, and renders their output with package screen.
// A [Set] holds such terminals in one process, and package ptyservice lets other processes use them.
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

// A Set holds terminals in this process. It is safe for concurrent use.
type Set struct {
	mu        sync.Mutex
	terminals map[string]*Terminal
}

// New returns a set that holds some terminals to begin with.
func New(terminals ...*Terminal) *Set {
	set := &Set{terminals: map[string]*Terminal{}}
	for _, t := range terminals {
		set.terminals[t.Info().ID] = t
	}
	return set
}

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

// A Launch says exactly what to start. It takes nothing from the environment of the process that starts it.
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

// Read returns the lines that span selects, once the terminal's revision differs from the given one or limit has passed.
func (set *Set) Read(ctx context.Context, id string, span terminal.Span, revision uint64, limit time.Duration) (terminal.Text, error) {
	t, err := set.find(id)
	if err != nil {
		return terminal.Text{}, err
	}
	t.awaitChange(ctx, revision, limit)
	_, err = set.find(id) // it may have been closed during the wait
	return t.read(span), err
}

// Send types into a terminal. It fails if the program stops taking input.
func (set *Set) Send(id string, in terminal.Input) error {
	t, err := set.find(id)
	if err != nil {
		return err
	}
	return t.send(in)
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
