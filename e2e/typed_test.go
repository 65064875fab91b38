//go:build unix

package e2e

import (
	"fmt"
	"os"
	"testing"

	"termpilot/internal/testkit/rig"
)

// What an error says was typed is what was typed.

// withFlakySends restarts the server with a wrapper around the backend's program.
// While the file "deliver" exists, a send is carried out and then fails; while
// "drop" does, it fails in the same way without that.
func (d *desk) withFlakySends() {
	const wrapper = `#!/bin/sh
case "$* $TERMPILOT_KEYS_1" in %s) ;; *) exec %s "$@" ;; esac
if [ -e "$HOME/deliver" ]; then %[2]s "$@"; elif [ -e "$HOME/drop" ]; then %s; else exec %[2]s "$@"; fi
echo 'timed out (-1712)' >&2; exit 1`
	if d.backend == "iterm" {
		d.Set("TERMPILOT_OSASCRIPT", d.Write("bin/osascript", fmt.Sprintf(wrapper, "*%30%*", rig.Osascript(d.T), ":")))
	} else {
		tmux := rig.Need(d.T, "tmux")
		d.Write("bin/tmux", fmt.Sprintf(wrapper, "*load-buffer*", tmux, tmux+` "$@" </dev/null; cat >/dev/null`))
		d.Set("PATH", d.Home+"/bin:"+os.Getenv("PATH"))
	}
	d.Client = d.Serve()
}

func TestSendThatFailsMayHaveArrived(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"tmux", "iterm"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			a := newDesk(t, backend, "zsh").theirs()
			a.runs("true", "", 0)
			a.withFlakySends()
			// The shell's answer shows that the key arrived.
			flag := a.Write("deliver", "")
			a.runs("echo mine; (exit 7)", "mine", 7)
			rig.Must(t, os.Remove(flag))

			// One that never arrived neither takes the person's result nor blocks the terminal.
			flag = a.Write("drop", "")
			contains(t, a.Refused("run_command", a.with(args{"command": "echo lost"})), "was not typed")
			rig.Must(t, os.Remove(flag))
			a.press("\x1eecho theirs\r")
			a.shows("\ntheirs\n")
			equal(t, "by", a.wait().By, "person")
			a.runs("echo again", "again", 0)
			lacks(t, a.read().Text, "lost")
		})
	}
}

func TestPermissionIsWithdrawn(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "iterm", "zsh").theirs()
	pending := a.BeginCall("run_command", a.with(args{"command": "until [ -e ~/go ]; do sleep 0.05; done; (exit 7)"}))
	a.shows("(exit 7)")
	a.Sim("fault", "denied")
	a.Write("go", "")
	failure := pending.Result().Text()
	contains(t, failure, "denied", "had been typed")
	lacks(t, failure, "othing was typed")
	a.refuses("true", "denied", "Nothing was typed")
	lacks(t, a.Refused("wait_for", a.with()), "typed")
	a.Sim("fault", "none")
	a.gives(a.wait(), "", 7)
}

func TestErrorsKeepThePersonsText(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	const job = "sh ./run_command.sh --max_bytes=3 a. wait_for tmux-1"
	d.Write("run_command.sh", "sleep 600")
	a := d.open(args{"command": job, "name": "close_terminal"})
	a.awaitJob(job)
	for _, command := range [][]string{{"run", "--in", a.id, "true"}, {"close", a.id}} {
		_, complaint, _ := d.CLI(command...)
		contains(t, complaint, job, "termpilot stop")
	}
	_, complaint, _ := d.CLI("open", "--cwd", "/no/send_input")
	contains(t, complaint, "/no/send_input")
	contains(t, d.Serve("--tools", "electron-terminal").Refused("terminal_execute", args{"sessionId": a.id, "command": "true"}), job, "terminal_stop")
}
