//go:build unix

package itermtest

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/coder/websocket"

	"termpilot/internal/backend/ptyservice"
	"termpilot/iterm/internal/wire"
	"termpilot/terminal"
)

type message = wire.Message

func status(n int64) message { return message{}.Int(1, n) }

// answer carries out a request. drop says to close the connection instead of replying.
func (s *Server) answer(ctx context.Context, c *client, envelope wire.Reader) (reply message, drop bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forgetEnded()
	// about wraps the handler of a request that names its session in a field.
	about := func(field wire.Field, missing int64, handle func(*session, wire.Reader) message) func(wire.Reader) message {
		return func(request wire.Reader) message {
			if session := s.find(request.Text(field)); session != nil {
				return handle(session, request)
			}
			return status(missing)
		}
	}
	handlers := map[wire.Field]func(wire.Reader) message{
		100: about(1, 1, s.readRows),
		103: about(1, 1, func(session *session, request wire.Reader) message { return s.subscribe(ctx, c, session, request) }),
		106: s.list,
		107: about(1, 1, s.typeText),
		108: s.newTab,
		109: about(1, 1, s.split),
		112: about(3, 2, s.countRows),
		114: about(3, 1, s.activate),
		115: about(1, 1, s.variables),
		117: s.focus,
		131: s.close,
	}
	reply = message{}.Int(1, envelope.Int(1))
	for kind := wire.Field(100); kind < 200; kind++ {
		switch handle, known := handlers[kind]; {
		case !envelope.Has(kind):
		case !known:
			s.unknown = append(s.unknown, kind)
		case kind == 107 && s.dropsSend:
			handle(envelope.Nested(kind))
			s.dropsSend, drop = false, true
		default:
			reply = reply.Nest(kind, handle(envelope.Nested(kind)))
		}
	}
	s.stats.Requests++
	s.stats.Bytes += len(reply)
	return reply, drop
}

// distinct returns each value of key among the sessions that are not buried and satisfy among, in order.
func (d *desktop) distinct(key func(*session) string, among func(*session) bool) (keys []string) {
	for _, s := range d.sessions {
		if s.window != "" && among(s) && !slices.Contains(keys, key(s)) {
			keys = append(keys, key(s))
		}
	}
	return keys
}

func (d *desktop) windows() []string {
	return d.distinct(func(s *session) string { return s.window }, func(*session) bool { return true })
}

func (d *desktop) tabs(window string) []string {
	return d.distinct(func(s *session) string { return s.tab }, func(s *session) bool { return s.window == window })
}

func (s *Server) list(wire.Reader) (reply message) {
	summary := func(of *session) message {
		job := map[bool]string{false: " (shell)", true: " (termpilot)"}[of.isCustom]
		return message{}.Text(1, of.id).Text(4, of.name+job)
	}
	for _, windowID := range s.windows() {
		window := message{}.Text(2, windowID)
		for _, tabID := range s.tabs(windowID) {
			tab, split := message{}.Text(2, tabID), message{}
			for _, pane := range slices.Backward(s.sessions) {
				if pane.tab == tabID && pane.covered {
					tab = tab.Nest(6, summary(pane))
				} else if pane.tab == tabID { // each later pane is in a split of its own
					split = message{}.Nest(2, message{}.Nest(1, summary(pane))).Nest(2, message{}.Nest(2, split))
				}
			}
			window = window.Nest(1, tab.Nest(3, split))
		}
		reply = reply.Nest(1, window)
	}
	for _, session := range s.sessions {
		if session.window == "" {
			reply = reply.Nest(2, summary(session))
		}
	}
	return reply
}

func (s *Server) focus(wire.Reader) message {
	reply := message{}.Nest(1, message{}.Bool(1, s.active)).Nest(1, message{}.Nest(2, status(1).Text(2, s.currentWindow())))
	for _, window := range s.windows() {
		reply = reply.Nest(1, message{}.Text(3, s.currentTab(window)))
		for _, tab := range s.tabs(window) {
			reply = reply.Nest(1, message{}.Text(4, s.currentPane(tab)))
		}
	}
	return reply
}

