package control

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"termpilot/internal/transcript"
	"termpilot/procs"
	"termpilot/terminal"
)

// listLimit keeps one hung backend from holding back the others for long.
const listLimit = 10 * time.Second

// Terminal describes one terminal. What cannot be known is left out.
type Terminal struct {
	ID           string            `json:"id"`
	Backend      string            `json:"backend"`
	Name         string            `json:"name"`
	State        terminal.State    `json:"state"`
	Job          string            `json:"job,omitempty"`
	Cwd          string            `json:"cwd,omitempty"`
	TTY          string            `json:"tty,omitempty"`
	PID          int               `json:"pid,omitempty"`
	WindowIndex  int               `json:"window_index,omitempty"`
	TabIndex     int               `json:"tab_index,omitempty"`
	Owned        bool              `json:"owned"`
	Self         bool              `json:"self"`
	LastExitCode *int              `json:"last_exit_code,omitempty"`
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
	return guarded(ctx, c, nil, func(ctx context.Context, k *call) (Listing, error) {
		backends := k.Backends
		if backend != "" {
			b, err := k.backend(backend)
			if err != nil {
				return Listing{}, err
			}
			backends = []terminal.Backend{b}
		}
		views, statuses := k.survey(ctx, backends)
		k.findDirs(ctx, views...)
		listing := Listing{Terminals: make([]Terminal, len(views)), Backends: statuses}
		for i, v := range views {
			listing.Terminals[i] = v.describe(ctx)
		}
		return listing, nil
	})
}

// survey returns a view, with no text, of each terminal that is not hidden.
func (k *call) survey(ctx context.Context, backends []terminal.Backend) ([]*view, []BackendStatus) {
	views, statuses := k.surveyAll(ctx, backends)
	if len(k.settings.Hide) > 0 {
		k.findDirs(ctx, views...)
		views = slices.DeleteFunc(views, func(v *view) bool {
			return v.checkVisible(ctx) != nil
		})
	}
	return views, statuses
}

// surveyAll is survey with the hidden terminals left in.
func (k *call) surveyAll(ctx context.Context, backends []terminal.Backend) ([]*view, []BackendStatus) {
	infos, statuses := make([][]terminal.Info, len(backends)), make([]BackendStatus, len(backends))
	ctx, cancel := context.WithTimeoutCause(ctx, listLimit, errors.New("it did not answer in time"))
	defer cancel()
	var wg sync.WaitGroup
	for i, b := range backends {
		wg.Go(func() {
			err := k.crowd.ask(ctx, b.Traits().Name, func(ctx context.Context) (err error) {
				infos[i], err = b.List(ctx)
				return err
			})
			statuses[i] = BackendStatus{Name: b.Traits().Name, Available: err == nil || len(infos[i]) > 0, Err: err}
			if err != nil {
				statuses[i].Reason = k.caller.Words.Error(cmp.Or(context.Cause(ctx), err))
			}
		})
	}
	wg.Wait()

	var views []*view
	snapshot := procs.Take(k.System)
	for i, b := range backends {
		found, errs := make([]*view, len(infos[i])), make([]error, len(infos[i]))
		for j := range found {
			v := k.newView(b, infos[i][j].ID)
			v.text.Info = infos[i][j]
			v.inspectIn(snapshot)
			if v.record, errs[j] = k.store.Load(v.id); errs[j] == nil { // otherwise it may have been hidden
				found[j] = v
			}
		}
		if err := cmp.Or(errs...); err != nil {
			statuses[i].Reason = err.Error()
		}
		views = append(views, slices.DeleteFunc(found, func(v *view) bool { return v == nil })...)
	}
	return views, statuses
}

// findDirs learns the shells' working directories, at one go since on macOS that takes a process.
func (k *call) findDirs(ctx context.Context, views ...*view) {
	var pids []int
	for _, v := range views {
		if pid := v.status.Shell.PID; pid != 0 && v.dir == "" {
			pids = append(pids, pid)
		}
	}
	dirs := k.System.Dirs(ctx, pids)
	for _, v := range views {
		v.dir = cmp.Or(v.dir, strings.ToValidUTF8(dirs[v.status.Shell.PID], "\uFFFD"))
	}
}

// names returns all the names by which the terminal can be found.
func (v *view) names() []string {
	if v.record.Label == "" {
		return v.givenNames()
	}
	return append(v.givenNames(), v.record.Label)
}

// givenNames leaves out a name that was taken from a command, so that a hide rule cannot match a word of that.
func (v *view) givenNames() []string {
	names := []string{v.record.Name, v.text.Info.Name}
	return slices.DeleteFunc(append(names, v.text.Info.Aliases...), func(name string) bool { return name == "" })
}

func (v *view) describe(ctx context.Context) Terminal {
	info := v.text.Info
	panes, unknown := v.shown(ctx)
	t := Terminal{
		ID: v.id, Backend: v.traits.Name, State: v.state(), TTY: info.TTY, PID: v.status.Shell.PID,
		WindowIndex: info.WindowIndex, TabIndex: info.TabIndex, Owned: v.record.Owned, Self: slices.ContainsFunc(append(panes, v), (*view).holdsClient),
		LastExitCode: v.lastExitCode(), Capture: info.Capture, Names: v.names(), Tab: info.Tab, Active: info.LastActivity,
	}
	mask := func(text string) string {
		text, secrets := v.redact(text)
		t.Redacted += secrets
		return text
	}
	t.Name, t.Job, t.Cwd = mask(v.name()), mask(v.job()), mask(v.dir)
	for _, tag := range v.record.Tags {
		t.Tags = append(t.Tags, mask(tag))
	}
	t.Env = maps.Clone(v.record.Env)
	for name, value := range t.Env {
		t.Env[name] = strings.TrimPrefix(mask(name+"="+value), name+"=") // some secrets are known by their name
	}
	if t.Active.IsZero() {
		t.Active = v.System.LastOutput(v.status.Job.TTY)
	}
	if !t.Active.IsZero() {
		t.LastActivity = t.Active.UTC().Format(time.RFC3339)
	}
	for _, pane := range panes {
		t.Shows, t.Note = append(t.Shows, pane.id), "It only shows "+pane.traits.Name+"; use the terminals in shows."
	}
	if unknown != nil {
		t.Note = "It cannot be typed into: " + unknown.Error() + "."
	}
	return t
}

func (v *view) name() string { return cmp.Or(v.record.Name, v.record.Label, v.text.Info.Name) }

// job returns the foreground program's command line, masked before it is shortened.
func (v *view) job() string {
	const longest = 200
	switch {
	case v.status.Job.PID == 0:
		return ""
	case v.status.InShell, v.status.Job.IsSubshell():
		return v.status.Job.Program()
	}
	command := procs.Take(v.System).Command(v.status.Job)
	if len(command) > longest {
		command, _ = v.redact(command)
	}
	if len(command) > longest {
		return transcript.Head(command, longest) + "…"
	}
	return command
}
