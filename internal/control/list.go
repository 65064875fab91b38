package control

import (
	"context"
	"errors"
	"strings"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/commands"
	"termpilot/terminal"
)

// Terminal describes one terminal. What cannot be known is left out.
type Terminal struct {
	ID           string            `json:"id"`
	Backend      string            `json:"backend"`
	Name         string            `json:"name"`
	Session      string            `json:"session,omitempty"`
	Title        string            `json:"title,omitempty"`
	State        terminal.State    `json:"state"`
	Job          string            `json:"job,omitempty"`
	Cwd          string            `json:"cwd,omitempty"`
	TTY          string            `json:"tty,omitempty"`
	PID          int               `json:"pid,omitempty"`
	WindowIndex  int               `json:"window_index,omitempty"`
	TabIndex     int               `json:"tab_index,omitempty"`
	Owned        bool              `json:"owned"`
	Self         bool              `json:"self"`
	Focused      bool              `json:"focused,omitempty"`
	Shared       Sharing           `json:"shared,omitempty"`
	LastExitCode *int              `json:"last_exit_code,omitempty"`
	By           string            `json:"by,omitempty"`
	LastActivity string            `json:"last_activity,omitempty"`
	Tags         []string          `json:"tags,omitempty"`
	Env          map[string]string `json:"env,omitempty"`
	Shows        []string          `json:"shows,omitempty"`
	Capture      string            `json:"capture,omitempty"`
	Redacted     int               `json:"redacted,omitempty"`
	Note         string            `json:"note,omitempty"`

	// Names are all those by which it can be found.
	Names []string `json:"-"`
	// Tab is the backend's key for its tab.
	Tab string `json:"-"`
	// Active is LastActivity to the nanosecond.
	Active time.Time `json:"-"`
}

// BackendStatus says whether a backend answered.
type BackendStatus struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
	Reason    string `json:"reason,omitempty"`
	Err       error  `json:"-"`
}

// CannotExist reports whether the backend's app is not on this machine. An editor's may be, even if nothing of it answers.
func (b BackendStatus) CannotExist() bool {
	return errors.Is(b.Err, terminal.ErrNotInstalled) && !errors.Is(b.Err, terminal.ErrNotRunning)
}

// Listing is the result of [Controller.List].
type Listing struct {
	Terminals []Terminal      `json:"terminals"`
	Backends  []BackendStatus `json:"backends"`
	Note      string          `json:"note,omitempty"`
}

// List describes the terminals of one backend, or with "" of all.
func (c *Controller) List(ctx context.Context, backend string) (Listing, error) {
	return reading(ctx, c, func(ctx context.Context, cl *call) (Listing, error) {
		backends := cl.terminals.Backends
		if backend != "" {
			b, err := cl.terminals.Backend(backend)
			if err != nil {
				return Listing{}, err
			}
			backends = []terminal.Backend{b}
		}
		listings := cl.guard.List(ctx, backends...)
		sessions := session.Sessions(listings)
		result := Listing{Terminals: cl.describe(ctx, sessions...)}
		if i := cl.focusedWrapper(ctx, sessions); i >= 0 {
			result.Terminals[i].Focused = true
		}
		if len(sessions) == 0 {
			result.Note = cl.howToShare(backend)
		}
		for _, l := range listings {
			status := BackendStatus{Name: l.Backend.Traits().Name, Available: l.Answered, Err: l.Err}
			if err := l.Incomplete(); err != nil {
				status.Reason = cl.caller.Words.Error(err)
			}
			result.Backends = append(result.Backends, status)
		}
		return result, nil
	})
}

// focusedWrapper returns the index of the `termpilot shell` whose outer terminal is focused, or -1 unless there is just one.
func (cl *call) focusedWrapper(ctx context.Context, sessions []*session.Session) int {
	var found []int
	for i, s := range sessions {
		if outer, _ := cl.guard.Outer(ctx, s); outer != nil && outer.Info().Focused { // if it cannot be found, its focus is not known
			found = append(found, i)
		}
	}
	if len(found) != 1 {
		return -1
	}
	return found[0]
}

// howToShare is the note on an empty list of a backend, or with "" of all.
func (cl *call) howToShare(backend string) string {
	wrappers, err := cl.terminals.Backend(terminal.WrapperBackend)
	_, isUnavailable := wrappers.(terminal.Unavailable)
	servesWrappers := err == nil && !isUnavailable
	const onlyShared = "Only shared terminals are listed. To share one, the person runs `termpilot share` in it"
	switch {
	case cl.guard.Settings().OnlyShared && servesWrappers:
		return onlyShared + " or, outside iTerm2, tmux and editors, `termpilot shell`."
	case cl.guard.Settings().OnlyShared:
		return onlyShared + "."
	case servesWrappers && (backend == "" || strings.EqualFold(backend, terminal.WrapperBackend)):
		return "To share a terminal in any app, the person runs `termpilot shell` in it."
	}
	return ""
}

// Expand returns the id of the terminal that a person means by ref: an id, a unique name, or the start of only one id.
// toAct says that the terminal is to be typed into or changed, so that there must be no doubt.
func (c *Controller) Expand(ctx context.Context, ref string, toAct bool) (id string, err error) {
	id, err = reading(ctx, c, func(ctx context.Context, cl *call) (string, error) { return cl.guard.Expand(ctx, ref, toAct) })
	if problem.CodeOf(err) == problem.Forbidden { // the call that ref is meant for will be refused too, and logged
		return ref, nil
	}
	return id, err
}

func (cl *call) describe(ctx context.Context, sessions ...*session.Session) []Terminal {
	terminals := make([]Terminal, len(sessions))
	for i, s := range sessions {
		terminals[i] = cl.describeOne(ctx, s)
	}
	return terminals
}

func (cl *call) describeOne(ctx context.Context, s *session.Session) Terminal {
	info, record := s.Info(), s.Record
	shown, unknown := cl.guard.Shown(ctx, s)
	t := Terminal{
		ID: s.ID, Backend: s.Backend.Traits().Name, State: s.State(), TTY: info.TTY, PID: s.Procs.Shell.PID,
		WindowIndex: info.WindowIndex, TabIndex: info.TabIndex, Tab: info.Tab, Capture: info.Capture,
		Owned: record.Owned, Self: cl.guard.IsSelf(s, shown...), Focused: info.Focused, Shared: cl.guard.Sharing(s),
		Names: s.Names(), Active: s.LastActive(), Env: session.GivenEnv(s),
	}
	code, byPerson := commands.LastExit(s)
	t.LastExitCode, t.By = code, byIfPerson(byPerson)
	mask := func(text string) string {
		text, secrets := cl.terminals.Redact(text)
		t.Redacted += secrets
		return text
	}
	t.Name, t.Job, t.Cwd = mask(s.Name()), mask(s.Job()), mask(s.FindDir())
	t.Session, t.Title = mask(info.Session), mask(info.Title)
	for _, tag := range record.Tags {
		t.Tags = append(t.Tags, mask(tag))
	}
	for name, value := range t.Env {
		t.Env[name] = strings.TrimPrefix(mask(name+"="+value), name+"=") // some secrets are known by their name
	}
	if !t.Active.IsZero() {
		t.LastActivity = t.Active.UTC().Format(time.RFC3339)
	}
	for _, other := range shown {
		t.Shows = append(t.Shows, other.ID)
		t.Note = "It only shows " + shown[0].Backend.Traits().Name + "; use the terminals in shows."
	}
	if unknown != nil {
		t.Note = "It cannot be typed into: " + unknown.Error() + "."
	}
	t.Note = WithMaskedNote(t.Note, t.Redacted)
	return t
}
