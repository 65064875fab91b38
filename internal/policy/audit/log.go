// Package audit keeps the log of what callers did, or tried to do, in terminals.
package audit

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"termpilot/internal/output/redact"
	"termpilot/internal/state/home"
)

const (
	maxLogBytes   = 4 << 20 // then the log becomes NAME.1, replacing the one before
	maxFieldBytes = 2000
	lockLimit     = 3 * time.Second
)

// An Entry is one line of the audit log.
type Entry struct {
	Time     time.Time `json:"time"`
	Client   string    `json:"client"`
	Action   string    `json:"action"` // open, run, send, stop, close, attach, share or unshare
	Terminal string    `json:"terminal"`
	Outcome  string    `json:"outcome"`         // ok, refused or failed
	Input    string    `json:"input,omitempty"` // what was typed, if it was for a shell's prompt
	Detail   string    `json:"detail,omitempty"`
}

// A Log is an audit log that any number of processes append to.
type Log struct{ Path string }

// previous returns the path of the log that was last set aside.
func (l Log) previous() string { return l.Path + ".1" }

// Check fails if the log cannot be opened for writing. Only [Log.Write] finds out that the disk is full.
func (l Log) Check() error { return l.append(nil) }

// Write adds an entry. Secrets in it are masked whatever the settings say, and its input is cut to what is [Storable].
func (l Log) Write(e Entry) error {
	e.Time, e.Input = time.Now().UTC(), Storable(e.Input)
	for _, field := range []*string{&e.Client, &e.Terminal, &e.Input, &e.Detail} {
		*field, _ = redact.Text(*field)
		if len(*field) > maxFieldBytes {
			*field = strings.ToValidUTF8((*field)[:maxFieldBytes], "") + "…"
		}
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return l.append(append(line, '\n'))
}

func (l Log) append(line []byte) error {
	if err := home.MkdirAll(filepath.Dir(l.Path)); err != nil {
		return home.Unwritable(err)
	}
	f, err := home.OpenLocked(context.Background(), l.Path, os.O_RDWR|os.O_APPEND|os.O_CREATE, lockLimit)
	if err != nil {
		return home.Unwritable(err)
	}
	if len(line) > 0 {
		_ = f.Chmod(0o600) // in case it was made by hand; not every file system has modes
		if err = appendWhole(f, line); err == nil {
			err = l.rotate(f)
		}
	}
	return home.Unwritable(errors.Join(err, f.Close()))
}

// appendWhole adds all of a line to a locked file, or else none of it.
func appendWhole(locked *os.File, line []byte) error {
	info, err := locked.Stat()
	if err != nil {
		return err
	}
	last := make([]byte, 1)
	if n, _ := locked.ReadAt(last, max(info.Size()-1, 0)); n == 1 && last[0] != '\n' {
		line = append([]byte("\n"), line...) // a writer died in the middle of the line before
	}
	if _, err = locked.Write(line); err != nil {
		_ = locked.Truncate(info.Size()) // if this fails too, the next line starts afresh
	}
	return err
}

// rotate sets a full log aside. Whoever was waiting for its lock still adds
// their line to it, and must not then set aside its successor.
func (l Log) rotate(locked *os.File) error {
	held, err := locked.Stat()
	if err != nil || held.Size() < maxLogBytes {
		return err
	}
	if current, err := os.Stat(l.Path); err == nil && os.SameFile(held, current) {
		if err := os.Rename(l.Path, l.previous()); !home.IsInUse(err) { // if a viewer has it open, the next write tries again
			return err
		}
	}
	return nil
}

// plainProgram matches a command's first word, if that can only be the name of a program.
var plainProgram = regexp.MustCompile(`^ +([\w./-]{1,60})(\s|$)`)

// Storable returns what may be stored of a command. One with a leading space is private, by the custom of shells.
// Of that only the program's name is kept, so that the person can still see what kind of thing was done.
func Storable(command string) string {
	if !strings.HasPrefix(command, " ") || strings.TrimSpace(command) == "" {
		return command
	}
	if m := plainProgram.FindStringSubmatch(command); m != nil {
		return " " + m[1] + " [private]"
	}
	return " [private]"
}
