//go:build unix

package iterm

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"termpilot/internal/state/home"
	"termpilot/iterm/internal/api"
)

// DefaultSocket returns the path at which the person's iTerm2 serves its API.
func DefaultSocket() string {
	return home.Expand("~/Library/Application Support/iTerm2/private/socket")
}

// A noAPI is a reason that the API cannot be used, and AppleScript must be.
type noAPI struct{ error }

var (
	errAPIOff     = noAPI{errors.New("iTerm2's API is off. It is much faster: turn it on in iTerm2's Settings > General > Magic > Enable Python API")}
	errAPIAvoided = noAPI{errors.New("iterm_api is false in the settings")}
)

// A link keeps a process's one connection to the API.
type link struct {
	options Options
	scripts *scriptRoad // issues the cookie

	connecting singleflight.Group
	road       atomic.Pointer[apiRoad]
	refusal    atomic.Pointer[refusal]
}

// A refusal is remembered for as long as the same iTerm2 runs, since each try costs a process.
type refusal struct {
	socketMade time.Time
	why        noAPI
}

// current returns the road if it is connected, and otherwise nil.
func (l *link) current() *apiRoad {
	if r := l.road.Load(); r != nil && r.conn.Alive() {
		return r
	}
	return nil
}

// connect returns the road, having connected if need be. Any error but a [noAPI] is one that AppleScript would meet too.
func (l *link) connect(ctx context.Context) (*apiRoad, error) {
	if l.options.Run == nil {
		return nil, errAPIOff
	}
	if l.options.UseAPI != nil && !l.options.UseAPI() {
		if r := l.road.Swap(nil); r != nil {
			r.conn.Close()
		}
		return nil, errAPIAvoided
	}
	if r := l.current(); r != nil {
		return r, nil
	}
	// All callers share one attempt, so none of them may cancel it.
	attempt := l.connecting.DoChan("", func() (any, error) { return l.dial(context.WithoutCancel(ctx)) })
	select {
	case result := <-attempt:
		return result.Val.(*apiRoad), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *link) dial(ctx context.Context) (*apiRoad, error) {
	if r := l.current(); r != nil { // another attempt has only just ended
		return r, nil
	}
	socket, err := os.Stat(l.options.Socket)
	if err != nil {
		return nil, errAPIOff
	}
	if last := l.refusal.Load(); last != nil && last.socketMade.Equal(socket.ModTime()) {
		return nil, last.why
	}
	// The socket's file outlives iTerm2, so dial before paying for a cookie.
	dialled, err := net.DialTimeout("unix", l.options.Socket, eventLimit)
	if err != nil {
		return nil, errAPIOff
	}

	// Even without a cookie it is worth trying, since the person may have allowed all apps to connect.
	cookie, key, noCookie := l.scripts.cookie(ctx)
	conn, err := api.Connect(ctx, dialled, cookie, key)
	switch {
	case err == nil:
		r := &apiRoad{conn: conn}
		l.road.Store(r)
		return r, nil
	case noCookie != nil && !errors.Is(noCookie, errNoCookie):
		return nil, noCookie
	case noCookie == nil && errors.Is(err, api.ErrRefused):
		l.refusal.Store(&refusal{socket.ModTime(), noAPI{err}})
	}
	return nil, noAPI{err}
}
