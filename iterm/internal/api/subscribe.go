package api

import (
	"sync"
	"time"

	"termpilot/iterm/internal/wire"
)

const (
	subscribeRequest = 103
	// screenChanged is both the type to subscribe to, and the field of its notification.
	screenChanged = 2
)

// subscriptions has an entry for each session that somebody is listening to.
type subscriptions struct {
	changing sync.Mutex // held while iTerm2 is told of a change, so that it gets those in their order

	mu        sync.Mutex
	bySession map[string]*subscription
}

type subscription struct {
	listeners  int
	lastChange time.Time
}

func (s *subscriptions) take(notification wire.Reader) {
	const sessionField = 1
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub, ok := s.bySession[notification.Nested(screenChanged).Text(sessionField)]; ok {
		sub.lastChange = time.Now()
	}
}

// count adds to the number of a session's listeners, and returns the new number.
func (s *subscriptions) count(session string, more int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	sub, ok := s.bySession[session]
	if !ok {
		sub = &subscription{lastChange: time.Now()} // it may have changed since it was last read
		s.bySession[session] = sub
	}
	if sub.listeners += more; sub.listeners == 0 {
		delete(s.bySession, session)
	}
	return sub.listeners
}

// A Listener hears when one session's screen changes.
type Listener struct {
	conn    *Conn
	session string
}

// Listen returns a listener, which the caller must stop. It does not wait for iTerm2 to answer.
func (c *Conn) Listen(session string) Listener {
	l := Listener{c, session}
	l.subscribe(+1)
	return l
}

// Stop ends the listening.
func (l Listener) Stop() { l.subscribe(-1) }

// subscribe tells iTerm2 when a session gets its first listener or loses its last.
func (l Listener) subscribe(more int) {
	const sessionField, onField, typeField = 1, 2, 3
	s := &l.conn.subscriptions
	s.changing.Lock()
	defer s.changing.Unlock()
	if listeners := s.count(l.session, more); listeners == 0 || listeners == more {
		request := wire.Message{}.Text(sessionField, l.session).Bool(onField, listeners > 0).Int(typeField, screenChanged)
		_, _ = l.conn.post(subscribeRequest, request, nil) // if this fails, LastChange says that nothing can be heard
	}
}

// LastChange returns when the screen was last said to have changed. hearing is false once the connection has ended.
func (l Listener) LastChange() (at time.Time, hearing bool) {
	s := &l.conn.subscriptions
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bySession[l.session].lastChange, l.conn.Alive()
}
