//go:build unix

package tmux

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"termpilot/terminal"
)

// serversAtOnce is how many servers are asked at a time.
const serversAtOnce = 16

// A listing is what one server has told of itself.
type listing struct {
	server
	panes   []pane // once for each session that holds it
	clients []attachment
	err     error
}

// An attachment is a client that shows a session to the person.
type attachment struct {
	tty, session, pane string
	lastKey            int  // in Unix seconds
	hasFocus           bool // unless its terminal has told tmux otherwise
}

const (
	attachmentPrefix = "client\t"
	attachmentFormat = attachmentPrefix + "#{client_tty}\t#{session_id}\t#{pane_id}\t#{client_activity}\t#{client_flags}"
)

func (s server) list(ctx context.Context) listing {
	commands := []command{{"list-panes", "-a", "-F", paneFormat}, {"list-clients", "-F", attachmentFormat}}
	out, err := s.run(ctx, invocation{}, commands...)
	if errors.Is(err, errHungUp) { // if that was because it was ending, it will now not be running
		out, err = s.run(ctx, invocation{}, commands...)
	}
	if errors.Is(err, terminal.ErrGone) { // a server with no sessions
		return listing{server: s}
	}
	l := listing{server: s, err: s.explain(err)}
	for line := range strings.Lines(out) {
		line = strings.TrimSuffix(line, "\n")
		if f := strings.Split(line, "\t"); strings.HasPrefix(line, attachmentPrefix) && len(f) == 6 {
			lastKey, _ := strconv.Atoi(f[4]) // zero is long ago
			l.clients = append(l.clients, attachment{f[1], f[2], f[3], lastKey, strings.Contains(f[5], "focused")})
			continue
		}
		p, err := parsePane(line)
		if err != nil {
			return listing{server: s, err: s.explain(err)}
		}
		l.panes = append(l.panes, p)
	}
	return l
}

// listAll asks all the servers.
func (b *Backend) listAll(ctx context.Context) []listing {
	servers := append(b.theirServers(), b.private)
	listings := make([]listing, len(servers))
	var asking errgroup.Group
	asking.SetLimit(serversAtOnce)
	for i, s := range servers {
		asking.Go(func() error {
			if listings[i] = s.list(ctx); len(listings[i].panes) > 0 && !s.ours {
				b.found.Store(listings[i].panes[0].address(s).pid, s)
			}
			return nil
		})
	}
	_ = asking.Wait() // each listing has its own error
	return listings
}

// List implements [terminal.Backend].
func (b *Backend) List(ctx context.Context) (infos []terminal.Info, err error) {
	var absent error
	listings := b.listAll(ctx)
	focused := focusedPane(listings)
	for _, l := range listings {
		if terminal.Absent(l.err) {
			absent = l.err
			continue
		}
		err = errors.Join(err, l.err)
		for _, p := range l.panes {
			info := p.info(l.server)
			info.Focused = info.ID == focused
			infos = place(infos, info)
		}
	}
	if len(infos) == 0 {
		err = cmp.Or(err, absent)
	}
	return infos, err
}

// focusedPane returns the id of the pane that is selected in the client which the person used last, or "" if none is attached.
// A client whose terminal says that it has the keyboard comes before one whose terminal says that it has not.
func focusedPane(listings []listing) (id string) {
	var best attachment
	for _, l := range listings {
		for _, c := range l.clients {
			i := slices.IndexFunc(l.panes, func(p pane) bool { return p["pane_id"] == c.pane })
			if i >= 0 && (c.hasFocus && !best.hasFocus || c.hasFocus == best.hasFocus && c.lastKey >= best.lastKey) {
				best, id = c, l.panes[i].address(l.server).id()
			}
		}
	}
	return id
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

// ClientProgram implements [terminal.Multiplexer].
func (*Backend) ClientProgram() string { return "tmux" }

// Clients implements [terminal.Multiplexer].
func (b *Backend) Clients(ctx context.Context) map[string][]string {
	reached := map[string][]string{}
	for _, l := range b.listAll(ctx) {
		for _, c := range l.clients {
			for _, p := range l.panes {
				if p["session_id"] == c.session {
					reached[c.tty] = append(reached[c.tty], p.address(l.server).id())
				}
			}
		}
	}
	return reached
}
