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

// The shell itself accepts each command, so no other command is ever run or reported in its place.

// inEach runs test on one backend with each of shells.
func inEach(t *testing.T, backend string, shells []string, test func(d *desk)) {
	t.Parallel()
	for _, shell := range shells {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			test(newDesk(t, backend, shell))
		})
	}
}

var shellsWithKey = []string{"bash", "old-bash", "zsh", "fish"}

// addToRC adds a line to the end of the shell's rc file.
func (d *desk) addToRC(line string) {
	file := map[string]string{
		"bash": ".bashrc", "old-bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish",
		"pwsh": ".config/powershell/profile.ps1", "nu": ".config/nushell/config.nu",
	}[d.shell]
	d.Write(file, d.Read(file)+line+"\n")
	d.Write(".bash_profile", d.Read(".bashrc"))
}

// needsKey skips a test in a bash whose line editor cannot be asked.
func (d *desk) needsKey() {
	if strings.HasSuffix(d.shell, "bash") && d.bashVersion() < 404 {
		d.Skip("bash can be asked from 4.4")
	}
}

// runsSoon is runs for a terminal that may still be busy with what the person has typed.
func (t *term) runsSoon(command, output string, code int) {
	t.Helper()
	var r rig.Result
	rig.Eventually(t.T, func() string {
		r = t.Call("run_command", t.with(args{"command": command}))
		return rig.Unless(!r.IsError, "%s", r.Text())
	})
	t.gives(rig.Structured[control.Progress](t.T, r), output, code)
}

func TestTypeAheadIsNotTheAgentsResult(t *testing.T) {
	inEach(t, "tmux", shellsWithKey, func(d *desk) {
		d.needsKey()
		if d.shell == "zsh" {
			d.addToRC("zle-line-init() { sleep 0.2 }; zle -N zle-line-init")
		}
		a := d.theirs()
		typeAhead := func(keys string) {
			pending := d.BeginCall("run_command", a.with(args{"command": "sh -c 'until rm go; do sleep 0.02; done' 2>/dev/null"}))
			rig.Eventually(d.T, func() string { return rig.Unless(strings.HasPrefix(a.describe().Job, "sh -c"), "it has not started") })
			a.press(keys)
			d.Write("go", "")
			equal(d.T, "exit code", exitCode(rig.Structured[control.Progress](d.T, pending.Result())), 0)
		}
		typeAhead("sh -c 'exit 42'\r")
		a.runsSoon("echo next", "next", 0)

		typeAhead("echo unfin")
		d.Refused("run_command", a.with(args{"command": "echo joined"}))
		a.press("ished\r")
		a.shows("\nunfinished\n")
		lacks(d.T, a.read().Text, "joined")
	})
}

func TestSetupLineThatEndsAtTheMarginIsErased(t *testing.T) {
	inEach(t, "tmux", mainShells, func(d *desk) {
		d.needsKey()
		// The line names a file whose name has a few digits more or less.
		usual := len("$  { \\builtin . " + d.State + "/run/12345-123456789 'termpilot set-up'; }")
		for d.columns = usual - 2; d.columns <= usual+2; d.columns++ {
			a := d.theirs()
			a.runs("echo first", "first", 0)
			lacks(d.T, a.screen(), "set-up", "builtin")
			equal(d.T, "prompts", strings.Count(a.screen(), "top ~"), 2)
		}
	})
}

func TestScreenShowsTheCommandAsWritten(t *testing.T) {
	inEach(t, "tmux", shellsWithKey, func(d *desk) {
		d.needsKey()
		a := d.theirs()
		for command, output := range map[string]string{`echo "hi!you" # note`: "hi!you", "echo " + strings.Repeat("y", 1200): strings.Repeat("y", 1200)} {
			a.runs(command, output, 0)
			contains(d.T, strings.ReplaceAll(a.read().Text, "\n", ""), command[:20])
		}
		if !strings.HasSuffix(d.shell, "bash") {
			a.runs("echo one\necho two", "one\ntwo", 0)
		}
		lacks(d.T, a.read(args{"lines": 0}).Text, "eval", "set-up", d.State)
		equal(d.T, "prompts above the first command", strings.Count(strings.SplitN(a.read(args{"lines": 0}).Text, "echo", 2)[0], "top"), 1)

		a.runs("echo 'cd x || exit'; cd /nope 2>/dev/null || exit 4", "cd x || exit", 4)
		lacks(d.T, a.read().Text, d.State)
	})
}

