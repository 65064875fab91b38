//go:build unix

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/iterm"
	"termpilot/iterm/profile"
	"termpilot/procs"
	"termpilot/terminal"
)

// These tests are about iTerm2 tabs whose own command is `termpilot shell --tab`. The tests that use onEach run on such tabs too.

func (d *desk) tabWrapper() profile.Wrapper { return profile.Wrapper{Program: d.Binary, Home: d.State} }

// newTab opens a window as the person would, with a profile that has a command. It does not wait for that to start.
func (d *desk) newTab(command string) *term {
	d.Helper()
	t := &term{desk: d}
	if d.fake != nil {
		t.pane = d.fake.NewWindow(command)
	} else {
		t.pane = d.Sim("new-window", "--command", command)
	}
	t.id = iterm.ID(t.pane)
	return t
}

// theirWrappedTab returns an idle tab that the person has opened with termpilot's profile. Only the person's own commands have seen it.
func (d *desk) theirWrappedTab() *term {
	d.Helper()
	command, err := d.tabWrapper().For(profile.Profile{})
	rig.Must(d.T, err)
	t := d.newTab(command)
	rig.Eventually(d.T, func() string {
		return rig.Unless(strings.Contains(t.screen(), "\n$"), "no prompt:\n%s", t.screen())
	})
	return t
}

// isWrapped reports whether the terminal is used through a wrapper.
func (t *term) isWrapped() bool { return t.describe().Capture == terminal.CaptureFull }

func TestWrappedTabAsksNothingOfITerm(t *testing.T) {
	t.Parallel()
	for _, byAPI := range []bool{false, true} {
		d := newDesk(t, simulatedTabs, "zsh")
		if byAPI {
			d.TurnOnAPI()
		}
		a := d.theirs()
		cost := d.SimCost(func() {
			a.runs(`printf 'a\tb  \n'`, "a\tb  ", 0)
			a.is(a.run("cat"), map[bool]control.Status{false: control.Waiting, true: control.Running}[rig.OnlyMacOSEvidence()])
			a.is(a.send(args{"text": "hello", "enter": true, "until": "hello"}), control.Matched)
			a.wait(args{"wait_seconds": 0.1})
			equal(t, "stopped", a.stop().Stopped, true)
			contains(t, a.read().Text, "hello")
			contains(t, d.Exec(d.Binary, "run", "--in", a.id, "echo by hand"), "by hand")
		})
		equal(t, "the cost", cost, rig.SimStats{})
		lacks(t, a.screen(), "termpilot", "exit 0")
	}
}

func TestWrappedTabIsListedOnceInItsPlace(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulatedTabs, "zsh")
	plain := iterm.ID(d.Sim("new-window"))
	opened := rig.Do[control.Terminal](d.Client, "open_terminal", args{"placement": "tab", "near": plain, "focus": true, "name": "build"})
	listed := d.list()
	equal(t, "terminals", len(listed), 2)
	for _, got := range []control.Terminal{opened, listed[1]} {
		equal(t, "the tab", fmt.Sprintln(got.ID, got.Backend, got.Name, got.WindowIndex, got.TabIndex, got.State), opened.ID+" iterm build 1 2 idle\n")
	}
	equal(t, "focused", listed[1].Focused, true)
	closed := rig.Do[control.Closed](d.Client, "close_terminal", args{"terminal": opened.ID, "scope": "window", "force": true})
	equal(t, "closed with its window", len(closed.Closed), 2)
	equal(t, "terminals while that can be undone", len(d.list()), 0)
	contains(t, d.Refused("read_terminal", args{"terminal": opened.ID}), "closed")
}

func TestWrappedTabWorksWhenITermCannotBeAsked(t *testing.T) {
	t.Parallel()
	for fault, reason := range map[string]string{"denied": "termpilot install iterm2", "pending": "waiting for permission"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, simulatedTabs, "zsh")
			a := d.theirs()
			d.Sim("new-window")
			d.Sim("fault", fault)
			defer d.Sim("fault", "none")
			listing := rig.Do[control.Listing](d.Client, "list_terminals", args{"backend": "iterm"})
			equal(t, "listed", fmt.Sprint(len(listing.Terminals), listing.Terminals[0].ID), "1"+a.id)
			contains(t, listing.Backends[0].Reason, reason)
			a.runs("echo found-me", "found-me", 0)
			equal(t, "matches", len(rig.Do[control.Matches](d.Client, "search_terminals", args{"pattern": "^found-me"}).Matches), 1)
			contains(t, d.Refused("close_terminal", a.with(args{"scope": "window"})), "permission")
			rig.Do[control.Closed](d.Client, "close_terminal", a.with())
			equal(t, "terminals left", len(d.list()), 0)
		})
	}
}

