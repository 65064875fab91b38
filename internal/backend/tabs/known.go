package tabs

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"termpilot/internal/state/home"
	"termpilot/procs"
	"termpilot/terminal"
)

// A known is what a small file says of one tab. By it any termpilot process can find the
// tab's wrapper without asking the app, and can tell a closed tab from one whose app is not answering.
type known struct {
	PID     int
	Started int64 // as in [procs.Process]
	Name    string
}

func (k known) info(id string) terminal.Info {
	return terminal.Info{ID: id, Name: k.Name, AppNotAsked: true}
}

var fileName = regexp.MustCompile(`^[a-z]+-[a-z0-9-]{1,80}$`)

func (s *Set) dir() string { return filepath.Join(s.RunDir, s.App.Traits().Name) }

// Remember saves a tab's name and its own process, which may be a wrapper. If that fails, the tab is used through its app.
func (s *Set) Remember(id, name string, pid int) {
	p, _ := procs.Native{}.Process(pid)
	now := known{pid, p.Started, name}
	if was, _ := s.recall(id); was != now && p.TTY != 0 && fileName.MatchString(id) {
		data, _ := json.Marshal(now)
		_ = home.Replace(filepath.Join(s.dir(), id), data)
	}
}

// Forget deletes what was saved of a tab.
func (s *Set) Forget(id string) {
	if fileName.MatchString(id) {
		_ = os.Remove(filepath.Join(s.dir(), id)) // nothing may have been
	}
}

func (s *Set) isForgotten(id string) bool {
	_, err := os.Stat(filepath.Join(s.dir(), id))
	return errors.Is(err, fs.ErrNotExist)
}

// IsRunning reports whether a tab has been remembered, and its process still has a tty.
func (s *Set) IsRunning(id string) bool {
	_, isRunning := s.recall(id)
	return isRunning
}

func (s *Set) recall(id string) (k known, isRunning bool) {
	if !fileName.MatchString(id) {
		return k, false
	}
	data, _ := os.ReadFile(filepath.Join(s.dir(), id)) // nothing may be known
	if json.Unmarshal(data, &k) != nil {
		return k, false
	}
	p, _ := procs.Native{}.Process(k.PID)
	return k, p.TTY != 0 && p.Started == k.Started
}
