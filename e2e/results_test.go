//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// A result has the output and the exit code of one command, and all of that output or else missed.

// awaitEnd waits until the record has the end of a command, without telling the caller who entered it.
func (t *term) awaitEnd(id string) {
	t.Helper()
	rig.Eventually(t.T, func() string {
		commands := t.commands().Commands
		return rig.Unless(len(commands) > 0 && commands[0].ID == id && commands[0].ExitCode != nil, "the record is %s", t.record())
	})
}

func TestResultIsThatOfItsOwnCommand(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		d.useInit()
		a := d.theirs()
		second := *d
		second.Client = d.Serve()
		b := &term{desk: &second, id: a.id}

		started := a.is(a.run("until [ -e go ]; do sleep 0.02; done; echo A; false", args{"wait_seconds": 0}), control.Running)
		d.Write("go", "")
		a.awaitEnd(started.CommandID)
		b.runs("echo B", "B", 0)
		for _, how := range []args{{}, {"since": started.Cursor}, {"command": started.CommandID}} {
			p := a.wait(how)
			a.gives(p, "A", 1)
			equal(d.T, "command_id", p.CommandID, started.CommandID)
		}
		a.gives(a.wait(), "B", 0)
	})
}

func TestCrashBetweenTwoWaits(t *testing.T) {
	withBytes(t, mainShells, func(d *desk) {
		a, b := d.theirs(), d.theirs()
		b.runs("true", "", 0)
		a.start("sleep 600")
		b.press("sh -c 'until [ -e go ]; do sleep 0.02; done; echo pan\\ic; exit 2'\r")
		b.await(terminal.Running)
		both := args{"also": []string{b.id}, "until": "panic"}
		first := a.is(a.wait(both, args{"wait_seconds": 0.2}), control.Running)
		d.Write("go", "")
		b.await(terminal.Idle)

		p := a.wait(both, args{"since": first.Cursor})
		equal(d.T, "the terminal", p.Terminal, b.id)
		contains(d.T, p.Output, "panic")
	})
}

func TestOutputAmongUnrecordedCommands(t *testing.T) {
	inEach(t, "tmux", []string{"bash", "old-bash", "zsh", "fish"}, func(d *desk) {
		d.Write("t.sh", "[ ! -e bad ] && echo PASS || { echo FAIL; exit 1; }\n")
		if strings.HasSuffix(d.shell, "bash") {
			d.addToRC("HISTCONTROL=ignoreboth")
		}
		d.useInit()
		a := d.theirs()
		last := func() string {
			r := a.read(args{"command": "last"})
			lacks(d.T, r.Text, "private")
			firstLine, _, _ := strings.Cut(r.Text, "\n") // the sandbox's prompt hook may have printed more
			return fmt.Sprint(firstLine, " ", exitCode(control.Progress{ExitCode: r.ExitCode}), " ", r.Missed)
		}
		a.enters("sh t.sh")
		d.Write("bad", "")
		a.enters("sh t.sh")
		if got := last(); got != "FAIL 1 false" {
			equal(d.T, "the run that bash has on record", got, "PASS 0 false")
		}

		a.enters("echo first; cd /")
		a.enters(" echo private; cd")
		equal(d.T, "the command before a private one", last(), "first 0 false")
	})
}

func TestThePersonsUnfinishedLine(t *testing.T) {
	inEach(t, "tmux", []string{"bash", "old-bash", "zsh"}, func(d *desk) {
		if d.shell == "zsh" {
			d.Write(".zshrc", "PROMPT='%1~ $ '\n")
		} else {
			d.Write(".bashrc", `PS1='\W $ '`+"\n")
		}
		d.useInit()
		a := d.theirs()
		a.press(`printf '{"error":%d}' 1` + "\r")
		a.shows(`{"error":1}`)
		a.await(terminal.Idle)
		rig.Eventually(d.T, func() string {
			r := a.Call("read_terminal", a.with(args{"command": "last"}))
			return rig.Unless(strings.HasPrefix(r.Text(), `{"error":1}`+"\n") && !strings.Contains(r.Text(), "missed"), "got %s", r.Text())
		})
	})
}

func TestOutputAfterAnEditor(t *testing.T) {
	rig.Need(t, "vim")
	withBytes(t, oneShell, func(d *desk) {
		a := d.theirs()
		// This is what git prints around its editor.
		const edit = `printf 'Waiting... '; vim -u NONE -N message; printf '\r\033[K'; `
		a.is(a.run(edit+"echo amended; "+edit+"echo made"), control.Waiting)
		contains(d.T, a.send(args{"text": ":q", "enter": true, "until": "amended", "wait_seconds": 30}).Output, "amended")
		a.await(terminal.Waiting)
		a.send(args{"text": "ifix", "keys": []string{"Escape"}})
		a.gives(a.send(args{"text": ":wq", "enter": true, "wait_seconds": 30}), "made", 0)
	})
}

