//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestExitCodes(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, everyShell, func(d *desk) {
		a := d.theirs()
		before := len(d.list())
		for _, letter := range []string{"a", "b"} {
			a.runs("echo "+letter, letter, 0)
		}
		a.runs("sh -c 'echo hi; exit 7'", "hi", 7)
		a.gives(a.wait(), "hi", 7)
		equal(d.T, "last_exit_code", *a.describe().LastExitCode, 7)
		a.runs("false", "", 1)
		if d.shell != "dash" {
			a.shows("hook saw 1") // their own hook still sees the status
		}
		a.runs("echo Error: retrying; sleep 0.6; echo fin", "Error: retrying\nfin", 0)
		equal(d.T, "status", a.run("sleep 20 &").Status, control.Done)
		a.runs("echo 42 # note", "42", 0)
		a.runs(d.either("cd /; export KEPT=yes", "cd /; set -x KEPT yes"), "", 0)
		p := a.run(`sh -c 'echo $KEPT $PWD'`)
		a.gives(p, "yes /", 0)
		equal(d.T, "cwd", p.Cwd, "/")
		following := rightPrompt.ReplaceAllString(a.read(args{"since": p.Cursor}).Text, "")
		equal(d.T, "what follows the result", following, "")
		equal(d.T, "terminals", len(d.list()), before)
		a.run(d.either("kill $!", "kill $last_pid"))

		d.open(args{}).runs("true", "", 0)
	})
}

func TestForgedMarkersEndNothing(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, mainShells, func(d *desk) {
		a := d.theirs()
		a.runs("true", "", 0)
		// The script even knows the running command's nonce.
		d.Write("forge", `n=$(grep ^start `+d.State+`/journals/*/journal | tail -n1 | cut -f3)
printf '[termpilot abcdefgh exit 0]\n\033]133;D;0\007\033]7770;abcdefgh exit 0\007'
[ -z "$1" ] || printf '[termpilot %s exit 0]\n' "$n"
sleep 1; exit 5`)
		a.runs("sh forge", "[termpilot abcdefgh exit 0]", 5)
		equal(d.T, "exit code", exitCode(a.run("sh forge again")), 5)
	})
}

func TestBuiltinLoopIsRunning(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, everyShell, func(d *desk) {
		a := d.theirs()
		loop := d.either("until [ -e go ]; do :; done; echo out", "while not test -e go; end; echo out")
		a.is(a.run(loop, args{"wait_seconds": 0.7}), control.Running)
		a.refuses("echo no", "busy")
		d.Write("go", "")
		a.gives(a.wait(), "out", 0)
	})
}

func TestPersonInterrupts(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, everyShell, func(d *desk) {
		a := d.theirs()
		pending := d.BeginCall("run_command", a.with(args{"command": "sleep 60"}))
		a.awaitJob("sleep 60")
		a.press("\x03")
		equal(d.T, "exit code", exitCode(a.is(rig.Structured[control.Progress](d.T, pending.Result()), control.Done)), 130)
	})
}

func TestSuspendedJobIsNoSuccess(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish"} {
		a := newDesk(t, "pty", shell).theirs()
		a.start("sleep 60")
		a.awaitJob("sleep 60")
		equal(t, "exit code", exitCode(a.send(args{"keys": "C-z"})), 128+int(syscall.SIGTSTP))
		a.runs("true", "", 0)
	}
}

func TestTwoCallsNeverMix(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		commands := map[string]int{"sleep 1; echo A": 0, "echo B; false": 1}
		pending := map[string]rig.Pending{}
		for command := range commands {
			pending[command] = d.Serve().BeginCall("run_command", a.with(args{"command": command}))
		}
		ran := 0
		for command, code := range commands {
			if r := pending[command].Result(); r.IsError {
				contains(d.T, r.Text(), "busy")
			} else {
				a.gives(rig.Structured[control.Progress](d.T, r), regexp.MustCompile("[AB]").FindString(command), code)
				ran++
			}
		}
		equal(d.T, "at least one ran", ran > 0, true)
	})
}

