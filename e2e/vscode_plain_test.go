//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// The editor's own terminals, of which the extension sees only the output of commands.

func TestPlainTerminalsOfAnEditor(t *testing.T) {
	rig.Passes(t, rig.NoRace, rig.NoMac)
	e := newEditor(t, false, "bash")
	plain, endsUnseen := e.personOpens(), e.personOpens()
	e.useInit()
	hooked := e.personOpens()
	e.checkMistypedCommand(hooked)

	awaitFile := func(name string) string { return "sh -c 'until [ -e ~/" + name + " ]; do sleep 0.05; done; exit 3'" }
	for a, file := range map[*term]string{plain: "after", endsUnseen: "during", hooked: "after"} {
		a.start(awaitFile(file))
	}
	e.reload(func() { e.Write("during", "") })
	plain.is(plain.wait(args{"wait_seconds": 1}), control.Running)
	plain.refuses("echo early", "until")
	e.Write("after", "")

	equal(t, "missed", plain.is(plain.wait(), control.Unknown).Missed, true)
	p := hooked.is(hooked.wait(), control.Done)
	equal(t, "the hook's exit code, and missed", fmt.Sprint(exitCode(p), p.Missed), "3 true")
	for _, a := range []*term{plain, endsUnseen, hooked} { // nobody has waited for the second
		rig.Eventually(t, func() string { return rig.Unless(a.describe().State == terminal.Idle, "it is %s", a.describe().State) })
		a.runs("echo later", "later", 0)
	}
	e.checkEnvIsNotStored() // here, since an editor is slow to start
}

// checkMistypedCommand has the person mistype commands in a terminal that has the hook and the keyboard.
func (e *editor) checkMistypedCommand(a *term) {
	for _, command := range []string{"gti status", "sleep 0.5; sl"} {
		e.browser.typeText(command + "\r")
		rig.Eventually(e.T, func() string {
			return rig.Unless(strings.HasPrefix(a.record(), "person "+command+" 127"), "the record is %s", a.record())
		})
		r := a.read(args{"command": "last"})
		equal(e.T, "its text, or missed", r.Missed || strings.Contains(r.Text, "not found"), true)
	}
	rig.Eventually(e.T, func() string { // the editor loses only what a quick command prints
		text := a.read(args{"command": "last"}).Text
		return rig.Unless(strings.Contains(text, "sl: command not found"), "its output is %q", text)
	})
}