func TestHideRulesAndAWrappedTabsName(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulatedTabs, "zsh")
	a := d.theirs()
	isHidden := func() bool {
		refused := d.Call("read_terminal", a.with()).IsError
		equal(t, "left out of the list", len(d.list()) == 0, refused)
		return refused
	}
	d.Write("secret/file", "")
	d.Configure(`hide = ["~/secret"]`)
	equal(t, "the cost under a rule for a directory", d.SimCost(func() { a.runs("true", "", 0) }).Calls, 0)
	d.Sim("fault", "denied")
	equal(t, "under a rule for a directory, with no answer", isHidden(), false)
	d.Configure(`hide = ["prod*"]`)
	equal(t, "under a rule for a name, with no answer", isHidden(), true)
	d.Sim("fault", "none")
	equal(t, "with an answer", isHidden(), false)
	d.Exec(rig.Osascript(t), "-e", `tell application "iTerm2" to set name of current session of current window to "production"`)
	equal(t, "once it has been renamed", isHidden(), true)

	d.Configure(`hide = ["~/secret"]`)
	contains(t, d.Refused("run_command", a.with(args{"command": "cd secret"})), "no such terminal")
	equal(t, "in the directory", isHidden(), true)
}

func TestProfileSharesNoTab(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeTabs, "zsh")
	d.Configure(`show = "shared"`)
	a := d.theirs()
	equal(t, "terminals", len(d.list()), 0)
	a.refuses("true", "no such terminal")
	person := func(command, says string) {
		a.press(d.Binary + " " + command + "\r")
		rig.Eventually(t, func() string {
			return rig.Unless(strings.Contains(a.screen(), says), "no %q in:\n%s", says, a.screen())
		})
	}
	person("shell", "run `termpilot share`")
	person("share --read", a.id)
	a.await(terminal.Idle)
	a.refuses("true", "only for reading")
	d.Exec(d.Binary, "share", a.id)
	a.runs("echo hi", "hi", 0)
	contains(t, a.run(d.Binary+" run --in "+a.id+" true").Output, "the terminal that this agent runs in")
	d.open(args{}).runs("echo its own", "its own", 0)
}

func TestWrappedTabStartsWithItsDirectoryAndVariables(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{simulatedTabs, fakeTabs} {
		runCase(t, kind, "zsh", func(t *testing.T) {
			d := newDesk(t, kind, "zsh")
			const odd = `it's \(1+1) $$x$$ ~ "q" é`
			dir := strings.TrimSuffix(d.Write(odd+"/file", ""), "/file")
			d.Write(".zprofile", `AT_LOGIN="$PWD $GIVEN"`)
			first := d.theirs()
			for _, placement := range []string{"window", "tab", "split_right", "split_down"} {
				a := d.open(args{"placement": placement, "near": first.id, "profile": "Default", "cwd": dir, "env": args{"GIVEN": odd + "\na-given-value"}})
				a.runs(`print -rl "$AT_LOGIN" $PAGER ${TERMPILOT_LAUNCH-}`, dir+" "+odd+"\na-given-value\ncat", 0)
				equal(t, "wrapped", a.isWrapped(), true)
			}
			equal(t, "files with the variable", d.holders("a-given-value"), "")
		})
	}
}

func TestProfilesOwnShellOrCommandIsKept(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeTabs, "zsh")
	bash := rig.Need(t, "bash")
	const whichShell = `echo ${BASH:+bash}${ZSH_NAME-} ${SHELL##*/}`
	byHand := fmt.Sprintf("/usr/bin/login -fpl me /usr/bin/env TERMPILOT_HOME=%s %s shell --tab %s", d.State, d.Binary, bash)
	for _, c := range []struct {
		starts, command, shell string
		isWrapped              bool
	}{
		{"No", bash, "zsh zsh", true},
		{"Custom Shell", bash, "bash bash", true},
		{"Yes", bash + " -l", "bash zsh", true},
		{"Yes", byHand, "bash zsh", true},
		{"Yes", "ssh build", "zsh zsh", false}, // the fake starts its shell for any profile that is left alone
		{"SSH", "build", "zsh zsh", false},
	} {
		d.SaveITermProfiles(map[string]any{"Name": "Default", "Guid": "1", "Custom Command": c.starts, "Command": c.command})
		a := d.open(args{"cwd": "/usr"})
		a.runs(whichShell+" $PWD", c.shell+" /usr", 0)
		equal(t, "wrapped under "+c.command, a.isWrapped(), c.isWrapped)
	}
}

