//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/detect"
	"termpilot/internal/shell"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
)

// serveOnce gives the first connection to a free loopback port to an sshd, as inetd would.
func serveOnce(d *desk, sshd *exec.Cmd) (port int) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	rig.Must(d.T, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return // the test ended first
		}
		defer conn.Close()
		defer context.AfterFunc(d.Context(), func() { _ = conn.CloseRead() })()
		socket, err := conn.File()
		if err != nil {
			d.Error(err)
			return
		}
		defer socket.Close()
		sshd.Stdin, sshd.Stdout = socket, socket
		_ = sshd.Run() // it fails whenever its client leaves
	})
	d.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	return listener.Addr().(*net.TCPAddr).Port
}

// sshTo returns a command that logs in to a scratch sshd, which takes only a scratch key and runs remoteShell.
func sshTo(d *desk, remoteShell string) string {
	sshd, keygen := rig.Need(d.T, "sshd"), rig.Need(d.T, "ssh-keygen")
	if _, err := os.Stat("/run/sshd"); err != nil && os.Geteuid() == 0 {
		rig.Lacking(d.T, "sshd needs /run/sshd when it runs as root")
	}
	dir, err := os.MkdirTemp(d.Root, "ssh")
	rig.Must(d.T, err)
	for _, key := range []string{"host", "user"} {
		d.Exec(keygen, "-q", "-t", "ed25519", "-N", "", "-f", dir+"/"+key)
	}
	server := d.Write(dir+"/sshd_config", fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nUsePAM no\n"+
		"AuthenticationMethods publickey\nPermitUserRC no\nPrintMotd no\nSetEnv HOME=%[2]s ZDOTDIR=%[2]s LANG=C.UTF-8 TMPDIR=%[1]s\nForceCommand exec %[3]s -i\n",
		dir, d.Home, rig.Need(d.T, remoteShell)))
	client := d.Write(dir+"/ssh_config", fmt.Sprintf("IdentityFile %s/user\nIdentitiesOnly yes\nIdentityAgent none\nStrictHostKeyChecking no\n"+
		"UserKnownHostsFile /dev/null\nLogLevel error\nPort %d\n", dir, serveOnce(d, d.Command(sshd, "-i", "-f", server))))
	return rig.Need(d.T, "ssh") + " -t -F " + client + " 127.0.0.1"
}

var (
	assume      = args{"assume_shell": true}
	untilPrompt = args{"until": `(^\$|#)( +[\d:]+)?$`}
)

func (t *term) logIn(remoteShell string) {
	t.Helper()
	t.is(t.run(sshTo(t.desk, remoteShell), untilPrompt), control.Matched)
}

// checkRemoteTraces checks what two commands behind ssh have left on the screen and in the history there.
func (t *term) checkRemoteTraces(remoteShell string) {
	t.Helper()
	_, screen, _ := strings.Cut(t.screen(), "127.0.0.1")
	equal(t.T, "markers in "+screen, strings.Count(screen, "[termpilot"), 2)
	lacks(t.T, t.read().Text, "[termpilot")
	if remoteShell == "dash" { // its prompt is checked with Ctrl-R, and it keeps no history
		return
	}
	lacks(t.T, screen, "termpilot:", "printf '")
	history := t.run(map[bool]string{true: "fc -l 1", false: "history | cat"}[remoteShell == "zsh"], assume).Output
	lacks(t.T, history, "printf near", "remote $")
	if remoteShell == "bash" {
		lacks(t.T, history, "termpilot")
	}
}

