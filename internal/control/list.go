package control

import (
	"context"
	"maps"
	"strings"
	"time"

	"termpilot/internal/session"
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

// Listing is the result of [Controller.List].
type Listing struct {
	Terminals []Terminal      `json:"terminals"`
	Backends  []BackendStatus `json:"backends"`
}

// List describes the terminals of one backend, or with "" of all.
func (c *Controller) List(ctx context.Context, backend string) (Listing, error) {
	return reading(ctx, c, func(ctx context.Context, cl *call) (Listing, error) {
		backends := cl.terminals.Backends()
		if backend != "" {
			b, err := cl.terminals.Backend(backend)
			if err != nil {
				return Listing{}, err
			}
			backends = []terminal.Backend{b}
		}
		listings := cl.guard.List(ctx, backends...)
		result := Listing{Terminals: cl.describe(ctx, session.Sessions(listings)...)}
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

func (cl *call) describe(ctx context.Context, sessions ...*session.Session) []Terminal {
	cl.terminals.FindDirs(ctx, sessions...)
	terminals := make([]Terminal, len(sessions))
	for i, s := range sessions {
		terminals[i] = cl.describeOne(ctx, s)
	}
	return terminals
}

func (cl *call) describeOne(ctx context.Context, s *session.Session) Terminal {
	info, record := s.Info(), s.Record()
	shown, unknown := cl.guard.Shown(ctx, s)
	t := Terminal{
		ID: s.ID(), Backend: s.Backend().Traits().Name, State: s.State(), TTY: info.TTY, PID: s.Status().Shell.PID,
		WindowIndex: info.WindowIndex, TabIndex: info.TabIndex, Tab: info.Tab, Capture: info.Capture,
		Owned: record.Owned, Self: cl.guard.IsSelf(s, shown...), Focused: info.Focused,
		Names: s.Names(), Active: s.LastActive(), Env: maps.Clone(record.Env),
	}
	code, byPerson := s.LastExit()
	t.LastExitCode, t.By = code, byIfPerson(byPerson)
	mask := func(text string) string {
		text, secrets := cl.terminals.Redact(text)
		t.Redacted += secrets
		return text
	}
	t.Name, t.Job, t.Cwd = mask(s.Name()), mask(s.Job()), mask(s.Dir())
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
		t.Shows = append(t.Shows, other.ID())
		t.Note = "It only shows " + other.Backend().Traits().Name + "; use the terminals in shows."
	}
	if unknown != nil {
		t.Note = "It cannot be typed into: " + unknown.Error() + "."
	}
	return t
}
