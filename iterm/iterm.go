//go:build unix

package iterm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"termpilot/internal/backend/tabs"
	"termpilot/iterm/internal/api"
	"termpilot/iterm/profile"
	"termpilot/terminal"
)

// hiddenLag is how old the text of a session that is not on show may be. iTerm2 3.7 renews it once a second.
const hiddenLag = 1100 * time.Millisecond

// A transport is one way to reach iTerm2. Its methods are those of [Backend], but take iTerm2's own session ids.
type transport interface {
	list(ctx context.Context) ([]terminal.Info, error)
	// read leaves out the sessions that have gone. It may start above row.
	read(ctx context.Context, sessions []string, row int64) ([]terminal.Text, error)
	send(ctx context.Context, session, keys string) error
	// open starts command in place of the profile's own, unless it is "". It gives the new session's id and its tty, if it has one.
	open(ctx context.Context, spec terminal.Spec, command string) (terminal.Info, error)
	close(ctx context.Context, session string) error
}

// Options configure a [Backend].
type Options struct {
	// Run runs AppleScript. nil stands for a system that cannot have iTerm2.
	Run Runner
	// Dir is for what all of the person's termpilot processes must know about iTerm2. It need not exist yet.
	Dir string
	// Socket is where iTerm2 serves its API. See [DefaultSocket].
	Socket string
	// UseAPI is asked before each call whether the settings allow the API. nil allows it.
	UseAPI func() bool

	// Wrappers reaches the tabs that run `termpilot shell --tab`, whose sockets are in RunDir. If it is nil, no tab is given one.
	Wrappers tabs.Wrappers
	RunDir   string
	// Wrapper says how a new tab is to start one. It is asked each time, since an upgrade can move the program.
	Wrapper func() profile.Wrapper
}

// Backend is the person's iTerm2.
type Backend struct {
	scripts *scriptTransport
	link    *link
	tabs    *tabs.Set // or nil
}

// New returns a backend. It does no I/O.
func New(o Options) *Backend {
	scripts := &scriptTransport{caller: caller{run: o.Run}}
	if o.Dir != "" {
		scripts.gate, scripts.tooLong = gate{filepath.Join(o.Dir, "permission.lock")}, tooLongList{filepath.Join(o.Dir, "too-long")}
	}
	b := &Backend{scripts: scripts, link: &link{options: o, scripts: scripts}}
	if o.Wrappers != nil {
		b.tabs = &tabs.Set{App: b, Wrappers: o.Wrappers, RunDir: o.RunDir}
	}
	return b
}

// idPattern matches the id of a session, which iTerm2 names with a UUID.
var idPattern = regexp.MustCompile(`^` + Name + `-[0-9a-f-]{36}$`)

// jobSuffix is what iTerm2 adds to the name that the person gave a session.
var jobSuffix = regexp.MustCompile(` \([^()]*\)$`)

func newInfo(session, name, tty string) terminal.Info {
	return terminal.Info{ID: ID(session), Name: name, Aliases: []string{jobSuffix.ReplaceAllString(name, "")}, TTY: tty}
}

// Traits implements [terminal.Backend].
func (*Backend) Traits() terminal.Traits {
	return terminal.Traits{
		Name:       Name,
		WholeID:    idPattern,
		Profiles:   true,
		Focuses:    true,
		Placements: []terminal.Placement{terminal.Tab, terminal.SplitRight, terminal.SplitDown},
	}
}

// An effect says whether doing some work twice differs from doing it once.
type effect bool

const (
	onlyReads effect = false
	acts      effect = true
)

// withTransport does some work through the API if that can be used, and otherwise through AppleScript. If the API's
// connection turns out to have ended, it starts again once, unless that could make something happen twice.
func (b *Backend) withTransport(ctx context.Context, e effect, work func(transport) error) error {
	for tries := 1; ; tries++ {
		t, err := b.link.connect(ctx)
		if _, unavailable := errors.AsType[noAPI](err); unavailable {
			return work(b.scripts)
		} else if err != nil {
			return terminal.Unsent(err)
		}
		err = work(t)
		harmless := e == onlyReads || errors.Is(err, terminal.ErrUnsent)
		switch {
		case errors.Is(err, api.ErrDropped) && harmless && tries == 1:
			continue
		case (errors.Is(err, api.ErrDropped) || errors.Is(err, api.ErrNoReply)) && !harmless:
			return fmt.Errorf("%w%s", err, mayHaveHappened)
		}
		return err
	}
}

