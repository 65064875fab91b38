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
	errAPIOff = noAPI{errors.New("iTerm2's API is off. It is much faster: " +
		"turn it on in iTerm2's Settings > General > Magic > Enable Python API")}
	errAPIAvoided = noAPI{errors.New("iterm_api is false in the settings")}
)

// A link keeps a process's one connection to the API.
type link struct {
	options Options
	scripts *scriptTransport // issues the cookie

	connecting singleflight.Group
	transport  atomic.Pointer[apiTransport]
	refusal    atomic.Pointer[refusal]
}

// A refusal is remembered for as long as the same iTerm2 runs, since each try costs a process.
type refusal struct {
	socketMade time.Time
	why        noAPI
}

// current returns the transport if it is connected, and otherwise nil.
func (l *link) current() *apiTransport {
	if t := l.transport.Load(); t != nil && t.conn.Alive() {
		return t
	}
	return nil
}

// connect returns the API's transport, having connected if need be. Any error but a [noAPI] is one that AppleScript would meet too.
func (l *link) connect(ctx context.Context) (*apiTransport, error) {
	if l.options.Run == nil {
		return nil, errAPIOff
	}
	if l.options.UseAPI != nil && !l.options.UseAPI() {
		if t := l.transport.Swap(nil); t != nil {
			t.conn.Close()
		}
		return nil, errAPIAvoided
	}
	if t := l.current(); t != nil {
		return t, nil
	}
	// All callers share one attempt, so none of them may cancel it.
	attempt := l.connecting.DoChan("", func() (any, error) { return l.dial(context.WithoutCancel(ctx)) })
	select {
	case result := <-attempt:
		return result.Val.(*apiTransport), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *link) dial(ctx context.Context) (*apiTransport, error) {
	if t := l.current(); t != nil { // another attempt has only just ended
		return t, nil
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
		t := &apiTransport{conn: conn}
		l.transport.Store(t)
		return t, nil
	case noCookie != nil && !errors.Is(noCookie, errNoCookie):
		return nil, noCookie
	case noCookie == nil && errors.Is(err, api.ErrRefused):
		l.refusal.Store(&refusal{socket.ModTime(), noAPI{err}})
	}
	return nil, noAPI{err}
}