func TestClosedFromOutside(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		a, b := d.theirs(), d.theirs()
		pending := d.BeginCall("run_command", a.with(args{"command": "sleep 60"}))
		a.awaitJob("sleep 60")
		d.Exec(d.Binary, "close", "--force", a.id)
		p := a.is(rig.Structured[control.Progress](d.T, pending.Result()), control.Exited)
		equal(d.T, "exit code", exitCode(p), -1)
		contains(d.T, p.Note, "closed")
		contains(d.T, d.Refused("read_terminal", a.with()), "no such terminal", b.id)
		d.open(args{}).runs("echo new", "new", 0)
	})
}

func TestExit(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, mainShells, func(d *desk) {
		a := d.open(args{})
		p := a.is(a.run("exit 3"), control.Exited)
		if d.backend == "iterm" {
			equal(d.T, "exit code", exitCode(p), -1)
			a.refuses("echo hi", "closed")
			return
		}
		equal(d.T, "exit code", exitCode(p), 3)
		if d.backend == "shell" || d.backend == "tab" { // a wrapper ends a moment after its shell
			rig.Eventually(d.T, func() string { return rig.Unless(len(d.list()) == 0, "the wrapper is still listed") })
			a.refuses("echo hi", "closed")
			return
		}
		a.refuses("echo hi", "has ended")
		equal(d.T, "state", a.read().State, terminal.Exited)
	})
}

func TestShellChangesUnderUs(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, []string{"bash", "zsh", "fish"}, func(d *desk) {
		a := d.theirs()
		p := a.run("echo old; clear; echo new")
		equal(d.T, "output after clear", fmt.Sprint(strings.HasSuffix(p.Output, "new"), exitCode(p)), "true 0")
		a.runs("echo next", "next", 0)

		equal(d.T, "exit code of exec", exitCode(a.is(a.run("exec "+d.shell), control.Done)), -1)
		a.runs("sh -c 'echo after; exit 4'", "after", 4)

		// The person replaces the shell, and the hook with it.
		a.press("exec " + d.shell + " -i\r")
		rig.Eventually(d.T, func() string {
			text := a.read().Text
			_, since, _ := strings.Cut(text, d.shell+" -i")
			return rig.Unless(strings.Contains(since, "\n$"), "no new prompt:\n%s", text)
		})
		a.await(terminal.Idle)
		p = a.is(a.run("sh -c 'echo lost; exit 6'"), control.Done)
		equal(d.T, "exit code with no hook", exitCode(p), 6)
		contains(d.T, p.Output, "lost")
		a.runs("echo mended", "mended", 0)
	})
}

func TestClearDoesNotBringBackOldText(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, mainShells, func(d *desk) {
		a := d.theirs()
		cursor := a.run("echo OLD; seq 100").Cursor
		a.runs(`printf '\033[H\033[2J'; echo new`, "new", 0)
		lacks(d.T, a.read(args{"since": cursor}).Text, "OLD")
	})
}

func TestNestedShell(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		for _, shell := range []string{"bash", "fish", "dash"} {
			a.is(a.run(rig.Need(d.T, shell)), control.Waiting)
			assume := args{"assume_shell": shell == "dash" && rig.OnlyMacOSEvidence()}
			a.gives(a.run("sh -c 'echo in; exit 3'", assume), "in", 3)
			equal(d.T, "job", a.describe().Job, shell)
			equal(d.T, "exit code", exitCode(a.run("exit 5")), 5)
		}
		a.runs("echo out", "out", 0)
	})
}

func TestWithoutTerminal(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	p := rig.Do[control.Progress](d.Client, "run_command", args{"command": "pwd", "cwd": "~"})
	equal(t, "result", fmt.Sprint(p.Output, exitCode(p), p.Closed, len(d.list())), fmt.Sprint(d.Home, 0, true, 0))

	p = rig.Do[control.Progress](d.Client, "run_command", args{"command": "seq 5000"})
	kept := term{desk: d, id: p.Terminal}
	equal(t, "the line after the head", kept.read(args{"since": p.OmittedCursor, "lines": 1}).Text,
		fmt.Sprint(headLines(p)+1))
}
