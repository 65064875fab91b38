//go:build unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// inSession returns the first terminal of a tmux session.
func (d *desk) inSession(session string) *term {
	d.Helper()
	for _, listed := range d.list() {
		if listed.Session == session {
			return &term{desk: d, id: listed.ID, pane: session + ":"}
		}
	}
	d.Fatalf("no terminal is in the session %s", session)
	return nil
}

func TestTmuxOnEverySocket(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	for _, name := range []string{"work", "play", "hung"} {
		d.Tmux("-L", name, "new-session", "-d", "-s", name, "bash")
	}
	socket := d.Tmux("-L", "work", "display-message", "-p", "#{socket_path}")
	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Dir(socket) + "/dead"})
	rig.Must(t, err)
	dead.SetUnlinkOnClose(false)
	rig.Must(t, dead.Close())

	equal(t, "terminals", len(d.list()), 4)
	work := d.inSession("work")
	work.await(terminal.Idle)
	work.runs("tmux display-message -p '#S'", "work", 0)
	// The first release gave these ids to the server that TMUX named.
	equal(t, "the kind of id", work.id[:6], "tmux-u")
	d.Set("TMUX", socket+",1,0")
	equal(t, "times listed by a process in that server", strings.Count(d.Exec(d.Binary, "list"), work.id), 1)
	d.Set("TMUX", "")

	// An agent whose client has stripped TMUX still knows its own pane, and the terminal that shows it.
	viewer := &term{desk: d, id: d.Exec(d.Binary, "open", "--backend", "pty", "--command", "tmux -L work attach")}
	rig.Eventually(t, func() string { return rig.Unless(len(viewer.describe().Shows) == 1, "got %+v", viewer.describe()) })
	for _, id := range []string{work.id, viewer.id} {
		contains(t, work.run("env -u TMUX "+d.Binary+" send "+id+" typed").Output, "this agent runs in")
	}

	pid, err := strconv.Atoi(d.Tmux("-L", "hung", "display-message", "-p", "#{pid}"))
	rig.Must(t, err)
	rig.Must(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	equal(t, "beside a hung server", d.Exec(d.Binary, "run", "--in", work.id, "echo up"), "up")
	_, stderr, _ := d.CLI("close", "--force", "play")
	contains(t, stderr, "may fit another")
	contains(t, d.Call("list_terminals", args{"backend": "tmux"}).Text(), work.id, `socket "hung": the tmux server is not responding`)
}

func TestTmuxServerGetsAClientThatMatches(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	d.Write("bin/tmux", "#!/bin/sh\necho server exited unexpectedly >&2; exit 1")
	d.Set("PATH", d.Home+"/bin")
	d.Client = d.Serve()
	d.Set("PATH", os.Getenv("PATH"))
	a.runs("echo reached", "reached", 0)
	equal(t, "terminals", len(d.list()), 2)
}

func TestTmuxSessionTitleAndFocus(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.Tmux("new-session", "-d", "-s", "api", "cat", ";", "select-pane", "-T", "the logs", ";", "new-window", "-d", "cat")
	focused := func() (names []string) {
		for _, listed := range d.list() {
			if listed.Focused {
				names = append(names, fmt.Sprint(listed.Session, ":", listed.TabIndex, " ", listed.Title))
			}
		}
		return names
	}
	equal(t, "with no client", len(focused()), 0)
	d.Exec(d.Binary, "open", "--backend", "pty", "--command", "tmux attach -t api")
	rig.Eventually(t, func() string { return rig.Unless(fmt.Sprint(focused()) == "[api:1 the logs]", "got %q", focused()) })
	contains(t, d.Call("list_terminals", args{}).Text(), `focused, session "api", title "the logs"`)
	d.Tmux("next-window", "-t", "api")
	equal(t, "in the next window", fmt.Sprint(focused()), "[api:2 ]")
}