func TestWindowThatTakesNoOutput(t *testing.T) {
	t.Parallel()
	w := newDesk(t, "shell", "bash").wrapped()
	w.runs("true", "", 0)
	w.stalled.Lock()
	// The window's PTY fills up. The wrapper's own holds more than one run prints, so the shell then reports an end that cannot be shown.
	var p control.Progress
	for runs := 0; runs < 100 && p.Status != control.Running; runs++ {
		if p = w.run("seq 500", args{"wait_seconds": 2}); p.Status == control.Done {
			equal(t, "the end of a whole output", strings.HasSuffix(p.Output, "\n500"), true)
		}
	}
	w.stalled.Unlock()
	w.is(p, control.Running)
	p = w.is(w.wait(), control.Done)
	equal(t, "its lines, and missed", fmt.Sprint(len(strings.Fields(p.Output)), p.Missed), "500 false")
}

func TestUntilOutlastsAKnownQuestion(t *testing.T) {
	rig.Need(t, "python3")
	withBytes(t, oneShell, func(d *desk) {
		a := d.theirs()
		a.is(a.run("python3 -q"), control.Waiting)
		timer := "import threading; threading.Timer(1, print, [6*7]).start()"
		a.is(a.send(args{"text": timer, "enter": true, "until": "42", "wait_seconds": 30}), control.Matched)
		a.stop(args{"force": true, "wait_seconds": 0})

		d.Write("build.py", `import sys, threading, time
threading.Thread(target=sys.stdin.readline, daemon=True).start()
for step in range(3): time.sleep(0.8); print("step", step, flush=True)
time.sleep(600)
`)
		a.run("python3 build.py", args{"wait_seconds": 0.7})
		a.wait(args{"until": "step 0"}) // by now it has been told, if the system shows the thread
		a.wait(args{"wait_seconds": 0.6})
		a.is(a.wait(args{"until": "step 2"}), control.Matched)
		a.is(a.wait(args{"quiet_seconds": 1}), control.Quiet)
	})
}

func TestUntilPassesOverTextThatIsPrintedAgain(t *testing.T) {
	rig.Need(t, "python3")
	for name, erase := range map[string]string{"in the scrollback": `\033[2J\033[3J\033[H`, "on a full screen": `\033[?1049h\033[2J\033[H`} {
		t.Run(name, func(t *testing.T) {
			withBytes(t, oneShell, func(d *desk) {
				d.Write("chat.py", `import sys, time
lines, kept = [f"old {n}" for n in range(80)], 12 if "1049" in "`+erase+`" else 1000
def draw(): print("`+erase+`" + "\n".join(lines[-kept:]), flush=True)
for n in range(1, 9):
    lines.append("you: " + input("> ")); draw(); time.sleep(0.4)
    lines += [f"answer {n}", "", f"took {n} s"]; draw()
`)
				a := d.theirs()
				a.run("python3 chat.py", args{"until": ">"})
				for n := 1; n <= 3; n++ {
					p := a.is(a.send(args{"text": "why", "enter": true, "until": `answer \d`, "wait_seconds": 30}), control.Matched)
					contains(d.T, p.Output, fmt.Sprint("answer ", n))
					a.shows(fmt.Sprintf("took %d s\n>", n))
				}
			})
		})
	}
}

func TestDurationOfACommandThatEndedItsShell(t *testing.T) {
	inEach(t, "pty", mainShells, func(d *desk) {
		a := d.open(args{})
		a.run("sleep 0.5; exit 4", args{"wait_seconds": 0})
		a.await(terminal.Exited)
		p := a.wait()
		equal(d.T, "the exit code", exitCode(p), 4)
		equal(d.T, "a duration that is too short", p.DurationMS != nil && *p.DurationMS < 500, false)
		contains(d.T, a.record(), "sleep 0.5; exit 4 4")
	})
}

func TestUntilMatchesAWatchersSecondRun(t *testing.T) {
	withBytes(t, oneShell, func(d *desk) {
		d.Write("watch", `while printf '\033[2J\033[3J\033[H'; seq 80; echo 3 passed; printf 'watch> '; read key; do :; done`)
		a := d.theirs()
		a.run("sh watch", args{"until": "watch>"})
		a.is(a.send(args{"text": "a", "enter": true, "until": "passed", "wait_seconds": 30}), control.Matched)
	})
}

func TestFishGivesNoCodeForAResumedJob(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "fish").theirs()
	a.run("sh -c 'read line; exit 3' &")
	a.run("fg", args{"until": "foreground"})
	a.awaitJob("sh -c read line; exit 3")
	p := a.is(a.send(args{"enter": true, "force": true, "wait_seconds": 30}), control.Unknown)
	equal(t, "the exit code", exitCode(p), -1)
}
