//go:build unix

// Package e2e drives the real binary against real shells, real tmux, a fake of iTerm2's
// API and, where TERMPILOT_OSASCRIPT is set, iTerm2 or its simulator.
package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"termpilot/internal/backend/host"
	"termpilot/internal/backend/wrapper"
	"termpilot/internal/control"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
	"termpilot/iterm"
	"termpilot/iterm/itermtest"
	"termpilot/terminal"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // these tests mostly wait
	// Under nohup or after &, every program that a test starts would ignore a hang-up or Ctrl-C. A signal that is caught is not inherited.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	os.Exit(rig.Main(m))
}

type args = rig.Args

var backends = []string{"pty", "tmux", "iterm"}

// Besides the backends, a desk may be one of these. "iterm" alone is reached by AppleScript.
const (
	simulatedAPI = "iterm-api"
	fakeAPI      = "iterm-fake"
	// On these two, every iTerm2 tab runs the wrapper. The simulator is reached by AppleScript, and the fake by its API.
	simulatedTabs = "tab-sim"
	fakeTabs      = "tab-fake"
)

// findShell returns a shell's path. "old-bash" is the one that TERMPILOT_TEST_OLD_BASH names.
func findShell(t *testing.T, name string) string {
	if name == "dash" && rig.OnlyMacOSEvidence() {
		t.Skip("only Linux shows when dash is at its prompt")
	}
	if name != "old-bash" {
		return rig.Need(t, name)
	}
	if os.Getenv("TERMPILOT_TEST_OLD_BASH") == "" {
		rig.Lacking(t, "TERMPILOT_TEST_OLD_BASH is not set")
	}
	return os.Getenv("TERMPILOT_TEST_OLD_BASH")
}

// A desk is a server and one backend's terminals, all with one shell.
type desk struct {
	*testing.T
	*rig.Sandbox
	*rig.Client
	backend, shell string            // the backend is "tab" for iTerm2 tabs that run the wrapper
	fake           *itermtest.Server // or nil
	columns        int               // of the person's tmux panes, if not 80
}

func newDesk(t *testing.T, kind, shell string, flags ...string) *desk {
	t.Helper()
	path := findShell(t, shell)
	backend, _, _ := strings.Cut(kind, "-")
	d := &desk{T: t, Sandbox: rig.New(t), backend: backend, shell: shell}
	d.Set("SHELL", path)
	if shell == "nu" { // on macOS it would look for its rc file under ~/Library
		d.Set("XDG_CONFIG_HOME", d.Home+"/.config")
	}
	switch kind {
	case "tmux":
		d.Tmux("new-session", "-d", "-s", "keep", "cat")
	case fakeAPI, fakeTabs:
		d.fake = itermtest.Start(d.Sandbox, path)
	case "iterm", simulatedAPI, simulatedTabs:
		if rig.Simulator(t) == "" && shell != "zsh" {
			t.Skip("the real iTerm2 starts the user's own shell")
		}
		rig.Need(t, "tmux")
		if d.UseITerm(path); rig.Simulator(t) != "" {
			d.Sim("start", "--no-window", "--undo-seconds", "1")
		}
		if kind == simulatedAPI {
			d.TurnOnAPI()
		}
	}
	if backend == "iterm" {
		d.KeepTabsPlain()
	}
	d.Client = d.Serve(flags...)
	return d
}

// runCase runs test as a parallel subtest that is named for a backend and a shell, unless the pass leaves them out.
func runCase(t *testing.T, backend, shell string, test func(t *testing.T)) {
	t.Run(backend+"/"+shell, func(t *testing.T) {
		rig.SkipIfLeftOut(t, backend, shell)
		t.Parallel()
		test(t)
	})
}

// onEach runs test on each backend with each of shells.
func onEach(t *testing.T, shells []string, test func(d *desk)) {
	t.Parallel()
	for _, kind := range append(slices.Clone(backends), simulatedAPI, fakeAPI, "shell", fakeTabs, simulatedTabs) {
		for i, shell := range shells {
			if shell == "old-bash" && strings.HasPrefix(kind, "iterm") {
				continue // the simulator is slow, and tmux gives the same kind of text
			}
			if i > 0 && !slices.Contains(backends, kind) {
				continue // nothing that is particular to the API depends on the shell, and a wrapper's PTY is a built-in one
			}
			runCase(t, kind, shell, func(t *testing.T) { test(newDesk(t, kind, shell)) })
		}
	}
}

var (
	everyShell = []string{"bash", "old-bash", "zsh", "fish", "dash"}
	mainShells = []string{"bash", "zsh"}
	oneShell   = []string{"zsh"}
)

