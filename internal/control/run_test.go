package control_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/output"
	"termpilot/internal/shell/journal"
	"termpilot/internal/testkit/faketerm"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestOutputAndExitCode(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.gives(a.run("echo one; echo two"), "one\ntwo", 0)
		a.gives(a.run("printf unfinished; (exit 3)"), "unfinished", 3)
		a.gives(a.run("true"), "", 0)
		a.gives(a.run("echo a\nsleep 2\necho b"), "a\nb", 0)
		long := strings.Repeat("x", 1500) // too long to type
		a.gives(a.run("echo "+long), long, 0)
		equal(a, "last exit code", *a.describe().LastExitCode, 0)
	})
}

func TestResultHasTheNewDirectory(t *testing.T) {
	needUsr(t)
	onEachBackend(t, func(a *term) { equal(a, "cwd", a.run("cd /usr").Cwd, "/usr") })
}

func TestWaitFollowsACommandAndRepeatsItsResult(t *testing.T) {
	onEachBackend(t, func(a *term) {
		first := a.start("echo early; sleep 5; echo late; (exit 4)")
		equal(a, "output so far", first.Output, "early")
		a.gives(a.wait(control.WaitRequest{Since: first.Cursor}), "late", 4)
		a.gives(a.wait(control.WaitRequest{}), "early\nlate", 4)

		a.personTypes("sleep 3; echo theirs\r")
		theirs := a.wait(control.WaitRequest{})
		a.gives(theirs, "theirs", 0)
		equal(a, "by", theirs.By, "person")
	})
}

func TestUntil(t *testing.T) {
	onEachBackend(t, func(a *term) {
		p := a.runWith(control.RunRequest{Command: "sleep 2; echo ready; sleep 2; echo again; sleep 2", Until: "ready"})
		equal(a, "output", a.is(p, control.Matched).Output, "ready")
		equal(a, "output", a.is(a.wait(control.WaitRequest{Until: "ready|again", Since: p.Cursor}), control.Matched).Output, "again")
		a.gives(a.wait(control.WaitRequest{Until: "never"}), "ready\nagain", 0)

		p = a.runWith(control.RunRequest{Command: "{ sleep 2; echo up; sleep 2; } &", Until: "up$"})
		contains(a, a.is(p, control.Matched).Output, "up")
	})
}

func TestLongOutputLosesItsMiddle(t *testing.T) {
	onEachBackend(t, func(a *term) {
		p := a.is(a.runWith(control.RunRequest{Command: "seq 1000", MaxBytes: 200}), control.Done)
		head, tail, _ := strings.Cut(p.Output, "\n"+output.Gap(p.OmittedLines)+"\n")
		middle := a.read(control.ReadRequest{Since: p.OmittedCursor, Lines: int(p.OmittedLines)})
		equal(a, "the three parts", head+"\n"+middle.Text+"\n"+tail, a.run("seq 1000").Output)
	})
}

func TestProgramsThatWantInput(t *testing.T) {
	onEachBackend(t, func(a *term) {
		equal(a, "question", a.is(a.run("ask Name:"), control.Waiting).Output, "Name:")
		a.refuses(control.RunRequest{}, "busy", "nothing was typed")
		a.gives(a.enter("Ada"), "got Ada", 0)

		a.is(a.run("secret Password:"), control.Password)
		a.refuses(control.RunRequest{}, "waiting for a secret")
		time.AfterFunc(5*time.Second, func() { a.screen.Type("hunter2\r") })
		asked := map[bool]string{true: "Password:", false: "Password: "}[terminal.BackendOf(a.id) == "iterm"] // a dump has no trailing spaces
		a.gives(a.wait(control.WaitRequest{}), asked+"\ngot 7 characters", 0)

		contains(a, a.is(a.run("menu"), control.Waiting).Output, "one\ntwo\npick")
		a.is(a.enter("1"), control.Done)

		a.is(a.run("repl"), control.Waiting)
		equal(a, "answer", a.is(a.enter("6*7"), control.Waiting).Output, "= 6*7\n>>>")
		a.is(a.enter("quit"), control.Done)
	})
}

func TestQuestionOnMacOS(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.machine.Mac = true
		a := d.theirs("iterm", terminal.Spec{Shell: "zsh"})
		contains(a, a.is(a.run("ask 'Go on? [y/N]'"), control.Running).Note, "reads as a question")
		a.gives(a.enter("y"), "got y", 0)
		a.gives(a.run("printf 'scanning ... '; sleep 3; echo ok"), "scanning ... ok", 0)
	})
}

func TestNothingIsTypedOverThePersonsWork(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.personTypes("sleep 5\r")
		a.refuses(control.RunRequest{}, `busy running "sleep 5"; nothing was typed`)
		time.Sleep(5 * time.Second)

		a.personTypes("echo half")
		a.refuses(control.RunRequest{}, "half-typed line")
		a.personTypes(" 'done\r")
		a.refuses(control.RunRequest{}, "several lines")
		a.personTypes("'\r")
		contains(a, a.screen.Text(), "\nhalf done\n")

		a.start("sleep 5")
		a.refuses(control.RunRequest{}, `busy running "sleep 5"`)
		time.Sleep(5 * time.Second)
		a.gives(a.run("echo free"), "free", 0)
	})
}

