//go:build unix

package iterm

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"termpilot/internal/poll"
	"termpilot/iterm/internal/api"
	"termpilot/terminal"
)

const (
	// requestsAtOnce is how many requests one call may have in flight. iTerm2 serves them on the thread that draws its windows.
	requestsAtOnce = 8
	// closeLimit is how long a session that has been closed may stay in the list. A tmux pane stays until tmux has answered.
	closeLimit = time.Second
	// ttyLimit is how long a new session may be without a tty. iTerm2 names it before it has started its process.
	ttyLimit = 3 * time.Second
)

// An apiTransport reaches iTerm2 through one connection to its API.
type apiTransport struct {
	conn *api.Conn
	// ttys maps each session in the last list to its tty, which never changes and costs a request to learn.
	ttys atomic.Value
}

func (t *apiTransport) list(ctx context.Context) ([]terminal.Info, error) {
	d, err := t.desktop(ctx)
	if err != nil {
		return nil, err
	}
	sessions := d.sessions
	known, _ := t.ttys.Load().(map[string]string) // there is none before the first list
	infos := make([]terminal.Info, len(sessions))
	asking, ctx := errgroup.WithContext(ctx)
	asking.SetLimit(requestsAtOnce)
	for i, s := range sessions {
		asking.Go(func() (err error) {
			v := api.Variables{TTY: known[s.ID]}
			if v.TTY == "" {
				v, err = t.conn.Variables(ctx, s.ID)
			}
			if errors.Is(err, terminal.ErrGone) { // it has just closed
				return nil
			}
			infos[i] = infoOf(s, v)
			infos[i].Focused = d.IsOn(s)
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	ttys := map[string]string{}
	for i, s := range sessions {
		ttys[s.ID] = infos[i].TTY
	}
	t.ttys.Store(ttys)
	return slices.DeleteFunc(infos, func(info terminal.Info) bool { return info.ID == "" }), nil
}

func infoOf(s api.Session, v api.Variables) terminal.Info {
	info := newInfo(s.ID, strings.ToValidUTF8(s.Title, "\uFFFD"), v.TTY)
	info.Window, info.Tab, info.WindowIndex, info.TabIndex = s.Window, s.Tab, s.WindowIndex, s.TabIndex
	if v.TTY == "" {
		info.MirrorsPID = v.PID
	}
	return info
}

// A desktop is the sessions, and which of them are selected.
type desktop struct {
	sessions []api.Session
	api.Focus
}

func (t *apiTransport) desktop(ctx context.Context) (d desktop, err error) {
	if d.sessions, err = t.conn.Sessions(ctx); err == nil {
		d.Focus, err = t.conn.Focus(ctx)
	}
	return d, err
}

func (d desktop) find(match func(api.Session) bool) (s api.Session, found bool) {
	if i := slices.IndexFunc(d.sessions, match); i >= 0 {
		return d.sessions[i], true
	}
	return s, false
}

func (d desktop) session(id string) (api.Session, bool) {
	return d.find(func(s api.Session) bool { return s.ID == id })
}

func (t *apiTransport) read(ctx context.Context, sessions []string, row int64) (texts []terminal.Text, err error) {
	d, err := t.desktop(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range sessions {
		s, listed := d.session(id)
		if !listed {
			continue
		}
		text, err := t.readSession(ctx, s, row)
		if errors.Is(err, terminal.ErrGone) {
			continue
		} else if err != nil {
			return texts, err
		}
		if !d.Shows(s) {
			text.Info.Lag = hiddenLag
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func (t *apiTransport) readSession(ctx context.Context, s api.Session, row int64) (terminal.Text, error) {
	text, err := readFromRow(ctx, t.conn, s.ID, row)
	if err != nil {
		return text, err
	}
	// These come second, so that a full-screen program that has just started is not taken for new output.
	v, err := t.conn.Variables(ctx, s.ID)
	text.Info, text.Columns, text.Alternate = infoOf(s, v), v.Columns, v.Alternate
	text.CursorKeys = v.Alternate || v.Keypad // iTerm2 does not tell that mode, but programs set it along with these
	return text, err
}

func (t *apiTransport) send(ctx context.Context, session, keys string) error {
	switch v, err := t.conn.Variables(ctx, session); {
	case err != nil:
		return terminal.Unsent(err)
	case v.TmuxRole == "gateway":
		return terminal.Unsent(errGateway)
	}
	return t.conn.Type(context.WithoutCancel(ctx), session, keys) // the caller must learn whether it happened
}

func (t *apiTransport) open(ctx context.Context, spec terminal.Spec, command string) (info terminal.Info, err error) {
	before, err := t.desktop(ctx)
	if err != nil {
		return info, terminal.Unsent(err)
	}
	near, found := before.session(SessionID(spec.Near))
	profile := api.Profile{Base: spec.Profile, SessionName: plainName(spec.Name), Command: command}
	ctx = context.WithoutCancel(ctx) // the caller must learn of a session that has been made
	var session string
	switch {
	case spec.Placement == terminal.Window:
		session, err = t.conn.NewTab(ctx, "", profile)
	case !found:
		return info, terminal.ErrGone
	case near.Window == "":
		return info, errors.New("that session is buried, so it has no window to open anything in")
	case spec.Placement == terminal.Tab:
		session, err = t.conn.NewTab(ctx, near.Window, profile)
	default:
		session, err = t.conn.Split(ctx, near.ID, spec.Placement == terminal.SplitDown, profile)
	}
	if err != nil {
		return info, err
	}

	// The session is of use even if it cannot be given the focus, or made to give it back.
	if spec.Focus {
		_ = t.conn.Select(ctx, session, api.Selection{Pane: true, Tab: true, Window: true, App: true})
	} else {
		_ = t.giveFocusBack(ctx, before, session)
	}
	var v api.Variables
	_, _ = poll.Until(ctx, ttyLimit, poll.Every(10*time.Millisecond), func() bool { // the caller's first read meets any failure again
		v, err = t.conn.Variables(ctx, session)
		return err != nil || v.TTY != "" || v.TmuxRole != ""
	})
	return terminal.Info{ID: ID(session), TTY: v.TTY}, nil
}

// giveFocusBack selects again whichever pane, tab and window a new session has taken the place of.
func (t *apiTransport) giveFocusBack(ctx context.Context, before desktop, session string) error {
	now, err := t.desktop(ctx)
	made, found := now.session(session)
	if err != nil || !found {
		return err
	}
	reselect := func(wasTaken bool, level api.Selection, wasSelected func(api.Session) bool) error {
		if s, found := before.find(wasSelected); wasTaken && found {
			return t.conn.Select(ctx, s.ID, level)
		}
		return nil
	}
	tookTab := slices.Contains(now.Tabs, made.Tab) && !slices.Contains(before.Tabs, made.Tab)
	return errors.Join(
		reselect(slices.Contains(now.Panes, made.ID), api.Selection{Pane: true}, func(s api.Session) bool {
			return s.Tab == made.Tab && slices.Contains(before.Panes, s.ID)
		}),
		reselect(tookTab, api.Selection{Tab: true}, func(s api.Session) bool {
			return s.Window == made.Window && before.Shows(s)
		}),
		reselect(now.Window == made.Window && before.Window != made.Window, api.Selection{Window: true}, func(s api.Session) bool {
			return s.Window == before.Window && before.Shows(s)
		}),
	)
}

func (t *apiTransport) close(ctx context.Context, session string) error {
	if err := t.conn.CloseSession(context.WithoutCancel(ctx), session); err != nil {
		return err
	}
	// iTerm2 reports success even where it has kept the session.
	isGone, _ := poll.Until(context.WithoutCancel(ctx), closeLimit, poll.Every(closeLimit/10), func() bool {
		sessions, _ := t.conn.Sessions(ctx) // iTerm2 may be set to quit with its last window
		return !slices.ContainsFunc(sessions, func(s api.Session) bool { return s.ID == session })
	})
	if !isGone {
		return errKeptOpen
	}
	return nil
}
