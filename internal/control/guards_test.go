package control_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestAccessModes(t *testing.T) {
	atDesk(t, func(d *desk) {
		theirs, ours := d.theirs("pty", terminal.Spec{}), d.ours(control.OpenRequest{Backend: "pty"})
		d.configure(`access = "own"`)
		theirs.refuses(control.RunRequest{}, `mode is "own"`)
		ours.gives(ours.run("echo ours"), "ours", 0)
		d.configure(`access = "read"`)
		ours.refuses(control.RunRequest{}, `mode is "read"`)
		contains(d, ours.read(control.ReadRequest{}).Text, "ours")
		d.configure(`access = "all"`)
		ours.refuses(control.RunRequest{}, "config.toml, line 1")
		equal(d, "the audit log", d.audited(), "open ok; run refused; run ok echo ours; run refused; run refused")
	})
}

func TestTighterSettingsEndAWait(t *testing.T) {
	for _, settings := range []string{`access = "read"`, `access = "own"`, `hide = ["other"]`} {
		atDesk(t, func(d *desk) {
			a := d.theirs("pty", terminal.Spec{})
			time.AfterFunc(2*time.Second, func() { d.configure(settings) })
			_, err := a.tryRun(control.RunRequest{Command: "sleep 600"})
			fails(d, err, "the call was ended", "had been typed")
		})
	}
}

func TestHiddenTerminalsDoNotExist(t *testing.T) {
	needUsr(t)
	atDesk(t, func(d *desk) {
		d.configure(`hide = ["prod*", "/usr"]`)
		named, moved, client := d.theirs("tmux", terminal.Spec{Name: "prod db"}), d.theirs("pty", terminal.Spec{}), d.theirs("iterm", terminal.Spec{})
		plain := d.theirs("pty", terminal.Spec{})
		client.personTypes("tmux " + named.id + "\r")
		_, err := moved.tryRun(control.RunRequest{Command: "cd /usr/bin; echo classified"})
		fails(d, err, "no such terminal")
		moved.personTypes("cd /\r")

		listing, err := d.core.List(d.Context(), "")
		rig.Must(d, err)
		equal(d, "listed", fmt.Sprint(len(listing.Terminals), listing.Terminals[0].ID), fmt.Sprint(1, plain.id))
		for _, hidden := range []*term{named, moved, client} {
			hidden.refuses(control.RunRequest{}, "no such terminal")
		}
		_, err = d.core.Open(d.Context(), control.OpenRequest{Backend: "pty", Name: "prod web"})
		fails(d, err, "none was left open")
	})
}

func TestTheAgentsOwnTerminalIsLeftAlone(t *testing.T) {
	atDesk(t, func(d *desk) {
		self, client, blind := d.theirs("tmux", terminal.Spec{}), d.theirs("iterm", terminal.Spec{}), d.theirs("iterm", terminal.Spec{})
		d.machine.RunAgentIn(self.screen)
		client.personTypes("tmux " + self.id + "\r")
		blind.personTypes("tmux tmux-elsewhere\r")
		for _, a := range []*term{self, client} {
			equal(d, "self", a.describe().Self, true)
			a.refuses(control.RunRequest{}, "this agent runs in")
			_, err := d.core.Close(d.Context(), control.CloseRequest{Terminal: a.id, Force: true})
			fails(d, err, "this agent runs in")
		}
		blind.refuses(control.RunRequest{}, "cannot be asked")
	})
}

func TestSecretsAreMasked(t *testing.T) {
	secret := "ghp_" + strings.Repeat("Q7ZK4", 8)
	onEachBackend(t, func(a *term) {
		p := a.run("echo token " + secret)
		a.gives(p, "token [REDACTED]", 0)
		equal(a, "redacted", p.Redacted, 1)
		a.personTypes("ask " + secret + "\r")
		a.refuses(control.RunRequest{}, "ask [REDACTED]")
		a.enter("an answer")
		equal(a, "the audit log", a.audited(), "run ok echo token [REDACTED]; run refused echo refused; send ok")
	})
}

