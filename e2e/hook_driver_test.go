//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/testkit/faketerm"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
)

// A hookDriver talks to one shell's hook through the journal, the request file and the keyboard, with none of the core between.
// The shell is real, or one of faketerm's.
type hookDriver struct {
	*testing.T
	hookedShell
	backend  terminal.Backend
	system   procs.System
	info     terminal.Info
	dir      journal.Dir
	home     string // the shell's directory
	settings string // the path of config.toml
	phrases  phrases
}

// phrases are the commands that differ between a real shell and a fake one.
type phrases struct {
	exit   string // a format for a command that ends with a code
	ask    string // prints "Name?", and ends once it has read a line
	unhook string // takes the hook out of the prompt, as an rc file might
}

// nushellRounds is a file that grows each time that nushell has run a command, or what is bound to a key.
const nushellRounds = "rounds"

func driveRealHook(t *testing.T, sh hookedShell) *hookDriver {
	d := newDesk(t, "pty", sh.program)
	var rc string
	switch {
	case sh.has(key):
		d.needsKey()
	case sh.family == "bash":
		rc = "shopt -u promptvars"
	}
	if sh.family == "nu" {
		rc = "$env.config.hooks.pre_prompt ++= [{|| 'x' | save --append " + d.Write(nushellRounds, "") + " }]"
	}
	g := d.newGuest(rc)
	text, err := g.direct().Read(t.Context(), g.id, terminal.Span{})
	rig.Must(t, err)
	return &hookDriver{
		T: t, hookedShell: sh, backend: g.direct(), system: procs.Native{}, info: text.Info,
		dir: journal.Dir(g.dir), home: d.Home, settings: d.State + "/config.toml",
		phrases: phrases{
			exit: "/bin/sh -c 'exit %d'", ask: d.Write("ask", "#!/bin/sh\necho 'Name?'; read name\n"),
			unhook: map[string]string{"bash": "unset PROMPT_COMMAND", "zsh": "precmd_functions=()"}[sh.family],
		},
	}
}

func driveFakeHook(t *testing.T, sh hookedShell) *hookDriver {
	home := t.TempDir()
	dir, settings := journal.Dir(filepath.Join(home, "journals", "one")), filepath.Join(home, "config.toml")
	rig.Must(t, dir.Create())
	start := shell.Hook{Dir: string(dir), Settings: settings, Invisible: true}.Start("/bin/"+sh.family, shell.Options{}, nil)
	for name, text := range start.Files {
		rig.Must(t, os.WriteFile(dir.File(name), []byte(text), 0o600))
	}
	machine := faketerm.NewMachine()
	t.Cleanup(machine.Shutdown)
	backend := machine.Backend("pty")
	info, err := backend.Open(t.Context(), terminal.Spec{Shell: sh.program, Dir: home, Args: start.Args, ShellEnv: start.Env})
	rig.Must(t, err)
	return &hookDriver{
		T: t, hookedShell: sh, backend: backend, system: machine, info: info, dir: dir, home: home, settings: settings,
		phrases: phrases{exit: "(exit %d)", ask: "ask 'Name?'", unhook: "unhook"},
	}
}

func (h *hookDriver) exit(code int) string { return fmt.Sprintf(h.phrases.exit, code) }

func (h *hookDriver) log() journal.Log { return new(journal.Reader).Read(h.dir) }

func (h *hookDriver) prompt() string { return h.log().Shell(h.info.PID).Prompt }

func (h *hookDriver) read(path string) string {
	data, _ := os.ReadFile(path) // it may not be there
	return string(data)
}

func (h *hookDriver) text() terminal.Text {
	h.Helper()
	text, err := h.backend.Read(h.Context(), h.info.ID, terminal.Span{To: terminal.Latest})
	rig.Must(h.T, err)
	return text
}

func (h *hookDriver) screen() string { return strings.TrimSpace(strings.Join(h.text().Lines, "\n")) }

// await waits for a condition, and shows the terminal and both files if it never holds.
func (h *hookDriver) await(what string, holds func() bool) {
	h.Helper()
	rig.Eventually(h.T, func() string {
		if holds() {
			return ""
		}
		last := func(text string) string { return text[max(len(text)-1000, 0):] }
		return fmt.Sprintf("want %s\nscreen:\n%s\nmarks: %s\njournal:\n%s\nrequest:\n%s", what, last(h.screen()),
			last(fmt.Sprint(h.text().Marks)), last(h.read(h.dir.File("journal"))), h.read(h.dir.File("request")))
	})
}

func (h *hookDriver) shows(text string) {
	h.Helper()
	h.await(fmt.Sprintf("%q on the screen", text), func() bool { return strings.Contains(h.screen(), text) })
}

// awaitEditor waits until the line editor has the tty, and has read every key. dash has no editor.
func (h *hookDriver) awaitEditor() {
	h.Helper()
	h.await("the line editor to be reading", func() bool {
		modes, _ := h.system.Modes(h.system.Device(h.info.TTY))
		return !modes.Unread && (!modes.Canonical || h.family == "sh")
	})
}

func (h *hookDriver) awaitEmptyPrompt() {
	h.Helper()
	h.await("an empty prompt", func() bool { return strings.HasSuffix("\n"+h.screen(), "\n$") })
	h.awaitEditor()
}

// untilNextPrompt does something, and then waits until the hook has recorded another prompt and the shell has drawn that.
func (h *hookDriver) untilNextPrompt(do func()) {
	h.Helper()
	before := h.prompt()
	do()
	h.await("a new prompt in the journal", func() bool { return h.prompt() != before })
	h.awaitEmptyPrompt()
}

