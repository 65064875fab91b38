//go:build unix

package wrapper

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/state/home"
	"termpilot/terminal"
)

const (
	// protocol changes when a message does in a way that an older peer would misread. A wrapper outlives an upgrade.
	protocol = "1"

	// A wrapper whose shell has ended stays until no call has come for lingerQuiet, so that a caller who was waiting gets
	// the exit code. One who has typed gets lingerLimit to ask. It stays no longer than that, since the person is waiting too.
	lingerQuiet = 100 * time.Millisecond
	lingerLimit = 500 * time.Millisecond
)

func socketOf(dir, id string) string { return filepath.Join(dir, id+".sock") }

// A server lets termpilot's other processes use the shell.
type server struct {
	dir, socket string
	shell       *pty.Terminal
	wrapper     terminal.Wrapper
	beforeInput func()
	web         *http.Server // nil while it is not listening

	calls     atomic.Int32 // in flight
	stayUntil atomic.Int64 // for the next one, in Unix nanoseconds
	closed    atomic.Bool
}

func newServer(dir string, shell *pty.Terminal, wrapper terminal.Wrapper, beforeInput func()) *server {
	return &server{dir: dir, socket: socketOf(dir, shell.Info().ID), shell: shell, wrapper: wrapper, beforeInput: beforeInput}
}

func (s *server) isListening() bool {
	_, err := os.Stat(s.socket)
	return err == nil && s.web != nil
}

// listen starts to serve on a new socket.
func (s *server) listen() error {
	s.stop()
	if err := home.MakePrivate(s.dir); err != nil {
		return err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: s.socket})
	if err != nil {
		return home.Unwritable(err)
	}
	listener.SetUnlinkOnClose(false) // by then the name may be the next socket's
	// Whatever it logged would land on the person's screen.
	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	go func() { _ = web.Serve(listener) }() // it returns when stop is called
	s.web = web
	return nil
}

// stop ends any calls, and removes the socket.
func (s *server) stop() {
	_ = os.Remove(s.socket) // it may have been deleted
	if s.web != nil {
		_ = s.web.Close()
		s.web = nil
	}
}

// leave is stop, once the callers have had their answers.
func (s *server) leave() {
	isInUse := func() bool {
		return s.calls.Load() > 0 || time.Now().UnixNano() < s.stayUntil.Load()
	}
	for start := time.Now(); isInUse() && time.Since(start) < lingerLimit; {
		time.Sleep(lingerQuiet / 10)
	}
	s.stop()
}

type none struct{}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /describe", rpc.Handle(func(context.Context, none) (terminal.Info, error) {
		info := s.shell.Info()
		info.Wrapper = &s.wrapper
		return info, s.checkOpen()
	}))
	mux.Handle("POST /read", rpc.Handle(func(ctx context.Context, r pty.Request) (terminal.Text, error) {
		text := s.shell.ReadChanged(ctx, r)
		text.Info.Wrapper = &s.wrapper
		return text, s.checkOpen()
	}))
	mux.Handle("POST /send", rpc.Handle(func(_ context.Context, r pty.Request) (none, error) {
		if err := s.checkOpen(); err != nil {
			return none{}, err
		}
		s.beforeInput()
		return none{}, s.shell.Send(r.Input())
	}))
	mux.Handle("POST /close", rpc.Handle(func(context.Context, none) (none, error) {
		if s.closed.Swap(true) {
			return none{}, terminal.ErrGone
		}
		s.shell.HangUp()
		return none{}, nil
	}))
	return rpc.Versioned(protocol, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		linger := lingerQuiet
		if r.URL.Path == "/send" {
			linger = lingerLimit
		}
		s.calls.Add(1)
		defer func() {
			s.stayUntil.Store(time.Now().Add(linger).UnixNano())
			s.calls.Add(-1)
		}()
		mux.ServeHTTP(w, r)
	}))
}

func (s *server) checkOpen() error {
	if s.closed.Load() {
		return terminal.ErrGone
	}
	return nil
}
