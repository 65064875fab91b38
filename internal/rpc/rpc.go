// Package rpc makes calls to termpilot's other processes, as HTTP and JSON on a unix socket.
//
// A call is POST /METHOD. Both sides state their protocol version in a header.
// A failure is a status and a line of text: 404 for [terminal.ErrGone], and 503
// from a server that is shutting down and has done nothing.
package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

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

// A Client calls one socket. It is safe for concurrent use.
type Client struct {
	version   string
	transport *http.Transport
}

// NewClient returns a client for a socket. check, which may be nil, is asked before each connection.
func NewClient(socket, version string, check func() error) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		if check != nil {
			if err := check(); err != nil {
				return nil, dialError{err}
			}
		}
		conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
		if err != nil {
			return nil, dialError{err}
		}
		return conn, nil
	}
	return &Client{version, &http.Transport{DialContext: dial, MaxIdleConnsPerHost: 8, IdleConnTimeout: 30 * time.Second, DisableCompression: true}}
}

type dialError struct{ error }

// Close drops the client's idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Call sends in and decodes the reply into out, taking no longer than limit.
func (c *Client) Call(ctx context.Context, limit time.Duration, method string, in, out any) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	body, err := c.Stream(limited, method, in)
	if err == nil {
		defer body.Close()
		var data []byte
		if data, err = io.ReadAll(io.LimitReader(body, maxBodyBytes)); err == nil && out != nil {
			err = json.Unmarshal(data, out)
		}
		if err != nil {
			err = fmt.Errorf("%w: %w", ErrBroken, err)
		}
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Stream sends in and returns the reply as it comes.
func (c *Client) Stream(ctx context.Context, method string, in any) (io.ReadCloser, error) {
	data, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://termpilot/"+method, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	req.Header.Set(versionHeader, c.version)
	resp, err := c.transport.RoundTrip(req)
	if dial, ok := errors.AsType[dialError](err); ok {
		if errors.Is(dial.error, syscall.ENOENT) || errors.Is(dial.error, syscall.ECONNREFUSED) {
			return nil, ErrDown
		}
		return nil, dial.error
	}
	if err != nil {
		return nil, ErrBroken
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusUpgradeRequired:
		return nil, fmt.Errorf("%w (protocol %.10q, not %s)", ErrVersion, resp.Header.Get(versionHeader), c.version)
	case http.StatusNotFound:
		return nil, terminal.ErrGone
	case http.StatusServiceUnavailable:
		return nil, ErrDown
	}
	message, _ := io.ReadAll(io.LimitReader(resp.Body, 2000)) // what arrived is all there is to say
	return nil, errors.New(strings.TrimSpace(string(message)))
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

// Handle makes a handler of a function.
func Handle[In, Out any](f func(context.Context, In) (Out, error)) http.Handler {
	return HandleStream(func(ctx context.Context, in In, w http.ResponseWriter) error {
		out, err := f(ctx, in)
		if err == nil {
			_ = json.NewEncoder(w).Encode(out) // the caller may have gone
		}
		return err
	})
}

// HandleStream makes a handler of a function that writes its own reply, or else fails.
func HandleStream[In any](f func(context.Context, In, http.ResponseWriter) error) http.Handler {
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
