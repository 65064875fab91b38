package control_test

import (
	"context"
	"encoding/json"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/state/config"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/faketerm"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// A desk is a controller on a fake machine, under a fake clock.
type desk struct {
	*testing.T
	machine *faketerm.Machine
	home    home.Home
	core    *control.Controller
}

// atDesk runs test at a new desk.
func atDesk(t *testing.T, test func(*desk)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		dir, err := os.MkdirTemp(rig.ShortTempDir, "tp") // short, so that scripts are written inside it
		rig.Must(t, err)
		defer os.RemoveAll(dir)
		d := &desk{T: t, machine: faketerm.NewMachine(), home: home.At(dir)}
		defer d.machine.Shutdown()
		d.core = d.newCore()
		test(d)
	})
}

// needUsr is for a test that takes a fake shell to /usr, which must be there on the real machine.
func needUsr(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no /usr")
	}
}

// onEachBackend runs test in one of the person's terminals, for each backend that shows a prompt and each way of marking output.
func onEachBackend(t *testing.T, test func(*term)) {
	backends := []string{"pty", "tmux", "iterm"}
	if runtime.GOOS == "windows" { // which has no other
		backends = backends[:1]
	}
	for _, backend := range backends {
		for _, shell := range []string{"bash", "zsh"} {
			t.Run(backend+"/"+shell, func(t *testing.T) {
				atDesk(t, func(d *desk) { test(d.theirs(backend, terminal.Spec{Shell: shell})) })
			})
		}
	}
}

// newCore returns a controller that shares only files with the others, as another process would.
func (d *desk) newCore() *control.Controller {
	m := d.machine
	return control.New(control.Options{
		Home: d.home, Ceiling: config.Full, System: m, Multiplexer: m.Backend("tmux").(terminal.Multiplexer),
		Backends: []terminal.Backend{m.Backend("iterm"), m.Backend("pty"), m.Backend("tmux"), m.Backend("vscode")},
	})
}

func (d *desk) configure(toml string) {
	rig.Must(d, os.WriteFile(d.home.ConfigFile(), []byte(toml), 0o600))
}

// audited returns the audit log's lines, each as "ACTION OUTCOME INPUT".
func (d *desk) audited() string {
	data, err := os.ReadFile(d.home.AuditFile())
	rig.Must(d, err)
	var lines []string
	for line := range strings.Lines(string(data)) {
		var e struct{ Action, Outcome, Input string }
		rig.Must(d, json.Unmarshal([]byte(line), &e))
		lines = append(lines, strings.TrimSpace(e.Action+" "+e.Outcome+" "+e.Input))
	}
	return strings.Join(lines, "; ")
}

// A term is one terminal at a desk.
type term struct {
	*desk
	screen *faketerm.Terminal
	id     string
}

// theirs opens a terminal as the person would, and lets it reach its prompt.
func (d *desk) theirs(backend string, spec terminal.Spec) *term {
	screen := d.machine.Open(backend, spec)
	time.Sleep(time.Second)
	return &term{d, screen, screen.ID()}
}

// ours opens a terminal through the controller.
func (d *desk) ours(r control.OpenRequest) *term {
	d.Helper()
	opened, err := d.core.Open(d.Context(), r)
	rig.Must(d, err)
	return &term{d, d.machine.Terminal(opened.ID), opened.ID}
}

// personTypes presses keys, and lets them take effect.
func (t *term) personTypes(keys string) {
	t.screen.Type(keys)
	time.Sleep(time.Second)
}

const longEnough = 30 // seconds, for any wait that is meant to end early

func (t *term) tryRun(r control.RunRequest) (control.Progress, error) {
	if r.Terminal = t.id; r.WaitSeconds == 0 {
		r.WaitSeconds = longEnough
	}
	return t.core.Run(t.Context(), r)
}

func (t *term) runWith(r control.RunRequest) control.Progress {
	t.Helper()
	p, err := t.tryRun(r)
	rig.Must(t, err)
	return p
}

func (t *term) run(command string) control.Progress {
	t.Helper()
	return t.runWith(control.RunRequest{Command: command})
}

// start runs a command that is to outlast its call.
func (t *term) start(command string) control.Progress {
	t.Helper()
	return t.is(t.runWith(control.RunRequest{Command: command, WaitSeconds: 1}), control.Running)
}

// refuses checks that a command is refused with a message that holds each of parts, and does not run.
func (t *term) refuses(r control.RunRequest, parts ...string) {
	t.Helper()
	r.Command = "echo refused"
	_, err := t.tryRun(r)
	fails(t, err, parts...)
	if strings.Contains(t.screen.Text(), r.Command) {
		t.Errorf("the command was typed:\n%s", t.screen.Text())
	}
}

func (t *term) wait(r control.WaitRequest) control.Progress {
	t.Helper()
	if r.Terminal = t.id; r.WaitSeconds == 0 {
		r.WaitSeconds = longEnough
	}
	p, err := t.core.Wait(t.Context(), r)
	rig.Must(t, err)
	return p
}

// enter sends a line.
func (t *term) enter(text string) control.Progress {
	t.Helper()
	p, err := t.core.Send(t.Context(), control.SendRequest{Terminal: t.id, Text: text, Enter: true, WaitSeconds: 5})
	rig.Must(t, err)
	return p
}

func (t *term) read(r control.ReadRequest) control.Reading {
	t.Helper()
	r.Terminal = t.id
	reading, err := t.core.Read(t.Context(), r)
	rig.Must(t, err)
	return reading
}

func (t *term) describe() control.Terminal {
	t.Helper()
	described, _, err := t.core.Describe(t.Context(), t.id, control.DefaultBytes)
	rig.Must(t, err)
	return described
}

func (t *term) stop(upTo control.Escalation) control.Stopped {
	t.Helper()
	stopped, err := t.core.Stop(t.Context(), control.StopRequest{Terminal: t.id, WaitSeconds: 3, UpTo: upTo})
	rig.Must(t, err)
	return stopped
}

func (t *term) is(p control.Progress, want control.Status) control.Progress {
	t.Helper()
	if p.Status != want {
		t.Fatalf("got %+v, want the status %s. The screen:\n%s", p, want, t.screen.Text())
	}
	return p
}

// gives checks that a command is done, with an output and an exit code.
func (t *term) gives(p control.Progress, output string, code int) {
	t.Helper()
	if t.is(p, control.Done); p.Output != output || p.ExitCode == nil || *p.ExitCode != code {
		t.Fatalf("got %+v, want %q and %d. The screen:\n%s", p, output, code, t.screen.Text())
	}
}

// endsWithoutCode checks that a wait ended with a status, and guessed no exit code.
func (t *term) endsWithoutCode(p control.Progress, want control.Status) {
	t.Helper()
	if t.is(p, want); p.ExitCode != nil {
		t.Errorf("got the exit code %d, which nothing reported", *p.ExitCode)
	}
}

// failNextSend makes the next Send that holds text fail with err, after it has arrived or instead of arriving.
func (d *desk) failNextSend(text string, arrives bool, err error) {
	hook := &d.machine.BeforeCall
	if arrives {
		hook = &d.machine.AfterCall
	}
	*hook = func(_ context.Context, call faketerm.Call) error {
		if !strings.Contains(call.Keys, text) {
			return nil
		}
		*hook = nil
		return err
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, where one with %q was expected", parts)
	}
	contains(t, err.Error(), parts...)
}
