// Package host keeps built-in terminals in a background process, so that they
// outlive any one client. [Serve] is that process, and [Client] is the backend
// that reaches it.
package host

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/state/home"
	"termpilot/terminal"
)

const (
	// protocol changes when a message does in a way that an older peer would
	// misread. The status and stop calls work across all versions.
	protocol = "1"

	// IdleLimit is how long a host outlives its last terminal.
	IdleLimit = 10 * time.Second
	// checkInterval is how often a host checks that its socket has not been deleted.
	checkInterval = time.Second
)

// Status describes a host.
type Status struct {
	Running   bool   `json:"running"`
	PID       int    `json:"pid,omitempty"`
	Version   string `json:"version,omitempty"`
	Protocol  string `json:"protocol,omitempty"`
	Socket    string `json:"socket"`
	Terminals int    `json:"terminals"`
	// MayEndWithClient is set if the host could not get clear of the program that started it, which can happen on Windows.
	MayEndWithClient bool `json:"may_end_with_client,omitempty"`
}

type none struct{}

type server struct {
	terminals *pty.Set
	status    Status
	stop      context.CancelFunc

	mu       sync.Mutex // held while a terminal starts
	closing  bool
	lastUsed time.Time
}

// Serve hosts terminals on a socket in dir until ctx ends, it is told to stop,
// or it has had none for idle. If another host has dir, it returns.
func Serve(ctx context.Context, dir, version string, idle time.Duration) error {
	place := &claim{dir: dir}
	defer place.release()
	if err := place.take(ctx); errors.Is(err, home.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{
		terminals: pty.New(), stop: stop, lastUsed: time.Now(),
		status: Status{Running: true, PID: os.Getpid(), Version: version, Protocol: protocol, Socket: address(dir), MayEndWithClient: mayEndWithClient()},
	}
	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute}
	var serving sync.WaitGroup
	serve := func(listener net.Listener) {
		serving.Go(func() { _ = web.Serve(listener) }) // it returns when the listener is closed
	}
	serve(place.listener)
	for ctx.Err() == nil && !s.retire(idle) {
		// If the files cannot be made again now, the next round tries once more.
		if place.lost() && len(s.terminals.List()) > 0 && place.take(ctx) == nil {
			serve(place.listener)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(checkInterval, idle/2)):
		}
	}

	s.shutDown()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = web.Shutdown(grace) // a call still going by then has nothing left to wait for
	serving.Wait()
	return nil
}

// retire reports whether the host has been idle for long enough, and if so starts no more terminals.
func (s *server) retire(idle time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.terminals.List()) > 0 {
		s.lastUsed = time.Now()
	}
	s.closing = s.closing || time.Since(s.lastUsed) >= idle
	return s.closing
}

func (s *server) shutDown() {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	s.terminals.Shutdown()
}

func (s *server) routes() http.Handler {
	set, mux := s.terminals, http.NewServeMux()
	mux.Handle("POST /status", rpc.Handle(func(context.Context, none) (Status, error) {
		status := s.status
		status.Terminals = len(set.List())
		return status, nil
	}))
	mux.Handle("POST /stop", rpc.Handle(func(context.Context, none) (none, error) {
		s.shutDown()
		s.stop()
		return none{}, nil
	}))
	for method, handler := range map[string]http.Handler{
		"start": rpc.Handle(s.start),
		"list":  rpc.Handle(func(context.Context, none) ([]terminal.Info, error) { return set.List(), nil }),
		"read":  rpc.Handle(set.ReadChanged),
		"send": rpc.Handle(func(_ context.Context, r pty.Request) (none, error) {
			return none{}, set.Send(r.ID, r.Input())
		}),
		"resize": rpc.Handle(func(_ context.Context, r pty.Request) (none, error) {
			return none{}, set.Resize(r.ID, r.Columns, r.Rows)
		}),
		"close": rpc.Handle(func(_ context.Context, r pty.Request) (none, error) { return none{}, set.Close(r.ID) }),
		"attach": rpc.HandleStream(func(ctx context.Context, r pty.Request, w http.ResponseWriter) error {
			return set.Attach(ctx, r.ID, flushing{w})
		}),
	} {
		mux.Handle("POST /"+method, rpc.Versioned(protocol, handler))
	}
	return mux
}

func (s *server) start(_ context.Context, launch pty.Launch) (terminal.Info, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return terminal.Info{}, rpc.ErrDown
	}
	s.lastUsed = time.Now()
	return s.terminals.Start(launch)
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}
