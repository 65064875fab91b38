//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// Input goes only to the reader that its caller saw, and never onto the person's line.

func line(text string) args { return args{"text": text, "enter": true} }

func (t *term) refusesInput(input args, reasons ...string) {
	t.Helper()
	contains(t.T, t.Refused("send_input", t.with(input)), reasons...)
}

// awaitScreen waits for the person's screen to end in some text. Unlike a read, it shows no caller anything.
func (t *term) awaitScreen(end string) {
	t.Helper()
	rig.Eventually(t.T, func() string {
		screen := t.screen()
		shown := rightPrompt.ReplaceAllString(strings.TrimRight(screen, " \n"), "")
		return rig.Unless(strings.HasSuffix(shown, end), "the screen does not end in %q:\n%s", end, screen)
	})
}

func (t *term) startPython() {
	t.Helper()
	t.is(t.run(rig.Need(t.T, "python3")+" -q", args{"until": ">>>"}), control.Matched)
}

func (t *term) hasNoFile(name string) {
	t.Helper()
	if _, err := os.Stat(t.Home + "/" + name); err == nil {
		t.Fatalf("%s was made:\n%s", name, t.screen())
	}
}

func TestHalfTypedLineInAProgram(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		a.startPython()
		a.press("open('half', 'w'),")
		a.shows("'w'),")
		for _, input := range []args{line("1"), {"keys": "Enter"}, {"keys": "y"}} {
			a.refusesInput(input, "half-typed", "force")
		}
		a.send(args{"keys": "C-u"})
		a.send(args{"text": "print(6 *"})
		contains(d.T, a.send(line("7)")).Output, "42")

		a.press("if 1:\r")
		a.shows("\n...")
		a.refusesInput(line(" pass"), "half-typed")
		a.send(args{"text": " pass\n\nexit()\n", "force": true})
		a.hasNoFile("half")

		a.run(`sh -c 'printf "Name: "; read name; echo "[$name]"'`, args{"until": "Name:"})
		a.press("Al")
		a.shows("Name: Al")
		a.refusesInput(line("Bob"), "half-typed")
		a.press("ice\r")
		a.gives(a.wait(), "Name: Alice\n[Alice]", 0)
	})
}

func TestPersonHasBegunToAnswerTheAgentsProgram(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	inEach(t, "tmux", oneShell, func(d *desk) {
		a := d.theirs()
		a.start(rig.Need(d.T, "bash") + ` -c 'until rm go; do sleep 0.02; done 2>/dev/null; read -ep "File: " x'`)
		d.Write("go", "")
		a.awaitScreen("File:")
		a.press("notes")
		a.awaitScreen("File: notes")
		a.is(a.wait(), control.Waiting)
		a.refusesInput(line("y"), "half-typed")
		a.press("\r")
		a.is(a.wait(args{"until": "never"}), control.Done)

		a.run(`sh -c 'echo begun; exec cat >out'`, args{"until": "^begun"})
		a.send(args{"text": "mine", "wait_seconds": 1})
		a.press(" theirs")
		a.awaitScreen("mine theirs")
		a.refusesInput(line("x"), "half-typed")
	})
}

func TestHalfTypedLineAtAShell(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, mainShells, func(d *desk) {
		a := d.theirs()
		for range 2 { // before the shell has the hook, and after
			a.press("touch half")
			a.shows("touch half")
			a.refusesInput(args{"keys": []string{"y", "Enter"}}, "half-typed")
			contains(d.T, d.Refused("close_terminal", a.with()), "half typed", "nothing was closed")
			a.send(args{"keys": "C-u"})
			a.runs("ls | grep -c half", "0", 1)
		}
		rig.Do[control.Closed](d.Client, "close_terminal", a.with())
	})
}

func TestKeysTypedAheadAtAPlainShellAreKept(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	inEach(t, "tmux", []string{"dash"}, func(d *desk) {
		a := d.theirs()
		a.start("until [ -e go ]; do sleep 0.05; done")
		a.press("echo ahead")
		a.shows("echo ahead")
		d.Write("go", "")
		a.is(a.wait(), control.Done)
		a.refuses("true", "half-typed")
		a.press("\r")
		a.shows("\nahead")
	})
}

func TestInputForAReaderThatHasEnded(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	onEach(t, oneShell, func(d *desk) {
		d.Write("f1", "kept")
		a := d.theirs()
		a.startPython()
		a.press("\x04")
		a.awaitScreen("\n$")
		d.list() // which shows no reader
		a.refusesInput(line("count > f1"), "python3 has ended", "zsh is at its prompt", "nothing was typed")
		equal(d.T, "f1", d.Read("f1"), "kept")
		a.is(a.send(line("true")), control.Done)

		a.is(a.run(`sh -c 'stty -echo; printf "Password: "; read x; stty echo'`), control.Password)
		a.press("\r")
		a.awaitScreen("\n$")
		a.refusesInput(line("hunter2"), "has ended")
		lacks(d.T, d.journals()+d.Read(d.State+"/audit.jsonl"), "hunter2")

		a.startPython()
		a.press("\x04")
		a.awaitScreen("\n$")
		a.runs("echo plain", "plain", 0)
	})
}