func TestSettingsChangedForOneLineAreRestored(t *testing.T) {
	inEach(t, "pty", []string{"bash", "old-bash", "zsh"}, func(d *desk) {
		a := d.theirs()
		report := "echo $- $histchars ${HISTIGNORE-unset} $options[interactivecomments] >>~/settings\r"
		a.press(report)
		a.runsSoon(`echo "a!b" # c`, "a!b", 0)
		a.press(report)
		rig.Eventually(d.T, func() string { return rig.Unless(strings.Count(d.Read("settings"), "\n") == 2, "not reported twice") })
		before, after, _ := strings.Cut(strings.TrimSpace(d.Read("settings")), "\n")
		equal(d.T, "the settings", after, before)
		a.runsSoon("true last; false", "", 1)
		a.runs("echo $?", "1", 0)
	})
}

// searchesHistory has the person run a command that adds a line to ~/log, and then press Ctrl-R. The log holds lines already.
func (t *term) searchesHistory(lines int) {
	t.Helper()
	t.press(fmt.Sprintf("echo picked%d >>log\r", lines))
	rig.Eventually(t.T, func() string { return rig.Unless(strings.Count(t.Read("log"), "\n") == lines+1, "it has not run") })
	t.await(terminal.Idle)
	t.press("\x12")
}

func TestHistorySearchIsLeftAlone(t *testing.T) {
	inEach(t, "tmux", []string{"bash", "zsh", "fish"}, func(d *desk) {
		d.addToRC(map[string]string{"zsh": "bindkey -e"}[d.shell])
		a := d.theirs()
		for round := range 2 { // before the shell has the hook, and after
			a.searchesHistory(round)
			a.shows("search")
			a.refuses("echo hi", "person")
			a.shows("search")
			a.press(d.either("\x07", "\x1b"))
			rig.Eventually(d.T, func() string {
				text := a.read().Text
				return rig.Unless(!strings.Contains(text, "search"), "the search is still open:\n%s", text)
			})
			a.press("\x15")
			a.runsSoon("grep -c picked log", fmt.Sprint(round+1), 0)
		}
	})
}

func TestTextIsNotSentOntoAHalfTypedLine(t *testing.T) {
	inEach(t, "tmux", everyShell, func(d *desk) {
		a := d.theirs()
		for round := range 2 { // before the shell has the hook, and after
			a.press(fmt.Sprint("echo ", round, "buil"))
			a.shows(fmt.Sprint(round, "buil"))
			contains(d.T, d.Refused("send_input", a.with(args{"text": "d", "enter": true})), "half-typed", "force")
			contains(d.T, a.send(args{"text": "d", "enter": true, "force": true}).Output, fmt.Sprint(round, "build"))

			a.send(args{"text": "echo own", "wait_seconds": 0.2})
			contains(d.T, a.send(args{"text": fmt.Sprint(round), "enter": true}).Output, fmt.Sprint("own", round))
			a.runs("true", "", 0)
		}

		// Having pressed a key at a prompt gives the agent no right to what the person types there next.
		a.send(args{"keys": "C-u"})
		a.press("echo later")
		a.shows("later")
		contains(d.T, d.Refused("send_input", a.with(args{"text": "d", "enter": true})), "half-typed")
	})
}

func TestAbortedCorrectionRanNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "zsh")
	d.addToRC("setopt correct")
	a := d.theirs()
	a.runs("(exit 7)", "", 7)
	contains(t, a.is(a.run("ehco hi"), control.Waiting).Output, "correct 'ehco'")
	contains(t, a.is(a.send(args{"text": "a"}), control.Unknown).Note, "never ran")

	a.is(a.run("ehco hi"), control.Waiting)
	a.gives(a.send(args{"text": "y"}), "hi", 0)
}

func TestTerminalsAnswerOnThePromptIsNotHalfTypedText(t *testing.T) {
	onEach(t, everyShell, func(d *desk) {
		a := d.theirs()
		d.Write("query", "\x1b[c")
		equal(d.T, "exit code", exitCode(a.run("cat query; sleep 0.2")), 0)
		a.runs("echo next", "next", 0)
	})
}

func TestHookWithstandsThePersonsDefinitions(t *testing.T) {
	inEach(t, "tmux", everyShell, func(d *desk) {
		const posix = "alias .=pwd test=false read=false printf=: echo=: eval=: local=: return=: trap=: export=: ; cd() { :; }"
		definitions := map[string]string{
			"dash": posix,
			"zsh":  posix + "; function printf read test bindkey zle fc { false }; setopt ksh_arrays no_unset sh_word_split no_clobber extended_glob",
			"fish": "function commandline; end; function printf; end; function bind; end",
		}[d.shell]
		if definitions == "" {
			definitions = posix + "; function printf { false; }; function read { false; }; function bind { false; }; function history { false; }; IFS=:; shopt -s nocasematch"
		}
		a := d.theirs()
		if d.shell == "fish" { // without commandline, fish 4 itself takes no paste
			a.runs("true", "", 0)
		}
		a.press(definitions + "; /bin/echo def''ined\r")
		a.shows("\ndefined")
		a.runsSoon("sh -c 'echo one; exit 3'", "one", 3)
		a.runs("/bin/echo two", "two", 0)
	})
}

