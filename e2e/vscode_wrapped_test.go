//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// awaitDecorations waits for the editor's own shell integration to have marked the last commands that the terminal in front shows.
// want has an x for each that failed, and a dot for each that did not.
func (e *editor) awaitDecorations(want string) {
	e.Helper()
	e.browser.await(`[...document.querySelectorAll(".terminal-wrapper.active .terminal-command-decoration:not(.default)")]` +
		`.filter(d => d.style.display !== "none").map(d => d.classList.contains("error") ? "x" : ".").join("").endsWith("` + want + `")`)
}

func TestEditorThroughTheWrapper(t *testing.T) {
	rig.Passes(t, rig.NoRace, rig.NoMac)
	e := newEditor(t, false, "termpilot")
	rig.Eventually(t, func() string {
		settings := e.Read(".local/share/code-server/User/settings.json")
		return rig.Unless(strings.Contains(settings, `defaultProfile.linux": "termpilot shell"`), "the default has not been written out:\n%s", settings)
	})
	e.browser.press("F8", "F8", 119, 0) // as from the menu of profiles
	rig.Eventually(t, func() string {
		return rig.Unless(len(e.list()) == 1 && e.list()[0].Capture == terminal.CaptureFull, "got %+v", e.list())
	})
	e.browser.typeText("exit\r")
	rig.Eventually(t, func() string { return rig.Unless(len(e.list()) == 0, "got %+v", e.list()) })

	a := e.personOpens()
	a.await(terminal.Idle)
	// The editor names a terminal for its process, which it looks at every 200 ms. At first that is the profile's sh script.
	rig.Eventually(t, func() string { return rig.Unless(a.describe().Name != "sh", "it still has the script's name") })
	listed := a.describe()
	equal(t, "listed", fmt.Sprintln(len(e.list()), listed.Backend, listed.Name, listed.Capture, listed.Owned, listed.Shared, listed.Focused), "1 vscode bash full false full true\n")

	server := e.open(args{"name": "dev", "command": "for step in one two; do until [ -e ~/$step ]; do sleep 0.05; done; echo $step; done; (exit 9)"})

	for i := 1; i <= 5; i++ {
		e.browser.typeText(fmt.Sprint("pusj", i, "\r"))
		a.shows(fmt.Sprint("pusj", i, ": command not found"))
		a.await(terminal.Idle)
		r := a.read(args{"command": "last"})
		equal(t, "the quickest error", fmt.Sprintln(r.Text, *r.ExitCode, r.By, r.Missed), fmt.Sprintf("bash: pusj%d: command not found 127 person false\n", i))
		e.awaitDecorations("xxx"[:min(i, 3)])
	}
	a.runs("true", "", 0)
	a.runs("false", "", 1)
	e.awaitDecorations("x.x")

	// A nested shell, and one that has taken the first one's place.
	a.run("bash", untilPrompt)
	a.runs("echo $SHLVL | wc -l", "1", 0)
	a.runs("exit 4", "exit", 4)
	a.run("exec bash")
	a.runs("echo replaced", "replaced", 0)

	for _, shell := range []string{"zsh", "fish"} {
		b := e.open(args{"shell": rig.Need(t, shell), "focus": true})
		rig.Eventually(t, func() string { return rig.Unless(b.describe().Focused && !a.describe().Focused, "got %+v", e.list()) })
		e.browser.typeText("echo dra")
		b.shows("echo dra")
		b.refuses("echo mine", "half-typed")
		e.browser.typeText("ft 'one\r")
		b.shows(map[string]string{"zsh": "quote>", "fish": "'one"}[shell])
		b.refuses("echo mine", "half-typed")
		e.browser.typeText("two'\r")
		b.shows("draft one\ntwo")
		b.runs("echo $PAGER $TERMPILOT_KEEP; false", "cat", 1)
		e.awaitDecorations(".x")
		rig.Do[control.Closed](e.Client, "close_terminal", b.with())
	}

	e.reload(func() {
		e.Write("one", "")
		server.is(server.wait(args{"until": "^one"}), control.Matched)
		a.runs("echo during", "during", 0)
	})
	e.Write("two", "")
	server.gives(server.wait(), "one\ntwo", 9)

	e.Configure(`show = "shared"`)
	e.Exec(e.Binary, "unshare", "dev")
	contains(t, e.Refused("read_terminal", server.with()), "no such terminal")
	a.runs("echo shared", "shared", 0)
	e.Configure("")

	e.checkTask()
	e.checkHookOutlastsReload()
}

// checkHookOutlastsReload is for a terminal that is not wrapped, and whose shell has the hook.
func (e *editor) checkHookOutlastsReload() {
	e.Write(".bashrc", e.Read(".bashrc")+`eval "$(`+e.Binary+` init bash)"`)
	e.withShell("bash", func(a *term) {
		a.start("sh -c 'until [ -e ~/three ]; do sleep 0.05; done; exit 6'")
		e.reload(func() { e.Write("three", "") })
		p := a.is(a.wait(), control.Done)
		equal(e.T, "its code, and that its output is missed", fmt.Sprint(exitCode(p), p.Missed), "6 true")
		contains(e.T, p.Note, "termpilot profile")
	})
}

