package rig

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// Args are a tool's arguments, or a request's parameters.
type Args = map[string]any

// A Message is any line that a server writes.
type Message struct {
	ID     *int
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct {
		Code    int
		Message string
	}
}

// A Result is a tool's.
type Result struct {
	Content []struct {
		Text     string
		ExitCode *int
	}
	StructuredContent json.RawMessage
	IsError           bool
	SessionID         string
}

// Text returns the result's text.
func (r Result) Text() string { return r.Content[0].Text }

// A Client is a plain MCP client of the real binary, on its stdio.
type Client struct {
	t   T
	Cmd *exec.Cmd

	writing sync.Mutex
	stdin   io.WriteCloser
	ended   chan struct{}

	mu      sync.Mutex
	lastID  int
	pending map[int]chan Message
	unasked []Message
}

// Serve starts a server with args, and shakes hands with it.
func (s *Sandbox) Serve(args ...string) *Client {
	s.T.Helper()
	c := s.Start(args...)
	c.Request("initialize", Args{
		"protocolVersion": "2025-11-25", "capabilities": Args{}, "clientInfo": Args{"name": "rig", "version": "1"},
	})
	c.Notify("notifications/initialized", Args{})
	return c
}

// Start starts a server with args.
func (s *Sandbox) Start(args ...string) *Client {
	s.T.Helper()
	c := &Client{t: s.T, Cmd: s.Command(s.Binary, args...), pending: map[int]chan Message{}, ended: make(chan struct{})}
	c.Cmd.Stderr = os.Stderr
	var err error
	c.stdin, err = c.Cmd.StdinPipe()
	Must(s.T, err)
	stdout, err := c.Cmd.StdoutPipe()
	Must(s.T, err)
	Must(s.T, c.Cmd.Start())
	go c.receive(stdout)
	s.T.Cleanup(c.Close)
	return c
}

func (c *Client) receive(stdout io.Reader) {
	defer close(c.ended)
	for lines := bufio.NewReaderSize(stdout, 64<<10); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			_ = c.Cmd.Wait() // tests kill servers
			return
		}
		var m Message
		if err := json.Unmarshal(line, &m); err != nil {
			panic(fmt.Sprintf("the server wrote what is not JSON: %q", line))
		}
		c.mu.Lock()
		if m.ID != nil && c.pending[*m.ID] != nil {
			c.pending[*m.ID] <- m
			delete(c.pending, *m.ID)
		} else {
			c.unasked = append(c.unasked, m)
		}
		c.mu.Unlock()
	}
}

// Close ends the server as clients do, by closing its input.
func (c *Client) Close() {
	_ = c.stdin.Close()
	<-c.ended
}

// Kill ends the server with SIGKILL.
func (c *Client) Kill() {
	_ = c.Cmd.Process.Kill()
	<-c.ended
}

// Unasked returns the messages so far that answer no request.
func (c *Client) Unasked() []Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.unasked)
}

// WriteLine sends a line as it is.
func (c *Client) WriteLine(line string) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = io.WriteString(c.stdin, line+"\n") // a dead server shows in the reply that never comes
}

func (c *Client) write(message Args) {
	message["jsonrpc"] = "2.0"
	line, err := json.Marshal(message)
	Must(c.t, err)
	c.WriteLine(string(line))
}

// Notify sends a notification.
func (c *Client) Notify(method string, params Args) {
	c.write(Args{"method": method, "params": params})
}

// A Pending is a request that has been sent.
type Pending struct {
	ID     int
	client *Client
	reply  chan Message
}

// Begin sends a request.
func (c *Client) Begin(method string, params Args) Pending {
	c.mu.Lock()
	c.lastID++
	p := Pending{c.lastID, c, make(chan Message, 1)}
	c.pending[p.ID] = p.reply
	c.mu.Unlock()
	c.write(Args{"id": p.ID, "method": method, "params": params})
	return p
}

// Reply waits for the reply.
func (p Pending) Reply() (m Message) {
	p.client.t.Helper()
	select {
	case m = <-p.reply:
	case <-p.client.ended:
		p.client.t.Fatalf("the server ended before answering request %d", p.ID)
	case <-time.After(2 * Patience):
		p.client.t.Fatalf("request %d was not answered", p.ID)
	}
	return m
}

// IsAnswered reports whether the reply has come, and has not been taken.
func (p Pending) IsAnswered() bool { return len(p.reply) > 0 }

// Result waits for the result of a tool.
func (p Pending) Result() (r Result) {
	p.client.t.Helper()
	m := p.Reply()
	if m.Error != nil {
		p.client.t.Fatalf("protocol error: %s", m.Error.Message)
	}
	Must(p.client.t, json.Unmarshal(m.Result, &r))
	return r
}

// Request sends a request and waits for its reply.
func (c *Client) Request(method string, params Args) Message {
	c.t.Helper()
	return c.Begin(method, params).Reply()
}

// BeginCall calls a tool without waiting.
func (c *Client) BeginCall(tool string, args any) Pending {
	return c.Begin("tools/call", Args{"name": tool, "arguments": args})
}

// Call calls a tool.
func (c *Client) Call(tool string, args any) Result {
	c.t.Helper()
	return c.BeginCall(tool, args).Result()
}

// Refused calls a tool that must fail, and returns its message.
func (c *Client) Refused(tool string, args any) string {
	c.t.Helper()
	r := c.Call(tool, args)
	if !r.IsError {
		c.t.Fatalf("%s %.300v succeeded: %.2000s", tool, args, r.Text())
	}
	return r.Text()
}

// Do calls a tool that must succeed, and returns its structured result.
func Do[Out any](c *Client, tool string, args Args) Out {
	c.t.Helper()
	return Structured[Out](c.t, c.Call(tool, args))
}

// Structured returns the structured form of a result, which must not be an error.
func Structured[Out any](t T, r Result) (out Out) {
	t.Helper()
	if r.IsError {
		t.Fatalf("the tool failed: %s", r.Text())
	}
	Must(t, json.Unmarshal(r.StructuredContent, &out))
	return out
}
