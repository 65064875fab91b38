// Package doctor proves an installation by using it. It touches only the terminals that it opens.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"termpilot/internal/backend/rpc"
	"termpilot/internal/cli/clients"
	"termpilot/internal/control"
	"termpilot/internal/state/config"
	"termpilot/terminal"
)

// An Outcome is how a check went.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "ok"
	Failed  Outcome = "FAIL"
	Skipped Outcome = "skip"
	Warned  Outcome = "warn" // it works, but with a drawback
)

// A Check is one step. Its detail never holds a terminal's text.
type Check struct {
	Subject    string  `json:"subject"`
	Step       string  `json:"step"`
	Outcome    Outcome `json:"outcome"`
	DurationMS int64   `json:"duration_ms"`
	Detail     string  `json:"detail,omitempty"`
}

func (c Check) String() string {
	return strings.TrimSpace(fmt.Sprintf("%-15s %-4s  %-9s %5d ms  %s", c.Subject, c.Outcome, c.Step, c.DurationMS, c.Detail))
}

// A Report is the outcome of every check. It holds no terminal's text, so it can go in a bug report.
type Report struct {
	OK       bool    `json:"ok"`
	Version  string  `json:"version"`
	Platform string  `json:"platform"`
	Checks   []Check `json:"checks"`
}

type exam struct {
	core   *control.Controller
	report Report
	tell   func(Check)
}

// A detailer is a backend that has more to tell than whether it works.
type detailer interface {
	// Detail describes the backend's condition in a phrase.
	Detail(ctx context.Context) string
}

// A skip is the reason that a check does not apply.
type skip struct{ error }

// A warning is a drawback that fails no check.
type warning struct{ error }

// Examine runs every check, and passes each to tell as it ends.
func Examine(ctx context.Context, core *control.Controller, version string, tell func(Check)) Report {
	e := &exam{core: core, tell: tell, report: Report{OK: true, Version: version, Platform: runtime.GOOS + "/" + runtime.GOARCH}}
	var settings config.Settings
	if e.step("settings", "read", func() (_ string, err error) {
		settings, err = core.Settings()
		return fmt.Sprintf("access is %s (%s)", settings.Access, core.Options().Home.ConfigFile()), err
	}) {
		for _, b := range core.Options().Backends {
			e.backend(ctx, b, settings.Access)
			e.setUp(b)
		}
	}
	for _, c := range clients.All {
		e.client(ctx, c)
	}
	return e.report
}

// step runs one check, and reports whether it passed, with or without a warning.
func (e *exam) step(subject, step string, try func() (detail string, err error)) bool {
	began := time.Now()
	detail, err := try()
	c := Check{Subject: subject, Step: step, Outcome: Passed, DurationMS: time.Since(began).Milliseconds(), Detail: detail}
	if err != nil {
		switch c.Detail = err.Error(); {
		case errors.As(err, &skip{}):
			c.Outcome = Skipped
		case errors.As(err, &warning{}):
			c.Outcome = Warned
		default:
			c.Outcome, e.report.OK = Failed, false
		}
	}
	e.report.Checks = append(e.report.Checks, c)
	e.tell(c)
	return c.Outcome == Passed || c.Outcome == Warned
}

func (e *exam) backend(ctx context.Context, b terminal.Backend, access config.Access) {
	name := b.Traits().Name
	skipOpen := func(why error) { e.step(name, "open", func() (string, error) { return "", skip{why} }) }
	switch {
	case !e.step(name, "list", func() (string, error) { return e.list(ctx, b, access) }):
	case access < config.Own:
		skipOpen(fmt.Errorf("the access mode is %s", access))
	case name == terminal.WrapperBackend && access == config.Own:
		skipOpen(errors.New("the access mode is own, and these terminals are the person's"))
	default:
		e.terminal(ctx, name, b)
		e.moreOfBackend(ctx, b)
	}
}

// openNew opens a terminal as an agent would. Call done after closing it.
func (e *exam) openNew(ctx context.Context, b terminal.Backend) (id string, done func(), err error) {
	t, err := e.core.Open(ctx, control.OpenRequest{Backend: b.Traits().Name, Name: "termpilot doctor"})
	return t.ID, func() {}, err
}

// terminal opens a terminal, uses it and closes it. name is the subject of those checks.
func (e *exam) terminal(ctx context.Context, name string, b terminal.Backend) {
	var (
		id   string
		done func()
	)
	if !e.step(name, "open", func() (_ string, err error) {
		id, done, err = e.open(ctx, b)
		return id, err
	}) {
		return
	}
	defer done()
	if e.step(name, "type", func() (string, error) { return "", e.run(ctx, id) }) &&
		e.step(name, "read", func() (string, error) { return "", e.read(ctx, id) }) {
		e.moreOfTerminal(ctx, name, b, id)
		e.step(name, "interrupt", func() (string, error) { return "", e.interrupt(ctx, id) })
	}
	e.step(name, "close", func() (string, error) {
		_, err := e.core.Close(context.WithoutCancel(ctx), control.CloseRequest{Terminal: id, Force: true})
		return "", err
	})
}

func (e *exam) list(ctx context.Context, b terminal.Backend, access config.Access) (string, error) {
	if access == config.Off {
		return "", skip{errors.New("the access mode is off")}
	}
	listing, err := e.core.List(ctx, b.Traits().Name)
	if err != nil {
		return "", err
	}
	if err = listing.Backends[0].Err; errors.Is(err, terminal.ErrNotInstalled) {
		return "", skip{err}
	} else if errors.Is(err, rpc.ErrVersion) { // a process from another release does not keep new terminals from working
		return "", warning{err}
	} else if err != nil && !terminal.Absent(err) {
		return "", err
	}
	detail := fmt.Sprint(len(listing.Terminals), " terminals")
	if more, ok := b.(detailer); ok {
		detail += "; " + more.Detail(ctx)
	}
	return detail, nil
}

// greeting is what greetCommand prints. The command joins it from two parts, so that its echo cannot pass for its output.
const greeting = "termpilot works"

func (e *exam) run(ctx context.Context, id string) error {
	p, err := e.core.Run(ctx, control.RunRequest{Terminal: id, Command: greetCommand, WaitSeconds: 10})
	if err == nil && (p.ExitCode == nil || *p.ExitCode != 0 || p.Output != greeting) {
		return fmt.Errorf("a command gave status %s and %d bytes, not its own output and code 0; "+
			"look at what your shell's hooks print", p.Status, len(p.Output))
	}
	return err
}

func (e *exam) read(ctx context.Context, id string) error {
	r, err := e.core.Read(ctx, control.ReadRequest{Terminal: id, Lines: 50})
	if err == nil && !strings.Contains(r.Text+"\n", "\n"+greeting+"\n") {
		return errors.New("the command's output is not in the terminal's text")
	}
	return err
}

func (e *exam) interrupt(ctx context.Context, id string) error {
	p, err := e.core.Run(ctx, control.RunRequest{Terminal: id, Command: sleepCommand, Until: "^begun$", WaitSeconds: 10})
	if err != nil {
		return err
	}
	s, err := e.core.Stop(ctx, control.StopRequest{Terminal: id, WaitSeconds: 5})
	if err == nil && (p.Status != control.Matched || !s.Stopped || s.Method != "ctrl-c") {
		return fmt.Errorf("Ctrl-C did not end a sleep: its status was %s, and the stop's method %s", p.Status, s.Method)
	}
	return err
}
