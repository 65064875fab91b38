package rpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"termpilot/terminal"
)

const maxIdle = 8

// A Client calls one socket. It is safe for concurrent use.
//
// It keeps its own connections: [http.Transport] hands each call through two
// more goroutines, which takes longer than most of these calls do.
type Client struct {
	socket, version string
	check           func() error
	idle            chan *conn
}

type conn struct {
	*net.UnixConn
	reader *bufio.Reader
}

// NewClient returns a client for a socket. check is asked before each new connection.
func NewClient(socket, version string, check func() error) *Client {
	return &Client{socket: socket, version: version, check: check, idle: make(chan *conn, maxIdle)}
}

// Close drops the client's idle connections.
func (c *Client) Close() {
	for conn := c.takeIdle(); conn != nil; conn = c.takeIdle() {
		_ = conn.Close()
	}
}

func (c *Client) takeIdle() *conn {
	select {
	case conn := <-c.idle:
		return conn
	default:
		return nil
	}
}

// send writes a request. A server that has closed an idle connection fails
// the write at once, having read none of it, so then another is tried.
func (c *Client) send(ctx context.Context, request []byte) (_ *conn, release func() bool, err error) {
	for {
		conn, reused := c.takeIdle(), true
		if conn == nil {
			if conn, err = c.dial(ctx); err != nil {
				return nil, nil, err
			}
			reused = false
		}
		release = context.AfterFunc(ctx, func() { _ = conn.Close() })
		n, err := conn.Write(request)
		if err == nil {
			return conn, release, nil
		}
		release()
		if _ = conn.Close(); n > 0 || !reused || ctx.Err() != nil {
			return nil, nil, ErrBroken
		}
	}
}

func (c *Client) dial(ctx context.Context) (*conn, error) {
	var dialed net.Conn
	err := c.check()
	if err == nil {
		dialed, err = new(net.Dialer).DialContext(ctx, "unix", c.socket)
	}
	switch {
	case errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ECONNREFUSED):
		return nil, ErrDown
	case err != nil:
		return nil, err
	}
	return &conn{dialed.(*net.UnixConn), bufio.NewReader(dialed)}, nil
}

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
	const format = "POST /%s HTTP/1.1\r\nHost: termpilot\r\n%s: %s\r\nContent-Length: %d\r\n\r\n%s"
	conn, release, err := c.send(ctx, fmt.Appendf(nil, format, method, versionHeader, c.version, len(data), data))
	if err != nil {
		return nil, err
	}
	body := &reply{client: c, conn: conn, release: release}
	resp, err := http.ReadResponse(conn.reader, nil) //nolint:bodyclose // that would read a stream to its end; reply closes the connection
	if err != nil {
		return nil, errors.Join(ErrBroken, body.Close())
	}
	if body.body, body.last = resp.Body, resp.Close; resp.StatusCode == http.StatusOK {
		return body, nil
	}
	defer body.Close()
	message, _ := io.ReadAll(io.LimitReader(body, 2000)) // what arrived is all there is to say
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

// A reply is a response's body. Closing it frees its connection for another call, if it was read to its end.
type reply struct {
	client  *Client
	conn    *conn
	release func() bool // from the call's context; false if that has closed conn
	body    io.Reader
	last    bool // the server will close conn
	drained atomic.Bool
}

func (r *reply) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	r.drained.Store(errors.Is(err, io.EOF))
	return n, err
}

func (r *reply) Close() error {
	if r.release() && r.drained.Load() && !r.last {
		select {
		case r.client.idle <- r.conn:
			return nil
		default:
		}
	}
	_ = r.conn.Close() // the call's context may have closed it
	return nil
}
