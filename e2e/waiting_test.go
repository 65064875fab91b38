//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func needKernelEvidence(t *testing.T) {
	if rig.OnlyMacOSEvidence() {
		t.Skip("only Linux says what a process waits for")
	}
}

func TestWaiting(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, mainShells, func(d *desk) {
		a := d.theirs()
		const untilGo = "until [ -e go ]; do sleep 0.05; done; rm go"
		d.Write("job", "echo start; "+untilGo+"; printf 'scanning ... '; sleep 1; echo ok")
		a.is(a.run("sh job", args{"until": "start"}), control.Matched)
		p := a.is(a.wait(args{"wait_seconds": 0.3}), control.Running)
		equal(d.T, "output so far", p.Output, "start")
		d.Write("go", "")
		a.gives(a.wait(args{"since": p.Cursor}), "scanning ... ok", 0)

		a.send(args{"text": untilGo + "; echo READY", "enter": true, "wait_seconds": 0})
		a.is(a.wait(args{"until": "READY", "wait_seconds": 0.5}), control.Running)
		d.Write("go", "")
		contains(d.T, a.is(a.wait(args{"until": "READY"}), control.Matched).Output, "READY")

		a.await(terminal.Idle)
		a.is(a.run("(sleep 1; echo LA''TE) &"), control.Done)
		contains(d.T, a.is(a.wait(args{"until": "LATE"}), control.Matched).Output, "LATE")
		a.send(args{"enter": true})
		a.is(a.run("echo listening; seq 200; sleep 600", args{"until": "^listening$"}), control.Matched)
	})
}

func TestUntilOnTheCursorsOwnLine(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.theirs()
	d.Write("job", `stty -echo; printf Build; read x; printf ' done'; read x; printf '\rREADY to serve'; sleep 600`)
	p := a.run("sh job", args{"until": "Build"})
	a.press("\r")
	a.shows("Build done")
	p = a.is(a.wait(args{"since": p.Cursor, "until": "Build done"}), control.Matched)
	equal(t, "output", p.Output, " done")
	a.press("\r")
	a.shows("READY")
	equal(t, "output", a.is(a.wait(args{"since": p.Cursor, "until": "READY"}), control.Matched).Output, "READY to serve")
}

func TestUntilEndsWithAFailedCommand(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	a.run("sleep 600 &") // nothing to do with the next
	p := a.run("echo crashed 2>&1 && false", args{"until": "ready", "wait_seconds": 300})
	a.gives(p, "crashed", 1)
	equal(t, "it waited out its time", *p.DurationMS >= 50_000, false)
}

func TestOpenWithCommand(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		a := d.open(args{"command": "echo up; sleep 600"})
		equal(d.T, "output", a.is(a.wait(args{"until": "up"}), control.Matched).Output, "up")
	})
}

func TestWaitIsClampedAndReportsProgress(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.theirs()
	d.Configure("max_wait_seconds = 3")
	call := args{"name": "run_command", "arguments": a.with(args{"command": "sleep 600", "wait_seconds": 300}), "_meta": args{"progressToken": "p"}}
	contains(t, a.is(rig.Structured[control.Progress](t, d.Begin("tools/call", call).Result()), control.Running).Note, "clamped to 3 s")
	told, _ := json.Marshal(d.Unasked())
	contains(t, string(told), "notifications/progress", `"progressToken":"p"`)
}

func TestQuestions(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	needKernelEvidence(t)
	onEach(t, everyShell, func(d *desk) {
		a := d.theirs()
		ask := d.either(`printf 'Go on? '; read reply; echo "got $reply"`, `read -P 'Go on? ' reply; echo "got $reply"`)
		equal(d.T, "the question", a.is(a.run(ask), control.Waiting).Output, "Go on?")
		a.refuses("pwd", "nothing was typed")
		a.gives(a.send(args{"text": "y", "enter": true}), "got y", 0)
		a.runs("printf 'Only a heading: '; sleep 1; echo ok", "Only a heading: ok", 0)
	})
}

