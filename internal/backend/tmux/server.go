//go:build unix

package tmux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"termpilot/procs"
	"termpilot/terminal"
)

// A server is one tmux server, which may or may not be running.
type server struct {
	letter string // stands for its kind in ids
	socket string
	ours   bool
}

// theirLetter stands for all of the person's servers. An id also holds its server's process id, so
// a pane has the same one in every termpilot process, whichever socket that was told of.
const theirLetter = "u"

// socketDir returns the directory in which tmux puts the sockets that -L names.
func socketDir() string {
	return filepath.Join(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"), fmt.Sprint("tmux-", os.Getuid()))
}

// theirServers returns the person's servers: the one that TMUX names, the default one, and the others in tmux's directory.
func (b *Backend) theirServers() (servers []server) {
	if b.isTemporary() {
		return nil
	}
	named, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	sockets := []string{named, filepath.Join(socketDir(), "default")}
	entries, _ := os.ReadDir(socketDir()) // there may be none
	for _, entry := range entries {
		sockets = append(sockets, filepath.Join(socketDir(), entry.Name()))
	}

	private, _ := os.Stat(b.private.socket) // TMUX names it if we run in one of our own panes
	seen := []fs.FileInfo{private}
	for _, socket := range sockets {
		file, err := os.Stat(socket)
		isSame := func(other fs.FileInfo) bool { return os.SameFile(file, other) }
		if err == nil && file.Mode().Type() == fs.ModeSocket && !slices.ContainsFunc(seen, isSame) {
			seen, servers = append(seen, file), append(servers, server{letter: theirLetter, socket: socket})
		}
	}
	if len(servers) < 2 {
		return servers
	}
	// tmux leaves a socket behind when its server ends, and there can be hundreds. Starting a client for each would be slow.
	return slices.DeleteFunc(servers, func(s server) bool {
		_, err := procs.Listener(s.socket)
		return errors.Is(err, syscall.ECONNREFUSED)
	})
}

// locate returns the address of the pane with an id. If its server is not found, the address has no socket.
func (b *Backend) locate(ctx context.Context, id string) (address, error) {
	a, err := parseID(id)
	switch {
	case err != nil:
	case a.server.letter == b.private.letter:
		a.server = b.private
	case a.server.letter == theirLetter:
		a.server = b.findServer(ctx, a)
	}
	return a, err
}

// findServer returns the one of the person's servers that has a pane's process id and start time.
func (b *Backend) findServer(ctx context.Context, a address) server {
	if known, ok := b.found.Load(a.pid); ok {
		return known.(server)
	}
	servers := b.theirServers()
	if len(servers) == 1 { // every command checks that it has reached the right one
		return servers[0]
	}
	ctx, cancel := context.WithCancel(ctx) // so that a hung server holds up only its own panes
	defer cancel()
	answers := make(chan server, len(servers))
	for _, s := range servers {
		go func() {
			if !(address{s, a.pid, a.start, a.pane}).serverAnswers(ctx) {
				s = server{}
			}
			answers <- s
		}()
	}
	for range servers {
		if s := <-answers; s.socket != "" {
			b.found.Store(a.pid, s)
			return s
		}
	}
	return a.server
}

// explain adds the socket's name to an error from one of the person's servers, unless that server is just not running.
func (s server) explain(err error) error {
	if err == nil || s.ours || terminal.Absent(err) {
		return err
	}
	return fmt.Errorf("on the socket %q: %w", filepath.Base(s.socket), err)
}
