//go:build unix

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
)

// bashVersion returns the version of the desk's shell as 302 for bash 3.2, or 0 if that is not bash.
func (d *desk) bashVersion() int {
	if !strings.HasSuffix(d.shell, "bash") {
		return 0
	}
	return number(d.T, d.Exec(findShell(d.T, d.shell), "-c", "echo $((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))"))
}

// wasInterrupted checks that Ctrl-C ended the last command of several parts, and that it never made the file "after".
func (t *term) wasInterrupted() {
	t.Helper()
	code := 130
	if t.bashVersion() == 302 {
		code = 1 // its status for any line that it abandons
	}
	equal(t.T, "exit code", exitCode(t.wait()), code)
	t.runs("test -e ~/after", "", 1)
}

func TestStopEndsEveryLine(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, everyShell, func(d *desk) {
		if d.backend == "iterm" && d.shell != "bash" {
			d.Skip("the simulator is slow, and only bash needs help with this")
		}
		a := d.theirs()
		rests := []string{"\ntouch ~/after", "; touch ~/after", "\ntouch ~/after # " + strings.Repeat("long", 500)}
		for _, rest := range rests[:map[string]int{"pty": 3, "shell": 1, "tab": 1, "tmux": 1, "iterm": 1}[d.backend]] {
			a.is(a.run("sh -c 'echo begun; exec sleep 600'"+rest, args{"until": "^begun"}), control.Matched)
			equal(d.T, "stopped", a.stop().Stopped, true)
			a.wasInterrupted()
		}
	})
}

func TestStopEndsEveryLineBehindSSH(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	a := newDesk(t, "pty", "zsh").theirs()
	a.logIn("bash")
	a.is(a.run("sh -c 'echo begun; exec tail -f /dev/null'\ntouch ~/after", assume, args{"until": "begun"}), control.Matched)
	s := a.stop(args{"wait_seconds": 40})
	equal(t, "stopped", s.Stopped, true)
	contains(t, s.Note, "back at its own prompt", "top ")
	lacks(t, s.Note, "force")
	a.gives(a.run("test -e ~/after", assume), "", 1)

	a.Write("deaf", `trap '' INT; while [ -e ~/deaf ]; do printf '\r\033[Kwriting 1%%'; sleep 0.05; done`)
	a.is(a.run("sh ~/deaf", assume, args{"until": "1%"}), control.Matched)
	equal(t, "stopped, at a line that only ends as a prompt does", a.stop(args{"wait_seconds": 1.5}).Stopped, false)
	a.Exec("rm", "deaf")
}

func TestLinesOfABashCommandAreReadInTurn(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	for _, shell := range []string{"bash", "old-bash"} {
		a := newDesk(t, "pty", shell).theirs()
		a.runs("(exit 7)", "", 7)
		a.runs("echo $?\nshopt -s extglob\nalias say=echo\ncase ab in @(a|b)b) say matched; esac", "7\nmatched", 0)

		for _, broken := range []string{"if false; then\n make ;; tee log\n touch after\nfi", `echo "open`} {
			equal(t, "a syntax error fails", exitCode(a.is(a.run(broken), control.Done)) > 0, true)
			a.runs("true\ntest -e after", "", 1)
		}
	}
}

func TestProbeLeavesNothingInViMode(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	for _, shell := range []string{"bash", "old-bash"} {
		d := newDesk(t, "pty", shell)
		d.Write(".inputrc", "set editing-mode vi\n")
		a := d.theirs()
		a.runs("cd /usr", "", 0)
		a.runs("cd /; pwd", "/", 0)
		a.press("echo begun")
		a.shows("begun")
		a.keepsHalfTypedLine("-end\r", "\nbegun-end\n")
	}
}

func TestStopReturnsAtTheProgramsOwnPrompt(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		a.is(a.run(rig.Need(d.T, "python3")+" -q"), control.Waiting)
		a.send(args{"text": "import time; print('be' + 'gun'); time.sleep(600)", "enter": true, "wait_seconds": 0})
		a.shows("\nbegun")
		s := a.stop(args{"wait_seconds": 40})
		equal(d.T, "stopped, and what is left", fmt.Sprint(s.Stopped, len(s.Remaining)), "true 1")
		contains(d.T, s.Note, "back at its own prompt", "KeyboardInterrupt\n>>>")
		lacks(d.T, s.Note, "force")

		equal(d.T, "stopped, with nothing to stop", a.stop(args{"wait_seconds": 40}).Stopped, false)
		equal(d.T, "with force", a.stop(args{"wait_seconds": 0.3, "force": true}).Method, "sigterm")
	})
}