func TestClosingASessionSparesAnothersWindows(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.Tmux("new-session", "-d", "-s", "a", "cat", ";", "new-session", "-d", "-t", "a", "-s", "b")
	d.Tmux("new-session", "-d", "-s", "c", "cat", ";", "link-window", "-d", "-s", "c:", "-t", "keep:9")
	for _, session := range []string{"a", "c"} {
		contains(t, d.Refused("close_terminal", d.inSession(session).with(args{"scope": "window", "force": true})), "another session", "nothing was closed")
	}
	equal(t, "terminals", len(d.list()), 3)
}

func TestEachTmuxTerminalGetsItsOwnEnvironment(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	theirs := d.theirs()
	d.Set("FIRST", "1")
	d.Exec(d.Binary, "open", "--backend", "tmux")
	d.Set("FIRST", "")
	d.Set("SECOND", "it's #{2}")
	d.Set("BASH_FUNC_greet%%", "() { echo -n 'hi '; }")
	d.Client = d.Serve()
	large := args{"LARGE": strings.Repeat("x", 30_000)}
	d.open(args{"env": large}).runs(`greet; echo "${FIRST-none} $SECOND ${#LARGE} ${TMUX_PANE:0:1} $TERM"`, "hi none it's #{2} 30000 % screen-256color", 0)
	d.open(args{"env": large, "near": theirs.id}).runs(`echo ${#LARGE}`, "30000", 0)
	left, _ := filepath.Glob(d.State + "/run/launch-*")
	equal(t, "scripts left", len(left), 0)
}

func TestNoPasteRunsLineByLineWhileThePersonScrolls(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	a := newDesk(t, "tmux", "bash").theirs()
	a.is(a.run(`stty raw -echo; printf '\033[?2004hready'; cat -v`, args{"until": "ready"}), control.Matched)
	a.Tmux("copy-mode", "-t", a.pane)
	contains(t, a.Refused("send_input", a.with(args{"text": "one\ntwo"})), "scrolling", "nothing was typed", "paste")
	equal(t, "buffers, and the mode", a.Tmux("list-buffers", ";", "display-message", "-p", "-t", a.pane, "#{pane_in_mode}"), "1")
	a.send(args{"text": "three\nfour", "paste": true, "until": "201~"})
	a.Tmux("send-keys", "-X", "-t", a.pane, "cancel")
	a.send(args{"text": "five\nsix", "until": `six\S+201~`})
	contains(t, a.screen(), "^[[200~three", "^[[200~five")
	lacks(t, a.screen(), "one")
}

func TestOpeningBesideTheirsUnderTheirTmuxSettings(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	d.Tmux("set-option", "-t", "keep:", "destroy-unattached", "off", ";", "set-option", "-t", a.pane, "destroy-unattached", "off", ";",
		"set-option", "-g", "destroy-unattached", "on", ";", "set-option", "-g", "default-shell", rig.Need(t, "zsh"), ";",
		"set-hook", "-g", "after-new-window", "run-shell 'echo oops; false' ; select-pane -t %99", ";",
		"split-window", "-d", "-t", a.pane, "cat", ";", "resize-pane", "-Z", "-t", a.pane, ";",
		"set-hook", "-g", "after-split-window", "select-pane -t %99")
	d.Tmux("set-option", "-g", "remain-on-exit", "on")
	for _, placement := range []string{"window", "tab", "split_right"} {
		opened := d.open(args{"near": a.id, "placement": placement})
		opened.runs("echo ${ZSH_VERSION:+zsh}", "zsh", 0)
		if p := opened.is(opened.run("echo bye; exit 3"), control.Exited); p.Output != "bye" || exitCode(p) != 3 {
			t.Fatalf("in a %s that tmux keeps: %+v", placement, p)
		}
		lacks(t, opened.read().Text, "Pane is dead")
	}
	equal(t, "zoomed, on their pane", d.Tmux("display-message", "-p", "-t", a.pane, "#{window_zoomed_flag} #{pane_active}"), "1 1")
}