func TestReadOnlyPromptCommand(t *testing.T) {
	inEach(t, "tmux", []string{"bash", "old-bash"}, func(d *desk) {
		d.addToRC("readonly PROMPT_COMMAND=:")
		for _, a := range []*term{d.theirs(), d.open(args{})} {
			a.runs("echo one; (exit 3)", "one", 3)
			a.runs("echo two", "two", 0)
			lacks(d.T, a.read().Text, "readonly")
			lacks(d.T, a.run("history").Output, "echo one", "set-up")
		}
		d.Write(".bashrc", "PS1='$ '")
		later := d.open(args{})
		later.runs("readonly PROMPT_COMMAND", "", 0)
		later.runs("echo three; (exit 4)", "three", 4)
	})
}

func TestShellsWhoseEditorIsOff(t *testing.T) {
	inEach(t, "pty", mainShells, func(d *desk) {
		d.addToRC(map[string]string{"bash": "shopt -u promptvars", "zsh": "bindkey -d; bindkey -v"}[d.shell])
		a := d.theirs()
		a.runs("echo one; (exit 3)", "one", 3)
		a.runs("echo "+strings.Repeat("x", 2000)+" | wc -c | tr -d ' '", "2001", 0)
	})
}

func TestHookThatAnRCFileDisplaces(t *testing.T) {
	inEach(t, "tmux", []string{"bash", "old-bash", "zsh"}, func(d *desk) {
		displace := map[bool]string{true: "precmd_functions=(); precmd() { : }", false: "unset PROMPT_COMMAND"}[d.shell == "zsh"]
		a := d.theirs()
		equal(d.T, "exit code", exitCode(a.run(displace+"; (exit 5)")), 5)
		a.press(displace + "; echo gone''\r")
		a.shows("\ngone\n")
		a.runsSoon("echo back; (exit 6)", "back", 6)
	})
}

func TestHookOutlivesCtrlCInASourcedFile(t *testing.T) {
	inEach(t, "pty", []string{"bash", "old-bash"}, func(d *desk) {
		d.Write("slow", `for _ in 1; do sh -c 'echo begun; exec sleep 600'; done`)
		d.addToRC("load() { . ~/slow; }")
		a := d.theirs()
		for _, command := range []string{"load", ". ~/slow"} {
			a.is(a.run(command, args{"until": "^begun"}), control.Matched)
			equal(d.T, "stopped", a.stop().Stopped, true)
			a.runs("echo back; (exit 6)", "back", 6)
		}
	})
}

func TestSlowAndAskingPromptHooks(t *testing.T) {
	inEach(t, "pty", mainShells, func(d *desk) {
		d.addToRC(`theirs() { if [ -e slow ]; then rm slow; sleep 3; elif [ -e ask ]; then rm ask; printf 'Load .env? '; read -r answer; fi; }` +
			"\nPROMPT_COMMAND=theirs; precmd_functions=(theirs)")
		a := d.theirs()
		a.runs("touch slow", "", 0)
		a.runs("touch ask; (exit 3)", "", 3)
		a.await(terminal.Waiting)
		a.refuses("echo no", "waiting for input")
		a.send(args{"text": "y", "enter": true})
		a.runs("echo $answer", "y", 0)
	})
}

// Between its claim and the command's start, the shell looks just as it does at a prompt.
func TestEditorThatIsSlowToEnterALine(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		d.addToRC("zmodload zsh/zselect; zle-line-finish() { zle -R; zselect -t 80 }; zle -N zle-line-finish")
		d.open(args{}).runs("echo one\nprintf 'two \\n'", "one\ntwo"+d.ifExact(" "), 0)
	})
}

func TestHookAsksWhileATerminalIsOpened(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	d.addToRC(`chpwd() { printf 'Load .env? '; read -r answer; }`)
	a := d.open(args{"cwd": d.Root})
	equal(t, "state", a.describe().State, terminal.Waiting)
	a.send(args{"text": "y", "enter": true})
	a.runs("echo $answer $PWD", "y "+d.Root, 0)
}
