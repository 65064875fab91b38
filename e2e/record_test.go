//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// The record of the commands that have run in a terminal.

func (t *term) commands() control.Commands {
	t.Helper()
	return rig.Do[control.Commands](t.Client, "list_commands", t.with(args{"limit": 1000}))
}

// record returns each command as "BY TEXT CODE", newest first.
func (t *term) record() string {
	t.Helper()
	var all []string
	for _, c := range t.commands().Commands {
		all = append(all, fmt.Sprint(c.By, " ", c.Command, " ", exitCode(control.Progress{ExitCode: c.ExitCode})))
	}
	return strings.Join(all, ", ")
}

// enters has the person enter a line in a shell that has the hook, and waits for the next prompt.
func (t *term) enters(line string) {
	t.Helper()
	before := t.journals()
	t.press(line + "\r")
	rig.Eventually(t.T, func() string {
		return rig.Unless(strings.Count(t.journals(), "prompt\t") > strings.Count(before, "prompt\t"), "no new prompt after %q", line)
	})
	t.await(terminal.Idle)
	rig.Eventually(t.T, func() string {
		text := rightPrompt.ReplaceAllString(t.read().Text, "")
		return rig.Unless(strings.HasSuffix(text, "\n$"), "the prompt has not been drawn:\n%s", text)
	})
}

// theirsWithRecord returns a terminal in which the person and then an agent have run some commands, and checks
// its record of them. failing is the person's second command, which must exit with 3.
func (d *desk) theirsWithRecord(failing string) *term {
	d.Helper()
	d.useInit()
	a := d.theirs()
	for _, line := range []string{"echo first", failing, "", " echo private", "cd /"} {
		a.enters(line)
	}
	a.runs("echo ours", "ours", 0)
	equal(d.T, "the record", a.record(), "agent echo ours 0, person cd / 0, person "+failing+" 3, person echo first 0")
	lacks(d.T, d.journals(), "echo private")
	return a
}

func TestWhatWentWrongInMyOtherTab(t *testing.T) {
	onEach(t, shellsWithKey, func(d *desk) {
		const failing = "sh -c 'echo one; echo two >&2; exit 3'"
		a := d.theirsWithRecord(failing)

		failed := rig.Do[control.Commands](d.Client, "list_commands", args{"failed": true}).Commands
		equal(d.T, "what failed", fmt.Sprintln(len(failed), failed[0].Terminal, failed[0].Cwd, failed[0].Status), fmt.Sprintln(1, a.id, d.Home, control.Done))
		r := a.read(args{"command": failed[0].ID})
		equal(d.T, "its output and code", fmt.Sprintln(r.Text, *r.ExitCode, r.By, r.Missed), "one\ntwo 3 person false\n")
		equal(d.T, "it says that it went by the echo", strings.Contains(r.Note, "echo"), d.backend == "tmux" || d.backend == "iterm" || d.bashVersion() < 404 && strings.HasSuffix(d.shell, "bash"))
		equal(d.T, "the last output", a.read(args{"command": "last"}).Text, "ours")

		a.enters("echo again; false")
		equal(d.T, "last_exit_code", fmt.Sprint(*a.describe().LastExitCode, " ", a.describe().By), "1 person")
		a.gives(a.wait(), "again", 1)
		equal(d.T, "at most the marker of the agent's command", strings.Count(a.screen(), "[termpilot ") <= 1, true)
		contains(d.T, d.Exec(d.Binary, "commands", a.id, "--failed"), "exit 3", failing, "person")
	})
}

func TestLinesThatBashsHistoryIgnores(t *testing.T) {
	t.Parallel()
	for control, want := range map[string]string{
		"":            "person false 1, person false 1",
		"ignorespace": "person false 1, person false 1",
		"ignoredups":  "person false 1, person false 1",
		"erasedups":   "person false 1, person false 1",
		"ignoreboth":  "person false 1",
	} {
		d := newDesk(t, "pty", "bash")
		d.needsKey()
		d.addToRC("HISTCONTROL=" + control)
		a := d.theirs()
		a.enters("false")
		a.enters("false")
		equal(t, control+": the repeat's exit code", exitCode(a.wait()), 1)
		a.enters(" true private")
		equal(t, control, a.record(), want)
		equal(t, control+": a stale exit code", exitCode(a.wait()) == 1, false)
		equal(t, control+": the gap is told", strings.Contains(a.commands().Note, "ignored"), control == "ignoreboth")
	}
}

func TestLinesThatAreKeptFromTheHistory(t *testing.T) {
	inEach(t, "pty", []string{"bash", "old-bash", "zsh"}, func(d *desk) {
		a := d.theirs()
		lines := []string{"HISTCONTROL=ignoredups; set +o history", "false secret", "set -o history"}
		if d.shell == "zsh" {
			lines = []string{"setopt hist_reduce_blanks", " false secret"}
		}
		for _, line := range lines {
			a.enters(line)
		}
		equal(d.T, "the record", a.record(), "person "+lines[0]+" 0")
	})
}

func TestOutputThatLooksLikeTheEcho(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.addToRC("build() { printf 'first error\\n# run build\\n+ build\\nlast\\n'; }")
	a := d.open(args{})
	a.send(args{"text": "build", "enter": true})
	equal(t, "output", a.read(args{"command": "last"}).Text, "first error\n# run build\n+ build\nlast")
}

// journalFile returns the path of the only terminal's journal.
func (d *desk) journalFile() string {
	paths, err := filepath.Glob(d.State + "/journals/*/journal")
	rig.Must(d.T, err)
	equal(d.T, "journals", len(paths), 1)
	return paths[0]
}

func TestRecordIsBoundedAndPrivate(t *testing.T) {
	inEach(t, "tmux", []string{"bash", "zsh", "fish"}, func(d *desk) {
		d.useInit()
		a := d.theirs()
		a.enters("true")
		const commands = 430
		for n := range commands / 10 { // with no termpilot process involved
			var lines string
			for i := range 10 {
				lines += fmt.Sprint("true ", 10*n+i+1, "\r")
			}
			a.press(lines)
			rig.Eventually(d.T, func() string {
				return rig.Unless(strings.Contains(d.Read(d.journalFile()), fmt.Sprint("true ", 10*n+10, "\n")), "command %d has not run", 10*n+10)
			})
		}
		equal(d.T, "the journal has a hundred commands, and those since it was last shortened", strings.Count(d.Read(d.journalFile()), "start\t") <= 135, true)
		listed := a.commands().Commands
		equal(d.T, "the record", fmt.Sprintln(len(listed), listed[0].Command, listed[len(listed)-1].Command), "100 true 430 true 331\n")
		info, err := os.Stat(d.journalFile())
		rig.Must(d.T, err)
		equal(d.T, "its mode", info.Mode().Perm(), 0o600)

		d.Exec(d.Binary, "close", "--force", a.id)
		equal(d.T, "what is left", d.journals(), "")
	})
}
