// Package host keeps built-in terminals in a background process, so that they outlive any one client.
// [Serve] is that process, and [Client] is the backend that reaches it.
//
// The names of a host's socket and lock end in its protocol's version. So after an
// upgrade a new host starts beside the old one, whose terminals keep running.
package host

import (
	"context"
	"errors"
	"sync"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/poll"
	"termpilot/internal/state/home"
	"termpilot/terminal"
)

// IdleLimit is how long a host outlives its last terminal.
const IdleLimit = 10 * time.Second

// A host implements [ptyservice.Host].
type host struct {
	terminals *pty.Set
	exit      context.CancelFunc

	mu       sync.Mutex // held while a terminal starts
	closing  bool
	lastUsed time.Time
}

// Serve hosts terminals on a socket in dir until ctx ends, it is told to stop,
// or it has had none for idle. If another host has dir, it returns.
func Serve(ctx context.Context, dir, version string, idle time.Duration) error {
	lock := &lock{dir: dir}
	defer lock.release()
	if err := lock.take(ctx); errors.Is(err, home.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	h := &host{terminals: pty.New(), exit: stop, lastUsed: time.Now()}
	status := Status{Version: version, Socket: address(dir, ptyservice.Protocol), MayEndWithClient: mayEndWithClient()}
	server := &ptyservice.Server{Terminals: h.terminals, Status: status, Host: h}
	if err := server.Listen(); err != nil {
		return err
	}
	_, _ = poll.Until(ctx, poll.Forever, poll.Every(min(ptyservice.CheckInterval, idle/2)), func() bool {
		if len(h.terminals.List()) > 0 && lock.take(ctx) == nil {
			_ = server.Listen() // if a deleted socket cannot be made again now, the next round tries once more
		}
		return h.retire(idle)
	})
	h.shutDown()
	server.Close(time.Second)
	return nil
}

// retire reports whether the host has been idle for long enough, and if so starts no more terminals.
func (h *host) retire(idle time.Duration) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.terminals.List()) > 0 {
		h.lastUsed = time.Now()
	}
	h.closing = h.closing || time.Since(h.lastUsed) >= idle
	return h.closing
}

func (h *host) shutDown() {
	h.mu.Lock()
	h.closing = true
	h.mu.Unlock()
	h.terminals.Shutdown()
}

func (h *host) Stop(context.Context, none) (none, error) {
	h.shutDown()
	h.exit()
	return none{}, nil
}

func (h *host) Start(_ context.Context, launch pty.Launch) (terminal.Info, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closing {
		return terminal.Info{}, rpc.ErrDown
	}
	h.lastUsed = time.Now()
	return h.terminals.Start(launch)
}
