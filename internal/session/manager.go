package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"termpilot/internal/output"
	"termpilot/internal/output/redact"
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
	home     home.Home
	backends []terminal.Backend
	system   procs.System
	store    store.Store
	memory   store.Memory // of what this process, as one caller, has been shown
	name     string       // of that caller, in records
	load     load
	pruned   sync.Map // has the name of each backend whose old files have been looked through
	givenEnv sync.Map // the variables that each terminal was opened with, by its id; see [GivenEnv]
}

// NewManager returns a manager. It touches no file and no backend.
func NewManager(h home.Home, backends []terminal.Backend, system procs.System) *Manager {
	return &Manager{home: h, backends: backends, system: system, store: store.New(h.Terminals()), name: shell.NewNonce()}
}

// Store returns what is saved about the terminals.
func (m *Manager) Store() store.Store { return m.store }

// A Call is one tool call's use of terminals, under the settings that held when it began.
type Call struct {
	// IsCommandLine is set for a call that a termpilot command makes. All of those count as one caller.
	IsCommandLine bool

	manager  *Manager
	settings config.Settings
	hidesDir func(dir string) bool
	typed    Typed
}

// Typed says what a call has typed so far, so that an error can tell the caller whether to repeat it.
type Typed struct {
	// Terminal is set once any key has gone to a terminal, even one of termpilot's own.
	Terminal string
	// Input says how much arrived of what the caller asked to have typed.
	Input Delivery
}

// Begin starts a call. hidesDir says whether the commands that were run in a directory are hidden from it. End it with [Call.End].
func (m *Manager) Begin(settings config.Settings, hidesDir func(dir string) bool) *Call {
	m.load.calls.Add(1)
	return &Call{manager: m, settings: settings, hidesDir: hidesDir}
}

// End ends the call.
func (c *Call) End() { c.manager.load.calls.Add(-1) }

// Typed returns what the call has typed so far.
func (c *Call) Typed() Typed { return c.typed }

// caller returns the name of the call's caller, for [store.Run.AwaitedBy].
func (c *Call) caller() string {
	if c.IsCommandLine {
		return "command line"
	}
	return c.manager.name
}

func (c *Call) store() store.Store   { return c.manager.store }
func (c *Call) system() procs.System { return c.manager.system }

// Redact masks the secrets in text, if the settings ask for that.
func (c *Call) Redact(text string) (masked string, secrets int) {
	if !c.settings.Redact {
		return text, 0
	}
	return redact.Text(text)
}

// Backends returns all the backends, in the order that they are listed.
func (c *Call) Backends() []terminal.Backend { return c.manager.backends }

// Backend returns the backend with a name, in any case.
func (c *Call) Backend(name string) (terminal.Backend, error) {
	var names []string
	for _, b := range c.Backends() {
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
	return c.newSession(b, terminal.Info{ID: id}), nil
}

func (c *Call) newSession(b terminal.Backend, info terminal.Info) *Session {
	if each, ok := b.(terminal.PerTerminalBackend); ok {
		b = each.For(info.ID)
	}
	traits := b.Traits()
	return &Session{
		call: c, id: info.ID, backend: b, traits: traits,
		text: terminal.Text{Info: info}, numbering: output.Numbering{Exact: traits.Numbered},
	}
}

// A Listing is the terminals of one backend. Their records and processes have been read, but not their screens.
type Listing struct {
	Backend  terminal.Backend
	Sessions []*Session
	Answered bool  // the backend gave some or all of its terminals
	Err      error // why it did not give all
	// RecordErr is why a terminal was left out. It names a file, and so the id of a terminal that may be hidden.
	RecordErr error
}

// Incomplete returns why the listing may lack terminals, or nil.
func (l Listing) Incomplete() error { return cmp.Or(l.RecordErr, l.Err) }

// Failure is Incomplete, but nil for a backend that only has nothing to offer, as when it is not installed.
func (l Listing) Failure() error {
	if err := l.Incomplete(); !terminal.Absent(err) {
		return err
	}
	return nil
}

// Where returns the sessions of some listings that match.
func Where(match func(*Session) bool, listings ...Listing) []*Session {
	return slices.DeleteFunc(Sessions(listings), func(s *Session) bool { return !match(s) })
}

// IDs returns the ids of sessions.
func IDs(sessions []*Session) []string {
	ids := make([]string, len(sessions))
	for i, s := range sessions {
		ids[i] = s.id
	}
	return ids
}

// Sessions returns the sessions of several listings.
func Sessions(listings []Listing) (all []*Session) {
	for _, l := range listings {
		all = append(all, l.Sessions...)
	}
	return all
}

// List lists backends, all at once.
func (c *Call) List(ctx context.Context, backends ...terminal.Backend) []Listing {
	ctx, cancel := context.WithTimeoutCause(ctx, listLimit, errors.New("it did not answer in time"))
	defer cancel()
	listings := make([]Listing, len(backends))
	var lists sync.WaitGroup
	for i, b := range backends {
		lists.Go(func() { listings[i] = c.listBackend(ctx, b) })
	}
	lists.Wait()

	table := procs.Take(c.system())
	for i := range listings {
		listings[i].load(table)
	}
	return listings
}

func (c *Call) listBackend(ctx context.Context, b terminal.Backend) Listing {
	l := Listing{Backend: b}
	err := c.manager.load.awaitBackend(ctx, b.Traits().Name, func(ctx context.Context) error {
		infos, err := b.List(ctx)
		for _, info := range infos {
			l.Sessions = append(l.Sessions, c.newSession(b, info))
		}
		return err
	})
	if err != nil {
		l.Err = cmp.Or(context.Cause(ctx), err)
	}
	l.Answered = err == nil || len(l.Sessions) > 0
	return l
}

// load reads each terminal's record and foreground process. It leaves out one whose
// record cannot be read, since that record may say that the terminal is hidden.
func (l *Listing) load(table *procs.Snapshot) {
	var loads errgroup.Group
	loads.SetLimit(readsAtOnce)
	for i, s := range l.Sessions {
		loads.Go(func() (err error) {
			if s.record, err = s.call.manager.loadRecord(s.id); err != nil {
				l.Sessions[i] = nil
				return err
			}
			s.readProcessFrom(table)
			return nil
		})
	}
	l.RecordErr = loads.Wait()
	l.Sessions = slices.DeleteFunc(l.Sessions, func(s *Session) bool { return s == nil })
}

// FindDirs finds the shells' working directories. It takes many sessions, since on macOS each lookup starts a process.
func (c *Call) FindDirs(ctx context.Context, sessions ...*Session) {
	var pids []int
	for _, s := range sessions {
		if pid := s.status.Shell.PID; pid != 0 && s.dir == "" {
			pids = append(pids, pid)
		}
	}
	dirs := c.system().Dirs(ctx, pids)
	for _, s := range sessions {
		s.dir = cmp.Or(s.dir, strings.ToValidUTF8(dirs[s.status.Shell.PID], "\uFFFD"))
	}
}