func TestInputThatAProgramLeftUnreadIsToldOf(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	inEach(t, "pty", mainShells, func(d *desk) {
		a := d.theirs()
		a.run(`sh -c 'printf "Name: "; read x; until rm go; do sleep 0.02; done 2>&-'`, args{"until": "Name:"})
		id := a.send(args{"text": "Al\necho le''ft\n", "wait_seconds": 0}).CommandID
		d.Write("go", "")
		a.awaitScreen("\nleft\nhook saw 0\ntop ~\n$")
		contains(d.T, a.wait(args{"command": id}).Note, "the shell has run the rest")
	})
}

func TestEscapeEndsAnInsertionInAFullScreenProgram(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.theirs()
	// One process reads all the keys, as in an editor.
	a.run(`bash -c 'stty -icanon -echo; printf "\033[?1049h"; echo begun; read -n6; printf "hello\b"; while read -n1; do :; done'`,
		args{"until": "^begun"})
	a.press("ihello")
	a.shows("hello")
	a.press("\x1b")
	a.send(args{"text": ":w", "enter": true, "wait_seconds": 0})
}

func TestFishTakesACommandAfterUpAndDown(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	a := newDesk(t, "tmux", "fish").theirs()
	a.runs("true", "", 0)
	a.press("echo one\r")
	a.awaitScreen("\none\nhook saw 0\ntop home\n$")
	a.press("\x1b[A")
	a.awaitScreen("$ echo one")
	a.press("\x1b[B")
	a.awaitScreen("\n$")
	a.runs("echo two", "two", 0)
}

func TestEachCallerHasItsOwnReader(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	a.startPython()
	other := &term{desk: &desk{T: t, Sandbox: d.Sandbox, Client: d.Serve(), backend: d.backend}, id: a.id}
	other.read()
	d.Exec(d.Binary, "read", a.id)
	a.press("\x04")
	a.awaitScreen("\n$")

	a.read()
	a.is(a.send(line("true")), control.Done)
	other.refusesInput(line("touch wrong"), "python3 has ended")
	_, stderr, _ := d.CLI("send", a.id, "touch wrong", "--enter")
	contains(t, stderr, "python3 has ended")
	a.hasNoFile("wrong")

	a.press("cat\r")
	a.awaitJob("cat")
	a.refusesInput(line("ls"), "now cat")
	other.send(args{"keys": "C-d", "force": true})
}

func TestOrdinaryWorkMeetsNoRefusal(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	for _, backend := range []string{"pty", "tmux"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			a, atOnce := newDesk(t, backend, "bash").theirs(), args{"wait_seconds": 0}
			a.run(`sh -c 'printf "First? "; read a'; sh -c 'printf "Then your name "; read b; echo "[$b]"'`, args{"until": "First"})
			a.send(args{"text": "y", "enter": true, "until": "name"})
			a.send(args{"text": "A", "wait_seconds": 0})
			contains(t, a.send(line("l")).Output, "[Al]")

			a.startPython()
			for _, text := range []string{"def f():", " return 7", ""} {
				a.send(line(text))
			}
			a.send(args{"keys": "Up"})
			a.send(args{"keys": "C-u"})
			a.send(a.with(line("exit()"), atOnce))
			a.awaitScreen("\n$")
			a.send(a.with(line("cd /usr"), atOnce))
			a.awaitScreen("usr\n$")
			contains(t, a.send(line("pwd")).Output, "/usr")
		})
	}
}

func TestFarewellThatIsNotTaken(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	a := newDesk(t, "tmux", "bash").theirs()
	a.startPython()
	a.send(args{"keys": "C-c", "until": "Keyboard"})
	a.press("\x04")
	a.awaitScreen("\n$")
	a.refusesInput(line("touch wrong"), "python3 has ended")

	a.startPython()
	a.press("\x04")
	a.awaitScreen("\n$")
	contains(t, a.send(args{"keys": "C-u"}).Note, "python3 has ended")
	a.press("touch wrong\x01")
	a.awaitScreen("touch wrong")
	a.refusesInput(args{"keys": []string{"C-u", "Enter"}}, "half-typed")
	a.hasNoFile("wrong")
}

func TestAgentsCommandOfSeveralLinesWithNoHook(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	inEach(t, "tmux", []string{"bash", "zsh", "fish"}, func(d *desk) {
		a := d.theirs()
		for text := range strings.Lines(d.either("cat <<E\na\n\nb$((2 + 3))\nE", "for i in 5\n\necho b$i\nend")) {
			a.send(line(strings.TrimSpace(text)))
		}
		a.shows("\nb5")
	})
}

