//go:build unix

package e2e

import (
	"os"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
)

// What a Mac does differently. The pass macos-evidence also runs the tests of waiting and stopping in this way.

// onlyMacOSEvidence restarts the server, so that it is told no more about processes than macOS would tell.
func (d *desk) onlyMacOSEvidence() {
	d.Set("TERMPILOT_EVIDENCE", "macos")
	d.Client = d.Serve()
}

func TestWithOnlyMacOSEvidence(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	onEach(t, []string{"bash"}, func(d *desk) {
		d.onlyMacOSEvidence()
		a := d.theirs()
		p := a.is(a.run("sleep 1; printf 'Go on? [y/N] '; read reply"), control.Running)
		equal(d.T, "output", p.Output, "Go on? [y/N]")
		contains(d.T, p.Note, "reads as a question")
		a.is(a.send(args{"enter": true}), control.Done)

		a.is(a.run("printf 'name please '; read reply", args{"until": "please"}), control.Matched)
		p = a.is(a.wait(args{"wait_seconds": 1}), control.Running)
		equal(d.T, "the unfinished line", p.Output, "name please")
		lacks(d.T, p.Note, "question")
		a.is(a.send(args{"enter": true}), control.Done)

		a.gives(a.run("printf 'scanning ... '; sleep 1; echo ok"), "scanning ... ok", 0)
		a.gives(a.run("stty -echo; echo quiet; sleep 1; stty echo"), "quiet", 0)
		a.gives(a.run("stty -icanon; echo building; sleep 3; stty icanon"), "building", 0)

		a.is(a.run("read -s -p 'Password: ' secret"), control.Password)
		lacks(d.T, a.is(a.wait(args{"wait_seconds": 0.5}), control.Password).Note, "stop_process")
		a.is(a.send(args{"enter": true}), control.Done)
		contains(d.T, a.is(a.run("read -n1 key"), control.Waiting).Note, "may be working")
	})
}

func TestAnotherUsersShellWithOnlyMacOSEvidence(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can start a shell as another user")
	}
	d := newDesk(t, "pty", "bash")
	d.onlyMacOSEvidence()
	a := d.theirs()
	asNobody := rig.Need(t, "setpriv") + " --reuid 65534 --clear-groups env -C / "
	contains(t, a.is(a.run(asNobody+"bash --norc"), control.Waiting).Note, "nested shell")
	equal(t, "state", a.describe().State, terminal.Idle)
	a.runs("id -u", "65534", 0)

	a.send(args{"text": "PS1='no sign '", "enter": true})
	a.refuses("id -u", "assume_shell")
	a.gives(a.run("id -u", args{"assume_shell": true}), "65534", 0)
}

func TestRefusedFolderNamesTheHost(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	const refused = "echo 'ls: Documents: Operation not permitted'"
	equal(t, "advice on this system", d.theirs().run(refused).Note != "", procs.IsMacOS())
	d.onlyMacOSEvidence()
	a := d.theirs()
	contains(t, a.run(refused).Note, "termpilot host stop")
	equal(t, "the note on other output", a.run("echo Permission denied").Note, "")
	equal(t, "the note outside the host", d.wrapped().run(refused).Note, "")
}

func TestEnvOutlastsTheRCFiles(t *testing.T) {
	onEach(t, []string{"bash", "zsh", "fish"}, func(d *desk) {
		// This is what path_helper does to an inherited PATH.
		const posix = "PATH=/usr/bin:$PATH; GIVEN=theirs; readonly FIXED=theirs\n"
		for file, more := range map[string]string{".bashrc": posix, ".zshrc": posix, ".config/fish/config.fish": "set -gx PATH /usr/bin $PATH; set -gx GIVEN theirs\n"} {
			d.Write(file, d.Read(file)+more)
		}
		d.Write("mine/env", "#!/bin/sh\necho mine")
		d.Write("venv/bin/env", "#!/bin/sh\necho venv")
		given := args{"PATH": d.Home + "/mine:" + os.Getenv("PATH"), "GIVEN": "ours", "FIXED": "ours"}
		d.open(args{"env": given}).runs("env; echo $GIVEN", "mine\nours", 0)

		if d.backendName() != "iterm" { // whose shells inherit nothing from termpilot
			d.Set("VIRTUAL_ENV", d.Home+"/venv")
			d.Set("PATH", d.Home+"/venv/bin:"+os.Getenv("PATH"))
			d.Client = d.Serve()
			d.open(args{"env": args{"VIRTUAL_ENV": d.Home + "/venv"}}).runs("env", "venv", 0)
		}
	})
}
