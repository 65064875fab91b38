// Package policy applies the person's safeguards: the access mode, the rules that hide terminals, what
// the person has shared, the rule that an agent never acts on the terminal that it runs in, and the audit log.
//
// Each call is admitted by [Policy.Admit], which returns its [Guard]. The guard
// is how the call finds terminals, so it only ever meets those that it may use.
// A check that cannot get its evidence refuses.
package policy

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"termpilot/internal/policy/audit"
	"termpilot/internal/poll"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/state/config"
	"termpilot/internal/state/home"
	"termpilot/internal/state/sweep"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	// settingsInterval is how often a call in flight rereads the settings.
	settingsInterval = 200 * time.Millisecond
	// overrun is how long past max_wait_seconds a call may take to wind up.
	overrun = 8 * time.Second
)

// A Policy is safe for concurrent use. Set its fields before the first call.
type Policy struct {
	Home     home.Home
	Ceiling  config.Access // the most access that the settings can give
	Sessions *session.Manager
	System   procs.System
	// Sweeper runs before each call, even one that is refused, so that no secret outlasts its shell.
	Sweeper *sweep.Sweeper
	// Multiplexer, if set, tells which panes its clients show, whether or not it is among the backends.
	Multiplexer terminal.Multiplexer
	// Unserved are the backends that this process leaves out. A terminal that it serves may still show one of theirs, or run in one.
	Unserved []terminal.Backend

	lineage atomic.Pointer[[]procs.Process] // see [Policy.ancestors]
}

// Settings returns the settings in force at this moment. With an error, they allow nothing.
func (p *Policy) Settings() (config.Settings, error) {
	s, err := config.Load(p.Home.ConfigFile())
	if err != nil {
		return s, problem.New(problem.Forbidden, "all calls are refused until the person mends the settings: %w", err)
	}
	s.Access = min(s.Access, p.Ceiling)
	return s, nil
}

// A Guard applies the settings to one call, as they were when it began. It is not safe for concurrent use.
type Guard struct {
	policy   *Policy
	settings config.Settings
	need     config.Access
	call     *session.Call
	isPerson bool // the person acts for themselves, so that every terminal is visible

	survey survey
	using  sync.Map // the person's choice for each terminal that the call has loaded, as it was then, by id
}

// Admit starts a call that needs an access mode, or refuses it. need is [config.Read] for a
// call that only reads, and [config.Own] for one that acts. End the call with [Guard.End].
func (p *Policy) Admit(need config.Access) (*Guard, error) {
	p.Sweeper.Sweep()
	settings, err := p.Settings()
	switch {
	case err != nil:
		return nil, err
	case settings.Access < need && need == config.Read:
		return nil, errAccess(settings.Access)
	case settings.Access < need:
		return nil, errAccess(settings.Access).With(problem.NothingChanged)
	}
	if need > config.Read {
		if err := p.log().Check(); err != nil {
			return nil, problem.New(problem.Forbidden, "%w", err).With(problem.NothingDone)
		}
	}
	return &Guard{policy: p, settings: settings, need: need, call: p.Sessions.Begin(settings, hidesDir(settings.Hide))}, nil
}

// AdmitPerson starts a call in which the person acts for themselves, so that neither the access mode nor hiding applies.
func (p *Policy) AdmitPerson() *Guard {
	settings := config.Settings{Access: config.Full}
	return &Guard{policy: p, settings: settings, isPerson: true, call: p.Sessions.Begin(settings, hidesDir(settings.Hide))}
}

func errAccess(mode config.Access) *problem.Error {
	return problem.New(problem.Forbidden, "refused: termpilot's access mode is %q, which only the person should change", mode)
}

func (p *Policy) log() audit.Log { return audit.Log{Path: p.Home.AuditFile()} }

// End ends the call.
func (g *Guard) End() { g.call.End() }

// Settings returns the settings that held when the call began.
func (g *Guard) Settings() config.Settings { return g.settings }

// Call returns the call's side of package session.
func (g *Guard) Call() *session.Call { return g.call }

// Supervise returns a context that ends if the call runs for too long, or if the person tightens the settings or withdraws its terminal.
// Its [context.Cause] then says which. Call stop when the call is over.
func (g *Guard) Supervise(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancelTimer := context.WithTimeoutCause(ctx, g.settings.MaxWait()+overrun,
		errors.New("the call ran out of time; read the terminal to see how far it got"))
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for poll.Sleep(ctx, settingsInterval) == nil {
			if err := g.checkNotTightened(); err != nil {
				cancel(problem.Wrap("the call was ended, though any command that it typed runs on: %w", err))
			}
		}
	}()
	return ctx, func() {
		cancel(nil)
		cancelTimer()
	}
}

func (g *Guard) checkNotTightened() error {
	was := g.settings
	now, err := g.policy.Settings()
	hidesMore := slices.ContainsFunc(now.Hide, func(rule string) bool { return !slices.Contains(was.Hide, rule) })
	switch {
	case err != nil:
		return err
	case now.Access < g.need:
		return errAccess(now.Access)
	case now.Access < was.Access && g.need > config.Read:
		return problem.New(problem.Failed, "the access mode became %q", now.Access).Then(problem.Wait)
	case hidesMore || now.OnlyShared && !was.OnlyShared || now.Redact && !was.Redact:
		return problem.New(problem.Failed, "the settings changed").Then(problem.Wait)
	}
	return g.checkStillShared()
}
