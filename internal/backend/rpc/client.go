package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"termpilot/terminal"
)

const (
	maxIdle = 8
	// idleLimit is less than the minute after which the editor's extension closes an
	// idle connection. A request that met that close could not safely be sent again.
	idleLimit = 30 * time.Second
)

// A Client calls one socket. It is safe for concurrent use. It never repeats a
// request of which any part was written.
type Client struct {
	version   string
	transport *http.Transport
}

// A dialError is a failure to connect, after which the server is known to have done nothing.
type dialError struct{ error }

// NewClient returns a client for a socket. check is asked before each new connection.
func NewClient(socket, version string, check func() error) *Client {
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		if err = check(); err == nil {
			conn, err = connect(ctx, socket)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
			return nil, dialError{ErrDown}
		case err != nil:
			return nil, dialError{err}
		}
		return conn, nil
	}
	return &Client{version, &http.Transport{DialContext: dial, MaxIdleConnsPerHost: maxIdle, IdleConnTimeout: idleLimit, DisableCompression: true}}
}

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
		if data, err = io.ReadAll(io.LimitReader(body, maxBodyBytes+1)); len(data) > maxBodyBytes {
			return fmt.Errorf("the reply is over the limit of %d MiB", maxBodyBytes>>20)
		}
		if err == nil && out != nil {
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
	if dial, failed := errors.AsType[dialError](err); failed {
		return nil, dial.error
	}
	if err != nil {
		return nil, ErrBroken
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	message, _ := io.ReadAll(io.LimitReader(resp.Body, 2000)) // what arrived is all there is to say
	switch resp.StatusCode {
	case http.StatusUpgradeRequired:
		return nil, fmt.Errorf("%w (protocol %.10q, not %s)", ErrVersion, resp.Header.Get(versionHeader), c.version)
	case http.StatusNotFound:
		return nil, terminal.ErrGone
	case http.StatusServiceUnavailable:
		return nil, ErrDown
	}
	return nil, errors.New(strings.TrimSpace(string(message)))
}
