package mcpserver

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"termpilot/internal/mcpserver/tool"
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

	// writing keeps messages in order. Reading never takes it, so that a client which is slow to read can still cancel a call.
	writing sync.Mutex
	out     io.Writer

	mu          sync.Mutex
	open        map[string]*request // by id
	initialized bool
}

// A request is one of the client's that has not been answered yet.
type request struct {
	message
	cancelled bool
	// These are only for a request that subscribes to notifications.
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

// readLine drops what a line has past maxMessageBytes. What is left is not JSON, and so gets a parse error.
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
	return len(line), w.send(func() []byte {
		switch m.Method {
		case "":
			return w.answer(m, line)
		case mcp.MethodNotificationSubscriptionsAcknowledged:
			return w.acknowledge(m, line)
		case mcp.MethodNotificationProgress:
			return w.requestWithToken(m.Params.ProgressToken).ifWanted(line)
		default:
			return line
		}
	})
}

// send writes the lines that choose returns, if any. choose is called with w.mu held.
func (w *wire) send(choose func() []byte) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	w.mu.Lock()
	lines := choose()
	w.mu.Unlock()
	if len(lines) == 0 {
		return nil
	}
	_, err := w.out.Write(lines)
	return err
}

// ifWanted returns a message about a request, if there is such a request and the client still wants to hear of it.
func (r *request) ifWanted(line []byte) []byte {
	if r == nil || r.cancelled {
		return nil
	}
	return line
}

func (w *wire) answer(m message, line []byte) []byte {
	r := w.open[m.ID.String()]
	switch {
	case r == nil: // it is about a line that was no request
		return line
	case r.Method == mcp.MethodSubscriptionsListen && m.Error == nil && !r.acknowledged:
		r.heldResult = slices.Clone(line)
		return nil
	case r.Method == mcp.MethodInitialize && m.Error == nil:
		w.initialized = true
	}
	delete(w.open, m.ID.String())
	return r.ifWanted(line)
}

func (w *wire) acknowledge(m message, line []byte) []byte {
	r := w.open[m.Params.Meta.SubscriptionID.String()]
	if r == nil {
		return nil
	}
	r.acknowledged, r.wantsTools = true, m.Params.Notifications.ToolsListChanged
	if r.heldResult != nil {
		delete(w.open, r.ID.String())
	}
	return r.ifWanted(slices.Concat(line, r.heldResult))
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
	announcement := func(meta map[string]any) []byte {
		notification := mcp.Notification{Method: mcp.MethodNotificationToolsListChanged, Params: mcp.NotificationParams{Meta: meta}}
		return append(tool.JSON(mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: notification}), '\n')
	}
	_ = w.send(func() (lines []byte) { // if the client has gone, so has its input, which ends the server
		if w.initialized {
			lines = announcement(nil)
		}
		for _, r := range w.open {
			if r.wantsTools {
				lines = append(lines, r.ifWanted(announcement(map[string]any{mcp.MetaKeySubscriptionID: r.ID}))...)
			}
		}
		return lines
	})
}
