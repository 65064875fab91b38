// Package tmux is the backend for tmux panes: those of the person's own server,
// whose options, buffers and focus it leaves alone, and those that it opens on
// a private one. A tmux session counts as a window, and a tmux window as a tab.
package tmux

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"termpilot/terminal"
)

// Name is the backend's name.
const Name = "tmux"

// Backend is a set of tmux servers.
type Backend struct {
	servers []server // the private one last
	keeper  *keeper  // nil unless the private one ends with this process
	dir     string   // for the private one's socket, and for pipes

	mu         sync.Mutex
	recordings map[string]*recording // the latest of each pane, by its id
}

// New returns a backend for the person's server, and for a private one whose socket is in dir.
func New(dir string) *Backend {
	private := server{letter: "p", socket: filepath.Join(dir, "tmux.sock"), ours: true}
	if usersSocket() == private.socket { // we run in one of our own panes
		return newBackend(dir, private)
	}
	return newBackend(dir, server{letter: "u", socket: usersSocket()}, private)
}

func newBackend(dir string, servers ...server) *Backend {
	return &Backend{servers: servers, dir: dir, recordings: map[string]*recording{}}
}

// Traits implements [terminal.Backend].
func (*Backend) Traits() terminal.Traits {
	return terminal.Traits{
		Name: Name, Spawns: true, TakesArgs: true, Focuses: true, Sizes: true,
		Placements: []terminal.Placement{terminal.Tab, terminal.SplitRight, terminal.SplitDown},
	}
}

// List implements [terminal.Backend].
func (b *Backend) List(ctx context.Context) (infos []terminal.Info, err error) {
	var absent error
	for _, s := range b.servers {
		panes, failed := s.panes(ctx)
		if terminal.Absent(failed) {
			absent = failed
			continue
		}
		err = errors.Join(err, failed)
		for _, p := range panes {
			infos = place(infos, p.info(s))
		}
	}
	if len(infos) == 0 {
		err = cmp.Or(err, absent)
	}
	return infos, err
}

func (s server) panes(ctx context.Context) ([]pane, error) {
	list := command{"list-panes", "-a", "-F", paneFormat}
	out, err := s.run(ctx, invocation{}, list)
	if errors.Is(err, errHungUp) { // if that was because it was ending, it will now not be running
		out, err = s.run(ctx, invocation{}, list)
	}
	if errors.Is(err, terminal.ErrGone) { // a server with no sessions
		return nil, nil
	}
	var panes []pane
	for line := range strings.Lines(out) {
		p, err := parsePane(strings.TrimSuffix(line, "\n"))
		if err != nil {
			return nil, err
		}
		panes = append(panes, p)
	}
	return panes, err
}

// place appends a pane with its indexes, unless it is there through another session that links its window.
func place(infos []terminal.Info, info terminal.Info) []terminal.Info {
	if slices.ContainsFunc(infos, func(other terminal.Info) bool { return other.ID == info.ID }) {
		return infos
	}
	var last terminal.Info
	if len(infos) > 0 {
		last = infos[len(infos)-1]
	}
	info.WindowIndex, info.TabIndex = last.WindowIndex, last.TabIndex
	switch {
	case info.Window != last.Window:
		info.WindowIndex, info.TabIndex = last.WindowIndex+1, 1
	case info.Tab != last.Tab:
		info.TabIndex++
	}
	return append(infos, info)
}

// act runs commands that end with one from [address.ifThere].
func (a address) act(ctx context.Context, with invocation, commands ...command) error {
	out, err := a.server.run(ctx, with, commands...)
	return a.outcome(ctx, out, err)
}

// read runs commands that start with the pane's description, and returns the rest of their output apart.
func (a address) read(ctx context.Context, commands ...command) (p pane, rest string, err error) {
	out, err := a.server.run(ctx, invocation{}, commands...)
	line, rest, _ := strings.Cut(out, "\n")
	if err == nil {
		p, err = parsePane(line)
	}
	if err == nil && (p["pane_id"] == "" || p.address(a.server) != a) {
		err = terminal.ErrGone
	}
	return p, rest, a.explain(ctx, err)
}

// description returns the command that prints the pane's line.
func (a address) description() command {
	return command{"display-message", "-p", "-t", a.target(), paneFormat}
}

// Send implements [terminal.Backend].
func (b *Backend) Send(ctx context.Context, id string, in terminal.Input) error {
	a, err := b.parseID(id)
	if err != nil || in.Data == "" {
		return terminal.Unsent(err)
	}
	return a.act(ctx, invocation{stdin: in.Data}, a.typing(in.Paste)...)
}

// typing returns the commands that type the client's input. They paste it from a
// buffer of their own, which is then gone again: send-keys would go to copy mode
// if that were on, and to every pane if they were synchronized.
func (a address) typing(bracket bool) []command {
	buffer := "termpilot-" + rand.Text()
	paste := "paste-buffer -d -r -b " + buffer + " -t " + a.target()
	if bracket {
		paste += " -p"
	}
	// From 3.7, tmux spells out control characters unless given -S, which it refuses before that.
	paste = fmt.Sprintf("if-shell -F '#{m/r:^(next-)?(3\\.([7-9]|[1-9][0-9])|[4-9]\\.),#{version}}' '%s -S' '%s'", paste, paste)
	return []command{{"load-buffer", "-b", buffer, "-"}, a.ifThere(paste, "delete-buffer -b "+buffer+" ; ", true)}
}

// Close implements [terminal.Backend].
func (b *Backend) Close(ctx context.Context, id string) error {
	a, err := b.parseID(id)
	if err == nil {
		err = a.act(ctx, invocation{}, a.ifThere("kill-pane -t "+a.target(), "", false))
	}
	if err == nil {
		b.forgetRecording(id, nil)
	}
	return err
}

// WindowID returns tmux's own id, such as @1, for the window with a [terminal.Info.Tab].
func WindowID(tab string) string { return tab[max(strings.LastIndexByte(tab, '@'), 0):] }

// ClientProgram implements [terminal.Multiplexer].
func (*Backend) ClientProgram() string { return "tmux" }

// Clients implements [terminal.Multiplexer].
func (b *Backend) Clients(ctx context.Context) map[string][]string {
	clients := map[string][]string{}
	for _, s := range b.servers {
		out, err := s.run(ctx, invocation{}, command{"list-clients", "-F", "#{client_tty} #{session_id}"})
		if err != nil {
			continue
		}
		panes, _ := s.panes(ctx) // with none, its clients are left out
		for line := range strings.Lines(out) {
			tty, session, _ := strings.Cut(strings.TrimSpace(line), " ")
			for _, p := range panes {
				if p["session_id"] == session {
					clients[tty] = append(clients[tty], p.address(s).id())
				}
			}
		}
	}
	return clients
}
