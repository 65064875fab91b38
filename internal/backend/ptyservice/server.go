package ptyservice

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/rpc"
	"termpilot/terminal"
)

// A Host starts terminals for its clients, and ends when they tell it to.
type Host interface {
	Start(context.Context, pty.Launch) (terminal.Info, error)
	Stop(context.Context, None) (None, error)
}

// A Server serves a set of terminals on a socket. Its methods are for one goroutine.
type Server struct {
	Terminals *pty.Set
	// Status gives the socket to listen on, and termpilot's version. The server fills in the rest.
	Status Status
	// Host is nil in a wrapper, whose one terminal is started, sized and shown by the person.
	Host Host
	// OnCall, if set, runs before each list, read, send and close. The function that it returns runs after the call.
	OnCall func(isSend bool) (done func())

	web      *http.Server
	listener rpc.Listener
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
	calls := http.NewServeMux()
	calls.Handle("POST /list", s.reported(false, rpc.Handle(s.list)))
	calls.Handle("POST /read", s.reported(false, rpc.Handle(s.read)))
	calls.Handle("POST /send", s.reported(true, rpc.Handle(s.send)))
	calls.Handle("POST /close", s.reported(false, rpc.Handle(s.closeTerminal)))

	mux := http.NewServeMux()
	mux.Handle("/", rpc.Versioned(Protocol, calls))
	mux.Handle("POST /status", rpc.Handle(s.status))
	if s.Host != nil {
		mux.Handle("POST /stop", rpc.Handle(s.Host.Stop))
		calls.Handle("POST /start", rpc.Handle(s.Host.Start))
		calls.Handle("POST /resize", rpc.Handle(s.resize))
		calls.Handle("POST /attach", rpc.HandleStream(s.attach))
	}
	return mux
}

// reported makes a handler tell OnCall of each call.
func (s *Server) reported(isSend bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.OnCall != nil {
			done := s.OnCall(isSend)
			defer done()
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) status(context.Context, None) (Status, error) {
	status := s.Status
	status.Running, status.PID, status.Protocol, status.Terminals = true, os.Getpid(), Protocol, len(s.Terminals.List())
	return status, nil
}

func (s *Server) list(context.Context, None) ([]terminal.Info, error) { return s.Terminals.List(), nil }

func (s *Server) read(ctx context.Context, r Request) (terminal.Text, error) {
	return s.Terminals.Read(ctx, r.ID, r.Span, r.Revision, r.Limit)
}

func (s *Server) send(_ context.Context, r Request) (None, error) {
	return None{}, s.Terminals.Send(r.ID, terminal.Input{Data: string(r.Data), Paste: r.Paste, ByAgent: r.ByAgent})
}

func (s *Server) closeTerminal(_ context.Context, r Request) (None, error) {
	return None{}, s.Terminals.Close(r.ID)
}

func (s *Server) resize(_ context.Context, r Request) (None, error) {
	return None{}, s.Terminals.Resize(r.ID, r.Columns, r.Rows)
}

func (s *Server) attach(ctx context.Context, r Request, w io.Writer) error {
	return s.Terminals.Attach(ctx, r.ID, w)
}
