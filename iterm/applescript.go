//go:build unix

package iterm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"termpilot/scripts"
	"termpilot/terminal"
)

// The number of fields that the scripts give for each session.
const (
	infoFields = 6
	listFields = infoFields + 1
	readFields = infoFields + 8
)

// A scriptTransport reaches iTerm2 through AppleScript.
type scriptTransport struct {
	caller
	tooLong tooLongList
}

func (t *scriptTransport) list(ctx context.Context) ([]terminal.Info, error) {
	rows, err := t.call(ctx, scripts.List, eventLimit, listFields)
	infos := make([]terminal.Info, len(rows))
	for i, row := range rows {
		infos[i] = parseInfo(row)
		infos[i].Focused = row[infoFields] == row[0]
		infos[i].MayBroadcast = slices.ContainsFunc(rows, func(other []string) bool { return other[1] == row[1] && other[0] != row[0] })
	}
	return infos, err
}

func parseInfo(row []string) terminal.Info {
	info := newInfo(row[0], row[5], row[4])
	info.Window, info.WindowIndex = row[1], number(row[2])
	info.Tab, info.TabIndex = row[1]+"."+row[3], number(row[3])
	info.Costly = true
	return info
}

// number reads a count. Zero, for anything else, means unknown.
func number(field string) int {
	n, _ := strconv.Atoi(field)
	return n
}

// read always gives all of a session's text, or none.
func (t *scriptTransport) read(ctx context.Context, sessions []string, _ int64) ([]terminal.Text, error) {
	var args []string
	for _, session := range sessions {
		args = append(args, session, wordIf(!t.tooLong.has(session), "text"))
	}
	limit := eventLimit
	if len(sessions) > 1 {
		limit *= 2
	}
	rows, err := t.call(ctx, scripts.Read, limit, readFields, args...)
	if errors.Is(err, errTooLong) && len(sessions) == 1 {
		rows, err = t.call(ctx, scripts.Read, limit, readFields, sessions[0], "")
	}
	texts := make([]terminal.Text, len(rows))
	for i, row := range rows {
		texts[i] = t.parseText(row)
	}
	return texts, err
}

func (t *scriptTransport) parseText(row []string) terminal.Text {
	info := parseInfo(row)
	columns, height, dump := number(row[6]), number(row[7]), row[12]
	alternate, shown, wasRead := row[8] == "1", row[10] == "1", row[11] == "1"
	info.MayBroadcast = row[13] != "1"
	if info.MirrorsPID = number(row[9]); !shown {
		info.Lag = hiddenLag
	}
	if !wasRead {
		t.tooLong.add(row[0])
		info.Gaps = fmt.Sprintf("Its text was not read: %v.", errTooLong)
		return terminal.Text{Info: info, Columns: columns, Unreadable: errTooLong.Error()}
	}
	text := terminal.Snapshot(info, dump, columns, height)
	// iTerm2 does not tell the cursor keys' mode; full-screen programs set it.
	text.Alternate, text.CursorKeys = alternate, alternate
	return text
}

// typing returns the run of the script that types keys. They go in its environment, since ps shows its arguments to every user.
func typing(keys string, args ...string) invocation {
	return invocation{script: scripts.Write, limit: eventLimit, args: args, env: scripts.KeysAsVariables(keys)}
}

func (t *scriptTransport) send(ctx context.Context, session, keys string) error {
	_, err := t.invoke(ctx, typing(keys, session, ""), 1)
	return err
}

func (t *scriptTransport) sendAndRead(ctx context.Context, session, keys string) (text terminal.Text, read bool, err error) {
	rows, err := t.invoke(ctx, typing(keys, session, "read"), readFields)
	if len(rows) != 1 {
		return text, false, err
	}
	return t.parseText(rows[0]), true, nil
}

func (t *scriptTransport) open(ctx context.Context, spec terminal.Spec, command string) (terminal.Info, error) {
	limit := eventLimit
	if spec.Placement == terminal.Window {
		limit = launchLimit
	}
	args := []string{string(spec.Placement), SessionID(spec.Near), spec.Profile, plainName(spec.Name), wordIf(spec.Focus, "focus"), command}
	rows, err := t.call(ctx, scripts.Open, limit, 2, args...)
	if err != nil {
		return terminal.Info{}, err
	}
	if len(rows) != 1 {
		return terminal.Info{}, errors.New("iTerm2 did not name the session that it opened; list the terminals to find it")
	}
	return terminal.Info{ID: ID(rows[0][0]), TTY: rows[0][1]}, nil
}

func (t *scriptTransport) close(ctx context.Context, session string) error {
	rows, err := t.call(ctx, scripts.Close, eventLimit, 1, session)
	if err == nil && (len(rows) != 1 || rows[0][0] != "closed") {
		return errKeptOpen
	}
	return err
}

// cookie returns what opens one connection to the API. It fails with [errNoCookie] if other scripts can be expected to work.
func (t *scriptTransport) cookie(ctx context.Context) (cookie, key string, err error) {
	rows, err := t.call(ctx, scripts.Cookie, eventLimit, 1)
	if _, unexplained := errors.AsType[*ScriptError](err); err != nil && !unexplained {
		return "", "", err
	}
	if len(rows) == 1 {
		cookie, key, _ = strings.Cut(rows[0][0], " ")
	}
	if key == "" {
		return "", "", errNoCookie
	}
	return cookie, key, nil
}

func wordIf(condition bool, word string) string {
	if condition {
		return word
	}
	return ""
}

// tooLongFor is how long a session's text is left alone after it has proved too long to read by AppleScript. Each try freezes iTerm2.
const tooLongFor = 2 * time.Minute

// A tooLongList is a directory with an empty file for each such session, so that all termpilot processes know of it.
type tooLongList struct{ dir string }

func (l tooLongList) has(session string) bool {
	info, err := os.Stat(filepath.Join(l.dir, filepath.Base(session)))
	return l.dir != "" && err == nil && time.Since(info.ModTime()) < tooLongFor
}

// add lists a session, and deletes the entries that have expired. If it fails, the text is only tried again sooner.
func (l tooLongList) add(session string) {
	if l.has(session) || os.MkdirAll(l.dir, 0o700) != nil {
		return
	}
	entries, _ := os.ReadDir(l.dir)
	for _, entry := range entries {
		if !l.has(entry.Name()) {
			_ = os.Remove(filepath.Join(l.dir, entry.Name()))
		}
	}
	path := filepath.Join(l.dir, filepath.Base(session))
	if os.WriteFile(path, nil, 0o600) == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
}
