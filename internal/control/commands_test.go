package control_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func (d *desk) listCommands(r control.CommandsRequest) control.Commands {
	d.Helper()
	found, err := d.core.Commands(d.Context(), r)
	rig.Must(d, err)
	return found
}

func (t *term) commands() []control.Command {
	t.Helper()
	return t.listCommands(control.CommandsRequest{Terminal: t.id, Limit: 1000}).Commands
}

// summary returns each command as "BY TEXT STATUS".
func summary(commands []control.Command) string {
	var all []string
	for _, c := range commands {
		result := string(c.Status)
		if c.ExitCode != nil {
			result = fmt.Sprint(*c.ExitCode)
		}
		all = append(all, c.By+" "+c.Command+" "+result)
	}
	return strings.Join(all, ", ")
}

func TestRecordOfCommands(t *testing.T) {
	onEachBackend(t, func(a *term) {
		contains(a, a.listCommands(control.CommandsRequest{Limit: 1}).Note, a.id, "no hook")
		a.run("echo ours")
		a.personTypes("seq 2 && missing\r")
		a.personTypes("\r")
		a.personTypes(" echo private\r")
		a.gives(a.run(" echo discreet"), "discreet", 0)
		a.personTypes("seq 2 && missing\r")
		a.start("echo begun; sleep 5")

		commands := a.commands()
		equal(a, "the record", summary(commands), "agent echo begun; sleep 5 running, person seq 2 && missing 127, person seq 2 && missing 127, agent echo ours 0")
		// tmux has a recording of only the last command, and in iTerm2 an agent's command gets a marker when it ends.
		byEcho := map[string][]int{"tmux": {1, 2, 3}, "iterm": {0, 1, 2}}[terminal.BackendOf(a.id)]
		for i, want := range []string{"begun", "1\n2\nmissing: command not found", "1\n2\nmissing: command not found", "ours"} {
			r := a.read(control.ReadRequest{Command: commands[i].ID})
			equal(a, "output", r.Text, want)
			equal(a, "exit code", fmt.Sprint(r.ExitCode != nil), fmt.Sprint(i > 0))
			equal(a, "it says that it went by the echo", strings.Contains(r.Note, "echo"), slices.Contains(byEcho, i))
		}
		equal(a, "the last", a.read(control.ReadRequest{Command: "last"}).Text, "begun")
		equal(a, "those that failed", len(a.listCommands(control.CommandsRequest{Limit: 10, Failed: true}).Commands), 2)
		_, err := a.core.Read(a.Context(), control.ReadRequest{Terminal: a.id, Command: "nope"})
		fails(a, err, "no command", "List the commands")
	})
}

func TestAgentsResultComesBeforeThePersons(t *testing.T) {
	onEachBackend(t, func(a *term) {
		lastExit := func() string { return fmt.Sprint(*a.describe().LastExitCode) + a.describe().By }
		a.start("sleep 1.5; echo ours; (exit 3)")
		time.Sleep(time.Second)
		a.personTypes("echo theirs; (exit 4)\r")
		equal(a, "last exit", lastExit(), "4person")
		a.gives(a.wait(control.WaitRequest{}), "ours", 3)
		a.gives(a.wait(control.WaitRequest{}), "theirs", 4)

		// A wait for some text is for text that is yet to come.
		a.endsWithoutCode(a.wait(control.WaitRequest{Until: "theirs", WaitSeconds: 1}), control.Done)
	})
}

func TestRecordSpansTerminalsAndObeysTheGuards(t *testing.T) {
	needUsr(t)
	atDesk(t, func(d *desk) {
		a, b := d.ours(control.OpenRequest{Backend: "pty", Cwd: "/"}), d.ours(control.OpenRequest{Backend: "tmux", Cwd: "/", Name: "prod"})
		token := "ghp_" + strings.Repeat("a1B2", 9)
		a.personTypes("true " + token + "\r")
		b.personTypes("false\r")
		for _, line := range []string{"cd /usr", "echo inside", "cd /"} {
			a.personTypes(line + "\r")
		}
		all := func() string { return summary(d.listCommands(control.CommandsRequest{Limit: 10}).Commands) }
		equal(d, "the record", all(), "person cd / 0, person echo inside 0, person cd /usr 0, person false 1, person true [REDACTED] 0")

		inside := a.commands()[1].ID
		b.run("true " + strings.Repeat("x ", 485) + token)
		equal(d, "the end of a command that was cut in a secret", b.commands()[0].Command[971:], "x x …")
		d.configure(`hide = ["/usr", "prod"]`)
		equal(d, "what is left", all(), "person true [REDACTED] 0")
		equal(d, "there is a last exit code", a.describe().LastExitCode != nil, false)
		_, err := d.core.Read(d.Context(), control.ReadRequest{Terminal: a.id, Command: inside})
		fails(d, err, "no command")

		d.configure("")
		for _, closing := range []*term{a, b} {
			_, err := d.core.Close(d.Context(), control.CloseRequest{Terminal: closing.id, Scope: "terminal"})
			rig.Must(d, err)
		}
		left, err := os.ReadDir(d.home.Journals())
		rig.Must(d, err)
		equal(d, "journals left", len(left), 0)
	})
}