func TestPagersAndREPLs(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		less, python := rig.Need(d.T, "less"), rig.Need(d.T, "python3")
		a := d.theirs()
		d.Write("big.txt", seq(1, 500))
		contains(d.T, a.is(a.run(less+" big.txt"), control.Waiting).Output, "1\n2\n3")
		a.refuses("pwd", "less")
		a.send(args{"keys": []string{"Down", "Down"}})
		equal(d.T, "the top of the screen", a.read(args{"screen": true}).Text[:4], "3\n4\n")
		a.gives(a.send(args{"text": "q"}), "", 0)

		a.is(a.run(python+" -q"), control.Waiting)
		a.refuses("6*7", "send_input")
		equal(d.T, "the answer", a.is(a.send(args{"text": "6*7", "enter": true}), control.Waiting).Output, "42\n>>>")
		equal(d.T, "exit code", exitCode(a.send(args{"keys": "C-d"})), 0)
	})
}

func TestOurTerminalsHaveNoPager(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		git := rig.Need(d.T, "git")
		d.Write(".zshrc", d.Read(".zshrc")+"export PAGER=less GIT_PAGER=less MANPAGER=less\n")
		d.Write("big.txt", seq(1, 500)+"\n")
		a := d.open(args{"cwd": d.Home})
		p := a.is(a.run(git+" init -q && "+git+" add -N big.txt && "+git+" diff"), control.Done)
		contains(d.T, p.Output, "+499\n+500")
		d.Write("page.1", ".TH PAGE 1\n.SH NAME\npage\n"+strings.Repeat(".PP\nline\n", 100))
		contains(d.T, a.is(a.run(rig.Need(d.T, "man")+" ./page.1"), control.Done).Output, "NAME")
	})
}

func TestPassword(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		d.Write("ask", `stty -echo; printf 'Passphrase: '; read secret; stty echo; echo; echo "length ${#secret}"`)
		for _, byAgent := range []bool{false, true} {
			contains(d.T, a.is(a.run("sh ask"), control.Password).Note, "let the person type it")
			a.refuses("hunter2-secret", "secret")
			if byAgent {
				a.gives(a.send(args{"text": "hunter2-secret", "enter": true}), "length 14", 0)
				continue
			}
			pending := d.BeginCall("wait_for", a.with())
			a.press("hunter2-secret\r")
			a.gives(rig.Structured[control.Progress](d.T, pending.Result()), "Passphrase:"+d.ifExact(" ")+"\nlength 14", 0)
		}
		lacks(d.T, a.read().Text+d.Read(d.State+"/audit.jsonl")+d.Read(d.State+"/terminals/"+a.id+".json"), "hunter2")
	})
}

func TestPasswordReadByTheLineEditor(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	for shell, ask := range map[string]string{"fish": "read -s -P 'Password: ' x", "bash": "read -e -s -p 'Password: ' x"} {
		d := newDesk(t, "pty", shell)
		a := d.theirs()
		a.is(a.run(ask), control.Password)
		a.is(a.send(args{"text": "hunter2", "enter": true}), control.Done)
		a.is(a.send(args{"text": ask, "enter": true}), control.Password)
		a.send(args{"text": "hunter", "wait_seconds": 0})
		a.is(a.send(args{"text": "hunter3", "enter": true}), control.Done)
		lacks(t, d.Read(d.State+"/audit.jsonl"), "hunter")
	}
}

// recorder reads keys raw, with bracketed paste on, and prints them with escapes.
const recorder = `import os, tty
tty.setcbreak(0)
print("\033[?2004hready", flush=True)
while True:
    keys = os.read(0, 999).replace(b"\n", b"\r")
    print(keys.decode().encode("unicode_escape").decode(), end="", flush=True)
`

