package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"termpilot/internal/audit"
	"termpilot/internal/home"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

const (
	// startLimit is how long a new shell's rc files may take.
	startLimit = 20 * time.Second
	maxLabel   = 200
	maxTags    = 32
)

// OpenRequest describes a terminal to open. Its zero value opens a default one.
type OpenRequest struct {
	Backend   string
	Cwd       string
	Name      string
	Command   string
	Shell     string
	Env       map[string]string
	Tags      []string
	Profile   string
	Placement string
	Near      string
}

// Open returns a new terminal once its shell is ready and has been given the command, if any.
func (c *Controller) Open(ctx context.Context, r OpenRequest) (Terminal, error) {
	entry := &audit.Entry{Action: "open"}
	return guarded(ctx, c, entry, func(ctx context.Context, k *call) (Terminal, error) {
		v, err := k.open(ctx, r, entry)
		if err != nil {
			return Terminal{}, err
		}
		k.settle(nil)
		if r.Command != "" {
			if err := k.start(ctx, v, r.Command); err != nil {
				return Terminal{}, fmt.Errorf("%s was opened, but entering its command failed: %w", v.id, err)
			}
		}
		k.findDirs(ctx, v)
		t := v.describe(ctx)
		if r.Command == "" && t.State != terminal.Idle {
			t.Note = "Its shell has not reached a prompt; read it to see why."
		}
		return t, nil
	})
}

// start enters a command, and waits only until the shell has taken it.
func (k *call) start(ctx context.Context, v *view, command string) error {
	w := &watch{}
	defer w.close()
	k.entry = &audit.Entry{Action: "run", Terminal: v.id}
	err := k.enter(ctx, w, RunRequest{Terminal: v.id, Command: command})
	if k.settle(err); err != nil {
		return err
	}
	v.record = w.record
	return orTimeUp(poll(ctx, handoverTime, func() (bool, error) {
		_, ended := w.ended()
		v.inspect()
		return !v.status.InShell && !v.status.Job.Forked || ended && v.status.State == terminal.Idle, nil
	}))
}

// open opens a terminal, and writes entry to the audit log as soon as its id is known.
func (k *call) open(ctx context.Context, r OpenRequest, entry *audit.Entry) (*view, error) {
	b, err := k.chooseBackend(ctx, r)
	if err != nil {
		return nil, err
	}
	spec, err := k.specify(ctx, r, b.Traits())
	if err != nil {
		return nil, err
	}
	k.prune(ctx, b)
	info, err := b.Open(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("opening a terminal: %w", err)
	}
	v := k.newView(b, info.ID)
	v.text.Info, entry.Terminal = info, v.id
	if err = k.logAhead(entry); err == nil {
		err = v.adopt(ctx, r, spec)
	}
	if err != nil {
		v.discard(ctx)
		return nil, err
	}
	return v, nil
}

// chooseBackend defaults to that of near, and else to the first that is installed.
func (k *call) chooseBackend(ctx context.Context, r OpenRequest) (terminal.Backend, error) {
	if name := cmp.Or(r.Backend, terminal.BackendOf(r.Near)); name != "" {
		return k.backend(name)
	}
	for _, b := range k.Backends[:len(k.Backends)-1] {
		if b.Traits().Name == scratchBackend {
			return b, nil
		}
		if _, err := b.List(ctx); !errors.Is(err, terminal.ErrNotInstalled) {
			return b, nil
		}
	}
	return k.Backends[len(k.Backends)-1], nil
}

var envNamePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func envName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// specify checks a request against what the backend can honour.
func (k *call) specify(ctx context.Context, r OpenRequest, traits terminal.Traits) (spec terminal.Spec, err error) {
	spec = terminal.Spec{Name: r.Name, Profile: r.Profile, Placement: terminal.Placement(cmp.Or(strings.ToLower(r.Placement), "window"))}
	cannot := func(what string) error {
		return refuse("the %s backend cannot honour %s; nothing was opened. Leave it out, or choose another backend", traits.Name, what)
	}
	relative := spec.Placement != terminal.Window
	switch {
	case relative && !slices.Contains([]terminal.Placement{terminal.Tab, terminal.SplitRight, terminal.SplitDown}, spec.Placement):
		return spec, refuse("placement must be window, tab, split_right or split_down; nothing was opened")
	case relative && !slices.Contains(traits.Placements, spec.Placement):
		return spec, cannot("placement " + string(spec.Placement))
	case relative && r.Near == "":
		return spec, refuse("placement %s needs near, the id of the terminal to open it beside; nothing was opened", spec.Placement)
	case r.Near != "" && len(traits.Placements) == 0:
		return spec, cannot("near")
	case r.Profile != "" && !traits.Profiles:
		return spec, cannot("profile")
	case r.Shell != "" && !traits.Spawns:
		return spec, cannot("shell")
	}
	if err := r.checkText(); err != nil {
		return spec, err
	}
	if r.Near != "" {
		near, err := k.byID(r.Near)
		if err == nil {
			err = near.load(ctx)
		}
		if err == nil && relative {
			err = near.checkOwned()
		}
		if err != nil {
			return spec, err
		}
		if spec.Near = near.id; near.traits.Name != traits.Name {
			return spec, cannot("a near of another backend")
		}
	}
	if r.Shell != "" {
		if spec.Shell, err = terminal.FindProgram(home.Expand(r.Shell)); err != nil {
			return spec, refuse("there is no shell %q; nothing was opened", r.Shell)
		}
	}
	spec.Env = slices.Clone(noPagers)
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		spec.Env = append(slices.DeleteFunc(spec.Env, func(e string) bool { return envName(e) == name }), name+"="+r.Env[name])
	}
	if r.Cwd != "" || traits.Spawns {
		spec.Dir, err = findDir(r.Cwd)
	}
	return spec, err
}

