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
	"termpilot/internal/rig"
	"termpilot/internal/shell"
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

// sshTo returns a command that logs in to a scratch sshd, which takes only a scratch key and runs farShell.
func sshTo(d *desk, farShell string) string {
	sshd, keygen := rig.Need(d.T, "sshd"), rig.Need(d.T, "ssh-keygen")
	if _, err := os.Stat("/run/sshd"); err != nil && os.Geteuid() == 0 {
		rig.Lacking(d.T, "sshd needs /run/sshd when it runs as root")
	}
	for _, key := range []string{"host", "user"} {
		d.Exec(keygen, "-q", "-t", "ed25519", "-N", "", "-f", d.Root+"/"+key)
	}
	server := d.Write(d.Root+"/sshd_config", fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nUsePAM no\n"+
		"AuthenticationMethods publickey\nPermitUserRC no\nPrintMotd no\nSetEnv HOME=%[2]s ZDOTDIR=%[2]s LANG=C.UTF-8\nForceCommand exec %[3]s -i\n",
		d.Root, d.Home, rig.Need(d.T, farShell)))
	client := d.Write(d.Root+"/ssh_config", fmt.Sprintf("IdentityFile %s/user\nIdentitiesOnly yes\nIdentityAgent none\nStrictHostKeyChecking no\n"+
		"UserKnownHostsFile /dev/null\nLogLevel error\nPort %d\n", d.Root, serveOnce(d, d.Command(sshd, "-i", "-f", server))))
	return rig.Need(d.T, "ssh") + " -t -F " + client + " 127.0.0.1"
}

func (t *term) logIn(farShell string) {
	t.Helper()
	t.is(t.run(sshTo(t.desk, farShell), args{"until": `(^\$|#)( +[\d:]+)?$`}), control.Matched)
}

func TestBehindSSH(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{{"pty", "bash"}, {"pty", "zsh"}, {"pty", "fish"}, {"pty", "dash"}, {"tmux", "bash"}, {"iterm", "zsh"}} {
		t.Run(c[0]+"/"+c[1], func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, c[0], "zsh")
			a, assume := d.theirs(), args{"assume_shell": true}
			a.logIn(c[1])
			a.refuses("true", "assume_shell", "ssh")

			a.gives(a.run(`sh -c 'sleep 1; echo far ${SSH_TTY:+away}; exit 7'`, assume), "far away", 7)
			text := "it's é \t\"!x\" 100% \\\n\n" + strings.Repeat("long ", 2000) + "\n"
			a.gives(a.run("printf %s "+shell.Dialect(c[1]).Quote(text)+" >"+d.Home+"/far", assume), "", 0)
			equal(t, "the bytes", d.Read("far"), text)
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

// hectic is this system with every process caught at work.
type hectic struct{ procs.Native }

func (hectic) Activity(procs.Process) procs.Activity { return procs.Working }

func TestSSHCaughtAtWorkIsNotBusy(t *testing.T) {
	d := newDesk(t, "pty", "zsh")
	adopt(t, d.Sandbox)
	a := d.theirs()
	a.logIn("bash")
	request := control.RunRequest{Terminal: a.id, Command: "echo far", AssumeShell: true, WaitSeconds: rig.Patience.Seconds()}
	p, err := d.core(d.direct(), hectic{}).Run(t.Context(), request)
	rig.Must(t, err)
	a.gives(p, "far", 0)
}
