// Package iterm is the backend for iTerm2 sessions, reached through AppleScript.
package iterm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"termpilot/scripts"
	"termpilot/terminal"
)

// Name is the backend's name.
const Name = "iterm"

// The number of fields that the scripts give for each session.
const (
	listFields = 6
	readFields = listFields + 5
)

// Backend is the person's iTerm2.
type Backend struct {
	caller
}

// New returns a backend that runs its scripts with run. A nil run stands for a
// system that cannot have iTerm2.
func New(run Runner) *Backend { return &Backend{caller{run: run}} }

// ID returns the terminal id of the session that iTerm2 knows as sessionID.
func ID(sessionID string) string { return Name + "-" + strings.ToLower(sessionID) }

// SessionID is the inverse of [ID].
func SessionID(id string) string { return strings.ToUpper(strings.TrimPrefix(id, Name+"-")) }

// Traits implements [terminal.Backend].
func (*Backend) Traits() terminal.Traits {
	return terminal.Traits{
		Name:       Name,
		Costly:     true,
		Profiles:   true,
		Placements: []terminal.Placement{terminal.Tab, terminal.SplitRight, terminal.SplitDown},
	}
}

// List implements [terminal.Backend].
func (b *Backend) List(ctx context.Context) ([]terminal.Info, error) {
	rows, err := b.call(ctx, scripts.List, listFields)
	infos := make([]terminal.Info, len(rows))
	for i, row := range rows {
		infos[i] = parseInfo(row)
	}
	return infos, err
}

// jobSuffix is what iTerm2 adds to the name that the person gave a session.
var jobSuffix = regexp.MustCompile(` \([^()]*\)$`)

func parseInfo(row []string) terminal.Info {
	return terminal.Info{
		ID:          ID(row[0]),
		Window:      row[1],
		WindowIndex: number(row[2]),
		Tab:         row[1] + "." + row[3],
		TabIndex:    number(row[3]),
		TTY:         row[4],
		Name:        row[5],
		Aliases:     []string{jobSuffix.ReplaceAllString(row[5], "")},
	}
}

// number reads a count. Zero, for anything else, means unknown.
func number(field string) int {
	n, _ := strconv.Atoi(field)
	return n
}

// Read implements [terminal.Backend].
func (b *Backend) Read(ctx context.Context, id string, _ terminal.Span) (terminal.Text, error) {
	texts, err := b.ReadBatch(ctx, []string{id})
	if err != nil {
		return terminal.Text{}, goneIfAbsent(err)
	}
	if len(texts) == 0 {
		return terminal.Text{}, terminal.ErrGone
	}
	return texts[0], nil
}

// ReadBatch implements [terminal.BatchReader].
func (b *Backend) ReadBatch(ctx context.Context, ids []string) ([]terminal.Text, error) {
	sessions := make([]string, len(ids))
	for i, id := range ids {
		sessions[i] = SessionID(id)
	}
	rows, err := b.call(ctx, scripts.Read, readFields, sessions...)
	texts := make([]terminal.Text, len(rows))
	for i, row := range rows {
		columns, height, alternate, dump := number(row[6]), number(row[7]), row[8] == "1", row[10]
		texts[i] = terminal.Snapshot(parseInfo(row), dump, columns, height)
		texts[i].Info.MirrorsPID = number(row[9])
		// iTerm2 does not tell the cursor keys' mode; full-screen programs set it.
		texts[i].Alternate, texts[i].CursorKeys = alternate, alternate
	}
	return texts, err
}

// Send implements [terminal.Backend].
func (b *Backend) Send(ctx context.Context, id string, in terminal.Input) error {
	_, err := b.call(ctx, scripts.Write, 1, SessionID(id), in.Data)
	return goneIfAbsent(err)
}

// Open implements [terminal.Backend].
func (b *Backend) Open(ctx context.Context, spec terminal.Spec) (terminal.Info, error) {
	rows, err := b.call(ctx, scripts.Open, 1, string(spec.Placement), SessionID(spec.Near), spec.Profile, spec.Name)
	if err != nil {
		return terminal.Info{}, err
	}
	if len(rows) != 1 {
		return terminal.Info{}, errors.New("iTerm2 did not name the session that it opened; list the terminals to find it")
	}
	return terminal.Info{ID: ID(rows[0][0])}, nil
}

// Close implements [terminal.Backend].
func (b *Backend) Close(ctx context.Context, id string) error {
	rows, err := b.call(ctx, scripts.Close, 1, SessionID(id))
	if err == nil && (len(rows) != 1 || rows[0][0] != "closed") {
		return errors.New("iTerm2 kept the session open: the person may have cancelled its prompt, or locked the layout")
	}
	return goneIfAbsent(err)
}

// goneIfAbsent adds that a session cannot outlive iTerm2.
func goneIfAbsent(err error) error {
	if terminal.Absent(err) {
		return fmt.Errorf("%w: %w", terminal.ErrGone, err)
	}
	return err
}