func (r OpenRequest) checkText() error {
	if len(r.Tags) > maxTags {
		return refuse("give at most %d tags; nothing was opened", maxTags)
	}
	for _, label := range append([]string{r.Name, r.Profile}, r.Tags...) {
		if len(label) > maxLabel || strings.ContainsFunc(label, unicode.IsControl) {
			return refuse("a name, profile or tag must be one line of at most %d bytes; nothing was opened", maxLabel)
		}
	}
	all := r.Name + r.Profile + r.Cwd + r.Shell
	for name, value := range r.Env {
		if all += name + value; !envNamePattern.MatchString(name) {
			return refuse("%.40q cannot be the name of an environment variable; nothing was opened", name)
		}
	}
	return cmp.Or(checkText("an argument", all), checkText("command", r.Command))
}

// findDir returns a directory as an absolute path. The default is our own,
// unless that is the root, where GUI clients start their servers.
func findDir(dir string) (string, error) {
	if own, err := os.Getwd(); dir == "" && (err != nil || own == "/") {
		if dir = home.Expand("~"); dir == "~" {
			dir = "/"
		}
	}
	path, err := filepath.Abs(home.Expand(dir))
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.IsDir() {
		return "", refuse("cwd %q does not exist or is not a directory; nothing was opened", dir)
	}
	return path, nil
}

// adopt records a new terminal as ours, and brings its shell to a prompt in the right place.
func (v *view) adopt(ctx context.Context, r OpenRequest, spec terminal.Spec) error {
	err := v.update(func(rec *store.Record) { rec.Owned, rec.Name, rec.Tags, rec.Env = true, r.Name, r.Tags, r.Env })
	if err == nil {
		err = v.awaitStart(ctx)
	}
	if err != nil {
		return err
	}
	if !v.traits.Spawns {
		if err := v.moveIn(ctx, r, spec); err != nil {
			return err
		}
	}
	if v.checkVisible(ctx) != nil {
		return refuse("the person's settings do not allow a terminal of that name or in that directory; none was left open")
	}
	return v.recordHelpers()
}

// recordHelpers notes the subshells that a new shell's rc files have left running. They
// serve its prompt, and are not work that closing the terminal would lose.
func (v *view) recordHelpers() error {
	var groups []int
	jobs, _ := v.backgroundJobs() // with no list, none is excused
	for _, job := range jobs {
		if job.IsSubshell() {
			groups = append(groups, job.Group)
		}
	}
	if groups == nil {
		return nil
	}
	return v.update(func(r *store.Record) { r.Helpers = groups })
}

// awaitStart waits for a new shell's first prompt, or for its rc files to ask a question.
func (v *view) awaitStart(ctx context.Context) error {
	if err := v.look(ctx); err != nil {
		return err
	}
	lastBusy := time.Now()
	err := poll(ctx, min(startLimit, v.maxWait()), func() (bool, error) {
		if v.inspect(); v.status.State == terminal.Running {
			lastBusy = time.Now()
		}
		return v.status.State == terminal.Idle || time.Since(lastBusy) > reactionTime, nil
	})
	if err = orTimeUp(err); err == nil && v.executor() == nil {
		if err = v.look(ctx); err == nil {
			err = orTimeUp(v.lookUntil(ctx, reactionTime, func() bool { return v.text.End > 0 || v.text.Info.Exited }))
		}
	}
	if err == nil && v.text.Info.Exited {
		return errors.New("the new shell ended at once, so no terminal was left open; check the shell and its rc files")
	}
	return err
}

// moveIn has the shell apply the directory and environment that its backend could not.
func (v *view) moveIn(ctx context.Context, r OpenRequest, spec terminal.Spec) error {
	unlock, err := v.lockTyping(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	sh, err := v.foregroundShell(false)
	if err == nil {
		err = v.requireEmptyPrompt(ctx, sh, false)
	}
	if err == nil {
		_, err = v.setUp(ctx, sh, shell.Setup{Dir: spec.Dir, Env: spec.Env})
	}
	if err != nil && (r.Cwd != "" || len(r.Env) > 0) {
		return fmt.Errorf("the new terminal could not be given its cwd or env, and was closed again: %w", err)
	}
	return nil
}

// discard closes a terminal that this call opened, and in which no command has been run.
func (v *view) discard(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	unlock, _ := lockAll(ctx, []*view{v}, true) // with force, it cannot fail
	defer unlock()
	v.log(audit.Entry{Action: "close", Terminal: v.id}, v.close(ctx))
}