// List implements [terminal.Backend].
func (b *Backend) List(ctx context.Context) (infos []terminal.Info, err error) {
	err = b.withTransport(ctx, onlyReads, func(t transport) (err error) {
		infos, err = t.list(ctx)
		return err
	})
	return b.withWrapped(ctx, infos, err)
}

// Read implements [terminal.Backend].
func (b *Backend) Read(ctx context.Context, id string, _ terminal.Span) (terminal.Text, error) {
	return b.ReadFromRow(ctx, id, 0)
}

// ReadFromRow implements [terminal.DumpReader].
func (b *Backend) ReadFromRow(ctx context.Context, id string, row int64) (terminal.Text, error) {
	return onlyText(b.read(ctx, []string{id}, row))
}

func onlyText(texts []terminal.Text, err error) (terminal.Text, error) {
	switch {
	case err != nil:
		return terminal.Text{}, goneIfAbsent(err)
	case len(texts) == 0:
		return terminal.Text{}, terminal.ErrGone
	}
	return texts[0], nil
}

// ReadBatch implements [terminal.DumpReader].
func (b *Backend) ReadBatch(ctx context.Context, ids []string) ([]terminal.Text, error) {
	return b.read(ctx, ids, 0)
}

func (b *Backend) read(ctx context.Context, ids []string, row int64) (texts []terminal.Text, err error) {
	sessions := make([]string, len(ids))
	for i, id := range ids {
		sessions[i] = SessionID(id)
	}
	err = b.withTransport(ctx, onlyReads, func(t transport) (err error) {
		texts, err = t.read(ctx, sessions, row)
		return err
	})
	return texts, err
}

// Send implements [terminal.Backend].
func (b *Backend) Send(ctx context.Context, id string, in terminal.Input) error {
	return goneIfAbsent(b.withTransport(ctx, acts, func(t transport) error { return t.send(ctx, SessionID(id), in.Data) }))
}

// SendAndRead implements [terminal.Echoer]. By AppleScript it saves a process; by the API it only sends.
func (b *Backend) SendAndRead(ctx context.Context, id string, in terminal.Input) (text terminal.Text, read bool, err error) {
	err = b.withTransport(ctx, acts, func(t transport) (err error) {
		if t != transport(b.scripts) {
			return t.send(ctx, SessionID(id), in.Data)
		}
		text, read, err = b.scripts.sendAndRead(ctx, SessionID(id), in.Data)
		return err
	})
	return text, read, goneIfAbsent(err)
}

// Open implements [terminal.Backend]. The new tab runs the wrapper, unless its profile starts something other than a shell.
func (b *Backend) Open(ctx context.Context, spec terminal.Spec) (info terminal.Info, err error) {
	command, done := b.commandFor(spec)
	defer done()
	err = b.withTransport(ctx, acts, func(t transport) (err error) {
		info, err = t.open(ctx, spec, command)
		return err
	})
	if err == nil && command != "" {
		b.awaitWrapper(ctx, info)
	}
	return info, err
}

// Close implements [terminal.Backend].
func (b *Backend) Close(ctx context.Context, id string) error {
	return goneIfAbsent(b.withTransport(ctx, acts, func(t transport) error { return t.close(ctx, SessionID(id)) }))
}

// Listen implements [terminal.Notifier].
func (b *Backend) Listen(id string) terminal.Listener {
	if t := b.link.current(); t != nil {
		return t.conn.Listen(SessionID(id))
	}
	return nil
}

// goneIfAbsent adds that a session cannot outlive iTerm2.
func goneIfAbsent(err error) error {
	if terminal.Absent(err) {
		return fmt.Errorf("%w: %w", terminal.ErrGone, err)
	}
	return err
}

// plainName returns a name for a new session, or "" if iTerm2 would evaluate part of it. termpilot remembers the name itself too.
func plainName(name string) string {
	if strings.Contains(name, `\`) || strings.Contains(name, "$$") {
		return ""
	}
	return name
}
