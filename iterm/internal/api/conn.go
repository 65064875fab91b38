// Package api is a client for the part of iTerm2's WebSocket API that termpilot uses.
//
// Each WebSocket message is one protocol buffer. A request has an id, which its reply repeats, and
// a body in a field whose number says what is asked. A notification has no id. Field numbers stand
// where they are used, each beside the name of its value. iTerm2's definition file is
// under the GPL, so nothing here may be generated or copied from it.
package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"termpilot/iterm/internal/wire"
	"termpilot/terminal"
)

const (
	// replyLimit bounds the wait for a reply. iTerm2 gives none while a dialog or another client holds it up.
	replyLimit = 6 * time.Second
	// maxMessageBytes leaves room for thousands of wide rows, with the style of each cell.
	maxMessageBytes = 64 << 20
	// oldestMinor is the oldest protocol that will do: 1.11, that of iTerm2 3.5.
	oldestMinor = 11
)

// The fields of the envelope, besides the body.
const (
	idField           = 1
	errorField        = 2
	notificationField = 1000
)

// The errors that callers branch on.
var (
	// ErrRefused means that iTerm2 answered the handshake, and would answer another in the same way.
	ErrRefused = errors.New("iTerm2's API cannot be used")
	// ErrDropped means that the connection has ended. A request may have been carried out, unless the error is also [terminal.ErrUnsent].
	ErrDropped = errors.New("the connection to iTerm2's API was lost")
	// ErrNoReply means that a request has timed out. It may yet be carried out.
	ErrNoReply = errors.New("iTerm2 is not responding: a request to its API timed out. Ask the person to answer any dialog that it shows")
)

// A Conn is one connection. It is safe for concurrent use.
type Conn struct {
	// Protocol is iTerm2's version of the protocol, such as "1.11".
	Protocol string

	socket *websocket.Conn
	ended  chan struct{} // closed once nothing more can be read

	mu      sync.Mutex
	lastID  int64
	replies map[int64]chan wire.Reader // by the id of each request that is being waited for

	subscriptions subscriptions
}

// Connect makes a connection of a socket that has been dialled, and closes that if it fails. A cookie
// and its key open one connection. They may be empty if the person has allowed all apps to connect.
func Connect(ctx context.Context, dialled net.Conn, cookie, key string) (*Conn, error) {
	header := http.Header{}
	header.Set("Origin", "ws://localhost/")
	header.Set("x-iterm2-library-version", "go 1.0")
	header.Set("x-iterm2-advisory-name", "termpilot")
	header.Set("x-iterm2-disable-auth-ui", "true") // or a bad cookie raises a dialog
	if cookie != "" {
		header.Set("x-iterm2-cookie", cookie)
		header.Set("x-iterm2-key", key)
	}
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return dialled, nil }}
	client := &http.Client{Transport: transport}
	options := websocket.DialOptions{HTTPClient: client, HTTPHeader: header, Subprotocols: []string{"api.iterm2.com"}}

	ctx, cancel := context.WithTimeout(ctx, replyLimit)
	defer cancel()
	socket, response, err := websocket.Dial(ctx, "ws://localhost/", &options) //nolint:bodyclose // Dial closes it
	if err != nil {
		_ = dialled.Close() // it may be closed already
		if response != nil {
			return nil, fmt.Errorf("%w: it answered %s", ErrRefused, response.Status)
		}
		return nil, fmt.Errorf("iTerm2's API did not complete the handshake: %w", err)
	}

	c := &Conn{
		Protocol: response.Header.Get("X-iTerm2-Protocol-Version"),
		socket:   socket, ended: make(chan struct{}), replies: map[int64]chan wire.Reader{},
		subscriptions: subscriptions{bySession: map[string]*subscription{}},
	}
	var major, minor int
	if _, err := fmt.Sscanf(c.Protocol, "%d.%d", &major, &minor); err != nil || major < 1 || major == 1 && minor < oldestMinor {
		_ = socket.CloseNow() // it is of no more use either way
		return nil, fmt.Errorf("%w: its protocol is %.10q, and termpilot needs 1.%d, which came with iTerm2 3.5",
			ErrRefused, c.Protocol, oldestMinor)
	}
	socket.SetReadLimit(maxMessageBytes)
	go c.receive()
	return c, nil
}

// Close ends the connection, and the requests that are waiting on it.
func (c *Conn) Close() {
	_ = c.socket.CloseNow() // it may have ended already
	<-c.ended
}

// Alive reports whether the connection has not been seen to end.
func (c *Conn) Alive() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// receive hands out what arrives, until the connection ends.
func (c *Conn) receive() {
	defer close(c.ended)
	defer func() { _ = c.socket.CloseNow() }() // it has failed already
	for {
		_, data, err := c.socket.Read(context.Background())
		if err != nil {
			return
		}
		envelope := wire.Read(data)
		if envelope.Has(notificationField) {
			c.subscriptions.take(envelope.Nested(notificationField))
			continue
		}
		id := envelope.Int(idField)
		c.mu.Lock()
		if waiter, ok := c.replies[id]; ok {
			delete(c.replies, id)
			waiter <- envelope
		}
		c.mu.Unlock()
	}
}

// post sends a request. Its reply goes to waiter, or is dropped if that is nil.
func (c *Conn) post(kind wire.Field, body wire.Message, waiter chan wire.Reader) (id int64, err error) {
	if !c.Alive() {
		return 0, terminal.Unsent(ErrDropped)
	}
	c.mu.Lock()
	c.lastID++
	if id = c.lastID; waiter != nil {
		c.replies[id] = waiter
	}
	c.mu.Unlock()

	// A write that is cut short ends the connection for all its users, so no caller's context may do that.
	ctx, cancel := context.WithTimeout(context.Background(), replyLimit)
	defer cancel()
	if c.socket.Write(ctx, websocket.MessageBinary, wire.Message{}.Int(idField, id).Nest(kind, body)) != nil {
		c.Close()
		return id, ErrDropped
	}
	return id, nil
}

// ask sends a request, and returns the body of its reply.
func (c *Conn) ask(ctx context.Context, kind wire.Field, body wire.Message) (wire.Reader, error) {
	envelope := wire.Read(nil)
	if err := ctx.Err(); err != nil {
		return envelope, terminal.Unsent(err)
	}
	waiter := make(chan wire.Reader, 1)
	id, err := c.post(kind, body, waiter)
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.replies, id)
	}()
	if err != nil {
		return envelope, err
	}

	select {
	case envelope = <-waiter:
	case <-c.ended:
		if len(waiter) == 0 {
			return envelope, ErrDropped
		}
		envelope = <-waiter
	case <-time.After(replyLimit):
		return envelope, ErrNoReply
	case <-ctx.Done():
		return envelope, ctx.Err()
	}
	if envelope.Has(errorField) {
		return envelope, fmt.Errorf("iTerm2's API refused request %d: %.200s", kind, envelope.Text(errorField))
	}
	return envelope.Nested(kind), envelope.Err()
}

// The status of most replies is in their first field.
const (
	statusField = 1

	succeeded = 0
	notFound  = 1
)

// askSession sends a request about one session, and turns the status in its reply into an error.
func (c *Conn) askSession(ctx context.Context, kind wire.Field, body wire.Message) (wire.Reader, error) {
	reply, err := c.ask(ctx, kind, body)
	switch status := reply.Int(statusField); {
	case err != nil, status == succeeded:
		return reply, err
	case status == notFound:
		return reply, terminal.Unsent(terminal.ErrGone)
	default:
		return reply, fmt.Errorf("iTerm2's API answered request %d with status %d", kind, status)
	}
}