func TestKeysArriveAsSent(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		d.Write("recorder.py", recorder)
		a.is(a.run(rig.Need(d.T, "python3")+" recorder.py"), control.Waiting)
		for _, c := range []struct {
			input args
			want  string
		}{
			{args{"text": "j"}, "j"},
			{args{"text": "C-c"}, "C-c"},
			{args{"keys": []string{"M-b", "F5"}}, `\x1bb\x1b[15~`},
			{args{"text": "hello", "enter": true}, `hello\r`},
			{args{"text": "a\nb\nc", "enter": true, "paste": d.backend == "iterm"}, `\x1b[200~a\rb\rc\x1b[201~\r`},
		} {
			equal(d.T, fmt.Sprint(c.input), a.send(c.input).Output, c.want)
		}
		equal(d.T, "exit code", exitCode(a.send(args{"keys": "C-c"})), 130)
	})
}

func TestStop(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, mainShells, func(d *desk) {
		a := d.theirs()
		outcome := func(s control.Stopped) string { return fmt.Sprintln(s.Stopped, s.Method, len(s.Remaining) > 0) }
		equal(d.T, "nothing running", outcome(a.stop()), "true none false\n")
		shell := a.describe().PID

		pending := d.BeginCall("run_command", a.with(args{"command": "sleep 500"}))
		a.awaitJob("sleep 500")
		d.Notify("notifications/cancelled", args{"requestId": pending.ID})
		equal(d.T, "state after cancelling", a.describe().State, terminal.Running)
		equal(d.T, "sleep", outcome(a.stop()), "true ctrl-c false\n")

		for signals, method := range map[string]string{"INT": "sigterm", "INT TERM": "sigkill"} {
			a.is(a.run(fmt.Sprintf(`sh -c 'trap "" %s; echo deaf; sleep 500; :'`, signals), args{"until": "deaf"}), control.Matched)
			equal(d.T, "without force", outcome(a.stop(args{"wait_seconds": 0.3})), "false ctrl-c true\n")
			equal(d.T, "with force", outcome(a.stop(args{"wait_seconds": 0.3, "force": true})), "true "+method+" false\n")
		}
		a.runs("echo alive", "alive", 0)
		equal(d.T, "the shell", a.describe().PID, shell)
	})
}

func TestTerminalsOwnProcessIsNeverSignalled(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	a.start("trap '' INT; exec sleep 500")
	s := a.stop(args{"wait_seconds": 0.2, "force": true})
	equal(t, "stopped", s.Stopped, false)
	contains(t, s.Note, "never signalled")
	equal(t, "job", a.describe().Job, "sleep 500")
}

func TestClose(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		a := d.open(args{})
		a.run("sleep 700 &")
		rig.Eventually(d.T, func() string { // until it execs, the job has the shell's name
			refusal := d.Refused("close_terminal", a.with())
			contains(d.T, refusal, "background job")
			return rig.Unless(strings.Contains(refusal, "sleep 700"), "the job is not named: %s", refusal)
		})
		a.run("kill %1; wait")
		if d.backend == "pty" {
			contains(d.T, d.Refused("open_terminal", args{"placement": "tab", "near": a.id}), "cannot honour")
			equal(d.T, "closed", fmt.Sprint(rig.Do[control.Closed](d.Client, "close_terminal", a.with(args{"scope": "window"})).Closed), "["+a.id+"]")
			return
		}

		tab := d.open(args{"placement": "tab", "near": a.id, "name": "second"})
		split := d.open(args{"placement": "split_right", "near": a.id})
		below := d.open(args{"placement": "split_down", "near": tab.id})
		equal(d.T, "tabs", fmt.Sprint(a.describe().TabIndex, split.describe().TabIndex, tab.describe().TabIndex, below.describe().TabIndex), "1 1 2 2")
		tab.start("sleep 600")
		tab.awaitJob("sleep 600")
		before := len(d.list())
		contains(d.T, d.Refused("close_terminal", a.with(args{"scope": "window"})), tab.id, "second", "sleep 600")
		equal(d.T, "terminals", len(d.list()), before)
		equal(d.T, "the tab", len(rig.Do[control.Closed](d.Client, "close_terminal", a.with(args{"scope": "tab"})).Closed), 2)
		equal(d.T, "the window", len(rig.Do[control.Closed](d.Client, "close_terminal", below.with(args{"scope": "window", "force": true})).Closed), 2)
		equal(d.T, "terminals", len(d.list()), before-4)
	})
}
