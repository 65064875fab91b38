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

	"termpilot/terminal"
)

// Name is the backend's name.
const Name = "tmux"

// maxRows is the most history that is read.
const maxRows = "50000"

// Backend is a set of tmux servers.
type Backend struct {
	servers []server // the private one last
	keeper  *keeper  // nil unless the private one ends with this process
}

// New returns a backend for the person's server, and for a private one whose socket is in dir.
func New(dir string) *Backend {
	private := server{letter: "p", socket: filepath.Join(dir, "tmux.sock"), ours: true}
	if usersSocket() == private.socket { // we run in one of our own panes
		return &Backend{servers: []server{private}}
	}
	return &Backend{servers: []server{{letter: "u", socket: usersSocket()}, private}}
}

// Traits implements [terminal.Backend].
func (*Backend) Traits() terminal.Traits {
	return terminal.Traits{Name: Name, Spawns: true, Placements: []terminal.Placement{terminal.Tab, terminal.SplitRight, terminal.SplitDown}}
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
	out, err := s.run(ctx, invocation{}, command{"list-panes", "-a", "-F", paneFormat})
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
	switch info.WindowIndex, info.TabIndex = last.WindowIndex, last.TabIndex; {
	case info.Window != last.Window:
		info.WindowIndex, info.TabIndex = last.WindowIndex+1, 1
	case info.Tab != last.Tab:
		info.TabIndex++
	}
	return append(infos, info)
}

// on runs commands against one pane's server.
func (a address) on(ctx context.Context, with invocation, commands ...command) (string, error) {
	out, err := a.server.run(ctx, with, commands...)
	switch {
	case terminal.Absent(err):
		return "", fmt.Errorf("%w: %w", terminal.ErrGone, err)
	case out == "gone\n":
		return "", terminal.ErrGone
	}
	return out, err
}

// describe returns the pane, and the output of more commands after it.
func (a address) describe(ctx context.Context, more ...command) (pane, string, error) {
	out, err := a.on(ctx, invocation{}, append([]command{{"display-message", "-p", "-t", a.target(), paneFormat}}, more...)...)
	if err != nil {
		return nil, "", err
	}
	line, rest, _ := strings.Cut(out, "\n")
	p, err := parsePane(line)
	if err == nil && (p["pane_id"] == "" || p.address(a.server) != a) {
		err = terminal.ErrGone
	}
	return p, rest, err
}

// Read implements [terminal.Backend]. In copy mode it still reads the live text.
func (b *Backend) Read(ctx context.Context, id string, _ terminal.Span) (terminal.Text, error) {
	a, err := b.parseID(id)
	if err != nil {
		return terminal.Text{}, err
	}
	capture := command{"capture-pane", "-p", "-J", "-S", "-" + maxRows, "-t", a.target()}
	p, dump, err := a.describe(ctx, capture)
	// tmux calls a pane dead before it has reaped the shell, and can miss the
	// signal to do so. The end of any other child of its makes it look again.
	for tries := 0; err == nil && a.server.ours && p.unreaped() && tries < 5; tries++ {
		if _, err = a.on(ctx, invocation{}, command{"run-shell", "sleep 0.02"}); err == nil {
			p, dump, err = a.describe(ctx, capture)
		}
	}
	if err != nil {
		return terminal.Text{}, err
	}
	text := terminal.Snapshot(p.info(a.server), dump, p.number("pane_width"), p.number("pane_height"))
	text.Alternate, text.CursorKeys = p["alternate_on"] == "1", p["keypad_cursor_flag"] == "1"
	return text, nil
}

// Send implements [terminal.Backend]. It pastes from a buffer of its own, which
// is gone again within the same command: send-keys would go to copy mode if that
// were on, and to every pane if they were synchronized.
func (b *Backend) Send(ctx context.Context, id string, in terminal.Input) error {
	a, err := b.parseID(id)
	if err != nil || in.Data == "" {
		return err
	}
	buffer := "termpilot-" + rand.Text()
	paste := "paste-buffer -d -r -b " + buffer + " -t " + a.target()
	if in.Paste {
		paste += " -p"
	}
	// From 3.7, tmux spells out control characters unless given -S, which it refuses before that.
	paste = fmt.Sprintf("if-shell -F '#{m/r:^(next-)?(3\\.([7-9]|[1-9][0-9])|[4-9]\\.),#{version}}' '%s -S' '%s'", paste, paste)
	_, err = a.on(ctx, invocation{stdin: in.Data}, command{"load-buffer", "-b", buffer, "-"}, a.ifThere(paste, "delete-buffer -b "+buffer+" ; ", true))
	return err
}

// Close implements [terminal.Backend].
func (b *Backend) Close(ctx context.Context, id string) error {
	a, err := b.parseID(id)
	if err == nil {
		_, err = a.on(ctx, invocation{}, a.ifThere("kill-pane -t "+a.target(), "", false))
	}
	return err
}

// WindowID returns tmux's own id, such as @1, for the window with a [terminal.Info.Tab].
func WindowID(tab string) string { return tab[max(strings.LastIndexByte(tab, '@'), 0):] }

// ClientProgram implements [terminal.Multiplexer].
func (*Backend) ClientProgram() string { return "tmux" }

// Clients implements [terminal.Multiplexer].
func (b *Backend) Clients(ctx context.Context) (map[string][]string, error) {
	clients := map[string][]string{}
	for _, s := range b.servers {
		out, err := s.run(ctx, invocation{}, command{"list-clients", "-F", "#{client_tty} #{session_id}"})
		if terminal.Absent(err) || errors.Is(err, terminal.ErrGone) {
			continue
		}
		panes, failed := s.panes(ctx)
		if err = cmp.Or(err, failed); err != nil {
			return clients, err
		}
		for line := range strings.Lines(out) {
			tty, session, _ := strings.Cut(strings.TrimSpace(line), " ")
			for _, p := range panes {
				if p["session_id"] == session {
					clients[tty] = append(clients[tty], p.address(s).id())
				}
			}
		}
	}
	return clients, nil
}
