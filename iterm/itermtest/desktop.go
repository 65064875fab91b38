//go:build unix

package itermtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"mvdan.cc/sh/v3/shell"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// A desktop is the sessions, and where they are.
type desktop struct {
	shell    string
	sessions []*session // oldest first
	clock    int        // counts selections, and names windows and tabs
	active   bool       // iTerm2 has been brought in front of the other apps
}

// A session is in no window while it is buried. Of the windows, of a window's tabs and of
// a tab's panes, the selected one is that with the highest time in any of its sessions.
type session struct {
	id, pty, name           string
	window, tab             string
	windowAt, tabAt, paneAt int
	covered                 bool // another pane is maximized
	isCustom                bool // it runs a command other than the shell
	scrollback              scrollback
}

func (d *desktop) tick() int {
	d.clock++
	return d.clock
}

// selected returns the session with the highest time among those that satisfy among, or an empty one.
func (d *desktop) selected(at func(*session) int, among func(*session) bool) *session {
	best := &session{}
	for _, s := range d.sessions {
		if s.window != "" && among(s) && (best.id == "" || at(s) > at(best)) {
			best = s
		}
	}
	return best
}

func (d *desktop) currentWindow() string {
	return d.selected(func(s *session) int { return s.windowAt }, func(*session) bool { return true }).window
}

func (d *desktop) currentTab(window string) string {
	return d.selected(func(s *session) int { return s.tabAt }, func(s *session) bool { return s.window == window }).tab
}

func (d *desktop) currentPane(tab string) string {
	return d.selected(func(s *session) int { return s.paneAt }, func(s *session) bool { return s.tab == tab }).id
}

// find returns the session with an id, or nil.
func (d *desktop) find(id string) *session {
	if i := slices.IndexFunc(d.sessions, func(s *session) bool { return s.id == id }); i >= 0 {
		return d.sessions[i]
	}
	return nil
}

// A profile is what a session starts with. Empty fields are the default profile's.
type profile struct{ name, command string }

// open starts a session, in a new window or tab where that is "".
func (s *Server) open(window, tab string, p profile, selected bool) (*session, error) {
	id := strings.ToUpper(uuid.NewString())
	env := append(slices.Clone(s.sandbox.Env), "TERM=xterm-256color", "TERM_PROGRAM=iTerm.app", "ITERM_SESSION_ID=w0t0p0:"+id)
	command, err := s.wordsOf(p.command)
	if err != nil {
		return nil, err
	}
	// A tab inherits nothing from termpilot. Only a plain shell is given this, for the tests that run termpilot in one.
	if p.command != "" {
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "TERMPILOT_HOME=") })
	}
	info, err := s.ptys.Start(context.Background(), pty.Launch{Command: command, Dir: s.sandbox.Home, Env: env})
	if err != nil {
		return nil, err
	}
	now := s.tick()
	made := &session{
		id: id, pty: info.ID, name: cmp.Or(p.name, "Default"), isCustom: p.command != "",
		window: cmp.Or(window, fmt.Sprint("window-", now)), tab: cmp.Or(tab, fmt.Sprint(now)),
	}
	if selected {
		made.windowAt, made.tabAt, made.paneAt = now, now, now
	}
	s.sessions = append(s.sessions, made)
	return made, nil
}

// wordsOf returns the program and arguments for a profile's command. A copy of sh stands in for macOS's `login -fpl USER`.
func (s *Server) wordsOf(command string) ([]string, error) {
	words, err := shell.Fields(cmp.Or(command, s.shell+" -i"), nil)
	if err != nil || words[0] != "/usr/bin/login" {
		return words, err
	}
	return append([]string{s.dir + "/login", "-c", `"$@"; exit`, "login"}, words[3:]...), nil
}

// forgetEnded closes the sessions whose shells have ended, as the default profile does.
func (s *Server) forgetEnded() {
	live := s.ptys.List()
	s.sessions = slices.DeleteFunc(s.sessions, func(session *session) bool {
		return !slices.ContainsFunc(live, func(info terminal.Info) bool { return info.ID == session.pty && !info.Exited })
	})
}

// What the person does.

// NewWindow opens a window whose profile has a command, or with "" starts the shell. It returns its session's id.
func (s *Server) NewWindow(command string) (id string) {
	s.locked(func() {
		made, err := s.open("", "", profile{command: command}, true)
		rig.Must(s.sandbox.T, err)
		id = made.id
	})
	return id
}

// Type presses keys in a session.
func (s *Server) Type(id, keys string) {
	s.locked(func() { rig.Must(s.sandbox.T, s.send(s.find(id).pty, keys)) })
}

// Bury takes a session out of its window.
func (s *Server) Bury(id string) { s.locked(func() { s.find(id).window, s.find(id).tab = "", "" }) }

// Maximize makes a pane fill its tab.
func (s *Server) Maximize(id string) {
	s.locked(func() {
		for _, other := range s.sessions {
			other.covered = other.tab == s.find(id).tab && other.id != id
		}
	})
}

// Focus returns the session that gets the person's keys in iTerm2, and whether a client has brought iTerm2 to the front.
func (s *Server) Focus() (id string, activated bool) {
	s.locked(func() { id, activated = s.currentPane(s.currentTab(s.currentWindow())), s.active })
	return id, activated
}

// Text returns a session's scrollback and screen, as the person sees them.
func (s *Server) Text(id string) (text string) {
	s.locked(func() {
		all, err := s.read(s.find(id).pty, terminal.Span{To: terminal.Latest})
		rig.Must(s.sandbox.T, err)
		text = strings.Join(all.Lines, "\n")
	})
	return text
}

// read reads a session's terminal without waiting.
func (s *Server) read(id string, span terminal.Span) (terminal.Text, error) {
	return s.ptys.Read(context.Background(), ptyservice.Request{ID: id, Span: span})
}

func (s *Server) send(id, keys string) error {
	_, err := s.ptys.Send(context.Background(), ptyservice.Request{ID: id, Data: []byte(keys)})
	return err
}