func TestInstallingTheITermProfile(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeTabs, "zsh")
	const settings, file = "Library/Preferences/com.googlecode.iterm2.plist", "Library/Application Support/iTerm2/DynamicProfiles/termpilot.json"
	d.SaveITermProfiles(map[string]any{"Name": "Solarized", "Guid": "AB-12"})
	theirs, program := d.Read(settings), d.Write("it's here/termpilot", d.Read(d.Binary))
	doctor := func() string {
		report, _, _ := d.CLI("doctor", "--backends", "iterm", "--access", "off")
		return report
	}
	contains(t, doctor(), "skip  profile", "termpilot install iterm2")
	contains(t, d.Exec(program, "install", "iterm2", "--print"), "shell --tab")
	equal(t, "the file after --print", d.Read(file), "")
	contains(t, d.Exec(program, "install", "iterm2"), `looks like "Solarized"`, "Set as Default")
	contains(t, d.Exec(program, "install", "iterm2", "--json"), `"changed":false`)
	equal(t, "iTerm2's own settings", d.Read(settings), theirs)
	d.SaveITermProfiles(map[string]any{"Name": "Solarized", "Guid": "AB-12", "Custom Command": "Custom Shell", "Command": "/bin/sh"})
	contains(t, doctor(), "FAIL  profile", "your shell")
	d.Write(settings, theirs)
	contains(t, doctor(), "ok    profile")

	var installed struct{ Profiles []profile.Profile }
	rig.Must(t, json.Unmarshal([]byte(d.Read(file)), &installed))
	equal(t, "its parent", installed.Profiles[0].ParentGUID, "AB-12")
	for _, c := range []struct {
		program   string // "" for termpilot itself
		isWrapped bool
	}{{"", true}, {"#!/bin/sh\nkill -SEGV $$", false}, {"#!/bin/sh\necho Usage: termpilot shell", false}, {"removed", false}} {
		if c.program != "" {
			rig.Must(t, os.Remove(program))
		}
		if strings.HasPrefix(c.program, "#!") {
			d.Write(program, c.program)
		}
		a := d.newTab(*installed.Profiles[0].Command)
		a.atRest()
		a.runs("[[ -o login ]] && echo $ZSH_NAME", "zsh", 0)
		equal(t, "wrapped, with "+cmp.Or(c.program, "termpilot"), a.isWrapped(), c.isWrapped)
	}
	contains(t, doctor(), "FAIL  profile", "which is not there")
	contains(t, d.Exec(d.Binary, "uninstall", "iterm2"), "Removed")
	equal(t, "the file", d.Read(file), "")
	contains(t, d.Exec(d.Binary, "uninstall", "iterm2", "--json"), `"changed":false`)
}

func TestOnlyATabsOwnCommandTakesItsID(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeTabs, "zsh")
	wrapped, plain := d.theirs(), d.newTab("")
	plain.atRest()
	plain.press(d.Binary + " shell --tab\r")
	plain.shows("this is not one")
	for _, c := range [][3]string{{wrapped.pane, "TERM_PROGRAM", "iTerm.app"}, {plain.pane, "TMUX", "/tmp/socket,1,0"}, {plain.pane, "TERM_PROGRAM", "vscode"}} {
		w := d.newWindow(nil, "env", "ITERM_SESSION_ID=w0t0p0:"+c[0], c[1]+"="+c[2], d.Binary, "shell", "--tab")
		w.gets(`(?s)this is not one.*\$ `)
	}
	equal(t, "the tabs that are wrapped", fmt.Sprint(wrapped.isWrapped(), plain.isWrapped()), "true false")
}

func TestTmuxGatewayInAWrappedTab(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeTabs, "zsh")
	a := d.theirs()
	d.Tmux("new-session", "-d", "cat")
	a.press("tmux -CC attach\r")
	rig.Eventually(t, func() string { return rig.Unless(d.Tmux("list-clients") != "", "tmux has not attached") })
	d.Tmux("send-keys", "of-the-pane", "Enter")
	rig.Eventually(t, func() string {
		refusal := d.Call("send_input", a.with(args{"keys": "C-u", "wait_seconds": 0})).Text()
		return rig.Unless(strings.Contains(refusal, "gateway"), "keys are not refused: %s", refusal)
	})
	d.Tmux("kill-server")
	a.await(terminal.Idle)
	a.runs("echo back", "back", 0)
	lacks(t, a.read().Text, "of-the-pane", "%begin")
}

func TestIdleWrapperIsSmall(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("a process's own memory is read from /proc")
	}
	d := newDesk(t, fakeTabs, "bash")
	a := d.theirs()
	shell, _ := procs.Native{}.Process(a.describe().PID)
	a.is(a.run("head -c 9000000 /dev/urandom | base64; seq 100000", args{"max_bytes": 1000}), control.Done)
	rig.Eventually(t, func() string {
		_, rest, _ := strings.Cut(d.Read(fmt.Sprint("/proc/", shell.Parent, "/status")), "RssAnon:")
		kilobytes, err := strconv.Atoi(strings.Fields(rest)[0])
		rig.Must(t, err)
		return rig.Unless(kilobytes*1024 <= 8_000_000, "the wrapper holds %d kB", kilobytes)
	})
	found := rig.Do[control.Matches](d.Client, "search_terminals", args{"pattern": "^(1|50000)$"})
	equal(t, "lines found in what it has kept", len(found.Matches), 2)
}
