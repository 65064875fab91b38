package rpc

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"

	"termpilot/internal/state/home"
	"termpilot/terminal"
)

const (
	maxIdle = 8
	// idleLimit is less than the minute after which the editor's extension closes an
	// idle connection. A request that met that close could not safely be sent again.
	idleLimit = 30 * time.Second
)

// buffers are for replies. A long output is read as many large ones in a row.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A Client calls the sockets of one directory. It is safe for concurrent use. It never repeats a
// request of which any part was written.
type Client struct {
	version   string
	transport *http.Transport
}

// A dialError is a failure to connect, after which the server is known to have done nothing.
type dialError struct{ error }

// NewClient returns a client that speaks one version of a protocol. It connects only while dir is private to the user.
func NewClient(dir, version string) *Client {
	dial := func(ctx context.Context, _, address string) (conn net.Conn, err error) {
		socket, _ := hex.DecodeString(strings.TrimSuffix(address, ":80")) // as Stream encoded it
		if err = home.CheckPrivate(dir); err == nil {
			conn, err = connect(ctx, string(socket))
		}
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
			return nil, dialError{ErrDown}
		case err != nil:
			return nil, dialError{err}
		}
		return conn, nil
	}
	transport := &http.Transport{DialContext: dial, MaxIdleConnsPerHost: maxIdle, IdleConnTimeout: idleLimit, DisableCompression: true}
	return &Client{version, transport}
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Call sends in and decodes the reply into out, taking no longer than limit.
func (c *Client) Call(ctx context.Context, socket string, limit time.Duration, method string, in, out any) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	body, err := c.Stream(limited, socket, method, in)
	if err == nil {
		defer body.Close()
		buffer := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(buffer)
		buffer.Reset()
		if _, err = buffer.ReadFrom(io.LimitReader(body, maxBodyBytes+1)); buffer.Len() > maxBodyBytes {
			return fmt.Errorf("the reply is over the limit of %d MiB", maxBodyBytes>>20)
		}
		data := buffer.Bytes()
		if reply, ok := out.(Bulky); ok {
			line, bulk, _ := bytes.Cut(data, []byte("\n"))
			data, *reply.Bulk() = line, string(bulk)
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
func (c *Client) Stream(ctx context.Context, socket, method string, in any) (io.ReadCloser, error) {
	data, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	// With the socket as the URL's host, the transport keeps each socket's connections apart.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("http://%x/%s", socket, method), bytes.NewReader(data))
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