// A term is one terminal on a desk.
type term struct {
	*desk
	id   string
	pane string // or session, for the person's own hands
}

// theirs returns an idle terminal that the person opened, where the backend has such.
func (d *desk) theirs() *term {
	d.Helper()
	t := &term{desk: d}
	switch {
	case d.backend == "tmux":
		var tty string
		size := fmt.Sprint("-x", cmp.Or(d.columns, 80))
		made := d.Tmux("new-session", "-d", size, "-y24", "-P", "-F", "#{pane_id} #{pane_tty}", findShell(d.T, d.shell), "-i")
		t.pane, tty, _ = strings.Cut(made, " ")
		for _, listed := range d.list() {
			if listed.TTY == tty {
				t.id = listed.ID
			}
		}
	case d.backend == "shell":
		t = d.wrapped().term
	case d.backend == "tab" && (d.fake != nil || rig.Simulator(d.T) != ""):
		return d.theirWrappedTab()
	case d.fake != nil:
		t.pane = d.fake.NewWindow("")
		t.id = iterm.ID(t.pane)
	case d.backend == "iterm" && rig.Simulator(d.T) != "":
		t.pane = d.Sim("new-window")
		if t.id = iterm.ID(t.pane); strings.HasSuffix(d.shell, "bash") { // the simulator starts bash without rc files
			t.await(terminal.Idle)
			t.press(". ~/.bashrc\r")
			t.atRest()
		}
	default:
		return d.open(args{})
	}
	t.await(terminal.Idle)
	return t
}

// backendName returns termpilot's name for the desk's backend.
func (d *desk) backendName() string { return strings.Replace(d.backend, "tab", "iterm", 1) }

func (d *desk) open(with args) *term {
	d.Helper()
	switch {
	case d.backend == "shell" && len(with) == 0:
		return d.theirs()
	case d.backend == "shell":
		d.Skip("termpilot opens no terminal on this backend")
	case with["near"] == nil:
		with["backend"] = d.backendName()
	}
	t := &term{desk: d, id: rig.Do[control.Terminal](d.Client, "open_terminal", with).ID}
	if t.pane = iterm.SessionID(t.id); d.backendName() == "iterm" && d.fake == nil && rig.Simulator(d.T) == "" {
		d.Cleanup(func() { d.CLI("close", "--force", t.id) })
	}
	return t
}

func (d *desk) list() []control.Terminal {
	d.Helper()
	return rig.Do[control.Listing](d.Client, "list_terminals", args{}).Terminals
}

func (t *term) with(more ...args) args {
	all := args{"terminal": t.id}
	for _, m := range more {
		for name, value := range m {
			all[name] = value
		}
	}
	return all
}

func (t *term) describe() control.Terminal {
	t.Helper()
	for _, listed := range t.list() {
		if listed.ID == t.id {
			return listed
		}
	}
	t.Fatalf("%s is not listed", t.id)
	return control.Terminal{}
}

func (t *term) read(more ...args) control.Reading {
	t.Helper()
	return rig.Do[control.Reading](t.Client, "read_terminal", t.with(more...))
}

func (t *term) run(command string, more ...args) control.Progress {
	t.Helper()
	return rig.Do[control.Progress](t.Client, "run_command", t.with(append(more, args{"command": command})...))
}

func (t *term) refuses(command string, reasons ...string) {
	t.Helper()
	contains(t.T, t.Refused("run_command", t.with(args{"command": command})), reasons...)
}

func (t *term) send(more args) control.Progress {
	t.Helper()
	return rig.Do[control.Progress](t.Client, "send_input", t.with(args{"wait_seconds": 20}, more))
}

func (t *term) wait(more ...args) control.Progress {
	t.Helper()
	return rig.Do[control.Progress](t.Client, "wait_for", t.with(more...))
}

func (t *term) stop(more ...args) control.Stopped {
	t.Helper()
	return rig.Do[control.Stopped](t.Client, "stop_process", t.with(more...))
}

// start leaves a command running.
func (t *term) start(command string) {
	t.Helper()
	t.run(command, args{"wait_seconds": 0})
	rig.Eventually(t.T, func() string {
		job := t.describe().Job
		return rig.Unless(job != filepath.Base(findShell(t.T, t.shell)), "the job is still %q", job)
	})
}

// press types as the person would, unknown to termpilot.
func (t *term) press(keys string) {
	t.Helper()
	switch {
	case t.backend == "tmux":
		t.Tmux("send-keys", "-t", t.pane, "-l", "--", keys)
	case t.fake != nil:
		t.fake.Type(t.pane, keys)
	case t.backendName() == "iterm" && rig.Simulator(t.T) != "":
		t.Sim("type", "--session", t.pane, "--", keys)
	default:
		rig.Must(t.T, t.direct().Send(t.Context(), t.id, terminal.Input{Data: keys}))
	}
}

