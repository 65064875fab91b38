//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	xterm "golang.org/x/term"

	"termpilot/internal/backend/pty/device"
	"termpilot/internal/backend/screen"
	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
)

// The person must not be able to tell that `termpilot shell` is there.

// drawn returns what a window shows.
func (w *window) drawn() string {
	s := screen.New(200, 50, 1<<20)
	_, _ = s.Write([]byte(w.bytes()))
	return strings.Join(s.Text(terminal.Span{To: terminal.Latest}).Lines, "\n")
}

func (w *window) modes() xterm.State {
	state, err := xterm.GetState(int(w.master.Fd()))
	rig.Must(w.T, err)
	return *state
}

func TestWrappedShellLooksLikeAPlainOne(t *testing.T) {
	inEach(t, "shell", []string{"bash", "zsh", "fish", "dash"}, func(d *desk) {
		d.Write(".bashrc", "PS1='$ '\n")
		d.Write(".zshrc", "PS1='$ '\n")
		d.Write(".config/fish/config.fish", "set -g fish_greeting\nset -g fish_autosuggestion_enabled 0\nfunction fish_prompt; echo -n '$ '; end\n")
		d.Set("ENV", d.Write(".shrc", "PS1='$ '\n"))
		d.Set("TERM_PROGRAM", "ghostty")
		d.Set("PAGER", "less")
		shell := findShell(d.T, d.shell)
		use := func(w *window, name string) (env []string) {
			for i, line := range []string{"printf unfinished", "false", "sh -c 'env; stty -a' >facts"} {
				rig.Eventually(d.T, func() string { return rig.Unless(strings.Count(w.drawn(), "$") > i, "no prompt:\n%s", w.drawn()) })
				w.types(line + "\r")
			}
			rig.Eventually(d.T, func() string {
				return rig.Unless(strings.Count(w.drawn(), "$") > 3, "no prompt in the %s one:\n%s", name, w.drawn())
			})
			return slices.Sorted(strings.Lines(d.Read("facts")))
		}
		plain := d.newWindow(nil, shell, "-i")
		want := use(plain, "plain")
		wrapped := d.newWindow(nil, d.Binary, "shell", shell, "-i")
		equal(d.T, "the environment and the tty's modes", strings.Join(use(wrapped, "wrapped"), ""), strings.Join(want, ""))
		equal(d.T, "the screen", wrapped.drawn(), plain.drawn())
		lacks(d.T, wrapped.bytes(), "7770", "termpilot")

		wrapped.awaitWrapper().runs("echo hooked", "hooked", 0)
		lacks(d.T, wrapped.bytes(), "7770", "set-up")
	})
}

func TestWrapperPassesEveryByte(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "shell", "bash")
	var all strings.Builder
	for b := range 256 {
		all.WriteByte(byte(b))
	}
	// A title, a mouse mode, a link, the clipboard, an image, and queries that the built-in emulator would answer.
	const sequences = "\x1b]2;mine\a\x1b[?1006h\x1b]8;;x\x1b\\\x1b]52;c;YQ==\a\x1b_Ga=T;AAAA\x1b\\\x1b[c\x1b[6n"
	d.Write("out", sequences+all.String()+"ready")
	w := d.wrapped()
	w.types("stty raw -echo -iexten; cat out; dd bs=1 count=300003 of=in 2>/dev/null; stty sane; echo done$?\r")
	w.gets("ready")
	contains(t, w.bytes(), sequences+all.String())
	typed := strings.Repeat(all.String(), 1200)[:300_000] + "end"
	w.types(typed)
	w.gets("done0")
	equal(t, "the program read all that was typed, and no answer", d.Read("in") == typed, true)
}

func TestWrapperPassesSizeAndJobControl(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "shell", "bash")
	w := d.wrapped()
	size := device.Size{Cols: 91, Rows: 27, X: 910, Y: 540}
	rig.Must(t, device.Resize(w.tty, size))
	inner, err := os.OpenFile(w.describe().TTY, os.O_RDONLY|syscall.O_NOCTTY, 0)
	rig.Must(t, err)
	rig.Eventually(t, func() string {
		got := device.SizeOf(inner)
		return rig.Unless(got == size, "the size is %v", got)
	})
	rig.Must(t, inner.Close())

	w.types("cd /usr; sleep 600\r")
	w.awaitJob("sleep 600")
	w.types("\x1a")
	w.gets("Stopped")
	w.types("fg\r")
	w.awaitJob("sleep 600")
	w.types("\x03")
	w.gets("hook saw 130")
	rig.Eventually(t, func() string {
		dir := procs.Native{}.Dir(w.cmd.Process.Pid)
		return rig.Unless(dir == "/usr", "a new tab would open in %s", dir)
	})
}

