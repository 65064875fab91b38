//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// A terminal is called exited, gone or idle only on evidence, and never because a read failed.

func TestScriptThatLosesTheForeground(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		d.Write("build", rig.Need(d.T, "bash")+" --norc -ic /usr/bin/true; sleep 2; echo built; exit 3")
		a := d.theirs()
		a.runs("sh ~/build", "built", 3)
		if d.backend == "pty" {
			a.gives(rig.Do[control.Progress](d.Client, "run_command", args{"command": "sh ~/build"}), "built", 3)
		}
	})
}

func TestStoppedShellHasNotExited(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	shell := a.describe().PID
	a.Write("build", "until [ -e go ]; do sleep 0.05; done; echo built; exit 3")
	a.start("sh build")
	thaw := a.freeze(shell)
	a.Write("go", "")
	a.shows("\nbuilt")
	a.is(a.wait(args{"wait_seconds": 1.5}), control.Running)
	equal(t, "stopped", a.stop().Stopped, false)
	contains(t, a.Refused("close_terminal", a.with()), "unknown")
	thaw()
	equal(t, "exit code", exitCode(a.wait()), 3)
}

func TestExitInTheLastPane(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "tmux", "bash").theirs()
	a.Tmux("kill-session", "-t", "keep")
	a.is(a.run("exit"), control.Exited)
}

func TestUnreachableIsNotGone(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "tmux", "bash").theirs()
	a.start("sh -c 'until [ -e go ]; do sleep 0.05; done; exit 7'")
	files := a.ageFiles(a.id)

	// The other directory has at first no server, and then another one.
	a.Set("TMUX_TMPDIR", a.Root+"/tmp")
	for range 2 {
		_, complaint, _ := a.CLI("read", a.id)
		contains(t, complaint, "cannot be reached")
		a.Exec(a.Binary, "list")
		a.Exec(a.Binary, "open", "--backend", "tmux")
		a.Tmux("new-session", "-d", "cat")
	}
	a.Tmux("kill-server")
	a.Set("TMUX_TMPDIR", a.Root)
	equal(t, "its files", fmt.Sprint(a.filesOf(a.id)), fmt.Sprint(files))
	a.Write("go", "")
	a.gives(a.wait(), "", 7)
}

func TestOnlyOpeningAndClosingDeleteOldFiles(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "tmux", "bash").theirs()
	a.runs("true", "", 0)
	shell := a.describe().PID
	a.Tmux("kill-pane", "-t", a.pane)
	awaitEnd(t, shell)
	files := a.ageFiles(a.id)
	for _, command := range [][]string{{"list"}, {"read", a.id}, {"search", "x"}, {"read", "tmux-none"}} {
		a.CLI(command...)
	}
	equal(t, "files after reads", fmt.Sprint(a.filesOf("*")), fmt.Sprint(append(a.filesOf(a.list()[0].ID), files...)))
	a.Exec(a.Binary, "open", "--backend", "tmux")
	equal(t, "files after an open", len(a.filesOf(a.id)), 0)
}

func (d *desk) filesOf(id string) []string {
	files, err := filepath.Glob(d.State + "/terminals/" + id + ".*")
	rig.Must(d.T, err)
	return files
}

// ageFiles makes a terminal's files a month old, and lists them.
func (d *desk) ageFiles(id string) []string {
	files := d.filesOf(id)
	equal(d.T, "there are files", len(files) > 0, true)
	for _, file := range files {
		rig.Must(d.T, os.Chtimes(file, time.Time{}, time.Now().AddDate(0, -1, 0)))
	}
	return files
}

func TestHostMakesItsSocketAgain(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	pid := hostStatus(a.desk).PID
	rig.Must(t, os.Remove(hostSocket(a.State+"/run")))
	equal(t, "a new caller's output", a.Exec(a.Binary, "run", "--in", a.id, "echo kept"), "kept")

	rig.Must(t, os.RemoveAll(a.State+"/run"))
	rig.Eventually(t, func() string { return rig.Unless(hostStatus(a.desk).PID == pid, "the host is not back") })
	rig.Must(t, os.Remove(hostSocket(a.State+"/run")))
	a.Exec(a.Binary, "open")
	rig.Must(t, os.Remove(hostSocket(a.State+"/run")))
	equal(t, "host stop", a.Exec(a.Binary, "host", "stop"), "stopped, with 2 terminals")
	awaitEnd(t, pid)
}

func TestBusyPowerShellIsNotIdle(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.open(args{"shell": rig.Need(t, "pwsh")})
	a.await(terminal.Idle)
	a.send(args{"text": "'be' + 'gun'; Start-Sleep 600", "enter": true, "wait_seconds": 0})
	a.shows("\nbegun")
	equal(t, "state", a.describe().State, terminal.Running)
	a.is(a.wait(args{"wait_seconds": 1}), control.Running)
	contains(t, d.Refused("close_terminal", a.with()), "is running")
	equal(t, "method", a.stop(args{"wait_seconds": 40}).Method, "ctrl-c")
	a.await(terminal.Idle)
}

// powerlevel10k leaves forked copies of zsh in no job table, as this does at its first prompt.
func TestPromptWorkerIsNoJob(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "zsh")
	d.Write(".zshrc", d.Read(".zshrc")+`zmodload zsh/zselect
exec {worker}< <(exec </dev/null; { trap '' PIPE; while print -n . 2>/dev/null; do zselect -t 50; done } & exec true)`)
	a := d.theirs()
	a.run("{ zselect -t 60000 } &")
	contains(t, d.Refused("close_terminal", a.with()), "background job")
	a.run("kill $!; wait")
	equal(t, "closed", len(rig.Do[control.Closed](d.Client, "close_terminal", a.with()).Closed), 1)
	equal(t, "closed", rig.Do[control.Progress](d.Client, "run_command", args{"command": "true"}).Closed, true)

	// Other themes disown theirs.
	d.Write(".zshrc", "zmodload zsh/zselect; { while kill -0 $$; do zselect -t 10; done } 2>/dev/null &!")
	equal(t, "closed", rig.Do[control.Progress](d.Client, "run_command", args{"command": "true"}).Closed, true)
}

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(text)
	rig.Must(t, err)
	return n
}
