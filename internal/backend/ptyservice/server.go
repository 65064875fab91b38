package ptyservice

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"termpilot/internal/backend/rpc"
	"termpilot/internal/poll"
	"termpilot/terminal"
)

// How soon after one call another is expected. A caller who has typed will ask for the result, and may take a while to.
const (
	afterCall = 100 * time.Millisecond
	afterSend = 500 * time.Millisecond
)

// A Server serves a set of terminals on a socket. Its methods are for one goroutine.
type Server struct {
	Terminals *Set
	// Status gives the socket to listen on, and termpilot's version. The server fills in the rest.
	Status Status
	// Exit ends a host. It is nil in a wrapper, whose one terminal clients cannot start, resize, attach to or stop.
	Exit func()

	web      *http.Server
	listener rpc.Listener
	inFlight atomic.Int32
	nextCall atomic.Int64 // by when one is expected, in Unix nanoseconds
}

// Listen starts to serve, unless the server's socket is already in place. Call it again to replace one that was deleted.
func (s *Server) Listen() (err error) {
	if s.listener != nil {
		if !s.listener.IsDeleted() {
			return nil
		}
		_ = s.listener.Close()
	}
	if s.listener, err = rpc.Listen(s.Status.Socket); err != nil {
		return err
	}
	if s.web == nil {
		silent := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // a wrapper's log would land on the person's screen
		s.web = &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute, ErrorLog: silent}
	}
	web, listener := s.web, s.listener
	go func() { _ = web.Serve(listener) }() // it returns when the listener is closed
	return nil
}

// Linger returns once no more calls are expected, so that a caller gets the exit code of a shell that has just ended.
// It waits for half a second at most, since the person is waiting too.
func (s *Server) Linger() {
	_, _ = poll.Until(context.Background(), afterSend, poll.Every(afterCall/10), func() bool {
		return s.inFlight.Load() == 0 && time.Now().UnixNano() >= s.nextCall.Load()
	})
}

// Close removes the socket, and cuts off any call that has not ended within grace. The server can listen again afterwards.
func (s *Server) Close(grace time.Duration) {
	if s.listener != nil {
		_ = s.listener.Close()
	}
	if s.web != nil {
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		_, _ = s.web.Shutdown(ctx), s.web.Close()
	}
	s.listener, s.web = nil, nil
}

// routes holds the one check of the protocol's version. Only status and stop are exempt.
func (s *Server) routes() http.Handler {
	set, mux, checked := s.Terminals, http.NewServeMux(), http.NewServeMux()
	mux.Handle("/", rpc.Versioned(Protocol, checked))
	mux.Handle("POST /status", rpc.Handle(s.status))
	checked.Handle("POST /list", s.tracked(afterCall, rpc.Handle(s.list)))
	checked.Handle("POST /read", s.tracked(afterCall, rpc.Handle(set.readPage)))
	checked.Handle("POST /send", s.tracked(afterSend, rpc.Handle(set.Send)))
	checked.Handle("POST /close", s.tracked(afterCall, rpc.Handle(set.Close)))
	if s.Exit != nil {
		mux.Handle("POST /stop", rpc.Handle(s.stop))
		checked.Handle("POST /start", rpc.Handle(set.Start))
		checked.Handle("POST /resize", rpc.Handle(set.resize))
		checked.Handle("POST /attach", rpc.HandleStream(set.attach))
	}
	return mux
}

// tracked makes [Server.Linger] wait for a handler's calls, and for another call that is expected soon after.
func (s *Server) tracked(soon time.Duration, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.inFlight.Add(1)
		defer s.inFlight.Add(-1)
		next.ServeHTTP(w, r)
		s.nextCall.Store(time.Now().Add(soon).UnixNano())
	})
}

func (s *Server) list(context.Context, None) ([]terminal.Info, error) { return s.Terminals.List(), nil }

func (s *Server) status(context.Context, None) (Status, error) {
	status := s.Status
	status.Running, status.PID, status.Protocol, status.Terminals = true, os.Getpid(), Protocol, len(s.Terminals.List())
	return status, nil
}

func (s *Server) stop(context.Context, None) (None, error) {
	s.Terminals.Shutdown()
	s.Exit()
	return None{}, nil
}
