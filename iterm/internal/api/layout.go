package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"termpilot/iterm/internal/wire"
)

// The requests that are about windows, tabs and panes.
const (
	listRequest   = 106
	newTabRequest = 108
	splitRequest  = 109
	selectRequest = 114
	focusRequest  = 117
	closeRequest  = 131
)

// A Session is one entry in the list. A buried one has no window and no tab.
type Session struct {
	ID, Title             string
	Window, Tab           string
	WindowIndex, TabIndex int  // from 1
	Covered               bool // another pane of its tab is maximized
}

// Sessions lists all the sessions.
func (c *Conn) Sessions(ctx context.Context) ([]Session, error) {
	const windowsField, buriedField = 1, 2
	const tabsField, nameField, panesField, coveredField = 1, 2, 3, 6
	reply, err := c.ask(ctx, listRequest, nil)
	if err != nil {
		return nil, err
	}
	var all []Session
	add := func(place Session, summaries []wire.Reader) {
		const sessionField, titleField = 1, 4
		for _, summary := range summaries {
			place.ID, place.Title = summary.Text(sessionField), summary.Text(titleField)
			all = append(all, place)
		}
	}
	for w, window := range reply.Each(windowsField) {
		for t, tab := range window.Each(tabsField) {
			place := Session{Window: window.Text(nameField), Tab: tab.Text(nameField), WindowIndex: w + 1, TabIndex: t + 1}
			add(place, panesUnder(tab.Nested(panesField)))
			place.Covered = true
			add(place, tab.Each(coveredField))
		}
	}
	add(Session{}, reply.Each(buriedField))
	return all, reply.Err()
}

// panesUnder returns the summary of each session in a tree of split panes.
func panesUnder(split wire.Reader) (summaries []wire.Reader) {
	const childrenField, summaryField, splitField = 2, 1, 2
	for _, child := range split.Each(childrenField) {
		if child.Has(summaryField) {
			summaries = append(summaries, child.Nested(summaryField))
		}
		summaries = append(summaries, panesUnder(child.Nested(splitField))...)
	}
	return summaries
}

// A Focus says what is selected.
type Focus struct {
	Window string   // the one that has the keyboard when iTerm2 does
	Tabs   []string // one in each window
	Panes  []string // one session in each tab
}

// Shows reports whether a session is on show in its window.
func (f Focus) Shows(s Session) bool { return !s.Covered && slices.Contains(f.Tabs, s.Tab) }

// IsOn reports whether a session has the keyboard when iTerm2 does.
func (f Focus) IsOn(s Session) bool {
	return s.Window == f.Window && f.Shows(s) && slices.Contains(f.Panes, s.ID)
}

// Focus returns what is selected.
func (c *Conn) Focus(ctx context.Context) (f Focus, err error) {
	const factsField, windowField, tabField, paneField = 1, 2, 3, 4
	const nameField = 2
	reply, err := c.ask(ctx, focusRequest, nil)
	for _, fact := range reply.Each(factsField) {
		f.Window = cmp.Or(fact.Nested(windowField).Text(nameField), f.Window)
		f.Tabs = append(f.Tabs, fact.Texts(tabField)...)
		f.Panes = append(f.Panes, fact.Texts(paneField)...)
	}
	return f, cmp.Or(err, reply.Err())
}

// A Selection says which of the things around a session to bring forward.
type Selection struct{ Pane, Tab, Window, App bool }

// Select brings a session forward.
func (c *Conn) Select(ctx context.Context, session string, s Selection) error {
	const sessionField, windowField, tabField, paneField, appField, overOtherAppsField = 3, 4, 5, 6, 7, 2
	request := wire.Message{}.Text(sessionField, session).Bool(windowField, s.Window).Bool(tabField, s.Tab).Bool(paneField, s.Pane)
	if s.App {
		request = request.Nest(appField, wire.Message{}.Bool(overOtherAppsField, true))
	}
	_, err := c.askSession(ctx, selectRequest, request)
	return err
}

// The reasons that iTerm2 makes no session, whether it is asked through the API or by AppleScript.
var (
	ErrNoProfile  = errors.New("iTerm2 has no profile of that name; see its Settings > Profiles, or leave profile out")
	ErrNotCreated = errors.New("iTerm2 reported no new session: its layout may be locked, the pane may be too small to split, " +
		"or the tab may be tmux's. List the terminals before trying again")
)

// A Profile says how to start a session. Empty fields are left to iTerm2.
type Profile struct{ Base, SessionName, Command string }

func (p Profile) addTo(request wire.Message, baseField wire.Field) wire.Message {
	const overridesField, keyField, valueField = 5, 1, 2
	if p.Base != "" {
		request = request.Text(baseField, p.Base)
	}
	override := func(key, value string) {
		encoded, _ := json.Marshal(value) // a string cannot fail
		request = request.Nest(overridesField, wire.Message{}.Text(keyField, key).Text(valueField, string(encoded)))
	}
	if p.SessionName != "" {
		override("Name", p.SessionName)
	}
	if p.Command != "" {
		override("Custom Command", "Yes")
		override("Command", p.Command)
	}
	return request
}

// NewTab opens a tab in a window or, if that is "", in a new one. Before iTerm2 3.7, the tab is selected.
func (c *Conn) NewTab(ctx context.Context, window string, p Profile) (session string, err error) {
	const profileField, windowField, selectField, sessionField = 1, 2, 6, 4
	const noProfile = 1
	request := p.addTo(nil, profileField).Bool(selectField, false)
	if window != "" {
		request = request.Text(windowField, window)
	}
	reply, err := c.ask(ctx, newTabRequest, request)
	return created(reply, err, noProfile, sessionField)
}

// Split opens a pane to the right of a session, or below it. If that session was selected, the new one is.
func (c *Conn) Split(ctx context.Context, beside string, below bool, p Profile) (session string, err error) {
	const besideField, belowField, profileField, sessionField = 1, 2, 4, 2
	const noProfile = 2
	reply, err := c.ask(ctx, splitRequest, p.addTo(nil, profileField).Text(besideField, beside).Bool(belowField, below))
	return created(reply, err, noProfile, sessionField)
}

func created(reply wire.Reader, err error, noProfile int64, sessionField wire.Field) (string, error) {
	switch {
	case err != nil:
		return "", err
	case reply.Int(statusField) == noProfile:
		return "", ErrNoProfile
	case reply.Text(sessionField) == "":
		return "", ErrNotCreated
	}
	return reply.Text(sessionField), nil
}

// CloseSession closes a session without asking the person.
func (c *Conn) CloseSession(ctx context.Context, session string) error {
	const sessionsField, sessionField, forceField = 2, 1, 4
	sessions := wire.Message{}.Text(sessionField, session)
	_, err := c.askSession(ctx, closeRequest, wire.Message{}.Nest(sessionsField, sessions).Bool(forceField, true))
	return err
}