func TestShellsThatComeAndGo(t *testing.T) {
	onEachBackend(t, func(a *term) {
		contains(a, a.is(a.run("bash"), control.Waiting).Note, "nested shell")
		a.gives(a.run("echo inner"), "inner", 0)
		equal(a, "the inner shell's code", *a.is(a.run("exit 6"), control.Done).ExitCode, 6)
		a.gives(a.run("echo outer"), "outer", 0)
		equal(a, "the shell's code", *a.is(a.run("exit 3"), control.Exited).ExitCode, 3)
		a.refuses(control.RunRequest{}, "has ended")
	})
}

func TestHookThatWasDisplaced(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.run("true")
		a.personTypes("unhook\r")
		a.gives(a.run("echo out; (exit 5)"), "out", 5)

		a.gives(a.run("unhook; (exit 6)"), "", 6)

		a.start("unhook; sleep 3")
		a.endsWithoutCode(a.wait(control.WaitRequest{}), control.Unknown)
		a.gives(a.run("echo back"), "back", 0)
	})
}

func TestBehindSSH(t *testing.T) {
	onEachBackend(t, func(a *term) {
		far := func(command string) control.Progress {
			return a.runWith(control.RunRequest{Command: command, AssumeShell: true})
		}
		a.is(a.run("ssh far"), control.Waiting)
		a.refuses(control.RunRequest{}, "nothing was typed")
		a.gives(far("echo $HOSTNAME; (exit 2)"), "far", 2)
		time.AfterFunc(3*time.Second, func() { a.screen.Type("\x03") })
		equal(a, "after Ctrl-C", *a.is(far("sleep 60"), control.Done).ExitCode, 130)

		a.personTypes("exit\r")
		a.refuses(control.RunRequest{AssumeShell: true}, "connection may have dropped", "nothing was run")
		a.gives(far("echo local"), "local", 0)
	})
}

func TestEditorRunsTheCommand(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.theirs("vscode", terminal.Spec{})
		a.gives(a.run("echo hi; (exit 2)"), "hi", 2)
		a.personTypes("bash\r")
		a.refuses(control.RunRequest{}, "hold a command back")
	})
}

func TestCommandSentAsKeys(t *testing.T) {
	onEachBackend(t, func(a *term) {
		p := a.enter("sleep 1; echo typed")
		a.endsWithoutCode(p, control.Done)
		equal(a, "output", p.Output, "typed")
		a.gives(a.run("echo next"), "next", 0)

		// Now the shell has the hook, which reports such a line too.
		p = a.enter("sleep 1; echo typed; (exit 4)")
		a.gives(p, "typed", 4)
		equal(a, "by", p.By+a.commands()[0].By, "agent")
	})
}

func TestTerminalClosedDuringAWait(t *testing.T) {
	onEachBackend(t, func(a *term) {
		time.AfterFunc(2*time.Second, a.screen.Close)
		a.endsWithoutCode(a.runWith(control.RunRequest{Command: "sleep 60", Until: "never"}), control.Exited)
	})
}

func TestTypingThatFails(t *testing.T) {
	broken := errors.New("the backend broke")
	onEachBackend(t, func(a *term) {
		a.gives(a.run("echo before"), "before", 0)
		a.failNextSend(journal.Key, false, terminal.Unsent(broken))
		_, err := a.tryRun(control.RunRequest{Command: "echo unsent"})
		fails(a, err, "the backend broke", "Nothing was typed")

		a.failNextSend(journal.Key, false, broken)
		_, err = a.tryRun(control.RunRequest{Command: "echo lost"})
		fails(a, err, "the backend broke", "The input was not typed")
		a.personTypes(journal.Key) // the key arrives after all
		a.gives(a.wait(control.WaitRequest{}), "before", 0)

		a.failNextSend(journal.Key, true, broken)
		a.gives(a.run("echo arrived"), "arrived", 0)
		equal(a, "commands run", len(a.screen.History()), 2)
	})
}

func TestCallerDiesBeforeThePressOfTheKey(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.run("true")
		var hasDied atomic.Bool
		a.machine.BeforeCall = func(_ context.Context, call faketerm.Call) error {
			if call.Keys == journal.Key && !hasDied.Swap(true) {
				runtime.Goexit()
			}
			return nil
		}
		go a.run("echo orphan")
		time.Sleep(time.Second)

		a.personTypes("echo mine\r")
		p := a.wait(control.WaitRequest{})
		a.endsWithoutCode(p, control.Unknown)
		contains(a, p.Note, "never ran")
		equal(a, "output", p.Output, "")
		a.personTypes(journal.Key)
		a.gives(a.run("echo next"), "next", 0)
		equal(a, "the orphan shows", strings.Contains(a.screen.Text(), "orphan"), false)
	})
}