func TestWrapperCanBeSuspended(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "shell", "bash")
	w := d.newWindow(nil, findShell(t, "bash"), "-i")
	w.types(d.Binary + " shell bash & wait; fg\r") // in the background, it stops at once
	rig.Eventually(t, func() string { return rig.Unless(len(d.list()) == 1, "it is not listed") })
	w.id = d.list()[0].ID
	w.await(terminal.Idle)
	w.types("suspend\r")
	w.gets("(?s)suspend.*Stopped")
	equal(t, "terminals", len(d.list()), 0)
	w.types("fg\r")
	rig.Eventually(t, func() string { return rig.Unless(len(d.list()) == 1, "it is not back") })
	w.await(terminal.Idle)
	w.runs("echo back", "back", 0)
	w.types("exit 5\r")
	w.gets("hook saw 5")
}

func TestSlowWindowHoldsTheProgramBack(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "shell", "bash")
	w := d.wrapped()
	w.stalled.Lock()
	p := w.run("seq 200000; touch finished", args{"wait_seconds": 1})
	_, err := os.Stat(d.Home + "/finished")
	w.stalled.Unlock()
	equal(t, "while the window is stalled", fmt.Sprint(p.Status, " ", os.IsNotExist(err)), "running true")
	equal(t, "exit code", exitCode(w.wait()), 0)
	w.gets(`\n200000\r\n`)
	equal(t, "every line came", strings.Contains(strings.ReplaceAll(w.bytes(), "\r", ""), seq(1, 200_000)), true)

	// The shell's last words reach a window that is stalled until long after the shell has gone.
	const lines = 3500 // more than the window's PTY holds, and less than two do
	w = d.newWindow(nil, d.Binary, "shell", "sh", "-c", fmt.Sprint("echo pid $$; read _; seq ", lines))
	pid, _ := strconv.Atoi(w.gets(`pid (\d+)\r`))
	w.stalled.Lock()
	w.types("\r")
	rig.Eventually(t, func() string {
		_, running := procs.Native{}.Process(pid)
		return rig.Unless(!running || rig.OnlyMacOSEvidence(), "the shell has not ended") // macOS has it wait for its output to be read
	})
	d.Exec("sleep", "0.5") // longer than a built-in terminal waits for a dead shell's output
	w.stalled.Unlock()
	w.gets(fmt.Sprint(`\n`, lines, `\r`))
	contains(t, strings.ReplaceAll(w.bytes(), "\r", ""), seq(1, lines))
}

func TestWrapperEndsAsItsShellDoes(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "shell", "bash")
	signal := func(sig syscall.Signal) func(*window) {
		return func(w *window) { rig.Must(t, w.cmd.Process.Signal(sig)) }
	}
	for name, c := range map[string]struct {
		end  func(*window)
		code int
	}{
		"exit":         {func(w *window) { w.types("exit 7\r") }, 7},
		"killed shell": {func(w *window) { kill(t, w.describe().PID) }, 137},
		"agent's exit": {func(w *window) { equal(t, "its code", exitCode(w.is(w.run("exit 3"), control.Exited)), 3) }, 3},
		"closed":       {func(w *window) { rig.Do[control.Closed](d.Client, "close_terminal", w.with()) }, 129},
		"a shell that takes a hang-up for the end of its input": {func(w *window) {
			w.run("trap '' HUP")
			signal(syscall.SIGTERM)(w)
		}, 129},
		"SIGTERM": {signal(syscall.SIGTERM), 129}, "SIGHUP": {signal(syscall.SIGHUP), 129},
		"SIGINT": {signal(syscall.SIGINT), 129}, "SIGQUIT": {signal(syscall.SIGQUIT), 129},
	} {
		var before *xterm.State
		w := d.newWindow(func(tty *os.File) { before, _ = xterm.GetState(int(tty.Fd())) }, d.Binary, "shell").awaitWrapper()
		w.gets(`\$ `)
		equal(t, name+": the tty is raw", w.modes() != *before, true)
		c.end(w)
		equal(t, name+": exit code", w.exitCode(), c.code)
		equal(t, name+": the tty is as it was", w.modes(), *before)
		journals, _ := filepath.Glob(d.State + "/journals/*")
		sockets, _ := filepath.Glob(d.State + "/run/shell-*")
		equal(t, name+": files left", fmt.Sprint(journals, sockets), "[] []")
		contains(t, d.Refused("read_terminal", w.with()), "no such terminal")
	}

	w := d.wrapped()
	kill(t, w.cmd.Process.Pid)
	w.exitCode()
	equal(t, "after SIGKILL", d.Call("list_terminals", args{"backend": "shell"}).Text(), "No terminals. To share a terminal in any app, the person runs `termpilot shell` in it.")
}