func (h *hookDriver) press(keys string) {
	h.Helper()
	rig.Must(h.T, h.backend.Send(h.Context(), h.info.ID, terminal.Input{Data: keys}))
}

// enter types the rest of a line as the person would, and returns the latest command once that has run.
func (h *hookDriver) enter(line string) journal.Command {
	h.Helper()
	h.untilNextPrompt(func() { h.press(line + "\r") })
	return h.log().Latest()
}

// pressKey presses termpilot's key. nushell drops any keys that it reads together with that one, so there it waits until the key has acted.
func (h *hookDriver) pressKey() {
	h.Helper()
	h.awaitEditor()
	rounds := filepath.Join(h.home, nushellRounds)
	before := h.read(rounds)
	h.press(journal.Key)
	if h.family == "nu" {
		h.await("nushell to act on the key", func() bool { return h.read(rounds) != before })
	}
}

// toRun returns a request to run a command.
func (h *hookDriver) toRun(command string) journal.Request {
	r := h.to(journal.Run)
	r.Text, r.Line = command, command
	return r
}

func (h *hookDriver) to(action journal.Action) journal.Request {
	return journal.Request{ID: shell.NewNonce(), PID: h.info.PID, Action: action, Markers: shell.Invisible}
}

func (h *hookDriver) write(r journal.Request) journal.Request {
	h.Helper()
	rig.Must(h.T, h.dir.Ask(r))
	return r
}

// announce has the shell look at a request: by the key or, if it has none, by a line that claims it.
func (h *hookDriver) announce(r journal.Request) {
	h.Helper()
	switch {
	case h.has(key):
		h.pressKey()
	case r.Action == journal.Resume:
		h.press(shell.Resuming(r.ID) + "\r")
	default:
		dialect := map[string]shell.Dialect{"bash": shell.Bash, "sh": shell.POSIX}[h.family]
		line, _ := shell.Shell{Dialect: dialect}.Claiming(r.Line, shell.NotIsolated, r.ID) // the request has the whole line anyway
		h.press(line + "\r")
	}
}

// answers checks the answer to a request that has been written.
func (h *hookDriver) answers(r journal.Request, want journal.Answer) {
	h.Helper()
	h.announce(r)
	h.await(fmt.Sprintf("the answer %q", want), func() bool {
		got := h.dir.Answer(r.ID)
		return got == want || got != journal.Unanswered && want != journal.Unwritable // that one follows a claim
	})
	equal(h.T, "the answer", h.dir.Answer(r.ID), want)
}

// run has the shell take a request, and returns its command once that has run.
func (h *hookDriver) run(r journal.Request) journal.Command {
	h.Helper()
	h.untilNextPrompt(func() { h.answers(h.write(r), journal.Claimed) })
	c, isLatest, _ := h.log().Command(r.ID)
	equal(h.T, "its command is the latest", isLatest, true)
	return c
}

// ignores has the shell look at a request, and checks that no command of an agent's comes of it.
func (h *hookDriver) ignores(r journal.Request) {
	h.Helper()
	before := len(h.log().Commands)
	if h.has(key) {
		h.announce(r)
		h.awaitEditor()
	} else {
		h.untilNextPrompt(func() { h.announce(r) })
	}
	// The shell reads this line after it has dealt with the request.
	word := shell.NewNonce()
	h.enter("echo " + word + "-later")
	h.shows("\n" + word + "-later")
	added := h.log().Commands[before:]
	equal(h.T, "an agent's command has run", slices.ContainsFunc(added, func(c journal.Command) bool { return c.ByAgent }), false)
	if h.has(records) {
		equal(h.T, "new commands, with the person's", len(added), 1)
	}
	lacks(h.T, h.screen(), "\n"+neverPrinted)
}

// neverPrinted is the output of a command that must not run.
const neverPrinted = "never-printed"

// isMarked waits for the invisible marks around a command's output, and checks the lines between them.
func (h *hookDriver) isMarked(id, output string, code int) {
	h.Helper()
	find := func(text terminal.Text, label string) int {
		return slices.IndexFunc(text.Marks, func(m terminal.Mark) bool { return m.Label == label })
	}
	endLabel := fmt.Sprint(id, " exit ", code)
	h.await("the mark "+endLabel, func() bool { return find(h.text(), endLabel) >= 0 })
	text := h.text()
	start, end := find(text, id), find(text, endLabel)
	equal(h.T, "the start mark comes just before the end mark", start >= 0 && start == end-1, true)
	between := text.Lines[text.Marks[start].Line-text.Start : text.Marks[end].Line-text.Start]
	equal(h.T, "the lines between the marks", strings.Join(between, "\n"), output)
}

// hasMarks reports whether a command has left any invisible mark.
func (h *hookDriver) hasMarks(id string) bool {
	return slices.ContainsFunc(h.text().Marks, func(m terminal.Mark) bool { return m.Label == id || strings.HasPrefix(m.Label, id+" ") })
}

// is checks a command, which is given as "BY TEXT CODE". A command with no exit code has -1.
func (h *hookDriver) is(c journal.Command, want string) {
	h.Helper()
	by, code := "person", -1
	if c.ByAgent {
		by = "agent"
	}
	if c.ExitCode != nil {
		code = *c.ExitCode
	}
	equal(h.T, "the command", fmt.Sprint(by, " ", c.Text, " ", code), want)
}