// checkTask has the person run a task twice, in a terminal that the editor keeps.
func (e *editor) checkTask() {
	var task *term
	for _, code := range []int{3, 0} {
		e.Write("task", fmt.Sprint("until [ -e go ]; do sleep 0.05; done; rm go; exit ", code))
		e.browser.call("Runtime.evaluate", args{"expression": "document.activeElement.blur()"}) // or a terminal would get the key
		e.browser.press("F9", "F9", 120, 0)
		rig.Eventually(e.T, func() string {
			for _, listed := range e.list() {
				if strings.Contains(listed.Job, "task") && listed.State == terminal.Running && (task == nil || task.id == listed.ID) {
					task = &term{desk: e.desk, id: listed.ID}
					return ""
				}
			}
			return fmt.Sprintf("the task is not running: %+v", e.list())
		})
		e.Write("go", "")
		equal(e.T, "the task's exit code", exitCode(task.is(task.wait(), control.Exited)), code)
		e.browser.awaitOnScreen(`reused\sby\stasks`)
		equal(e.T, "its state", task.describe().State, terminal.Exited)
	}
}

// checkDraftsAreKept is for the terminals whose prompt the editor does not show, with the hook and without.
func (e *editor) checkDraftsAreKept() {
	for _, hooked := range []bool{false, true} {
		for _, shell := range []string{"bash", "zsh", "fish"} {
			rc := map[string]string{"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}[shell]
			plain := e.Read(rc)
			if hooked {
				e.Write(rc, plain+fmt.Sprintf(map[bool]string{false: `eval "$(%s init %s)"`, true: "%s init %s | source"}[shell == "fish"], e.Binary, shell))
			}
			e.withShell(shell, func(a *term) {
				e.Log(shell, "with the hook:", hooked)
				e.awaitKeyWatch(a, hooked)
				e.browser.typeText("echo 'one\r")
				e.browser.typeText("tw")
				e.browser.awaitOnScreen(`one.*tw`)
				a.refuses("echo mine", "half-typed")
				e.browser.typeText("o' >~/kept\r")
				rig.Eventually(e.T, func() string {
					return rig.Unless(e.Read("kept") == "one\ntwo\n", "their command wrote %q", e.Read("kept"))
				})
				e.Write("kept", "")
				e.awaitKeyWatch(a, hooked)
				for range 3 {
					a.runs("printf quick; false", "quick", 1)
				}
				if hooked {
					contains(e.T, a.record(), "agent printf quick; false 1, person echo 'one")
					a.run(shell, untilPrompt)
					a.await(terminal.Idle)
					a.runs("printf nested; false", "nested", 1)
				}
			})
			e.Write(rc, plain)
		}
	}
}

// awaitKeyWatch waits until the extension would notice keys at a terminal's prompt, which it does by the tty's access time.
func (e *editor) awaitKeyWatch(a *term, hooked bool) {
	rig.Eventually(e.T, func() string {
		var tty unix.Stat_t
		listed := a.describe()
		rig.Must(e.T, unix.Stat(listed.TTY, &tty))
		return rig.Unless(listed.State == terminal.Idle && (hooked || time.Since(time.Unix(tty.Atim.Unix())) > 9*time.Second), "it is not watched")
	})
}

func TestEditorsProfileIsAsThePersonsOwn(t *testing.T) {
	rig.Passes(t, rig.NoRace, rig.NoMac)
	const settings = ".local/share/code-server/User/settings.json"
	e := newEditor(t, false, "theirs")
	const inPicker = `/termpilot/.test(document.querySelector(".quick-input-list%s")?.innerText)`
	const picking = `document.activeElement?.closest(".quick-input-widget")`
	rig.Eventually(t, func() string { // the picker holds only the profiles that the editor had found when it was opened
		e.browser.press("F6", "F6", 117, 0)
		e.browser.await(picking)
		if e.browser.holds(fmt.Sprintf(inPicker, "")) {
			return ""
		}
		e.browser.press("Escape", "Escape", 27, 0)
		e.browser.await("!" + picking)
		return "the picker lacks termpilot's profile"
	})
	e.browser.call("Input.insertText", args{"text": "termpilot"})
	e.browser.await(fmt.Sprintf(inPicker, " .focused"))
	e.browser.press("Enter", "Enter", 13, 0)
	rig.Eventually(t, func() string {
		return rig.Unless(strings.Contains(e.Read(settings), `defaultProfile.linux": "termpilot shell"`), "not written out:\n%s", e.Read(settings))
	})
	equal(t, "copies of the profile's env", strings.Count(e.Read(settings), "FROM_PROFILE"), 2)
	equal(t, "copies of its args", strings.Count(e.Read(settings), `"-l"`), 2)

	a := e.personOpens()
	rig.Eventually(t, func() string { // the editor takes a moment to notice a new profile
		if a.describe().Capture == terminal.CaptureFull {
			return ""
		}
		rig.Do[control.Closed](e.Client, "close_terminal", a.with(args{"force": true}))
		a = e.personOpens()
		return "new terminals do not run through the wrapper"
	})
	a.runs("echo $FROM_PROFILE", "kept", 0)
	// The editor looks for children when there is output, at most every five seconds. By the seventh line it has.
	e.browser.typeText("for i in 1 2 3 4 5 6 7; do sleep 1 | cat; echo line $i; done & sleep 500\r")
	a.shows("line 7")
	e.browser.call("Runtime.evaluate", args{"expression": "document.activeElement.blur()"}) // or the terminal would get the key
	e.browser.press("F7", "F7", 118, 0)
	e.browser.await(`/terminate/.test(document.querySelector(".monaco-dialog-box")?.innerText)`)
	equal(t, "its job", a.describe().Job, "sleep 500")
}
