//go:build unix

package e2e

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
)

// termpilot does not get in the way of the person's keys, disks or memory.

func TestPersonsCtrlCOvertakesAnAgentsInput(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "shell", "bash")
	d.Write("slow", "while read -r _; do echo took; sleep 1; done")
	w := d.wrapped()
	w.start("sh slow")
	pending := d.BeginCall("send_input", w.with(args{"text": strings.Repeat("touch wrong"+strings.Repeat(" ", 88)+"\n", 1190)}))
	w.shows("took")
	w.types("\x03")
	w.awaitJob("bash")
	contains(t, pending.Result().Text(), "Ctrl-C")
	w.runs("test -e wrong", "", 1)
}

func TestWrapperLeavesADiskThatTheShellIsLeaving(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc, as a disk of its own and to see a directory")
	}
	d := newDesk(t, "shell", "bash")
	w := d.wrapped()
	dirIs := func(want string) {
		rig.Eventually(t, func() string {
			dir := procs.Native{}.Dir(w.cmd.Process.Pid)
			return rig.Unless(dir == want, "the wrapper is in %s", dir)
		})
	}
	w.types("cd /proc/sys\r")
	dirIs("/proc/sys")
	w.types("cd && readlink /proc/$PPID/cwd >held\r")
	w.awaitScreen("top ~\n$")
	equal(t, "its directory during the command", d.Read("held"), d.Home+"\n")
	w.runs("cd /proc/sys", "", 0)
	dirIs("/proc/sys")
	w.runs("cd && readlink /proc/$PPID/cwd", d.Home, 0)
}

func TestExecOfTheWrapperInAnRCFileKeepsTheTab(t *testing.T) {
	inEach(t, "shell", mainShells, func(d *desk) {
		d.addToRC("exec " + d.Binary + " shell " + findShell(d.T, d.shell) + " -i")
		w := d.newWindow(nil, d.Binary, "shell", findShell(d.T, d.shell), "-i").awaitWrapper()
		w.shows("has not read your rc files")
		w.types("echo still' 'here\r")
		w.shows("still here")
	})
}

func TestRecordingGivesWayWhileTheServerIsSuspended(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.Write("chatty", `echo begun; until [ -e go ]; do sleep 0.05; done; while [ -e go ]; do head -c 100000 /dev/zero; done; echo over`)
	a := d.theirs()
	a.is(a.run("sh chatty", args{"until": "begun"}), control.Matched)
	isPiped := func() bool { return d.Tmux("display", "-p", "-t", a.pane, "#{pane_pipe}") == "1" }
	equal(t, "piped", isPiped(), true)
	thaw := d.freeze(d.Cmd.Process.Pid)
	d.Write("go", "")
	rig.Eventually(t, func() string { return rig.Unless(!isPiped(), "tmux still keeps the output for the recording") })
	rig.Must(t, os.Remove(d.Home+"/go"))
	thaw()
	a.gives(a.wait(), "begun\nover", 0)
}

func TestDeepNestingIsRefused(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	nested := func(depth int) string { return strings.Repeat("( ", depth) + "true" + strings.Repeat(" )", depth) }
	a.refuses(strings.Repeat("(", 50_000)+"true"+strings.Repeat(")", 50_000), "200 levels", "nothing was typed")
	a.refuses(nested(201), "200 levels")
	a.runs(nested(200), "", 0)
}