func TestStopAndCloseWaitForWhoeverIsTyping(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	busy, idle := d.theirs(), d.theirs()
	busy.start("sleep 600")
	busy.awaitJob("sleep 600")
	var locks []*os.File
	for _, a := range []*term{busy, idle} {
		lock, err := home.OpenLocked(t.Context(), d.State+"/terminals/"+a.id+".lock", syscall.O_RDWR|syscall.O_CREAT, rig.Patience)
		rig.Must(t, err)
		locks = append(locks, lock)
	}
	stopping, closing := d.BeginCall("stop_process", busy.with()), d.BeginCall("close_terminal", idle.with())

	// The lock's holder starts a command, which the close must then see.
	busy.is(busy.wait(args{"wait_seconds": 0.5}), control.Running)
	idle.press("sleep 700\r")
	idle.awaitJob("sleep 700")
	equal(t, "the job, before the lock is free", busy.describe().Job, "sleep 600")
	for _, lock := range locks {
		rig.Must(t, lock.Close())
	}
	equal(t, "stopped", rig.Structured[control.Stopped](t, stopping.Result()).Stopped, true)
	contains(t, closing.Result().Text(), "nothing was closed", "sleep 700")
}

func TestStopAtTheMomentOfARun(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	for _, c := range [][2]string{{"pty", "bash"}, {"pty", "zsh"}, {"pty", "fish"}, {"tmux", "zsh"}} {
		runCase(t, c[0], c[1], func(t *testing.T) {
			a := newDesk(t, c[0], c[1]).theirs()
			other := a.Serve()
			for round := range 25 {
				// Each stop finds the sleep, which ends by itself at about that moment, and the run follows at once.
				a.Call("run_command", a.with(args{"command": fmt.Sprintf("sleep 0.0%02d", round), "wait_seconds": 0}))
				stopping := other.BeginCall("stop_process", a.with())
				var r rig.Result
				rig.Eventually(t, func() string {
					r = a.Call("run_command", a.with(args{"command": "echo hi"}))
					if r.IsError {
						return r.Text() + "\n" + a.read(args{"lines": 10}).Text
					}
					return ""
				})
				// The stop may have come second, and interrupted it.
				if p := rig.Structured[control.Progress](t, r); exitCode(p) == 127 || exitCode(p) == 0 && !strings.Contains(p.Output, "hi") && !strings.Contains(p.Output, "^C") {
					t.Fatalf("round %d gave %+v\n%s", round, p, a.read().Text)
				}
				stopping.Reply()
			}
			lacks(t, a.read(args{"lines": 0, "max_bytes": 100_000}).Text, "not found", "nknown command")
		})
	}
}

// Ctrl-C ends whatever script fish is running, the hook included, and brings no new prompt if the line is empty.
func TestCtrlCInFishsHook(t *testing.T) {
	rig.Passes(t, rig.Fish4)
	t.Parallel()
	a := newDesk(t, "pty", "fish").theirs()
	// The hook sets these on its way from one prompt to the next. Each time is a step.
	variables := strings.Fields("start programs line id marked began space accepted stopped code ended reading time prompts verdict")
	a.runs("function cut --on-variable=__pilot_"+strings.Join(variables, " --on-variable=__pilot_")+
		"; test -s ~/steps; and ~/step $fish_pid; end", "", 0)
	a.Write("step", "#!/bin/sh\nread n <~/steps\nif [ $n -gt 0 ]; then echo $((n - 1)) >~/steps; else rm ~/steps; kill -INT $1; fi\n")
	rig.Must(t, os.Chmod(a.Home+"/step", 0o700))
	for steps := 0; ; steps++ {
		a.Write("steps", fmt.Sprintln(steps))
		first := a.run("echo first")
		if wasCut := os.Remove(a.Home+"/steps") != nil; !wasCut {
			equal(t, "that the steps were counted", steps >= len(variables), true)
			a.gives(first, "first", 0)
			return
		}
		if first.ExitCode != nil {
			a.gives(first, "first", 0)
		}
		a.runs("echo next", "next", 0)
	}
}

// One Ctrl-C can end the command, both of the hook's handlers and the prompt function. Nothing then shows that fish is at its prompt.
func TestStopThatEndsFishsHookToo(t *testing.T) {
	rig.Passes(t, rig.Fish4)
	t.Parallel()
	a := newDesk(t, "pty", "fish").theirs()
	a.runs("function cut --on-variable=__pilot_reading --on-variable=__pilot_prompts; test -e ~/cut; and /bin/sh -c 'kill -INT $PPID'; end; "+
		"function fish_prompt; test -e ~/cut; or echo '$ '; end", "", 0)
	a.start("sleep 600")
	cut := a.Write("cut", "")
	equal(t, "stopped", a.stop().Stopped, true)
	rig.Must(t, os.Remove(cut))
	a.runs("echo next", "next", 0)
}