func (s *Server) activate(session *session, request wire.Reader) message {
	for field, at := range map[wire.Field]*int{4: &session.windowAt, 5: &session.tabAt, 6: &session.paneAt} {
		if request.Int(field) != 0 {
			*at = s.tick()
		}
	}
	s.active = s.active || request.Has(7)
	return nil
}

// profileIn returns a request's changes to the profile.
func profileIn(request wire.Reader) profile {
	changes := map[string]string{}
	for _, change := range request.Each(5) {
		var value string
		_ = json.Unmarshal([]byte(change.Text(2)), &value) // iTerm2 ignores a value that is not JSON
		changes[change.Text(1)] = value
	}
	if changes["Custom Command"] != "Yes" {
		return profile{name: changes["Name"]}
	}
	return profile{changes["Name"], changes["Command"]}
}

func (s *Server) newTab(request wire.Reader) message {
	if request.Has(1) && request.Text(1) != "Default" {
		return status(1)
	}
	made, err := s.open(request.Text(2), "", profileIn(request), true) // as before iTerm2 3.7, it is always selected
	if err != nil {
		return status(4)
	}
	return message{}.Text(2, made.window).Text(4, made.id)
}

func (s *Server) split(beside *session, request wire.Reader) message {
	hadFocus := s.currentPane(s.currentTab(beside.window)) == beside.id
	made, err := s.open(beside.window, beside.tab, profileIn(request), false)
	if err != nil {
		return status(3)
	}
	if hadFocus {
		made.paneAt = s.tick()
	}
	return message{}.Text(2, made.id)
}

func (s *Server) close(request wire.Reader) message {
	session := s.find(request.Nested(2).Text(1))
	switch {
	case session == nil:
		return status(1)
	case request.Int(4) == 0: // the person is asked, and declines
		return status(2)
	}
	_, _ = s.ptys.Close(context.Background(), ptyservice.Request{ID: session.pty}) // it was found only a moment ago
	return status(0)
}

func (s *Server) typeText(to *session, request wire.Reader) message {
	for _, session := range s.sessions {
		// Broadcast Input is always on, so that no test can pass without suppressing it.
		if session == to || request.Int(3) == 0 {
			_ = s.send(session.pty, request.Text(2)) // iTerm2 too only queues it
		}
	}
	return nil
}

func (s *Server) variables(session *session, request wire.Reader) (reply message) {
	text, _ := s.read(session.pty, terminal.Span{}) // it was found only a moment ago
	values := map[string]any{
		"tty": text.Info.TTY, "pid": text.Info.PID, "columns": text.Columns,
		"showingAlternateScreen": text.Alternate, "applicationKeypad": text.CursorKeys,
	}
	for _, name := range request.Texts(3) {
		value, _ := json.Marshal(values[name]) // these types cannot fail
		reply = reply.Nest(2, value)
	}
	return reply
}

// subscribe starts or stops the notifications that a session's screen has changed.
func (s *Server) subscribe(ctx context.Context, c *client, session *session, request wire.Reader) message {
	stop, was := c.watching[session.id]
	if on := request.Int(2) != 0; on == was || request.Int(3) != 2 {
		s.unknown = append(s.unknown, 103)
		return status(2)
	}
	if was {
		stop()
		delete(c.watching, session.id)
		return nil
	}
	watching, stop := context.WithCancel(ctx)
	c.watching[session.id] = stop
	notification := message{}.Nest(1000, message{}.Nest(2, message{}.Text(1, session.id)))
	text, err := s.read(session.pty, terminal.Span{})
	s.serving.Go(func() {
		for err == nil {
			before := text.Revision
			text, err = s.ptys.Read(watching, ptyservice.Request{ID: session.pty, Revision: before, Limit: time.Minute})
			if watching.Err() != nil {
				return
			}
			if err == nil && text.Revision != before {
				err = c.socket.Write(ctx, websocket.MessageBinary, notification)
			}
		}
	})
	return nil
}
