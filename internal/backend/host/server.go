// Package host keeps built-in terminals in a background process, so that they outlive any one client.
// [Serve] is that process, and [Client] is the backend that reaches it.
//
// The names of a host's socket and lock end in its protocol's version. So after an
// upgrade a new host starts beside the old one, whose terminals keep running.
package host

import (
	"context"
	"errors"
	"time"

	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/poll"
	"termpilot/internal/state/home"
)

// IdleLimit is how long a host outlives its last terminal.
const IdleLimit = 10 * time.Second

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
	terminals := ptyservice.NewSet()
	status := Status{Version: version, Socket: address(dir, ptyservice.Protocol), MayEndWithClient: mayEndWithClient()}
	server := &ptyservice.Server{Terminals: terminals, Status: status, Exit: stop}
	if err := server.Listen(); err != nil {
		return err
	}
	_, _ = poll.Until(ctx, poll.Forever, poll.Every(min(ptyservice.CheckInterval, idle/2)), func() bool {
		if len(terminals.List()) > 0 && lock.take(ctx) == nil {
			_ = server.Listen() // if a deleted socket cannot be made again now, the next round tries once more
		}
		return terminals.RetireIfIdle(idle)
	})
	terminals.Shutdown()
	server.Close(time.Second)
	return nil
}
