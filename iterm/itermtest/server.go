//go:build unix

// Package itermtest is a small stand-in for iTerm2's API, so that the iterm backend can be tested with only Go.
//
// Its sessions are real shells on the PTYs and emulator of package pty. It knows the requests that termpilot
// makes, fails the test on any other, and shares no field numbers with the client. It has no AppleScript
// beyond the cookie. Like the client it was written from iTerm2's source, so it proves nothing about a Mac.
package itermtest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/testkit/rig"
	"termpilot/iterm/internal/wire"
)

// Stats are what a [Server] has been asked for so far.
type Stats struct{ Processes, Connections, Requests, Bytes int }

// A Server is an iTerm2 with its API turned on.
type Server struct {
	sandbox *rig.Sandbox
	dir     string // for the files of its osascript
	ptys    *ptyservice.Set
	serving sync.WaitGroup

	mu          sync.Mutex
	protocol    string
	scrollback  int
	dropsSend   bool
	usedCookies map[string]bool
	clients     map[*client]bool
	stats       Stats
	unknown     []wire.Field
	desktop
}

// osascript issues cookies, and answers any other script as if iTerm2 were not running.
const osascript = `#!/bin/sh
cd "${0%/*}" && echo >>calls
case $(cat) in *"request cookie"*) ;; *) echo "not running (9001)" >&2; exit 1 ;; esac
echo "cookie$$" >>cookies
echo "cookie$$ key$2"
`

// Start gives a sandbox an iTerm2 with no window, whose sessions run shell.
func Start(s *rig.Sandbox, shell string) *Server {
	s.T.Helper()
	server := &Server{
		sandbox: s, dir: s.Root + "/iterm", ptys: ptyservice.NewSet(), protocol: "1.11", scrollback: 1000,
		usedCookies: map[string]bool{}, clients: map[*client]bool{}, desktop: desktop{shell: shell},
	}
	s.Set("TERMPILOT_OSASCRIPT", s.Write(server.dir+"/osascript", osascript))
	rig.Must(s.T, os.Symlink("/bin/sh", server.dir+"/login"))
	socket := s.Home + "/Library/Application Support/iTerm2/private/socket"
	rig.Must(s.T, os.MkdirAll(filepath.Dir(socket), 0o700))
	listener, err := net.Listen("unix", socket)
	rig.Must(s.T, err)
	web := &http.Server{Handler: http.HandlerFunc(server.accept), ReadHeaderTimeout: time.Minute}
	server.serving.Go(func() { _ = web.Serve(listener) }) // it ends only when it is closed

	s.T.Cleanup(func() {
		_ = web.Close() // nothing is lost if it fails
		server.Disconnect()
		server.serving.Wait()
		server.ptys.Shutdown()
		if len(server.unknown) > 0 {
			s.T.Fatalf("the fake iTerm2 does not know the requests %v", server.unknown)
		}
	})
	return server
}

func (s *Server) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

// SetProtocol changes the version that new connections are told.
func (s *Server) SetProtocol(version string) { s.locked(func() { s.protocol = version }) }

// SetScrollback changes how many rows each session keeps above its screen.
func (s *Server) SetScrollback(rows int) { s.locked(func() { s.scrollback = rows }) }

// DropNextSend makes the next request to type be carried out, and its connection then be closed with no reply.
func (s *Server) DropNextSend() { s.locked(func() { s.dropsSend = true }) }

// Disconnect closes every connection.
func (s *Server) Disconnect() {
	s.locked(func() {
		for c := range s.clients {
			c.end()
		}
	})
}

// Stats returns the totals so far.
func (s *Server) Stats() (stats Stats) {
	s.locked(func() { stats = s.stats })
	stats.Processes = strings.Count(s.sandbox.Read(s.dir+"/calls"), "\n")
	return stats
}

// A client is one connection.
type client struct {
	socket   *websocket.Conn
	end      context.CancelFunc
	watching map[string]context.CancelFunc // by the id of each session that it has subscribed to
}

func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	s.serving.Add(1)
	defer s.serving.Done()
	if status := s.admit(w.Header(), r.Header); status != http.StatusOK {
		w.WriteHeader(status)
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"api.iterm2.com"}})
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }() // it may be closed already
	socket.SetReadLimit(-1)
	ctx, end := context.WithCancel(context.Background())
	defer end()
	c := &client{socket, end, map[string]context.CancelFunc{}}
	s.locked(func() { s.clients[c], s.stats.Connections = true, s.stats.Connections+1 })
	defer s.locked(func() { delete(s.clients, c) })

	for {
		_, request, err := socket.Read(ctx)
		if err != nil {
			return
		}
		reply, drop := s.answer(ctx, c, wire.Read(request))
		if drop || socket.Write(ctx, websocket.MessageBinary, reply) != nil {
			return
		}
	}
}

// admit checks a handshake, and uses up its cookie.
func (s *Server) admit(reply, request http.Header) (status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cookie := request.Get("x-iterm2-cookie")
	switch {
	case len(strings.Split(request.Get("x-iterm2-library-version"), " ")) != 2, request.Get("x-iterm2-disable-auth-ui") == "":
		return http.StatusBadRequest
	case cookie == "" || s.usedCookies[cookie] || !strings.Contains(s.sandbox.Read(s.dir+"/cookies"), fmt.Sprintln(cookie)):
		return http.StatusUnauthorized
	}
	s.usedCookies[cookie] = true
	reply.Set("X-iTerm2-Protocol-Version", s.protocol)
	return http.StatusOK
}
