// Package rpc makes calls to termpilot's other processes, as HTTP and JSON on a unix socket.
// On Windows a named pipe takes the socket's place.
//
// A call is POST /METHOD. Both sides state their protocol version in a header.
// A failure is a status and a line of text: 404 for [terminal.ErrGone], and 503
// from a server that is shutting down and has done nothing.
package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"

	"termpilot/terminal"
)

const (
	versionHeader = "Termpilot-Protocol"
	maxBodyBytes  = 32 << 20
)

var (
	// ErrDown means that nothing is serving on the socket, so the call had no effect.
	ErrDown = errors.New("nothing is listening")
	// ErrVersion means that the server speaks another protocol, and did nothing.
	ErrVersion = errors.New("it is from another release of termpilot")
	// ErrBroken means that the server died or hung, perhaps after acting.
	ErrBroken = errors.New("it stopped answering")
)

// A Listener accepts connections on a socket.
type Listener interface {
	net.Listener
	// IsDeleted reports whether the socket has been deleted or replaced, so that no new client can reach it.
	IsDeleted() bool
}

// Versioned refuses the calls of any other protocol version.
func Versioned(version string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(versionHeader, version)
		if r.Header.Get(versionHeader) != version {
			w.WriteHeader(http.StatusUpgradeRequired)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// A Bulky reply has a text that follows its line of JSON as it is, since quoting megabytes would take longer than sending them.
type Bulky interface{ Bulk() *string }

// Handle makes a handler of a function.
func Handle[In, Out any](f func(context.Context, In) (Out, error)) http.Handler {
	return handle(func(ctx context.Context, in In, w http.ResponseWriter) error {
		out, err := f(ctx, in)
		if err != nil {
			return err
		}
		_ = json.NewEncoder(w).Encode(out) // the caller may have gone
		if reply, ok := any(&out).(Bulky); ok {
			_, _ = w.Write([]byte(*reply.Bulk())) // a string would be sent in small pieces
		}
		return nil
	})
}

// HandleStream makes a handler of a function that writes its own reply, or else fails. Each write is sent at once.
func HandleStream[In any](f func(context.Context, In, io.Writer) error) http.Handler {
	return handle(func(ctx context.Context, in In, w http.ResponseWriter) error { return f(ctx, in, flushing{w}) })
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}

func handle[In any](f func(context.Context, In, http.ResponseWriter) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in In
		data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		if err == nil {
			err = json.Unmarshal(data, &in)
		}
		if err == nil {
			err = f(r.Context(), in, w)
		}
		switch {
		case errors.Is(err, terminal.ErrGone):
			w.WriteHeader(http.StatusNotFound)
		case errors.Is(err, ErrDown):
			w.WriteHeader(http.StatusServiceUnavailable)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}