// direct returns a way to the desk's built-in or iTerm2 terminals that passes the server by.
func (d *desk) direct() terminal.Backend {
	if d.backend == "pty" {
		return host.NewClient(home.At(d.State).Run(), nil)
	}
	if d.backend == "shell" {
		return wrapper.NewBackend(home.At(d.State).Run())
	}
	return iterm.New(iterm.Options{Run: iterm.SystemRunner()})
}

func (t *term) await(state terminal.State) {
	t.Helper()
	rig.Eventually(t.T, func() string {
		r := t.read()
		isThere := r.State == state && (r.Text != "" || state != terminal.Idle)
		return rig.Unless(isThere, "%s is %s, not %s:\n%s", t.id, r.State, state, r.Text)
	})
}

func (t *term) awaitJob(job string) {
	t.Helper()
	rig.Eventually(t.T, func() string { return rig.Unless(t.describe().Job == job, "%q has not started", job) })
}

func (t *term) shows(text string) {
	t.Helper()
	rig.Eventually(t.T, func() string {
		r := t.read()
		return rig.Unless(strings.Contains(r.Text, text), "%s does not show %q:\n%s", t.id, text, r.Text)
	})
}

// rightPrompt is the sandbox's for zsh, which draws it a moment after the left one.
var rightPrompt = regexp.MustCompile(` +\d+:\d\d:\d\d$`)

// atRest returns the text of a new terminal once all of its prompt is drawn.
func (t *term) atRest() (text string) {
	t.Helper()
	rig.Eventually(t.T, func() string {
		text = t.read().Text
		isWhole := strings.Contains(text, "\n$") && rightPrompt.MatchString(text) == (t.shell == "zsh")
		return rig.Unless(isWhole, "no whole prompt:\n%s", text)
	})
	return text
}

// is checks a result's status, and shows the terminal if that is wrong.
func (t *term) is(p control.Progress, status control.Status) control.Progress {
	t.Helper()
	if p.Status != status || p.ExitCode != nil && status != control.Done && status != control.Exited {
		t.Fatalf("want %s, got %.1500s\n%s", status, fmt.Sprintf("%+v", p), t.Call("read_terminal", t.with(args{"lines": 30})).Text())
	}
	return p
}

// gives checks that a command is done, with exactly this output and exit code.
func (t *term) gives(p control.Progress, output string, code int) {
	t.Helper()
	if t.is(p, control.Done); p.Output != output || p.ExitCode == nil || *p.ExitCode != code {
		t.Fatalf("want %.500q and exit %d, got %.500q and %d (%s)\n%s",
			output, code, p.Output, exitCode(p), p.Note, t.read(args{"lines": 30}).Text)
	}
}

func (t *term) runs(command, output string, code int) {
	t.Helper()
	t.gives(t.run(command), output, code)
}

// exitCode is -1 where there is none.
func exitCode(p control.Progress) int {
	if p.ExitCode == nil {
		return -1
	}
	return *p.ExitCode
}

// ifExact returns white space on the backends that give the very bytes, and otherwise nothing.
func (d *desk) ifExact(space string) string {
	if d.backend == "iterm" {
		return ""
	}
	return space
}

// screen returns the lines that the person sees, scrollback and markers included.
func (t *term) screen() string {
	t.Helper()
	switch {
	case t.backend == "tmux":
		return t.Tmux("capture-pane", "-p", "-J", "-S-", "-t", t.pane)
	case t.fake != nil:
		return t.fake.Text(t.pane)
	case t.backendName() == "iterm" && rig.Simulator(t.T) != "":
		const script = `on run {wanted}
tell application "iTerm2"
	repeat with w from 1 to (count windows)
		if (get id of current session of window w) is wanted then return contents of current session of window w
	end repeat
end tell
end run`
		return t.Exec(os.Getenv("TERMPILOT_OSASCRIPT"), "-e", script, t.pane)
	}
	text, err := t.direct().Read(t.Context(), t.id, terminal.Span{To: terminal.Latest})
	rig.Must(t.T, err)
	return strings.Join(text.Lines, "\n")
}

// either picks a command in the shell's own syntax.
func (d *desk) either(posix, fish string) string {
	if d.shell == "fish" {
		return fish
	}
	return posix
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%.3000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("want no %q in:\n%.3000s", part, text)
		}
	}
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.2000s, want %.2000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
