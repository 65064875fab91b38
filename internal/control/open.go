package control

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"unicode"

	"termpilot/internal/policy"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/lifecycle"
	"termpilot/internal/session/run"
	"termpilot/internal/session/seen"
	"termpilot/terminal"
)

const maxTags = 32

// OpenRequest describes a terminal to open. Its zero value opens a default one.
type OpenRequest = lifecycle.Request

// Open returns a new terminal once its shell is ready and has been given the command, if any.
func (c *Controller) Open(ctx context.Context, r OpenRequest) (Terminal, error) {
	return acting(ctx, c, "open", "", func(ctx context.Context, cl *call) (Terminal, error) {
		s, err := cl.open(ctx, r, cl.action)
		if err != nil {
			return Terminal{}, err
		}
		if r.Command != "" {
			started, err := cl.start(ctx, s.ID, r.Command)
			if err != nil {
				return Terminal{}, problem.Wrap("%s was opened, but entering its command failed: %w", problem.ID(s.ID), err)
			}
			s = started
		}
		t := cl.describe(ctx, s)[0]
		if s.Info().AppNotAsked {
			if listed := cl.guard.AsListed(ctx, s); listed != nil {
				t.WindowIndex, t.TabIndex, t.Tab = listed.Info().WindowIndex, listed.Info().TabIndex, listed.Info().Tab
			}
		}
		seen.Mark(s)
		if r.Command == "" && t.State != terminal.Idle {
			t.Note = WithMaskedNote("Its shell has not reached a prompt; read it to see why.", t.Redacted)
		}
		return t, nil
	})
}

// open opens a terminal, and writes action to the audit log as soon as the terminal's id is known.
func (cl *call) open(ctx context.Context, r OpenRequest, action *policy.Action) (*session.Session, error) {
	backend, spec, err := cl.planOpen(ctx, r)
	if err != nil {
		return nil, withEffect(err, problem.NothingOpened)
	}
	s, err := lifecycle.Open(ctx, cl.terminals, backend, spec)
	if err != nil {
		return nil, err
	}
	action.Entry.Terminal = s.ID
	if err = action.WriteAhead(); err == nil {
		err = lifecycle.Adopt(ctx, s, r, spec)
	}
	if err == nil && cl.guard.CheckVisible(ctx, s) != nil {
		err = problem.New(problem.Forbidden, "the person's settings do not allow a terminal of that name or in that directory").
			With(problem.NoneLeftOpen)
	}
	if err != nil {
		cl.discard(ctx, s)
		return nil, err
	}
	return s, nil
}

func (cl *call) planOpen(ctx context.Context, r OpenRequest) (backend terminal.Backend, spec terminal.Spec, err error) {
	if err := cmp.Or(checkOpenText(r), cl.checkCommandUnmasked(r.Command)); err != nil {
		return nil, spec, err
	}
	if backend, err = lifecycle.ChooseBackend(ctx, cl.terminals, r); err != nil {
		return nil, spec, err
	}
	if spec, err = lifecycle.BuildSpec(r, backend.Traits()); err != nil || r.Near == "" {
		return backend, spec, err
	}
	near, err := cl.guard.FindID(ctx, r.Near)
	if err == nil && spec.Placement != terminal.Window { // a tab or a split changes near's window
		err = cl.guard.CheckMayChange(near)
	}
	return backend, spec, err
}

var envName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func checkOpenText(r OpenRequest) error {
	if len(r.Tags) > maxTags {
		return invalid("give at most %d tags", maxTags)
	}
	for _, label := range append([]string{r.Name, r.Profile}, r.Tags...) {
		if len(label) > session.MaxLabel || strings.ContainsFunc(label, unicode.IsControl) {
			return invalid("a name, profile or tag must be one line of at most %d bytes", session.MaxLabel)
		}
	}
	all := r.Name + r.Profile + r.Cwd + r.Shell
	for name, value := range r.Env {
		if !envName.MatchString(name) {
			return invalid("%.40q cannot be the name of an environment variable", name)
		}
		all += name + value
	}
	return cmp.Or(checkText("an argument", all), checkText("command", r.Command))
}

// start enters a command in a new terminal, as an action of its own, and waits only until the shell has taken it.
func (cl *call) start(ctx context.Context, id, command string) (*session.Session, error) {
	cl.action = cl.newAction("run", id)
	watch, err := cl.typeCommand(ctx, id, run.Command{Text: command, IsUnwaited: true})
	if err != nil {
		return nil, err
	}
	return watch.Session, watch.AwaitStart(ctx)
}

// discard closes a terminal that this call opened, and in which no command has been run.
func (cl *call) discard(ctx context.Context, s *session.Session) {
	ctx = context.WithoutCancel(ctx)
	keyboards, _ := lifecycle.LockToClose(ctx, true, s) // with force, it cannot fail
	defer keyboards.Unlock()
	cl.newAction("close", s.ID).Finish(lifecycle.Close(ctx, keyboards[0]), session.NotTyped)
}
