package control_test

import (
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// another returns the same terminal, as another caller has it.
func (t *term) another() *term {
	d := *t.desk
	d.core = d.newCore()
	return &term{&d, t.screen, t.id}
}

func TestWaitIsForTheCallersOwnCommand(t *testing.T) {
	for name, ask := range map[string]func(control.Progress) control.WaitRequest{
		"by its cursor": func(p control.Progress) control.WaitRequest { return control.WaitRequest{Since: p.Cursor} },
		"by its id":     func(p control.Progress) control.WaitRequest { return control.WaitRequest{Command: p.CommandID} },
		"by nothing":    func(control.Progress) control.WaitRequest { return control.WaitRequest{} },
	} {
		t.Run(name, func(t *testing.T) {
			onEachBackend(t, func(a *term) {
				for _, later := range []*term{a.another(), a} {
					started := a.start("sleep 2; echo A; false")
					time.Sleep(3 * time.Second)
					later.gives(later.run("echo B"), "B", 0)
					a.personTypes("echo C; sleep 4\r")

					p := a.wait(ask(started))
					a.gives(p, "A", 1)
					equal(a, "the command", p.CommandID, started.CommandID)
					equal(a, "its tenths of a second", (*p.DurationMS+50)/100, 20)
					contains(a, a.read(control.ReadRequest{Since: p.Cursor}).Text, "\nB\n", "\nC")
					a.gives(a.wait(control.WaitRequest{}), "", 0) // what is left of the person's
				}
			})
		})
	}
}

func TestWaitForAnEarlierCommandBehindSSH(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.run("ssh far")
		started := a.runWith(control.RunRequest{Command: "sleep 2; echo A; (exit 3)", AssumeShell: true, WaitSeconds: 1})
		time.Sleep(3 * time.Second)
		a.runWith(control.RunRequest{Command: "seq 200", AssumeShell: true})
		p := a.wait(control.WaitRequest{Since: started.Cursor})
		a.gives(p, "A", 3)
		equal(a, "a duration, which nothing measured", p.DurationMS, nil)
	})
}

func TestWaitForThePersonsEarlierCommand(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.run("true")
		idle := a.read(control.ReadRequest{}).Cursor
		a.personTypes("echo one; sleep 2; echo two; (exit 5)\r")
		midway := a.read(control.ReadRequest{}).Cursor
		time.Sleep(2 * time.Second)
		a.personTypes("echo three\r")

		p := a.wait(control.WaitRequest{Since: midway})
		a.gives(p, "two", 5)
		a.gives(a.wait(control.WaitRequest{Command: p.CommandID}), "one\ntwo", 5)
		a.gives(a.wait(control.WaitRequest{Command: " Last "}), "three", 0)

		both := a.wait(control.WaitRequest{Since: idle})
		a.endsWithoutCode(both, control.Done)
		contains(a, both.Output, "two", "three")

		_, err := a.core.Wait(a.Context(), control.WaitRequest{Terminal: a.id, Command: "nonesuch"})
		fails(a, err, `no command "nonesuch"`)
	})
}

func TestInputHidesAnEarlierExitCode(t *testing.T) {
	onEachBackend(t, func(a *term) {
		for _, earlier := range []func(){func() { a.run("true") }, func() { a.personTypes("true\r") }} {
			earlier()
			_, err := a.core.Send(a.Context(), control.SendRequest{Terminal: a.id, Text: "false", WaitSeconds: 1})
			rig.Must(a, err)
			p := a.wait(control.WaitRequest{})
			a.endsWithoutCode(p, control.Done)
			contains(a, p.Note, "has not been entered")
			a.gives(a.enter(""), "", 1)
		}
	})
}

func TestNothingIsMissedBetweenTwoWaits(t *testing.T) {
	const crash = "sleep 3; echo panic; (exit 2)"
	for name, begin := range map[string]func(*term){
		"the person's command":   func(b *term) { b.personTypes(crash + "\r") },
		"an agent's":             func(b *term) { b.another().start(crash) },
		"one that starts later":  func(b *term) { time.AfterFunc(2*time.Second, func() { b.screen.Type(crash + "\r") }) },
		"one that others follow": func(b *term) { b.personTypes(crash + "\recho next\r") },
	} {
		for _, until := range []string{"", "(?m)^panic"} {
			t.Run(name+", until "+until, func(t *testing.T) {
				onEachBackend(t, func(a *term) {
					b := a.theirs(terminal.BackendOf(a.id), terminal.Spec{})
					b.run("true")
					a.start("sleep 600")
					begin(b)
					first := a.is(a.wait(control.WaitRequest{Also: []string{b.id}, Until: until, WaitSeconds: 0.5}), control.Running)
					time.Sleep(10 * time.Second)

					p := a.wait(control.WaitRequest{Also: []string{b.id}, Until: until, Since: first.Cursor})
					equal(a, "the terminal", p.Terminal, b.id)
					contains(a, "\n"+p.Output, "\npanic")
					equal(a, "a's part of the cursor", a.read(control.ReadRequest{Since: p.Cursor}).Text, "")
				})
			})
		}
	}
}

func TestCommandsAreListedByTheirEnd(t *testing.T) {
	atDesk(t, func(d *desk) {
		server, other, busy := d.theirs("pty", terminal.Spec{}), d.theirs("tmux", terminal.Spec{}), d.theirs("pty", terminal.Spec{})
		busy.start("sleep 600")
		server.start("sleep 9; (exit 1)")
		other.run("(exit 2)")
		time.Sleep(10 * time.Second)
		listed, err := d.core.Commands(d.Context(), control.CommandsRequest{Limit: 10})
		rig.Must(d, err)
		var order string
		for _, c := range listed.Commands {
			order += c.Command + "|"
		}
		equal(d, "the order", order, "sleep 600|sleep 9; (exit 1)|(exit 2)|")
	})
}

func TestOutputWhoseEndNeverShowsIsMissed(t *testing.T) {
	for _, backend := range []string{"tmux", "iterm"} {
		atDesk(t, func(d *desk) {
			a := d.theirs(backend, terminal.Spec{})
			a.run("true")
			d.machine.LineDelay = func() time.Duration { return 20 * time.Second }
			p := a.run("echo one; echo two")
			equal(d, backend+": missed", p.Missed, true)
			contains(d, p.Note, "has not shown the end")
		})
	}
}

func TestCommandThatNobodyWaitedForIsForgotten(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.ours(control.OpenRequest{Backend: "pty", Command: "echo first"})
		a.run("echo second; false")
		a.gives(a.wait(control.WaitRequest{}), "second", 1)
	})
}

func TestWaitFromACursorSkipsNoCommand(t *testing.T) {
	onEachBackend(t, func(a *term) {
		b := a.theirs(terminal.BackendOf(a.id), terminal.Spec{})
		b.run("true")
		a.start("sleep 600")
		both := control.WaitRequest{Also: []string{b.id}, Until: "(?m)^panic", WaitSeconds: 1}
		both.Since = a.wait(both).Cursor
		for _, command := range []string{"echo panic; false", "echo ok"} {
			b.another().run(command)
			p := a.wait(both)
			equal(a, "the terminal", p.Terminal, b.id)
			contains(a, "\n"+p.Output, "\npanic")
		}
	})
}