func TestWrappedShellCarriesOn(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "shell", "bash")
	w := d.wrapped()
	d.Exec(d.Binary, "open", "--backend", "pty")
	d.Exec(d.Binary, "host", "stop")
	rig.Must(t, os.RemoveAll(d.State+"/run"))
	w.runs("echo reached", "reached", 0)

	// Any program on the window's tty can make it non-blocking for all of them.
	rig.Must(t, syscall.SetNonblock(int(w.tty.Fd()), true))
	w.types("echo a")
	w.gets("echo a")
	w.types("live; trap 'sleep 1.5; echo saved >work' EXIT; echo trap$?\r")
	w.gets(`(?s)\ralive\r.*trap0|\nalive\r.*trap0`)
	rig.Must(t, w.cmd.Process.Signal(syscall.SIGHUP))
	rig.Eventually(t, func() string { return rig.Unless(d.Read("work") == "saved\n", "the shell was not left to finish") })

	d.Configure("broken = = 1")
	d.newWindow(nil, d.Binary, "shell").gets(`\$ `)
	for variable, value := range map[string]string{"TERMPILOT_HOME": d.Write("file", "") + "/state", "HOME": ""} {
		env := d.Env
		d.Set("TERMPILOT_HOME", "")
		d.Set(variable, value)
		w = d.newWindow(nil, d.Binary, "shell", "sh")
		d.Env = env
		w.gets("agents cannot reach this shell")
		w.types("exit 4\r")
		equal(t, "exit code with a bad "+variable, w.exitCode(), 4)
	}

	stdout, stderr, status := d.CLI("shell", "sh", "-c", "echo piped; exit 6")
	equal(t, "with no terminal", fmt.Sprint(stdout, status, strings.Contains(stderr, "not a terminal")), "piped\n6 true")
	_, stderr, status = d.CLI("shell", "nonesuch")
	equal(t, "with no such program", fmt.Sprint(status, strings.Contains(stderr, "nonesuch")), "127 true")
}

func TestWrappedShellIsThePersons(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "shell", "bash")
	w := d.wrapped()
	listed := w.describe()
	equal(t, "listed", fmt.Sprintln(listed.Backend, listed.Name, listed.Owned, listed.Shared), "shell bash false full\n")
	p := w.run(d.Binary + " shell")
	equal(t, "inside itself", fmt.Sprint(exitCode(p), len(d.list())), "1 1")
	contains(t, p.Output, "already inside `termpilot shell`")
	contains(t, w.run(d.Binary+" send "+w.id+" x").Output, "this agent runs in")
	contains(t, d.Refused("open_terminal", args{"backend": "shell"}), "only the person", "nothing was opened")
	contains(t, d.Exec(d.Binary, "doctor", "--backends", "shell"), "shell           ok    interrupt", "All is well")
	d.Configure(`access = "own"`)
	w.refuses("true", "not opened through it")
}

// wrapIn has the person run `termpilot shell` in a terminal, and returns the shell's own entry.
func wrapIn(outer *term) *term {
	outer.Helper()
	outer.press(outer.Binary + " shell\r")
	rig.Eventually(outer.T, func() string { return rig.Unless(len(outer.describe().Shows) == 1, "got %+v", outer.describe()) })
	inner := &term{desk: outer.desk, id: outer.describe().Shows[0]}
	inner.await(terminal.Idle)
	return inner
}

func TestWrapperIsLinkedToItsOuterTerminal(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"tmux", "iterm", simulatedAPI} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, kind, "zsh")
			outer := d.theirs()
			inner := wrapIn(outer)
			bothGone := func(why string) {
				t.Helper()
				lacks(t, why+d.Call("list_terminals", args{}).Text(), outer.id, inner.id)
				for _, a := range []*term{outer, inner} {
					contains(t, d.Serve("--backends", terminal.BackendOf(a.id)).Refused("read_terminal", a.with()), "no such terminal")
				}
			}
			equal(t, "focused", fmt.Sprint(outer.describe().Focused, inner.describe().Focused), fmt.Sprint(kind != "tmux", kind != "tmux"))
			contains(t, d.Refused("send_input", outer.with(args{"text": "x"})), "only shows", inner.id)
			for _, a := range []*term{outer, inner} {
				contains(t, inner.run(d.Binary+" close --force "+a.id).Output, "this agent runs in")
			}

			d.Configure(fmt.Sprintf("hide = [%q]", outer.id))
			bothGone("the outer one is hidden")
			d.Configure("")
			d.Write("vault/x", "")
			inner.runs("cd vault", "", 0)
			d.Configure(`hide = ["~/vault"]`)
			bothGone("the shell's directory is hidden")
			outer.press("exit\r")
			rig.Eventually(t, func() string {
				sockets, _ := filepath.Glob(d.State + "/run/shell-*")
				return rig.Unless(sockets == nil, "the wrapper is still there")
			})
			bothGone("the outer one still has its text")

			d.Configure("")
			outer.await(terminal.Idle)
			inner = wrapIn(outer)
			outer.press(d.Binary + " unshare; touch ~/unshared\r")
			rig.Eventually(t, func() string {
				_, err := os.Stat(d.Home + "/unshared")
				return rig.Unless(err == nil, "it has not run")
			})
			bothGone("the shell is unshared")
			contains(t, d.Exec(d.Binary, "share", "--read", outer.id), outer.id+" and "+inner.id)
			inner.refuses("true", "only for reading")

			outer.press("exit\r")
			outer.await(terminal.Idle)
			equal(t, "a later shell there", wrapIn(outer).describe().Shared, control.ReadOnly)
		})
	}
}