func TestBadRequestsTypeNothing(t *testing.T) {
	atDesk(t, func(d *desk) {
		a, ctx := d.theirs("pty", terminal.Spec{}), d.Context()
		only := func(_ any, err error) error { return err }
		run := func(r control.RunRequest) error { return only(a.tryRun(r)) }
		open := func(r control.OpenRequest) error { return only(d.core.Open(ctx, r)) }
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		for want, err := range map[string]error{
			"command is empty":       run(control.RunRequest{Command: " "}),
			"NUL":                    run(control.RunRequest{Command: "a\x00"}),
			"not valid UTF-8":        run(control.RunRequest{Command: "\xff"}),
			"over the limit":         run(control.RunRequest{Command: strings.Repeat("x", 120_001)}),
			"only for a new":         run(control.RunRequest{Command: "ls", Cwd: "/"}),
			"not an RE2":             run(control.RunRequest{Command: "ls", Until: "("}),
			"too complex":            run(control.RunRequest{Command: "ls", Until: strings.Repeat("x{999}", 30)}),
			"must not be negative":   run(control.RunRequest{Command: "ls", WaitSeconds: -1}),
			"must be from 1 to":      run(control.RunRequest{Command: "ls", MaxBytes: -1}),
			"is not an id":           only(d.core.Run(ctx, control.RunRequest{Terminal: "bash", Command: "ls"})),
			"canceled":               only(d.core.Run(cancelled, control.RunRequest{Terminal: a.id, Command: "ls"})),
			"give text, keys":        only(d.core.Send(ctx, control.SendRequest{Terminal: a.id})),
			"Nonesuch":               only(d.core.Send(ctx, control.SendRequest{Terminal: a.id, Text: "x", Keys: []string{"Nonesuch"}})),
			"only one of":            only(d.core.Read(ctx, control.ReadRequest{Terminal: a.id, Screen: true, Skip: 1})),
			"is not a cursor":        only(d.core.Wait(ctx, control.WaitRequest{Terminal: a.id, Since: "1.2.3.4"})),
			"give a pattern":         only(d.core.Search(ctx, control.SearchRequest{MaxMatches: 1})),
			"scope must be":          only(d.core.Close(ctx, control.CloseRequest{Terminal: a.id, Scope: "all"})),
			"can be attached to":     only(d.core.Attach(ctx, "iterm-1", 80, 24)),
			"there is no backend":    open(control.OpenRequest{Backend: "kitty"}),
			"placement must be":      open(control.OpenRequest{Placement: "left"}),
			"needs near":             open(control.OpenRequest{Placement: "tab"}),
			"cannot honour profile":  open(control.OpenRequest{Backend: "pty", Profile: "Dark"}),
			"another backend":        open(control.OpenRequest{Backend: "tmux", Near: a.id}),
			"there is no shell":      open(control.OpenRequest{Backend: "pty", Shell: "nonesuch"}),
			"does not exist":         open(control.OpenRequest{Cwd: "/nonesuch"}),
			"environment variable":   open(control.OpenRequest{Env: map[string]string{"a b": ""}}),
			"one line of at most 20": open(control.OpenRequest{Name: "a\nb"}),
		} {
			fails(d, err, want)
		}
		equal(d, "the screen", a.screen.Text(), "$")
		listing, err := d.core.List(ctx, "")
		rig.Must(d, err)
		equal(d, "terminals", len(listing.Terminals), 1)
	})
}

// The text may be a password that was meant for a program which has just died.
func TestCommandForAnEndedShellIsNotLogged(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.ours(control.OpenRequest{Backend: "pty"})
		a.is(a.run("exit"), control.Exited)
		_, err := a.tryRun(control.RunRequest{Command: "hunter2"})
		fails(d, err, "has ended", "nothing was typed")
		equal(d, "the log", d.audited(), "open ok; run ok exit; run refused")
	})
}

func TestProgramThatIsWokenStillWantsItsSecret(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.is(a.run("secret Password:"), control.Password)
		a.screen.Wake(100 * time.Millisecond)
		a.refuses(control.RunRequest{})
		equal(a, "the log", a.audited(), "run ok secret Password:; run refused")

		a.is(a.wait(control.WaitRequest{WaitSeconds: 1}), control.Password)
		a.screen.Wake(100 * time.Millisecond)
		a.gives(a.enter("hunter2"), "got 7 characters", 0)

		a.is(a.run("secret Password:"), control.Password)
		a.screen.Wake(time.Minute) // it has its secret, and has gone to work
		_, err := a.core.Send(a.Context(), control.SendRequest{Terminal: a.id, Text: "hunter2", Enter: true})
		fails(a, err, "was waiting for a secret, but now secret is running")
	})
}

// The record would have said whether the terminal is hidden.
func TestSearchDoesNotNameATerminalWithADamagedRecord(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.ours(control.OpenRequest{Backend: "tmux"})
		a.run("echo needle")
		rig.Must(d, os.WriteFile(filepath.Join(d.home.Terminals(), a.id+".json"), []byte("{"), 0o600))
		found, err := d.core.Search(d.Context(), control.SearchRequest{Pattern: "needle", MaxMatches: 5})
		rig.Must(d, err)
		equal(d, "matches", len(found.Matches), 0)
		equal(d, "note", found.Note, "")
	})
}

// bash erases its line whenever the hook is asked, so the next call may find it blank.
func TestAgentFinishesItsOwnLineAfterARefusal(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.gives(a.run("true"), "", 0)
		_, err := a.core.Send(a.Context(), control.SendRequest{Terminal: a.id, Text: "echo mi", WaitSeconds: 5})
		rig.Must(a, err)
		for range 3 {
			a.refuses(control.RunRequest{}, "agent's own")
		}
		if p := a.enter("ne"); p.Output != "mine" {
			a.Errorf("got %+v", p)
		}
		if by := a.commands()[0].By; by != "agent" {
			a.Errorf("it was put down to %q", by)
		}
	})
}