func TestShellWhoseEditorCannotBeBound(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.theirs("tmux", terminal.Spec{Shell: "sh"})
		a.gives(a.run("echo hi && (exit 3)"), "hi", 3)
		contains(a, a.screen.Text(), "then echo hi && (exit 3); fi")
		a.personTypes("echo half")
		a.refuses(control.RunRequest{}, "half-typed line")
		a.personTypes("\r")

		// The person types just after the check of the prompt.
		d.machine.BeforeCall = func(_ context.Context, call faketerm.Call) error {
			if strings.Contains(call.Keys, "termpilot_claim") {
				a.screen.Type("echo mi")
			}
			return nil
		}
		_, err := a.tryRun(control.RunRequest{Command: "echo joined"})
		fails(a, err, "withdrawn", "nothing was run")
		equal(a, "it ran", strings.Contains(a.screen.Text(), "\njoined"), false)
	})
}

func TestSetUpLeavesNoLine(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.run("true")
		equal(a, "the first line", strings.Split(a.screen.Text(), "\n")[0], "$ true")
	})
}

func TestSlowPromptHookIsWaitedFor(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.run("true")
		var seconds atomic.Int64
		seconds.Store(6)
		a.machine.PromptDelay = func() time.Duration { return time.Duration(seconds.Load()) * time.Second }
		a.gives(a.run("echo one"), "one", 0)
		seconds.Store(60)
		a.gives(a.run("echo two"), "two", 0)
		a.refuses(control.RunRequest{}, "prompt hooks")
	})
}

func TestTextIsNotSentOntoThePersonsLine(t *testing.T) {
	onEachBackend(t, func(a *term) {
		send := func(r control.SendRequest) error {
			r.Terminal, r.WaitSeconds = a.id, 1
			_, err := a.core.Send(a.Context(), r)
			return err
		}
		for round := range 2 { // before the shell has the hook, and after
			a.personTypes(fmt.Sprint("echo ", round, "builx"))
			fails(a, send(control.SendRequest{Text: "d", Enter: true}), "half-typed line", "force")
			fails(a, send(control.SendRequest{Keys: []string{"Backspace"}}), "half-typed line")
			rig.Must(a, send(control.SendRequest{Keys: []string{"Backspace"}, Force: true}))
			fails(a, send(control.SendRequest{Text: "d", Enter: true}), "half-typed line")
			rig.Must(a, send(control.SendRequest{Text: "d", Enter: true, Force: true}))
			contains(a, a.screen.Text(), fmt.Sprint("\n", round, "build\n"))

			rig.Must(a, send(control.SendRequest{Text: "echo 'own"}))
			rig.Must(a, send(control.SendRequest{Text: fmt.Sprint(round), Enter: true}))
			rig.Must(a, send(control.SendRequest{Text: "line'", Enter: true}))
			contains(a, a.screen.Text(), fmt.Sprint("\nown", round, "\nline\n"))
			a.run("true")
		}
	})
}

func TestIsolation(t *testing.T) {
	needUsr(t)
	atDesk(t, func(d *desk) {
		a := d.theirs("pty", terminal.Spec{})
		a.gives(a.runWith(control.RunRequest{Command: "cd /usr; exit 4", Isolate: new(true)}), "", 4)
		a.gives(a.run("pwd"), "/", 0)
		contains(a, a.run("echo bye; exec true").Note, "isolated", "not carried back")
		a.gives(a.run("echo alive"), "alive", 0)
	})
}

func TestScratchTerminals(t *testing.T) {
	needUsr(t)
	atDesk(t, func(d *desk) {
		go d.core.CloseExpired(d.Context())
		run := func(command string) *term {
			p, err := d.core.Run(d.Context(), control.RunRequest{Command: command, Cwd: "/usr", WaitSeconds: 2})
			rig.Must(d, err)
			equal(d, "closed", p.Closed, p.Status == control.Done)
			return &term{d, d.machine.Terminal(p.Terminal), p.Terminal}
		}
		exists := func(a *term) bool { return d.machine.Terminal(a.id) != nil }
		equal(d, "kept after a quick command", exists(run("pwd")), false)

		collected, forgotten, reused := run("sleep 5; pwd"), run("sleep 5"), run("sleep 5")
		collected.gives(collected.wait(control.WaitRequest{}), "/usr", 0)
		reused.wait(control.WaitRequest{})
		reused.run("true")
		time.Sleep(9 * time.Minute)
		equal(d, "kept soon after its result was collected", exists(collected), true)
		time.Sleep(2 * time.Minute)
		equal(d, "kept long after that", exists(collected), false)
		equal(d, "kept with a result that nobody has seen", exists(forgotten), true)
		time.Sleep(24 * time.Hour)
		equal(d, "kept a day later", exists(forgotten), false)
		equal(d, "kept after a second command", exists(reused), true)
	})
}
