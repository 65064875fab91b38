package mcpserver

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

// maxMessageBytes bounds a message, which mcp-go does not.
const maxMessageBytes = 32 << 20

// A wire stands between the client and mcp-go, and keeps the rules of the protocol that mcp-go's stdio server does not:
//
//   - Nothing more is sent about a request once it has been cancelled or answered.
//   - A subscription's acknowledgement is its first message.
//   - A change in the tools is told to a client that has called initialize, or else only to its subscriptions.
type wire struct {
	in     *bufio.Reader
	unread []byte // of the last message that came in

	mu          sync.Mutex
	out         io.Writer
	open        map[string]*request // by id
	initialized bool
}

// A request is one of the client's that has not been answered yet.
type request struct {
	message
	cancelled bool
	// These are for a subscription.
	acknowledged, wantsTools bool
	heldResult               []byte // which came before the acknowledgement
}

// A message has the parts of a JSON-RPC message that a wire looks at.
type message struct {
	ID     mcp.RequestId
	Method mcp.MCPMethod
	Error  *struct{}
	Params struct {
		RequestID     mcp.RequestId // of a cancellation
		ProgressToken mcp.RequestId // of a progress notification
		Notifications mcp.SubscriptionFilter
		Meta          struct {
			ProgressToken  mcp.RequestId
			SubscriptionID mcp.RequestId `json:"io.modelcontextprotocol/subscriptionId"`
		} `json:"_meta"`
	}
}

func parseMessage(line []byte) (m message) {
	_ = json.Unmarshal(line, &m) // mcp-go tells the client what is wrong with it
	return m
}

func newWire(in io.Reader, out io.Writer) *wire {
	return &wire{in: bufio.NewReader(in), out: out, open: map[string]*request{}}
}

// Read gives the client's messages.
func (w *wire) Read(p []byte) (n int, err error) {
	if len(w.unread) == 0 {
		if w.unread, err = readLine(w.in); len(w.unread) == 0 {
			return 0, err
		}
		w.note(parseMessage(w.unread))
	}
	n = copy(p, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

// readLine drops the middle of a line that is past maxMessageBytes, so that it gets a parse error.
func readLine(r *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		if piece, err = r.ReadSlice('\n'); len(line) < maxMessageBytes {
			line = append(line, piece...)
		} else if err == nil {
			line = append(line, '\n')
		}
	}
	return line, err
}

// note records a request, or its cancellation.
func (w *wire) note(m message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r := w.open[m.Params.RequestID.String()]; r != nil && m.Method == mcp.MethodNotificationCancelled {
		r.cancelled = true
	} else if m.Method != "" && !m.ID.IsNil() && w.open[m.ID.String()] == nil {
		w.open[m.ID.String()] = &request{message: m}
	}
}

// Write sends one whole message, unless a rule forbids it.
func (w *wire) Write(line []byte) (int, error) {
	m := parseMessage(line)
	w.mu.Lock()
	defer w.mu.Unlock()
	var err error
	switch m.Method {
	case "":
		err = w.answer(m, line)
	case mcp.MethodNotificationSubscriptionsAcknowledged:
		err = w.acknowledge(m, line)
	case mcp.MethodNotificationProgress:
		err = w.sendAbout(w.requestWithToken(m.Params.ProgressToken), line)
	default:
		_, err = w.out.Write(line)
	}
	return len(line), err
}

// sendAbout sends a message about a request, if there is one and the client still wants to hear of it.
func (w *wire) sendAbout(r *request, line []byte) error {
	if r == nil || r.cancelled {
		return nil
	}
	_, err := w.out.Write(line)
	return err
}

func (w *wire) answer(m message, line []byte) error {
	r := w.open[m.ID.String()]
	switch {
	case r == nil: // it is about a line that was no request
		_, err := w.out.Write(line)
		return err
	case r.Method == mcp.MethodSubscriptionsListen && m.Error == nil && !r.acknowledged:
		r.heldResult = append([]byte{}, line...)
		return nil
	case r.Method == mcp.MethodInitialize && m.Error == nil:
		w.initialized = true
	}
	delete(w.open, m.ID.String())
	return w.sendAbout(r, line)
}

func (w *wire) acknowledge(m message, line []byte) error {
	r := w.open[m.Params.Meta.SubscriptionID.String()]
	if r == nil {
		return nil
	}
	r.acknowledged, r.wantsTools = true, m.Params.Notifications.ToolsListChanged
	if err := w.sendAbout(r, line); err != nil || r.heldResult == nil {
		return err
	}
	return w.answer(message{ID: r.ID}, r.heldResult)
}

func (w *wire) requestWithToken(progressToken mcp.RequestId) *request {
	for _, r := range w.open {
		if !r.cancelled && r.Params.Meta.ProgressToken.String() == progressToken.String() {
			return r
		}
	}
	return nil
}

// announceTools tells whoever has asked that the list of tools has changed.
func (w *wire) announceTools() {
	announce := func(meta map[string]any) {
		notification := mcp.Notification{Method: mcp.MethodNotificationToolsListChanged, Params: mcp.NotificationParams{Meta: meta}}
		_, _ = w.out.Write(append(toJSON(mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: notification}), '\n')) // if the client has gone, its input ends
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.initialized {
		announce(nil)
	}
	for _, r := range w.open {
		if r.wantsTools && !r.cancelled {
			announce(map[string]any{mcp.MetaKeySubscriptionID: r.ID})
		}
	}
}