func TestBehindSSH(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{{"pty", "bash"}, {"pty", "zsh"}, {"pty", "fish"}, {"pty", "dash"}, {"tmux", "bash"}, {"iterm", "zsh"}} {
		runCase(t, c[0], c[1], func(t *testing.T) {
			d := newDesk(t, c[0], "zsh")
			a := d.theirs()
			a.logIn(c[1])
			a.refuses("true", "assume_shell", "ssh")

			a.gives(a.run(`sh -c 'sleep 1; echo remote ${SSH_TTY:+away}; exit 7'`, assume), "remote away", 7)
			a.gives(a.run("printf near", assume), "near", 0)
			a.checkRemoteTraces(c[1])
			text := "it's é \t\"!x\" 100% \\\n\n" + strings.Repeat("long ", 2000) + "\n"
			a.gives(a.run("printf %s "+shell.Dialect(c[1]).Quote(text)+" >"+d.Home+"/remote", assume), "", 0)
			equal(t, "the bytes", d.Read("remote"), text)
			if p := a.is(a.run(`echo "open`, assume), control.Done); exitCode(p) <= 0 {
				t.Fatalf("an open quote gave %+v", p)
			}

			a.is(a.run("sh -c 'echo begun; exec sleep 600'", assume, args{"until": "begun"}), control.Matched)
			contains(t, d.Refused("run_command", a.with(assume, args{"command": "true"})), "busy")
			a.press("\x03")
			if p := a.wait(); exitCode(p) != 130 { // most shells abandon the line, and its end marker
				a.is(p, control.Unknown)
			}
			a.gives(a.run("echo again", assume), "again", 0)
			a.is(a.run("exit", assume), control.Done)
			a.awaitJob("zsh") // fish prints the end marker before it leaves
			a.runs("echo home", "home", 0)
		})
	}
}

func TestPersonsCommandBehindSSHIsNotTheLastResult(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "zsh")
	a := d.theirs()
	a.logIn("bash")
	a.gives(a.run("echo ok", assume), "ok", 0)
	a.gives(a.wait(), "ok", 0)
	a.press("until [ -e ~/go ]; do sleep 0.05; done\r")
	a.shows("done")
	a.is(a.wait(args{"wait_seconds": 1}), control.Running)
	d.Write("go", "")
	equal(t, "exit code", exitCode(a.is(a.wait(), control.Done)), -1)
}

func TestShellAssumedByMistake(t *testing.T) {
	inEach(t, "pty", []string{"bash", "dash"}, func(d *desk) {
		a := d.theirs()
		a.logIn(d.shell)
		d.Write("script", `printf 'New hostname: '; read -r name; echo "[$name]" >~/answer`)
		d.Write("editor", `printf '\033[?1049h~\n~'; stty raw -echo; dd bs=1 count=1 2>/dev/null >~/answer; stty sane; printf '\033[?1049l'`)
		for _, c := range []struct{ line, shows, keys, answer string }{
			{"sh ~/script", "New hostname:", "real\r", "[real]\n"},
			{"cat >~/answer", "cat >~/answer", "real\r\x04", "real\n"},
			{"sh ~/editor", "~\n~", "q", "q"},
		} {
			rig.Eventually(d.T, func() string {
				r := d.Call("run_command", a.with(assume, args{"command": "true"}))
				return rig.Unless(!r.IsError, "%s", r.Text())
			})
			a.press(c.line + "\r")
			a.shows(c.shows)
			contains(d.T, d.Refused("run_command", a.with(assume, args{"command": "echo wrong"})), "nothing was run")
			a.press(c.keys)
			rig.Eventually(d.T, func() string {
				return rig.Unless(d.Read("answer") == c.answer, "%s was given %q", c.line, d.Read("answer"))
			})
		}
	})
}

func TestNestedShellBehindSSH(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "zsh")
	a := d.theirs()
	a.logIn("bash")
	outer := a.remotePID()
	for _, nested := range []string{"bash", "PS1='other# ' bash --norc"} {
		equal(t, "the exit code of a shell that is open", exitCode(a.run(nested, assume)), -1)
		equal(t, "it ran in the outer shell", a.remotePID() == outer, false)
		if p := a.run("exit 3", assume); exitCode(p) != 3 {
			a.is(p, control.Unknown)
		}
		equal(t, "the shell", a.remotePID(), outer)
	}
}

// remotePID runs a command behind ssh, and returns the process of the shell that ran it.
func (t *term) remotePID() int {
	t.Helper()
	return number(t.T, t.is(t.run(`sh -c 'echo $PPID'`, assume), control.Done).Output)
}

