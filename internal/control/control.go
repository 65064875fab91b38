// Package control has one method for each thing that a caller can ask of termpilot, for all front ends and all backends.
//
// Each method checks its arguments, gets its terminal from a [policy.Guard], acts on that
// through package session, and words its notes in the front end's vocabulary. [Controller.Run]
// is a good one to read first, and docs/design.md has a diagram of it.
package control

import (
	"context"
	"slices"
	"time"

	"termpilot/internal/policy"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/state/config"
	"termpilot/internal/state/home"
	"termpilot/internal/state/sweep"
	"termpilot/procs"
	"termpilot/terminal"
)

// Options configure a [Controller].
type Options struct {
	Home     home.Home
	Backends []terminal.Backend // in the order that they are listed
	// Multiplexer lets the safety checks see which panes its clients show, whether or not it is among Backends.
	Multiplexer terminal.Multiplexer
	// Unserved are backends that are left out, but that the safety checks may still have to ask.
	Unserved []terminal.Backend
	Ceiling  config.Access // the most access that the settings can give
	System   procs.System  // nil for [procs.FromEnvironment]
}

// A Controller is safe for concurrent use, and shares terminals safely with
// those in other processes that have the same home.
type Controller struct {
	options  Options
	sessions *session.Manager
	policy   *policy.Policy
}

// New returns a controller. It touches no file and no backend.
func New(o Options) *Controller {
	if o.System == nil {
		o.System = procs.FromEnvironment()
	}
	sessions := session.NewManager(o.Home, o.Backends, o.System)
	return &Controller{o, sessions, &policy.Policy{
		Home: o.Home, Ceiling: o.Ceiling, Sessions: sessions, System: o.System, Multiplexer: o.Multiplexer, Unserved: o.Unserved,
		Sweeper: sweep.New(o.Home, o.System, slices.Concat(o.Backends, o.Unserved)),
	}}
}

// Sweep clears away what shells and processes that have ended have left in termpilot's files. Every call of an agent's does so too.
func (c *Controller) Sweep() { c.policy.Sweeper.Sweep() }

// Options returns what the controller was made with.
func (c *Controller) Options() Options { return c.options }

// Settings returns the settings in force at this moment. With an error, they allow nothing.
func (c *Controller) Settings() (config.Settings, error) { return c.policy.Settings() }

// A Caller is who a call is for.
type Caller struct {
	Name string // for the audit log
	// IsCommandLine is set for a termpilot command. All of those count as one caller, and each server as another.
	IsCommandLine bool
	// Words is how errors and notes are to name tools, arguments and terminals.
	Words problem.Vocabulary
	// Progress, if set, is told about once a second how a wait is going.
	Progress func(waited time.Duration, message string)
}

type callerKey struct{}

// WithCaller returns a context whose calls are made for caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func callerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}
