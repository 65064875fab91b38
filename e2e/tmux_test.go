//go:build unix

package e2e

import (
	"fmt"
	"strconv"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

func TestTheirTmuxIsLeftAsItWas(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	twin := d.Tmux("split-window", "-d", "-t", a.pane, "-P", "-F", "#{pane_id}", "cat")
	d.Tmux("set-buffer", "theirs", ";", "set-option", "-w", "-t", a.pane, "synchronize-panes", "on", ";", "copy-mode", "-t", a.pane)
	arrangement := func() string {
		return d.Tmux("list-buffers", ";", "show-options", "-g", ";", "show-options", "-s", ";", "show-options", "-gw", ";",
			"display-message", "-p", "-t", a.pane, "#{pane_active} #{window_active} #{pane_in_mode}")
	}
	before := arrangement()

	a.runs("echo '#{pid}' one;", "#{pid} one", 0)
	equal(t, "the synchronized pane", d.Tmux("capture-pane", "-p", "-E0", "-t", twin), "")
	d.open(args{})
	equal(t, "their panes", d.Tmux("list-panes", "-a", "-F", "x"), "x\nx\nx")
	d.open(args{"near": a.id, "placement": "tab"})
	equal(t, "their panes", d.Tmux("list-panes", "-a", "-F", "x"), "x\nx\nx\nx")
	equal(t, "their options, buffers and focus", arrangement(), before)

	d.Tmux("select-pane", "-d", "-t", a.pane)
	a.refuses("true", "input off")
}

// This is not in the pass tmux-3.6: with a bare PATH, termpilot would find the system's tmux.
func TestTmuxWithBareEnvironment(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.Tmux("rename-window", "-t", "keep:", "né 好")
	d.Set("LANG", "")
	d.Set("PATH", "/nowhere")
	d.Client = d.Serve()
	d.Set("PATH", "/usr/bin:/bin:/opt/homebrew/bin")
	equal(t, "name", d.list()[0].Name, "né 好")
}

func TestTmuxDiesAndRestarts(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	pending := d.BeginCall("run_command", a.with(args{"command": "sleep 600"}))
	a.awaitJob("sleep 600")
	pid, err := strconv.Atoi(d.Tmux("display-message", "-p", "#{pid}"))
	rig.Must(t, err)
	kill(t, pid)
	contains(t, pending.Result().Text(), "not running")

	d.Tmux("new-session", "-d", "cat")
	b := d.theirs()
	equal(t, "the pane's number is the same", b.pane, a.pane)
	a.refuses("echo wrong", "no such terminal")
	contains(t, d.Refused("close_terminal", a.with()), "no such terminal")
	b.runs("echo right", "right", 0)
}

func TestTerminalThatShowsTmuxPointsToThePanes(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	d.Tmux("new-session", "-d", "-s", "work", "-n", "private", "cat")
	a := d.theirs()
	a.press("TMUX= " + rig.Need(t, "tmux") + " attach -t work\r")
	rig.Eventually(t, func() string { return rig.Unless(len(a.describe().Shows) == 1, "got %+v", a.describe()) })
	pane := rig.Do[control.Listing](d.Client, "list_terminals", args{"backend": "tmux"}).Terminals[0]
	equal(t, "shows", fmt.Sprint(a.describe().Shows), "["+pane.ID+"]")

	d.Configure(`hide = ["private"]`)
	equal(t, "terminals, when the pane is hidden", len(d.list()), 0)
	contains(t, d.Serve("--backends", "iterm").Refused("read_terminal", a.with()), "no such terminal")
}

func TestTmuxPaneIsSelectedOnlyWithFocus(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	a := newDesk(t, "tmux", "bash").theirs()
	session := a.Tmux("display-message", "-p", "-t", a.pane, "#{session_id}")
	selected := func() string { return a.Tmux("display-message", "-p", "-t", session, "#{pane_tty}") }
	tab := a.open(args{"placement": "tab", "near": a.id})
	equal(t, "without focus", selected(), a.describe().TTY)
	split := a.open(args{"placement": "split_right", "near": tab.id, "focus": true})
	equal(t, "with it", selected(), split.describe().TTY)
}

func TestListedNameComesBeforeItsWindows(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	api := d.open(args{"name": "api"})
	worker := d.open(args{"name": "worker", "near": api.id, "placement": "split_right"})
	for name, want := range map[string]string{"api": api.id, "worker": worker.id} {
		equal(t, name, rig.Do[control.Reading](d.Client, "read_terminal", args{"terminal": name}).Terminal, want)
	}
}
