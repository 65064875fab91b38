//go:build unix

package e2e

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// What is left in termpilot's files once a shell, or termpilot itself, has ended.

// madeUpToken returns a secret that termpilot recognises. It cannot recognise what [rand.Text] returns.
func madeUpToken() string { return "ghp_" + (rand.Text() + rand.Text())[:36] }

// holders returns the paths of termpilot's files that hold some text.
// It looks only for the end, which also finds what is left of one that has been overwritten.
func (d *desk) holders(text string) string {
	var paths []string
	_ = filepath.WalkDir(d.State, func(path string, entry fs.DirEntry, err error) error { // a file may go during the walk
		if err == nil && entry.Type().IsRegular() && strings.Contains(d.Read(path), text[len(text)-12:]) {
			paths = append(paths, strings.TrimPrefix(path, d.State))
		}
		return nil
	})
	return strings.Join(paths, " ")
}

// exports has the person put a value in a variable.
func (t *term) exports(value string) {
	t.Helper()
	t.enters(t.either("export GIVEN=", "set -gx GIVEN ") + value)
	contains(t.T, t.holders(value), "/journal")
}

func TestNoSecretOutlastsThePersonsPane(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		shell string
		end   func(a *term, pid int)
		call  []string // a command, or nil for a call of the running server's
	}{
		"exit":         {"bash", func(a *term, _ int) { a.press("exit\r") }, nil},
		"killed shell": {"zsh", func(a *term, pid int) { rig.Must(a.T, syscall.Kill(pid, syscall.SIGKILL)) }, []string{"log"}},
		"closed pane":  {"fish", func(a *term, _ int) { a.Tmux("kill-pane", "-t", a.pane) }, []string{"--access", "off", "list"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "tmux", c.shell)
			d.useInit()
			a, other, secret := d.theirs(), d.theirs(), rand.Text()
			other.enters("true")
			a.exports(secret)
			a.runs("true", "", 0)
			pid := a.describe().PID
			c.end(a, pid)
			awaitEnd(t, pid)
			rig.Eventually(t, func() string {
				return rig.Unless(!strings.Contains(d.Tmux("list-panes", "-a", "-F", "#{pane_id},"), a.pane+","), "the pane is open")
			})
			if c.call == nil {
				other.read()
			} else {
				d.CLI(c.call...)
			}
			equal(t, "files with the secret", d.holders(secret), "")
			equal(t, "the other pane's record", other.record(), "person true 0")
		})
	}
}

func TestNoSecretOutlastsANestedShell(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "tmux", shell)
			d.useInit()
			a, token := d.theirs(), madeUpToken()
			a.enters(shell)
			a.exports(token)
			a.enters("exit")
			equal(t, "files with the secret", d.holders(token), "")
			a.runs("echo outer", "outer", 0)
			contains(t, a.record(), "agent echo outer 0", "[REDACTED] 0")
		})
	}
}

func TestExitedTerminalKeepsItsCommandsWhileItCanBeRead(t *testing.T) {
	t.Parallel()
	for backend, end := range map[string]func(*desk){
		"pty":  func(d *desk) { d.Exec(d.Binary, "host", "stop") },
		"tmux": func(d *desk) { d.Tmux("-S", d.State+"/run/tmux.sock", "kill-pane") },
	} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, backend, "bash")
			a, token, unknown := d.open(args{}), madeUpToken(), rand.Text()
			a.runs("export GIVEN="+token, "", 0)
			a.runs("export GIVEN="+unknown, "", 0)
			a.send(args{"text": "test " + token + " = x", "enter": true})
			a.await(terminal.Idle)
			a.send(args{"keys": []string{"C-d"}})
			a.await(terminal.Exited)
			want := "agent test [REDACTED] = x 1, agent export GIVEN=" + unknown + " 0, agent export GIVEN=[REDACTED] 0"
			equal(t, "the record", a.record(), want)
			equal(t, "files with the token", d.holders(token), "")

			end(d)
			d.CLI("access")
			equal(t, "files with the other secret", d.holders(unknown), "/audit.jsonl") // it was in an agent's command
		})
	}
}

func TestKilledServerLeavesNothingInRun(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"pipe-*", "launch-*", "*.answer"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "tmux", "bash")
			a := d.theirs()
			if file == "pipe-*" {
				a.runs("true", "", 0) // its shell now has the hook
			}
			// Each file is there only for a moment, so this tmux hangs at that moment, for as long as the server lives.
			const script = `#!/bin/sh
if [ -e %s/run/%s ]; then : >~/hung; while kill -0 $PPID; do sleep 0.05; done; exit 1; fi
exec %s "$@"`
			tmux := d.Write("bin/tmux", fmt.Sprintf(script, d.State, file, rig.Need(t, "tmux")))
			d.Set("PATH", filepath.Dir(tmux)+":"+os.Getenv("PATH"))
			server := d.Serve()
			d.Set("PATH", os.Getenv("PATH"))
			if file == "launch-*" {
				server.BeginCall("open_terminal", args{"backend": "tmux"})
			} else {
				server.BeginCall("run_command", a.with(args{"command": "sleep 600"}))
			}
			find := func(pattern string) []string {
				found, _ := filepath.Glob(pattern)
				return found
			}
			rig.Eventually(t, func() string { return rig.Unless(find(d.Home+"/hung") != nil, "tmux has not been run") })
			d.CLI("log")
			equal(t, "files of a server that runs", len(find(d.State+"/run/"+file)), 1)
			server.Kill()
			d.CLI("log")
			equal(t, "files left", fmt.Sprint(find(d.State+"/run/*")), "[]")
		})
	}
}
