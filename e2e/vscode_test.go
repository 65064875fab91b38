//go:build unix

package e2e

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"termpilot/internal/backend/rpc"
	"termpilot/internal/backend/vscode"
	"termpilot/internal/backend/wrapper"
	"termpilot/internal/control"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
	"termpilot/terminal/terminaltest"
)

// An editor is code-server with our extension, and a browser at which a person sits.
type editor struct {
	*desk
	url     string
	browser *browser
}

// newEditor starts an editor in which the person's new terminals have a profile.
func newEditor(t *testing.T, full bool, profile string) *editor {
	codeServer := rig.Need(t, "code-server")
	d := newDesk(t, "vscode", "bash")
	d.Write(".local/share/code-server/User/settings.json", fmt.Sprintf(`{
		"termpilot.fullCapture": %v, "workbench.startupEditor": "none", "chat.disableAIFeatures": true, "git.enabled": false,
		"telemetry.telemetryLevel": "off", "update.mode": "none", "extensions.autoUpdate": false, "extensions.autoCheckUpdates": false,
		"terminal.integrated.profiles.linux": {"theirs": {"path": "/bin/bash", "args": ["-l"], "env": {"FROM_PROFILE": "kept"}}},
		"terminal.integrated.confirmOnKill": "always", "window.confirmBeforeClose": "never", "terminal.integrated.gpuAcceleration": "off", "terminal.integrated.defaultProfile.linux": %q}`, full, profile))
	d.Write(".local/share/code-server/User/keybindings.json", `[{"key": "f9", "command": "workbench.action.tasks.runTask", "args": "check"},
		{"key": "f7", "command": "workbench.action.terminal.kill"}, {"key": "f6", "command": "workbench.action.terminal.selectDefaultShell"},
		`+plainProfileKeys(t)+`
		{"key": "f8", "command": "workbench.action.terminal.newWithProfile", "args": {"config": {"extensionIdentifier": "termpilot.termpilot", "id": "termpilot.shell", "title": "termpilot"}}}]`)
	d.Write(".vscode/tasks.json", `{"version": "2.0.0", "tasks": [{"label": "check", "type": "shell", "command": "sh task", "problemMatcher": []}]}`)
	if !full { // at this level, the editor counts what a hook prints as the command's output
		d.Write(".bashrc", "PS1='top \\W\\n$ '\n")
		d.Write(".zshrc", "PROMPT=$'top %1~\\n$ '\n")
		d.Write(".config/fish/config.fish", "set -g fish_greeting\nfunction fish_prompt; echo -n '$ '; end\n")
	}
	// The editor gives no integration to the zsh for which it has to make this directory.
	me, err := user.Current()
	rig.Must(t, err)
	rig.Must(t, os.Mkdir(d.Root+"/tmp/"+me.Username+"-code-server-zsh", 0o700))
	d.Set("EXTENSIONS_GALLERY", "{}")
	// conda-forge's launcher would keep extensions inside the installation.
	launcher := d.Write("code-server", "#!/bin/sh\nexec "+codeServer+" --user-data-dir "+d.Home+"/.local/share/code-server --extensions-dir "+d.Home+"/extensions \"$@\"\n")
	d.Exec(d.Binary, "install", "vscode-extension", "--editor", launcher)

	// Anyone who reaches the editor has a shell, so it wants a password.
	password := rand.Text()
	server := d.Command(launcher, "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy")
	server.Env = append(server.Env, "PASSWORD="+password)
	e := &editor{desk: d, url: startLogged(d, server, `listening on (http://127\.0\.0\.1:\d+)`)}
	e.browser = startBrowser(d)
	e.browser.logIn(e.url, password)
	e.awaitWindows(1)
	t.Cleanup(func() {
		d.Exec(d.Binary, "uninstall", "vscode-extension", "--editor", launcher)
		lacks(t, d.Exec(launcher, "--list-extensions"), "termpilot")
	})
	return e
}

