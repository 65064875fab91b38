//go:build unix

package vscode

import (
	"encoding/json"
	"os"
	"path/filepath"

	"termpilot/internal/state/home"
	"termpilot/procs"
	"termpilot/terminal"
)

// While a window reloads, nothing answers for its terminals, though their processes run on. So each terminal
// that a window has listed gets a small file, by which any termpilot process can tell that from its having closed.

// A known is what the file holds.
type known struct {
	PID     int
	Started int64 // as in [procs.Process]
	Name    string
}

func (b *Backend) knownDir() string { return filepath.Join(b.dir, Name) }

// recall returns what is known of a terminal. ok is false unless its process still has a tty.
func (b *Backend) recall(id string) (k known, ok bool) {
	if !validID.MatchString(id) {
		return k, false
	}
	data, _ := os.ReadFile(filepath.Join(b.knownDir(), id)) // nothing may be known
	if json.Unmarshal(data, &k) != nil {
		return k, false
	}
	p, _ := procs.Native{}.Process(k.PID)
	return k, p.TTY != 0 && p.Started == k.Started
}

// remember saves what a window has said of a terminal. If that fails, the terminal is only out of reach during a reload.
func (b *Backend) remember(d description) {
	p, _ := procs.Native{}.Process(d.PID)
	now := known{d.PID, p.Started, d.Name}
	if was, _ := b.recall(d.ID); was != now && p.TTY != 0 {
		data, _ := json.Marshal(now)
		_ = home.Replace(filepath.Join(b.knownDir(), d.ID), data)
	}
}

func (b *Backend) forget(id string) {
	if validID.MatchString(id) {
		_ = os.Remove(filepath.Join(b.knownDir(), id)) // nothing may be known
	}
}

// unlisted returns the terminals that no window has listed, but that are still running. It forgets those that are not.
func (b *Backend) unlisted(listed map[string]*window) (running []description) {
	entries, _ := os.ReadDir(b.knownDir()) // nothing may be known
	for _, entry := range entries {
		id := entry.Name()
		if listed[id] != nil || terminal.BackendOf(id) != Name {
			continue
		}
		if k, ok := b.recall(id); ok {
			running = append(running, description{ID: id, Name: k.Name, PID: k.PID})
		} else {
			b.forget(id)
		}
	}
	return running
}
