//go:build unix

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/iterm"
	"termpilot/terminal"
)

// beside starts a script in a new pane or tab of the front window. It returns once the script has made the file notes.
func (d *desk) beside(placement, script string) *term {
	d.Helper()
	_ = os.Remove(d.Home + "/notes")
	pane := d.Sim(placement, "--command", "sh "+d.Write("script", script))
	rig.Eventually(d.T, func() string {
		_, err := os.Stat(d.Home + "/notes")
		return rig.Unless(err == nil, "the script has not started")
	})
	return &term{desk: d, id: iterm.ID(pane), pane: pane}
}

// notesUpTo has the person type a last line with Broadcast Input off, and returns all that the script had written before that.
func (t *term) notesUpTo(last string) string {
	t.Helper()
	t.Sim("broadcast")
	t.press(last + "\n")
	rig.Eventually(t.T, func() string {
		return rig.Unless(strings.HasSuffix(t.Read("notes"), last+"\n"), "the notes are %q", t.Read("notes"))
	})
	return strings.TrimSuffix(t.Read("notes"), last+"\n")
}

const (
	// printing is a script that runs a command over and over until there is a file go. It takes stty's setting, and the command.
	printing = "stty %s; touch notes; until [ -e go ]; do %s; done; exec cat >notes"
	progress = `printf '\r\033[Kbuilding %d' $((i += 1)); sleep 0.02`
)

func TestBroadcastInputIsRefused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ placement, script string }{
		"lines":                                {"split", "exec cat >notes"},
		"lines, with no Ctrl-S, in a slow tab": {"new-tab", "stty -ixon; exec cat >notes"},
		"a progress bar":                       {"split", fmt.Sprintf(printing, "ixon", progress)},
		"a progress bar, with no Ctrl-S":       {"split", fmt.Sprintf(printing, "-ixon", progress)},
		"a flood":                              {"new-tab", fmt.Sprintf(printing, "ixon", "yes | head -n 200000")},
		"keys that do not show":                {"split", "stty raw -echo; exec cat >notes"},
		"keys that are left":                   {"new-tab", "stty raw -echo; touch notes; until [ -e go ]; do sleep 0.1; done; exec cat >notes"},
		"lines that do not show":               {"split", "stty -echo; exec cat >notes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "iterm", "zsh")
			a := d.theirs()
			a.atRest()
			other := d.beside(c.placement, c.script)
			d.Sim("select", a.pane)
			d.Sim("fault", "lag")
			d.Sim("broadcast", a.pane, other.pane)
			a.refuses("echo private", "Broadcast Input", "Enable Python API")
			contains(t, d.Refused("send_input", a.with(args{"text": "echo private", "enter": true, "force": true})), "Broadcast Input")
			d.Write("go", "")
			equal(t, "what the other got, once erased", strings.ReplaceAll(other.notesUpTo("end"), "`\x7f", ""), "")
			lacks(t, a.read().Text, "`", "private")
		})
	}
}

func TestWhatIsSafeUnderBroadcastInput(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]string{"iterm": "\x1e\x1e", simulatedAPI: "", simulatedTabs: ""} {
		runCase(t, kind, "zsh", func(t *testing.T) {
			d := newDesk(t, kind, "zsh")
			a := d.theirs()
			a.runs("true", "", 0)
			other := d.beside("split", "stty -icanon -echo; exec cat >notes") // which Ctrl-C would end
			d.Sim("broadcast", a.pane, other.pane)
			d.within("a command", 3, func() { a.runs("echo private", "private", 0) })
			a.start("sleep 600; echo went on")
			stopped := a.stop()
			equal(t, "the stop", fmt.Sprint(stopped.Stopped, stopped.Method), "truectrl-c")
			lacks(t, a.read().Text, "\nwent on")
			if kind != "iterm" {
				a.is(a.send(args{"text": "echo private", "enter": true}), control.Done)
			}
			equal(t, "what the other got", other.notesUpTo("end"), want)
		})
	}
}

func TestProgramThatTakesCtrlCAsAKeyUnderBroadcastInput(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	a := d.theirs()
	a.is(a.run("sh -c 'stty raw -echo; exec cat'"), control.Waiting)
	other := d.beside("split", "exec cat >notes")
	d.Sim("broadcast", a.pane, other.pane)
	contains(t, d.Refused("stop_process", a.with()), "Broadcast Input")
	equal(t, "with force", a.stop(args{"force": true}).Method, "sigterm")
	equal(t, "what the other got", other.notesUpTo("end"), "")
}

func TestHalfTypedLineIsKeptUnderBroadcastInput(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	a := d.theirs()
	a.atRest()
	b := &term{desk: d, pane: d.Sim("split")}
	b.id = iterm.ID(b.pane)
	b.atRest()
	d.Sim("broadcast", a.pane, b.pane)
	a.press("touch begun")
	b.shows("touch begun")
	contains(t, d.Refused("close_terminal", a.with()), "half-typed")
	a.refuses("true", "Broadcast Input")
	a.press("-whole\r")
	rig.Eventually(t, func() string { return rig.Unless(strings.Contains(d.Exec("ls"), "begun"), "the line has not run") })
	a.await(terminal.Idle)
	b.await(terminal.Idle)
	equal(t, "the files", d.Exec("sh", "-c", "ls begun*"), "begun-whole")
}

func TestCheckForBroadcastInputLeavesNoTrace(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	a := d.theirs()
	a.atRest()
	// The terminal's answers stand for a person who types there without a pause. The simulator is too slow to type so steadily.
	d.beside("split", `stty raw -echo; while sleep 0.03; do printf '\033[5n'; done & exec cat >notes`)
	rig.Eventually(t, func() string { return rig.Unless(d.Read("notes") != "", "no keys arrive there") })

	a.start("cat >lines")
	a.gives(a.send(args{"text": "one\n", "keys": "C-d"}), "", 0)
	equal(t, "what a program that reads lines got", d.Read("lines"), "one\n")
	a.is(a.run("sh -c 'stty raw -echo; stty -g >modes; head -c 2 >keys; stty -g >>modes; stty sane'"), control.Waiting)
	a.is(a.send(args{"text": "`q"}), control.Done)
	equal(t, "what one that takes keys got", d.Read("keys"), "`q")
	modes := strings.Fields(d.Read("modes"))
	equal(t, "its tty's modes", modes[1], modes[0])
	lacks(t, d.Read("notes"), "`")
}

func TestBusyNeighboursAreNotTakenForBroadcastInput(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	a := d.theirs()
	a.atRest()
	d.beside("split", fmt.Sprintf(printing, "ixon", progress))
	d.beside("split", fmt.Sprintf(printing, "-ixon -icanon", `printf 'Entering \140%d\n' $((i += 1)); sleep 0.1`))
	d.beside("new-tab", "stty -echo; exec cat >notes")
	paused := d.beside("new-tab", "exec cat >notes")
	paused.press("\x13")
	b := &term{desk: d, pane: d.Sim("split")}
	b.id = iterm.ID(b.pane)
	b.atRest()
	d.Sim("select", a.pane)
	line := args{"text": "echo $((6 * 7))", "enter": true, "wait_seconds": 40}
	pending := d.BeginCall("send_input", b.with(line)) // two checks must not see each other
	a.is(a.send(line), control.Done)
	a.shows("\n42\n")
	b.is(rig.Structured[control.Progress](t, pending.Result()), control.Done)
}