// startFamily starts a program, and with the test ends it and all that descend from it.
func startFamily(d *desk, cmd *exec.Cmd) {
	rig.Must(d.T, cmd.Start())
	d.Cleanup(func() {
		snapshot := procs.Take(procs.Native{})
		var family []int
		for _, p := range snapshot.All() {
			if slices.ContainsFunc(snapshot.Lineage(p.PID), func(p procs.Process) bool { return p.PID == cmd.Process.Pid }) {
				family = append(family, p.PID)
			}
		}
		for _, pid := range family {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		_ = cmd.Wait()
	})
}

// startLogged starts a program, and returns what pattern captures from its output once that appears.
func startLogged(d *desk, cmd *exec.Cmd, pattern string) (captured string) {
	log, err := os.CreateTemp(d.Root, "log")
	rig.Must(d.T, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	startFamily(d, cmd)
	rig.Eventually(d.T, func() string {
		if m := regexp.MustCompile(pattern).FindStringSubmatch(d.Read(log.Name())); m != nil {
			captured = m[1]
		}
		return rig.Unless(captured != "", "%s has not started:\n%s", cmd.Path, d.Read(log.Name()))
	})
	return captured
}

func (e *editor) backendItself() *vscode.Backend {
	dir := home.At(e.State).Run()
	return vscode.New(dir, wrapper.NewEditorsBackend(dir), e.Binary)
}

func (e *editor) awaitWindows(n int) {
	rig.Eventually(e.T, func() string {
		detail := e.backendItself().Detail(e.Context())
		return rig.Unless(strings.Contains(detail, fmt.Sprintf("in %d windows", n)), "%s", detail)
	})
}

// personOpens has the person open a terminal, in which their keys then go.
func (e *editor) personOpens() *term {
	before := len(e.list())
	e.browser.press("`", "Backquote", 192, ctrlKey|shiftKey)
	rig.Eventually(e.T, func() string { return rig.Unless(len(e.list()) > before, "no terminal has opened") })
	a := &term{desk: e.desk, id: e.list()[before].ID}
	rig.Eventually(e.T, func() string { return rig.Unless(a.describe().State == terminal.Idle, "it is %s", a.describe().State) })
	return a
}

// plainProfiles has the function key by which the person opens a terminal with each shell, not through `termpilot shell`.
var plainProfiles = map[string]int{"bash": 2, "zsh": 3, "fish": 4}

func plainProfileKeys(t *testing.T) (bindings string) {
	for shell, key := range plainProfiles {
		bindings += fmt.Sprintf(`{"key": "f%d", "command": "workbench.action.terminal.newWithProfile",
			"args": {"config": {"profileName": %q, "path": %q}}},`, key, shell, rig.Need(t, shell))
	}
	return bindings
}

// withShell tries things in a new terminal that the person opens with the editor's own profile for a shell.
func (e *editor) withShell(shell string, try func(*term)) {
	before, key := e.list(), fmt.Sprint("F", plainProfiles[shell])
	e.browser.call("Runtime.evaluate", args{"expression": "document.activeElement.blur()"}) // or a terminal would get the key
	e.browser.press(key, key, 111+plainProfiles[shell], 0)
	a := &term{desk: e.desk}
	rig.Eventually(e.T, func() string {
		for _, listed := range e.list() {
			isNew := !slices.ContainsFunc(before, func(old control.Terminal) bool { return old.ID == listed.ID })
			if isNew && listed.State == terminal.Idle {
				a.id = listed.ID
			}
		}
		return rig.Unless(a.id != "", "no new terminal is idle: %+v", e.list())
	})
	try(a)
	rig.Do[control.Closed](e.Client, "close_terminal", a.with(args{"force": true}))
}

// reload reloads the window. It calls during while no extension answers, and returns when the window lists its terminals again.
func (e *editor) reload(during func()) {
	// A terminal that only its wrapper tells of is in no tab.
	inTabs := func() (ids []string) {
		for _, t := range e.list() {
			if t.TabIndex > 0 && t.State != terminal.Exited {
				ids = append(ids, t.ID)
			}
		}
		return slices.Sorted(slices.Values(ids))
	}
	before := inTabs()
	// The editor saves its list of terminals on a timer, half a second after the last change. A page's timers fire in order.
	e.browser.call("Runtime.evaluate", args{"expression": "new Promise(done => setTimeout(done, 1000))", "awaitPromise": true})
	e.browser.call("Page.navigate", args{"url": "about:blank"})
	rig.Eventually(e.T, func() string {
		now, _ := filepath.Glob(e.State + "/run/vscode-*")
		return rig.Unless(now == nil, "the window's socket is still there: %v", now)
	})
	during()
	e.browser.call("Page.navigate", args{"url": e.url + "/?folder=" + e.Home})
	rig.Eventually(e.T, func() string {
		return rig.Unless(slices.Equal(inTabs(), before), "after the reload, want %v: %v", before, e.list())
	})
}

// checkRightPrompt allows for the editor, which at times loses a command's output or end
// behind such a prompt. Every answer must own up to that, and one must be exact.
func (e *editor) checkRightPrompt() {
	rig.Eventually(e.T, func() (problem string) {
		e.withShell("zsh", func(a *term) {
			a.runs("RPROMPT='%*'", "", 0)
			p := a.run("sh -c 'echo b; exit 5'")
			if problem = fmt.Sprintf("no exact answer; the last was %+v", p); p.Status == control.Unknown {
				return
			}
			a.gives(p, cmp.Or(regexp.MustCompile(`\[termpilot: the editor delivered no output.*`).FindString(p.Output), "b"), 5)
			problem = rig.Unless(p.Output == "b", "%s", problem)
		})
		return problem
	})
}

// checkNothingIsHeldBack checks that a command meant for ssh or a nested shell does not run once that has ended.
func (e *editor) checkNothingIsHeldBack() {
	e.withShell("bash", func(a *term) {
		for _, inner := range []string{sshTo(e.desk, "bash"), "bash"} {
			a.run(inner, untilPrompt)
			contains(e.T, e.Refused("run_command", a.with(assume, args{"command": "touch ~/wrong"})), "hold a command back", "nothing was typed")
			a.send(args{"text": "exit", "enter": true})
			a.await(terminal.Idle)
			a.runs("test -e ~/wrong", "", 1)
		}
	})
}

func TestEditor(t *testing.T) {
	rig.Passes(t, rig.NoRace, rig.NoMac)
	for _, level := range []string{terminal.CaptureFull, terminal.CaptureCommands} {
		t.Run(level, func(t *testing.T) {
			e := newEditor(t, level == terminal.CaptureFull, "bash")
			a := e.personOpens()
			equal(t, "capture", a.describe().Capture, level)
			e.Write("dev", "printf '\\033[31mError: EADDR''INUSE\\033[0m\\n'; exec sleep 600")
			hold := func() (string, func()) { return rig.Hold(t, func() string { return a.read().Text }) }
			held, release := hold()
			e.browser.typeText(held + "sh ~/dev\r")
			release()
			a.shows("\nError: EADDRINUSE")
			r := a.read()
			lacks(t, r.Text, "\x1b", "633;")
			equal(t, "the advice on full capture", r.Missed && strings.Contains(r.Note, "termpilot profile"), level == terminal.CaptureCommands)
			equal(t, "found in", rig.Do[control.Matches](e.Client, "search_terminals", args{"pattern": "^Error"}).Matches[0].Terminal, a.id)
			a.awaitJob("sleep 600")
			a.refuses("echo no", "sleep 600")
			equal(t, "stopped", a.stop().Stopped, true)

			for range 5 {
				a.runs("printf quick", "quick", 0)
			}
			a.runs("echo a\n(exit 4) # two lines", "a", 4)
			a.runs("true", "", 0)
			flood := a.is(a.run("seq 200000"), control.Done)
			equal(t, "a flood's end, and that its start is missed", strings.HasSuffix(flood.Output, "\n200000") && flood.Missed, true)
			a.is(a.run("read -p 'Name? ' name; echo hello $name"), control.Waiting)
			a.gives(a.send(args{"text": "you", "enter": true}), "hello you", 0)

			// A half-typed line is refused or kept, and the person still has the keyboard.
			named := e.open(args{"name": "named", "command": "echo up; sleep 600"})
			named.is(named.wait(args{"until": "^up"}), control.Matched)
			held, release = hold()
			e.browser.typeText(held + "echo dra")
			e.browser.awaitOnScreen(`echo\sdra`)
			if level == terminal.CaptureFull {
				a.shows("echo dra")
			}
			if r := e.Call("run_command", a.with(args{"command": "echo mine"})); r.IsError {
				contains(t, r.Text(), "half-typed")
			} else {
				a.gives(rig.Structured[control.Progress](t, r), "mine", 0)
				e.browser.awaitOnScreen(`mine.*echo\sdra`)
			}
			e.browser.typeText("ft\r")
			release()
			a.shows("\ndraft")
			contains(t, e.Serve("--tools", "terminal-hook").Call("get_terminal_output", args{"terminal_name": "named"}).Text(), `\nup`)
			contains(t, e.Exec(e.Binary, "doctor", "--backends", "vscode"), "capture level "+level)

			for _, shell := range []string{"zsh", "fish"} {
				e.withShell(shell, func(a *term) {
					a.runs("printf quick", "quick", 0)
					a.runs(`printf 'a\tb \n \n'`, "a\tb \n ", 0)
					lacks(t, a.read().Text, "[termpilot ")
					a.runs("echo a\nsh -c 'exit 4'", "a", 4)
					a.runs("true", "", 0)
				})
			}
			if level == terminal.CaptureCommands {
				e.checkRightPrompt()
				e.checkNothingIsHeldBack()
				e.checkDraftsAreKept()
			}
			t.Run("conformance", func(t *testing.T) { terminaltest.Run(t, e.backendItself(), procs.Native{}) })

			e.reload(func() {
				contains(t, e.Refused("read_terminal", a.with()), "reloading", "try again")
				contains(t, e.Call("list_terminals", args{}).Text(), named.id, "reloading")
			})
			equal(t, "the job, under the same id", named.describe().Job, "sleep 600")
			a.runs("echo reloaded", "reloaded", 0)

			if level == terminal.CaptureFull { // a window is slow to load, and the level has no part in this
				e.browser.openPage(e.url + "/?folder=" + e.Home + "/.config")
				e.awaitWindows(2)
				equal(t, "its window", e.personOpens().describe().WindowIndex, 2)
			}
			equal(t, "closed", len(rig.Do[control.Closed](e.Client, "close_terminal", named.with(args{"force": true})).Closed), 1)
		})
	}
}

func TestBrokenEditorWindows(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.theirs()
	listen := func(pid int) *net.UnixListener {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("%s/run/vscode-%d.sock", d.State, pid)})
		rig.Must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	dead := listen(99_999_991)
	dead.SetUnlinkOnClose(false)
	rig.Must(t, dead.Close())
	listen(99_999_992) // frozen: it never accepts
	for pid, handler := range map[int]http.Handler{
		99_999_993: rpc.Versioned("0", nil),
		99_999_994: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"Terminals":[{"ID":"vscode-good"},{"ID":"../bad"}]}`)
		}),
	} {
		server, listener := &http.Server{Handler: handler, ReadHeaderTimeout: time.Second}, listen(pid)
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
	}

	listing := rig.Do[control.Listing](d.Client, "list_terminals", args{})
	equal(t, "terminals", fmt.Sprint(len(listing.Terminals), listing.Terminals[0].ID, listing.Terminals[1].ID), fmt.Sprint(2, a.id, "vscode-good"))
	contains(t, listing.Backends[3].Reason, "frozen", "another release")
	_, err := os.Stat(dead.Addr().String())
	equal(t, "the dead socket is gone", os.IsNotExist(err), true)
}
