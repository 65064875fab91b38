//go:build unix

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// Commands that would end the person's shell, or leave it to die at their next mistake.

// inTheirPane runs test in a tmux pane of the person's, with each of shells.
func inTheirPane(t *testing.T, shells []string, test func(a *term)) {
	t.Parallel()
	for _, shell := range shells {
		runCase(t, "tmux", shell, func(t *testing.T) { test(newDesk(t, "tmux", shell).theirs()) })
	}
}

var posixShells = []string{"bash", "old-bash", "zsh", "dash"}

func TestExitDoesNotCloseThePersonsTab(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"tmux", "iterm"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			a := newDesk(t, backend, "zsh").theirs()
			if a.describe().Owned {
				t.Skip("this needs a terminal that the person opened")
			}
			p := a.is(a.run("cd /nope || exit 1"), control.Done)
			equal(t, "exit code", exitCode(p), 1)
			contains(t, p.Note, "isolated", "carried back")
			a.runs("set -euo pipefail\necho step1", "step1", 0)
			a.press("false\recho $NEVER_SET-alive\r")
			a.shows("\n-alive")
			contains(t, a.read().Text, "cd /nope || exit 1")
		})
	}
}

func TestIsolatedCommandMovesTheShell(t *testing.T) {
	inTheirPane(t, everyShell, func(a *term) {
		const dir, value = `it's a $dir`, "two\nlines 'q' \"$x\" \\ é"
		a.Write(dir+"/value", value)
		a.runs(a.either("export OLD=1 SAME=1; unexported=1", "set -x OLD 1; set -x SAME 1; set unexported 1"), "", 0)

		p := a.run(a.either(`cd it* || exit 1; export NEW="$(cat value)$unexported"; unset OLD; echo in; exit 4; echo on`,
			`cd it*; or exit 1; set -gx NEW "$(cat value)$unexported"; set -e OLD; echo in; exit 4; echo on`))
		a.gives(p, "in", 4)
		equal(a.T, "cwd", p.Cwd, a.Home+"/"+dir)
		a.runs(`sh -c 'printf %s "$NEW" >got; echo ${OLD-unset} $SAME; env | grep -c __tp'`, "unset 1\n0", 1)
		equal(a.T, "the variable", a.Read(dir+"/got"), value+"1")
		a.runs("cd - >/dev/null; pwd", a.Home, 0)
		left, _ := os.ReadDir(a.Root + "/tmp")
		for _, entry := range left {
			equal(a.T, entry.Name()+" is a directory of the shell's own", entry.IsDir(), true)
		}
	})
}

func TestIsolatedScripts(t *testing.T) {
	inTheirPane(t, posixShells, func(a *term) {
		a.runs("set -eu\ncd /usr\nfalse\necho on", "", 1)
		a.runs("pwd", "/usr", 0)
		for _, fatal := range []string{"echo $NEVER_SET", ". ./missing", "if false; then\n make ;; tee\nfi"} {
			if p := a.is(a.run("set -eu\n"+fatal+"\necho on"), control.Done); exitCode(p) <= 0 || strings.HasSuffix(p.Output, "\non") {
				a.Fatalf("%q gave %+v", fatal, p)
			}
		}
		a.runs("export FIXED=1; readonly FIXED", "", 0)
		a.runs("set -e; cd /; export LATER=1; exit 0", "", 0)
		a.runs("echo $PWD $LATER", "/ 1", 0)
		lacks(a.T, a.run("set -ex; echo traced").Output+a.run("set -ex; false").Output, "__pilot")

		p := a.run("trap 'echo cleaned' EXIT; cd; (exit 6)")
		a.gives(p, "cleaned", 6)
		equal(a.T, "cwd", p.Cwd, a.Home)
		a.runs("set -e; exec 7>own; echo mine >&7", "", 0)
		equal(a.T, "a file on our descriptor", a.Read("own"), "mine\n")
		a.runs("cd / && exec echo replaced", "replaced", 0)

		a.is(a.run("set -e; printf 'Name? '; read name; echo hi $name", args{"until": "Name"}), control.Matched)
		a.gives(a.send(args{"text": "you", "enter": true}), "hi you", 0)

		a.start("cd /usr || exit 1\nsleep 600\ntouch ~/after")
		a.awaitJob("sleep 600")
		equal(a.T, "stopped", a.stop().Stopped, true)
		equal(a.T, "exit code", exitCode(a.wait()), 130)
		a.runs("pwd; cd", "/usr", 0)
		a.is(a.run(`set -e; trap '' INT; sh -c 'echo deaf; exec sleep 600'; touch after`, args{"until": "deaf"}), control.Matched)
		equal(a.T, "method", a.stop(args{"wait_seconds": 0.2, "force": true}).Method, "sigterm")
		a.runs("test -e after", "", 1)
		left, _ := os.ReadDir(a.Root + "/tmp")
		equal(a.T, "temporary files", len(left), 0)

		a.runs("export TMPDIR=/nope", "", 0)
		p = a.run("cd / || exit 1; echo ran; exit 4")
		equal(a.T, "with no temporary file", fmt.Sprint(strings.HasSuffix(p.Output, "ran"), exitCode(p)), "true 4")
	})
}

func TestIsolateArgument(t *testing.T) {
	inTheirPane(t, everyShell, func(a *term) {
		p := a.run(a.either("cd /; export SET=1; echo in; exit 3", "cd /; set -x SET 1; echo in; exit 3"), args{"isolate": true})
		a.gives(p, "in", 3)
		a.gives(a.run("exit 4", args{"isolate": true}), "", 4)
		a.runs(`sh -c 'echo $PWD ${SET-unset}'`, a.Home+" unset", 0)

		ends := func(a *term, command string, more ...args) {
			shell := a.describe().PID
			a.run(command, more...)
			awaitEnd(a.T, shell)
		}
		ends(a.theirs(), "exit 3")
		ends(a.open(args{}), "true && exit 3")
		ends(a, "true && exit 3", args{"isolate": false})
	})
}

func TestProgramInASubshellIsNoPrompt(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "zsh").theirs()
	a.is(a.run(rig.Need(t, "python3")+" -q; true", args{"isolate": true}), control.Waiting)
	equal(t, "state", a.describe().State, terminal.Waiting)
	a.refuses("6*7", "python")
}

func TestIsolatedBehindSSH(t *testing.T) {
	inTheirPane(t, []string{"bash", "zsh", "fish", "dash"}, func(a *term) {
		a.logIn(a.shell)
		a.gives(a.run(a.either("cd /usr || exit 1; exit 4", "cd /usr; or exit 1; exit 4"), assume), "", 4)
		a.gives(a.run(`sh -c 'echo $PWD ${SSH_TTY:+remote}'`, assume), "/usr remote", 0)
	})
}

func TestIsolateOnTheCommandLine(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "tmux", "bash").theirs()
	_, note, status := a.CLI("run", "--in", a.id, "sleep 0.4; exit 3")
	equal(t, "status, and whether the note says why", fmt.Sprint(status, strings.Contains(note, "isolated")), "3 true")
	a.Exec(a.Binary, "run", "--in", a.id, "--isolate", "cd /")
	a.runs("pwd", a.Home, 0)
}
