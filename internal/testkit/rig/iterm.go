//go:build unix

package rig

import (
	"encoding/json"
	"errors"
	"os"
	"os/user"
	"path/filepath"

	"howett.net/plist"
)

// Osascript returns the program that TERMPILOT_OSASCRIPT names. Without one the
// test is skipped even in CI, since Linux has none of its own to install.
func Osascript(t T) string {
	t.Helper()
	path := os.Getenv("TERMPILOT_OSASCRIPT")
	if path == "" {
		t.Skipf("TERMPILOT_OSASCRIPT is not set")
	}
	return path
}

// Simulator returns the control program of the simulated iTerm2, or "" if osascript is the real one.
func Simulator(t T) string {
	t.Helper()
	path := filepath.Join(filepath.Dir(Osascript(t)), "osasim")
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

// UseITerm gives the sandbox an iTerm2. A simulated one is its own, starts shell
// in its sessions, is not yet running, and must understand every script.
func (s *Sandbox) UseITerm(shell string) {
	s.T.Helper()
	s.Set("TERMPILOT_OSASCRIPT", Osascript(s.T))
	if Simulator(s.T) == "" {
		return
	}
	Must(s.T, os.Mkdir(s.Root+"/sim", 0o700))
	// The simulator compiles itself into its directory. Once is enough for all sandboxes.
	compiled := filepath.Join(filepath.Dir(s.Binary), "bytecode")
	Must(s.T, errors.Join(os.MkdirAll(compiled, 0o700), os.Symlink(compiled, s.Root+"/sim/bytecode")))
	s.Set("OSASIM_DIR", s.Root+"/sim")
	s.Set("OSASIM_SHELL", shell)
	s.Set("ZDOTDIR", s.Home)
	s.T.Cleanup(func() {
		unsupported := s.SimStats().Unsupported
		s.Sim("stop")
		if unsupported != 0 {
			s.T.Fatalf("the simulator could not run %d calls:\n%s%s",
				unsupported, s.Read(s.Root+"/sim/calls.jsonl"), s.Read(s.Root+"/sim/notes.jsonl"))
		}
	})
}

// TurnOnAPI has the simulator serve iTerm2's API. A real iTerm2 must be serving it, and the sandbox gets a link to its socket.
func (s *Sandbox) TurnOnAPI() {
	s.T.Helper()
	if Simulator(s.T) != "" {
		s.Sim("api", "on")
		return
	}
	const socket = "/Library/Application Support/iTerm2/private/socket"
	owner, err := user.Current() // whose home does not depend on HOME
	Must(s.T, err)
	if _, err := os.Stat(owner.HomeDir + socket); err != nil {
		Lacking(s.T, "iTerm2's API is off")
	}
	Must(s.T, errors.Join(os.MkdirAll(filepath.Dir(s.Home+socket), 0o700), os.Symlink(owner.HomeDir+socket, s.Home+socket)))
}

// SaveITermProfiles writes iTerm2's settings into the sandbox, with some profiles. The first is the default. No iTerm2 reads them.
func (s *Sandbox) SaveITermProfiles(profiles ...map[string]any) {
	s.T.Helper()
	keys := map[string]any{"New Bookmarks": profiles, "Default Bookmark Guid": profiles[0]["Guid"]}
	settings, err := plist.Marshal(keys, plist.BinaryFormat)
	Must(s.T, err)
	s.Write("Library/Preferences/com.googlecode.iterm2.plist", string(settings))
}

// KeepTabsPlain has termpilot open iTerm2 tabs that do not run the wrapper, as it does for a profile with a command of its own.
func (s *Sandbox) KeepTabsPlain() {
	s.T.Helper()
	s.SaveITermProfiles(map[string]any{"Name": "Default", "Guid": "1", "Custom Command": "Yes", "Command": "my-shell --mine"})
}

// Sim runs a command of the simulator, and returns the id of any session that it made.
func (s *Sandbox) Sim(args ...string) (sessionID string) {
	s.T.Helper()
	var session struct{ ID string }
	s.sim(&session, args...)
	return session.ID
}

// SimStats are the simulator's totals.
type SimStats struct {
	Calls       int // of osascript
	AppleEvents int `json:"apple_events"`
	Bytes       int // that osascript printed
	Stranded    int // events that waited for permission
	Connections int `json:"api_connections"`
	Requests    int `json:"api_requests"`
	APIBytes    int `json:"api_bytes"`
	Launched    int
	MovedFocus  int `json:"moved_focus"`
	Unsupported int
}

// SimStats returns the totals so far.
func (s *Sandbox) SimStats() (stats SimStats) {
	s.T.Helper()
	s.sim(&stats, "stats")
	return stats
}

// SimCost returns what work added to the totals.
func (s *Sandbox) SimCost(work func()) SimStats {
	s.T.Helper()
	a := s.SimStats()
	work()
	b := s.SimStats()
	return SimStats{
		b.Calls - a.Calls, b.AppleEvents - a.AppleEvents, b.Bytes - a.Bytes, b.Stranded - a.Stranded,
		b.Connections - a.Connections, b.Requests - a.Requests, b.APIBytes - a.APIBytes,
		b.Launched - a.Launched, b.MovedFocus - a.MovedFocus, b.Unsupported - a.Unsupported,
	}
}

// SimFocus returns the session that gets the person's keys in the simulated iTerm2, and whether that is the app in front.
func (s *Sandbox) SimFocus() (sessionID string, inFront bool) {
	s.T.Helper()
	var status struct {
		Session   string `json:"current_session"`
		Frontmost bool
	}
	s.sim(&status, "status")
	return status.Session, status.Frontmost
}

func (s *Sandbox) sim(into any, args ...string) {
	s.T.Helper()
	if Simulator(s.T) == "" {
		s.T.Skipf("this needs the simulated iTerm2")
	}
	Must(s.T, json.Unmarshal([]byte(s.Exec(Simulator(s.T), args...)), into))
}
