package session

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"termpilot/internal/output/redact"
	"termpilot/internal/poll"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/state/config"
	"termpilot/internal/state/home"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// A Manager holds what all of a process's calls share. It is safe for concurrent use.
type Manager struct {
	Home     home.Home
	Backends []terminal.Backend // in the order that they are listed
	System   procs.System
	Store    store.Store
	Journals Journals
	Memory   store.Memory // of what this process, as one caller, has been shown
	Pruned   sync.Map     // has the name of each backend whose old files have been looked through

	name     string // of that caller, in records
	load     load
	givenEnv sync.Map // the variables that each terminal was opened with, by its id; see [GivenEnv]
}

// NewManager returns a manager. It touches no file and no backend.
func NewManager(h home.Home, backends []terminal.Backend, system procs.System) *Manager {
	return &Manager{
		Home: h, Backends: backends, System: system, Store: store.New(h.Terminals()), Journals: Journals{h}, name: shell.NewNonce(),
	}
}

// Pause sleeps for a duration that may be under a millisecond, which Go's own timers would round up.
func (m *Manager) Pause(ctx context.Context, d time.Duration) error {
	if d >= time.Millisecond {
		return poll.Sleep(ctx, d)
	}
	if d > 0 {
		m.System.Pause(d)
	}
	return ctx.Err()
}

// A Call is one tool call's use of terminals, under the settings that held when it began.
type Call struct {
	*Manager
	Settings config.Settings
	// HidesDir says whether the commands that were run in a directory are hidden from the call.
	HidesDir func(dir string) bool
	// IsCommandLine is set for a call that a termpilot command makes. All of those count as one caller.
	IsCommandLine bool
	Typed         Typed
}

// Typed says what a call has typed so far, so that an error can tell the caller whether to repeat it.
type Typed struct {
	// Terminal is set once any key has gone to a terminal, even one of termpilot's own.
	Terminal string
	// Input says how much arrived of what the caller asked to have typed.
	Input Delivery
}

// Begin starts a call. End it with [Call.End].
func (m *Manager) Begin(settings config.Settings, hidesDir func(dir string) bool) *Call {
	m.load.calls.Add(1)
	return &Call{Manager: m, Settings: settings, HidesDir: hidesDir}
}

// End ends the call.
func (c *Call) End() { c.load.calls.Add(-1) }

// Caller returns the name that the call's caller has in records.
func (c *Call) Caller() string {
	if c.IsCommandLine {
		return "command line"
	}
	return c.name
}

// Redact masks the secrets in text, if the settings ask for that.
func (c *Call) Redact(text string) (masked string, secrets int) {
	if !c.Settings.Redact {
		return text, 0
	}
	return redact.Text(text)
}

// Backend returns the backend with a name, in any case.
func (c *Call) Backend(name string) (terminal.Backend, error) {
	var names []string
	for _, b := range c.Backends {
		if strings.EqualFold(b.Traits().Name, strings.TrimSpace(name)) {
			return b, nil
		}
		names = append(names, b.Traits().Name)
	}
	return nil, problem.New(problem.Invalid, "there is no backend %.40q here; the backends are %s", name, strings.Join(names, ", "))
}

// idPattern also makes sure that an id is safe as the name of a file.
var idPattern = regexp.MustCompile(`^[a-z]+-[a-z0-9-]{1,80}$`)

// NotFound returns the error for an id or a name that no terminal has. It is a [terminal.ErrGone].
func NotFound(ref string) error {
	if idPattern.MatchString(ref) {
		return problem.Wrap("%w: %s is unknown or has been closed", terminal.ErrGone, problem.ID(ref))
	}
	return fmt.Errorf("%w: %.100q is unknown or has been closed", terminal.ErrGone, ref)
}

// IsWholeID reports whether ref has the form of one of a backend's ids, and so is not short for one.
func (c *Call) IsWholeID(ref string) bool {
	b, err := c.Backend(terminal.BackendOf(ref))
	return err == nil && b.Traits().WholeID != nil && b.Traits().WholeID.MatchString(ref)
}

// ByID returns a session for the terminal that id would name. Nothing has been read yet, so there may be no such terminal.
func (c *Call) ByID(id string) (*Session, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	b, err := c.Backend(terminal.BackendOf(id))
	if err != nil || !idPattern.MatchString(id) {
		return nil, fmt.Errorf("%w: %.100q is not an id, and a name works only for reading and waiting", terminal.ErrGone, id)
	}
	return c.NewSession(b, terminal.Info{ID: id}), nil
}
