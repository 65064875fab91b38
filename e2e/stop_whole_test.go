//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
)

// A stop ends the whole command, and leaves the terminal as it was.

// writeMigration writes a program that catches Ctrl-C, and exits with its argument.
func (d *desk) writeMigration() {
	d.Write("migrate", "trap 'exit $1' INT; echo begun; while :; do sleep 0.05; done\n")
}

func (t *term) stopsWhole(command string, more ...args) {
	t.Helper()
	t.is(t.run(command, append(more, args{"until": "^begun"})...), control.Matched)
	if stopped := t.stop(); !stopped.Stopped {
		t.Fatalf("%q gave %+v\n%s", command, stopped, t.read(args{"lines": 8}).Text)
	}
	if p := t.is(t.wait(), control.Done); exitCode(p) <= 0 {
		t.Fatalf("%q gave %+v", command, p)
	}
	t.hasNoFile("after")
}

func TestStopEndsAllOfTheCommand(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, everyShell, func(d *desk) {
		d.writeMigration()
		a := d.theirs()
		a.stopsWhole("sh migrate 1\ntouch after")
		a.stopsWhole("sh migrate 0")
		if d.backend != "tmux" {
			return
		}
		a.stopsWhole("sh migrate 0; touch after", args{"isolate": true})
		a.run(d.either("deploy() { sh migrate 0; touch after; }", "function deploy; sh migrate 0; touch after; end"))
		a.stopsWhole("deploy")
		a.run(d.either(`sh() { command sh "$@"; touch after; }`, "function sh; command sh $argv; touch after; end"))
		a.stopsWhole("sh migrate 0")
		a.run(d.either("unset -f sh", "functions -e sh"))
		if d.shell != "fish" {
			a.stopsWhole("echo begun; read x\ntouch after")
		}
		if d.shell != "fish" && d.shell != "dash" {
			a.stopsWhole("x=$(sh migrate 0 >&2; touch after)")
			a.stopsWhole("sh -c 'echo begun; exec sleep 5' & wait\ntouch after")
			a.stopsWhole("(sh migrate 1; touch after); touch after")
			a.stopsWhole("trap : INT; sh migrate 0; touch after")
		}
	})
}

func TestStopEndsAnIsolatedCommandAtAQuestion(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	inEach(t, "tmux", []string{"bash", "old-bash", "zsh"}, func(d *desk) {
		d.Write("takes-key", `stty raw; printf begun; dd bs=1 count=1 >/dev/null 2>&1; stty -raw`)
		d.Write("catches", `stty -icanon; trap 'stty icanon; exit 0' INT; printf begun; read x`)
		a := d.theirs()
		a.stopsWhole("set -e\nsh takes-key\ntouch after")
		a.stopsWhole("cd . || exit 1\nsh catches\ntouch after")
	})
}

func TestStopSaysWhereLaterLinesMayHaveRun(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	d.writeMigration()
	a := d.theirs()
	a.is(a.run("(sh -c 'stty raw; printf begun; dd bs=1 count=1 2>&-; stty -raw'; true)", args{"until": "^begun"}), control.Matched)
	contains(t, a.stop().Note, "may have run")
	a.is(a.run("sh migrate 0; true", args{"until": "^begun"}), control.Matched)
	lacks(t, a.stop().Note, "may have run")

	a.logIn("bash")
	a.is(a.run("sh ~/migrate 0; true", assume, args{"until": "^begun"}), control.Matched)
	contains(t, a.stop().Note, "may have run")
}

func TestProgramThatOutlivesAStopKeepsItsCode(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	inEach(t, "pty", mainShells, func(d *desk) {
		a := d.theirs()
		a.startPython()
		a.send(args{"text": "import time; print('be' + 'gun'); time.sleep(600)", "enter": true, "until": "begun"})
		contains(d.T, a.stop().Note, "own prompt")
		equal(d.T, "exit code", exitCode(a.send(line("exit()"))), 0)
	})
}

func TestForcedStopRestoresTheTerminal(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	inEach(t, "tmux", []string{"bash", "zsh", "fish", "dash"}, func(d *desk) {
		d.Write("full", `stty raw -echo; printf '\033[?1049h\033[?1000h\033[?25l\033[3;9rbegun'; exec sleep 600`)
		a := d.theirs()
		a.is(a.run("sh full\ntouch after", args{"until": "begun"}), control.Matched)
		equal(d.T, "method", a.stop(args{"force": true, "wait_seconds": 0.1}).Method, "sigterm")
		rig.Eventually(d.T, func() string {
			modes := d.Tmux("display", "-p", "-t", a.pane, "#{alternate_on} #{mouse_any_flag} #{cursor_flag} #{scroll_region_upper}")
			return rig.Unless(modes == "0 0 1 0", "the alternate screen, mouse, cursor and region are %s", modes)
		})
		a.runs("stty -a | grep -c -e -icanon; test -e after", "0", 1)
	})
}

func TestStopEndsGPGsDialog(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	gpgconf := rig.Need(t, "gpgconf")
	d.Write(".gnupg/gpg-agent.conf", "pinentry-program "+rig.Need(t, "pinentry-curses")+"\n")
	t.Cleanup(func() { d.Exec(gpgconf, "--kill", "all") })
	a := d.theirs()
	a.is(a.run("GPG_TTY=$(tty) "+rig.Need(t, "gpg")+" -q --symmetric .bashrc"), control.Password)
	dialog := procs.Take(procs.Native{}).Inspect(a.describe().TTY, 0, nil).Dialog
	stopped := a.stop()
	equal(t, "stopped, and what remains", fmt.Sprint(stopped.Stopped, stopped.Remaining), "true []")
	awaitEnd(t, dialog.PID)
	a.runs("echo mine", "mine", 0)
}

func TestStopThatWouldCloseTheTerminal(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.Tmux("new-window", "-d", "-n", "dev", "echo log; sleep 600; true")
	var a *term
	for _, listed := range d.list() {
		if strings.Contains(listed.Name, "dev") {
			a = &term{desk: d, id: listed.ID}
		}
	}
	a.shows("log")
	contains(t, d.Refused("stop_process", a.with()), "would close", "force")
	a.shows("log")
	contains(t, a.stop(args{"force": true}).Note, "no shell")
}