// drop ends a remote shell as a lost connection would, and waits for the prompt of the shell that is then left.
func (t *term) drop(pid int) {
	t.Helper()
	cursor := t.read().Cursor
	kill(t.T, pid)
	rig.Eventually(t.T, func() string {
		text := t.read(args{"since": cursor}).Text
		return rig.Unless(strings.Contains(text, "\n$"), "no prompt yet:\n%s", text)
	})
}

// refusesOnce checks that a command meant for a shell that has gone is refused, and that the next runs in process pid.
func (t *term) refusesOnce(pid int) {
	t.Helper()
	contains(t.T, t.Refused("run_command", t.with(assume, args{"command": "touch ~/wrong"})), "is not ", "the last command", "nothing was run")
	equal(t.T, "the shell that is left", t.remotePID(), pid)
	t.gives(t.run("test -e ~/wrong", assume), "", 1)
}

func TestConnectionDrops(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{{"pty", "bash", "bash"}, {"pty", "fish", "zsh"}, {"tmux", "zsh", "bash"}} {
		t.Run(strings.Join(c[:], "/"), func(t *testing.T) {
			rig.SkipIfLeftOut(t, c[0], c[1])
			t.Parallel()
			a := newDesk(t, c[0], "zsh").theirs()
			local := a.describe().PID
			a.logIn(c[1])
			outer := a.remotePID()
			equal(t, "the same shell", a.remotePID(), outer)
			lacks(t, a.screen(), "termpilot:")

			// A hop that the agent opens is no surprise.
			a.send(args{"text": sshTo(a.desk, c[2]), "enter": true, "wait_seconds": 0})
			a.is(a.wait(untilPrompt), control.Matched)
			a.drop(a.remotePID())
			a.refusesOnce(outer)
			a.drop(outer)
			a.send(args{"enter": true})
			a.refusesOnce(local)
		})
	}
}

func TestHopThatThePersonOpenedDrops(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "zsh").theirs()
	a.logIn("bash")
	a.press("echo $$ >~/outer; " + sshTo(a.desk, "bash") + "\r")
	rig.Eventually(t, func() string {
		_, since, _ := strings.Cut(a.read().Text, ">~/outer")
		return rig.Unless(strings.Contains(since, "\n$"), "no prompt yet:\n%s", since)
	})

	// The outer shell has the same prompt, and its status is not the command's.
	inner := a.remotePID()
	pending := a.BeginCall("run_command", a.with(assume, args{"command": "sh -c 'echo be''gun; exec cat'"}))
	a.shows("\nbegun")
	a.drop(inner)
	a.is(rig.Structured[control.Progress](t, pending.Result()), control.Unknown)
	a.refusesOnce(number(t, strings.TrimSpace(a.Read("outer"))))
}

func TestConnectionDropsBeforeItsFirstCommand(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "zsh").theirs()
	local := a.describe().PID
	a.logIn("bash")
	a.press("exit\r")
	a.awaitJob("zsh")
	a.refusesOnce(local)

	// Leaving on purpose is no surprise either.
	a.logIn("bash")
	a.remotePID()
	a.is(a.run("exit", assume), control.Done)
	equal(t, "the shell", a.remotePID(), local)
}

// hectic is this system with every process caught at work.
type hectic struct{ procs.Native }

func (hectic) Activity(procs.Process) detect.Activity { return detect.Working }

func TestSSHCaughtAtWorkIsNotBusy(t *testing.T) {
	d := newDesk(t, "pty", "zsh")
	adopt(t, d.Sandbox)
	a := d.theirs()
	a.logIn("bash")
	request := control.RunRequest{Terminal: a.id, Command: "echo remote", AssumeShell: true, WaitSeconds: rig.Patience.Seconds()}
	p, err := d.core(d.direct(), hectic{}).Run(t.Context(), request)
	rig.Must(t, err)
	a.gives(p, "remote", 0)
}