func TestAgentsOwnLeftovers(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	inEach(t, "pty", []string{"bash", "zsh", "fish"}, func(d *desk) {
		a := d.theirs()
		a.is(a.run(`printf '\033[6n'; sleep 0.3`), control.Done)
		a.runs("echo fine", "fine", 0)
		a.send(args{"text": "tr"})
		a.refuses("echo no", "agent's own", "C-u")
		a.send(line("ue"))
		contains(d.T, a.record(), "agent true 0, agent echo fine 0")
	})
}

func TestPersonsOwnReadIsNotAnswered(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	inEach(t, "tmux", shellsWithKey, func(d *desk) {
		a := d.theirs()
		question := map[string]string{"zsh": "v=; vared -p 'name> ' v", "fish": "read -P 'name> ' v"}[d.shell]
		if question == "" {
			question = "read -e -p 'name> ' v"
		}
		a.press(question + `; echo "[$v]"` + "\r")
		a.awaitScreen("\nname>")
		a.refuses("true", "not at its main prompt", "nothing was run")
		a.press("mine\r")
		a.shows("[mine]")
		a.await(terminal.Idle)
		a.runs("echo after", "after", 0)
	})
}

func TestKeysPressedDuringTheCheckAreKept(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	for _, kind := range []string{fakeAPI, "iterm"} {
		for _, shell := range mainShells {
			runCase(t, kind, shell, func(t *testing.T) {
				d := newDesk(t, kind, shell)
				// The line editor itself types the person's keys, where the check leaves the cursor. It holds back
				// the check's last characters until then: once those show, the check is over.
				d.addToRC(map[string]string{
					"bash": `bind '"%^%\e[D\e[D\e[D": "mine%^%\C-b\C-b\C-b"'`,
					"zsh":  `bindkey -e; bindkey -s '%\^%\e[D\e[D\e[D\e[D\e[D\e[D\e[D' '^B^B^Bmine^E%\^%^B^B^B^B^B^B'`,
				}[shell])
				a := d.theirs()
				a.atRest()
				a.refuses("true", "half-typed")
				a.awaitScreen("\n$ mine")
			})
		}
	}
}

func TestPowerShellTakesLinesInOrder(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	t.Parallel()
	a := newDesk(t, "pty", "pwsh").theirs()
	a.send(line("echo a >>lines\necho b >>lines"))
	rig.Eventually(t, func() string { return rig.Unless(strings.Contains(a.record(), "echo b >>lines 0"), "%s", a.screen()) })
	equal(t, "the lines", a.Read("lines"), "a\nb\n")
}

func TestPersonsConnectionDrops(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	for _, backend := range []string{"pty", "tmux"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, backend, "zsh")
			d.Write(".bashrc", "cd; PS1='remote$ '\n")
			a := d.theirs()
			logIn := func() {
				a.press(sshTo(d, "bash") + "\r")
				a.awaitScreen("\nremote$")
			}
			drop := func() {
				a.press("exit\r")
				a.awaitScreen("\n$")
			}
			logIn()
			a.refuses("true", "assume_shell")
			a.press("rm -r ")
			a.awaitScreen("remote$ rm -r")
			a.refusesInput(line("ls"), "half-typed")
			a.press("\x15")
			drop()
			a.read()
			contains(t, d.Refused("run_command", a.with(assume, args{"command": "touch wrong"})), "behind ssh", "only once")
			a.gives(a.run("echo here", assume), "here", 0)

			logIn()
			a.read()
			contains(t, a.send(a.with(line("python3 -q"), args{"until": ">>>"})).Output, ">>>")
			a.press("\x04")
			a.awaitScreen("\nremote$")
			a.refusesInput(line("1 > wrong"), "a shell is at its prompt")
			drop()
			a.refusesInput(line("touch wrong"), "ssh has ended")
			a.hasNoFile("wrong")
		})
	}
}

func TestInnerHopDrops(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "pty", "zsh")
	d.Write(".bashrc", `cd; PS1='$ '; PROMPT_COMMAND='echo "saw $?"'; sudo() { "$@"; }`+"\n")
	a := d.theirs()
	a.logIn("bash")
	hop := func() int {
		a.press("echo $$ >~/outer; " + sshTo(d, "bash") + "\r")
		a.awaitScreen("127.0.0.1\nsaw 0\n$")
		if r := d.Call("run_command", a.with(assume, args{"command": "true"})); r.IsError {
			contains(t, r.Text(), "only once")
		}
		return a.remotePID()
	}
	inner := hop()
	a.is(a.run("sudo sh -c 'echo be''gun; exec cat'", assume, args{"until": "begun"}), control.Matched)
	a.drop(inner)
	a.refusesOnce(number(t, strings.TrimSpace(d.Read("outer"))))

	kill(t, hop())
	a.awaitScreen("saw 255\n$")
	a.refusesInput(line("touch wrong"), "connection may have dropped")
	a.hasNoFile("wrong")
}
