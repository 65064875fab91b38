//go:build unix

package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/shell/journal"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
)

// Orders of events that a busy machine brings about now and then, and these tests every time.

// meddling is a backend that lets other things happen between the core's steps.
type meddling struct {
	terminal.Backend
	afterRead, beforeSend, afterSend func()
}

func (m meddling) Read(ctx context.Context, id string, span terminal.Span) (terminal.Text, error) {
	if m.afterRead != nil {
		defer m.afterRead()
	}
	return m.Backend.Read(ctx, id, span)
}

func (m meddling) Send(ctx context.Context, id string, in terminal.Input) error {
	if m.beforeSend != nil {
		m.beforeSend()
	}
	if m.afterSend != nil {
		defer m.afterSend()
	}
	return m.Backend.Send(ctx, id, in)
}

// through returns a core that reaches the terminal through m.
func (t *term) through(m meddling) *control.Controller {
	adopt(t.T, t.Sandbox)
	m.Backend = t.direct()
	return t.core(m, procs.Native{})
}

func TestEarlierCommandEndsDuringTheLook(t *testing.T) {
	const count = "echo $((++n))"
	a := newDesk(t, "pty", "bash").theirs()
	a.runs(count, "1", 0)
	a.is(a.run("until [ -e go ]; do sleep 0.01; done; "+count, args{"wait_seconds": 0}), control.Running)

	core := a.through(meddling{afterRead: sync.OnceFunc(func() {
		a.Write("go", "")
		a.shows("\n2\n")
		a.await(terminal.Idle)
	})})
	p, err := core.Run(t.Context(), control.RunRequest{Terminal: a.id, Command: count, WaitSeconds: rig.Patience.Seconds()})
	rig.Must(t, err)
	a.gives(p, "3", 0)
}

func TestPersonPressesEnterAfterTheLook(t *testing.T) {
	for _, c := range []struct{ shell, typed, effect, refusal string }{
		{"bash", "echo 'open", "\n>", "half-typed"},
		{"zsh", "echo 'open", "\nquote>", "half-typed"},
		{"dash", "echo 'open", "\n>", "half-typed"},
		{"bash", "echo begun; cat", "\nbegun", "busy"},
		{"zsh", "echo begun; cat", "\nbegun", "busy"},
	} {
		t.Run(c.shell+"/"+c.refusal, func(t *testing.T) {
			a := newDesk(t, "pty", c.shell).theirs()
			a.press(c.typed)
			a.shows(c.typed)
			core := a.through(meddling{beforeSend: sync.OnceFunc(func() {
				a.press("\r")
				a.shows(c.effect)
			})})
			_, err := core.Run(t.Context(), control.RunRequest{Terminal: a.id, Command: "date"})
			contains(t, fmt.Sprint(err), c.refusal)
			rig.Eventually(t, func() string { return rig.Unless(!strings.Contains(a.read().Text, ","), "the probe was left") })
			lacks(t, a.read().Text, "date", a.State)
		})
	}
}

func TestCommandThatTheShellHasYetToTakeIsNotDone(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	a.atRest()
	thaw := a.freeze(a.describe().PID)
	a.send(args{"text": "echo late", "enter": true, "force": true, "wait_seconds": 0})
	a.is(a.wait(args{"wait_seconds": 0.3}), control.Running)
	thaw()
	contains(t, a.is(a.wait(), control.Done).Output, "late")
}

func TestRequestThatGetsNoAnswerNeverRuns(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "dash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			a := newDesk(t, "pty", shell).theirs()
			a.runs("true", "", 0)
			thaw := a.freeze(a.describe().PID)
			contains(t, a.Refused("run_command", a.with(args{"command": "echo >late", "assume_shell": true})), "othing was")
			thaw()
			a.press("echo aw''ake\r") // the shell reads this after the key for the request
			a.shows("awake")
			a.await(terminal.Idle)
			a.runs("test -e late", "", 1)
		})
	}
}

func TestKeyForAWithdrawnRequestIsNotTakenForTyping(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			a := newDesk(t, "pty", shell).theirs()
			a.runs("true", "", 0)
			thaw := a.freeze(a.describe().PID)
			a.press(journal.Key)
			core := a.through(meddling{afterSend: sync.OnceFunc(thaw)})
			p, err := core.Run(t.Context(), control.RunRequest{Terminal: a.id, Command: "echo hi", WaitSeconds: rig.Patience.Seconds()})
			rig.Must(t, err)
			a.gives(p, "hi", 0)
		})
	}
}

func TestStopWaitsForTheShellToNotice(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	a.start("sleep 600")
	a.awaitJob("sleep 600")
	thaw, began := a.freeze(a.describe().PID), time.Now()
	equal(t, "stopped", a.stop(args{"wait_seconds": 2}).Stopped, true)
	equal(t, "it waited out its time", time.Since(began) >= 2*time.Second, true)
	thaw()
	equal(t, "exit code", exitCode(a.wait()), 130)
}

// Programs take an Enter that comes with other keys for part of a paste.
func TestEnterFollowsTextAfterAPause(t *testing.T) {
	a := newDesk(t, "pty", "bash").theirs()
	a.is(a.run("stty -icanon; cat"), control.Waiting)
	var writes []time.Time
	core := a.through(meddling{beforeSend: func() { writes = append(writes, time.Now()) }})
	for _, text := range []string{"hello", "a\nb\nc"} {
		writes = nil
		_, err := core.Send(t.Context(), control.SendRequest{Terminal: a.id, Text: text, Enter: true, NoResult: true})
		rig.Must(t, err)
		equal(t, "writes", len(writes), 2)
		equal(t, "there was a pause", writes[1].Sub(writes[0]) > 120*time.Millisecond, true)
	}
}
