//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/shell"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// The hook changes nothing of the person's, and never ends their shell. generated_test.go has the other half: that nothing of theirs changes it.

var bashes = []string{"bash", "old-bash"}

func TestHookWritesToNoFileOfThePersons(t *testing.T) {
	inEach(t, "pty", bashes, func(d *desk) {
		d.Write("notes.txt", "mine\n")
		g := d.newGuest()
		for _, line := range []string{"readonly file=~/notes.txt", "ls", " ls", "IFS=_1"} {
			g.types(line)
		}
		g.runs("(exit 11)", "", 11)
		equal(d.T, "their file", d.Read("notes.txt"), "mine\n")
	})
}

// ble.sh runs PROMPT_COMMAND from a function, and keeps a HISTCMD of its own.
func TestPromptCommandRunFromAFunction(t *testing.T) {
	t.Parallel()
	g := newDesk(t, "pty", "bash").newGuest()
	g.types(`unset HISTCMD; HISTCMD=900; BLE_VERSINFO=(0 4); saved=("${PROMPT_COMMAND[@]}"); give() { return $1; }; ` +
		`round() { local code=$? c PROMPT_COMMAND=("${saved[@]}"); for c in "${saved[@]}"; do give $code; eval "$c"; done; }; PROMPT_COMMAND=(round)`)
	g.types("(exit 3)")
	g.runs("(exit 4)", "", 4)
	contains(t, g.record(), "agent (exit 4) 4, person (exit 3) 3")
}

// ble.sh also has an exit of its own, and keeps a copy of the options that a command has left, which it sets again before the next.
func TestGuardUnderAnotherLineEditor(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.addToRC(`BLE_VERSINFO=(0 4); exit() { builtin exit "$@"; }`)
	d.Write("check.sh", "exit 3")
	d.Write("env.sh", "_ble_bash_set=ehuB")
	a := d.theirs()
	contains(t, a.run("source ./env.sh").Note, "put back")
	a.runs("echo $_ble_bash_set", "hB", 0)
	equal(t, "exit code", exitCode(a.run("source ./check.sh")), 3)
	a.runs("declare -f exit | grep -c __pilot; type -t exit", "0\nfunction", 0)
}

func TestFileSizeLimitDoesNotEndTheShell(t *testing.T) {
	inEach(t, "pty", everyShell, func(d *desk) {
		g := d.newGuest()
		for range 12 {
			g.runs("true", "", 0)
		}
		g.press("ulimit -f 1\r")
		g.press("echo still' 'here\r")
		g.shows("still here\n$")
		g.refuses("true", "ulimit", "nothing was run")
		g.await(terminal.Idle) // plain sh draws its prompt in a subshell
	})
}

func TestTrapThatAPluginSetIsKept(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "zsh")
	d.addToRC(`() { () { () { () { () { trap 'echo theirs' INT } } } } }`)
	a := d.theirs()
	a.runs("true", "", 0)
	a.runs("trap >traps; grep INT traps", "trap -- 'echo theirs' INT", 0)
}

func TestSourcedFileLeavesThePersonsOptions(t *testing.T) {
	inEach(t, "tmux", []string{"bash", "old-bash", "zsh"}, func(d *desk) {
		d.Write("env.sh", "set -euo pipefail\nexport STAGE=test\nhelper() { echo helped; }\n")
		d.Write("check.sh", "[ -e missing ] || exit 3\necho unreached\n")
		a := d.theirs()
		contains(d.T, a.run("source ./env.sh").Note, "set -e", "put back")
		a.enters("echo a | grep b")
		a.runs("echo $STAGE $NEVER_SET; helper", "test\nhelped", 0)
		a.gives(a.run("source ./check.sh; echo unreached"), "", 3)
		a.gives(a.run("source ./env.sh; false; echo unreached"), "", 1)
		d.Write("trap.sh", "trap 'exit 130' INT\n")
		a.runs("trap 'echo theirs' INT", "", 0)
		contains(d.T, a.run("source ./trap.sh").Note, "Ctrl-C", "put back")
		a.runs("trap >traps; grep -c 'theirs.*INT' traps; grep 130 traps; trap - INT", "1", 0)
		a.gives(a.run("source ./env.sh", args{"isolate": false}), "", 0)
		a.runs(`case $- in *e*) echo kept; esac`, "kept", 0)
	})
}

func TestExcusedFailureUnderErrexit(t *testing.T) {
	inEach(t, "pty", []string{"bash", "old-bash", "zsh"}, func(d *desk) {
		g := d.newGuest()
		g.runs("set -e", "", 0)
		g.runs("echo a\n! true", "a", 1)
		g.runs("echo alive", "alive", 0)
	})
}

func TestPromptKeepsPipestatus(t *testing.T) {
	inEach(t, "pty", bashes, func(d *desk) {
		g := d.newGuest(`PROMPT_COMMAND='echo "hook: ${PIPESTATUS[*]}"'`, `PS1='prompt: ${PIPESTATUS[*]}\n$ '`)
		g.types("false | true")
		g.shows("hook: 1 0\nprompt: 1 0\n$")
	})
}

func TestPersonsBindingOfTheKeyStillWorks(t *testing.T) {
	inEach(t, "pty", shellsWithKey, func(d *desk) {
		g := d.newGuest(map[shell.Dialect]string{
			shell.Bash: `bind '"\C-^": beginning-of-line'`, shell.Zsh: `bindkey -e; bindkey '^^' beginning-of-line`, shell.Fish: `bind \c^ beginning-of-line`,
		}[d.dialect()])
		g.runs("true", "", 0)
		g.types("cho mo''ved\x1ee")
		g.shows("\nmoved")
	})
}

func TestHistoryKeeperGetsTheAgentsLine(t *testing.T) {
	inEach(t, "pty", mainShells, func(d *desk) {
		g := d.newGuest(map[string]string{
			"zsh":  `preexec() { print -r -- "[$1]" >>~/kept }`,
			"bash": `PROMPT_COMMAND='armed=1'; trap '[[ $armed && ! ${READLINE_POINT+in} && $BASH_COMMAND = [ts][rh]* ]] && armed= && history 1 >>~/kept' DEBUG`,
		}[d.shell])
		g.types("true deploy")
		g.runs("sh -c 'exit 7'", "", 7)
		kept := d.Read("kept")
		equal(d.T, "the person's line in "+kept, strings.Count(kept, "true deploy"), 1)
		contains(d.T, kept, "exit 7")
		lacks(d.T, kept, "[]")
	})
}

func TestFullDiskGoesUnnoticed(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	inEach(t, "pty", everyDialect, func(d *desk) {
		g := d.newGuest()
		g.runs("echo first", "first", 0)
		rig.Must(d.T, os.Rename(g.dir+"/journal", d.Root+"/journal"))
		rig.Must(d.T, os.Symlink("/dev/full", g.dir+"/journal"))
		for _, word := range []string{"one", "two", "three"} {
			g.press("echo " + word + "\r")
			rig.Eventually(d.T, func() string {
				screen := g.screen()
				_, after, found := strings.Cut(screen, "\n"+word+"\n")
				return rig.Unless(found && strings.HasSuffix(after, "$"), "no prompt after %s:\n%s", word, screen)
			})
		}
		lacks(d.T, g.screen(), "space", "rror")
	})
}

func TestOldBashUnderPreexecIsSilent(t *testing.T) {
	inEach(t, "pty", bashes, func(d *desk) {
		// iTerm2's integration sets a DEBUG trap under extdebug, and this stands for a bash that lacks a readline function.
		g := d.newGuest(`shopt -s extdebug; set -o functrace; trap : DEBUG; shopt -u promptvars; set +o emacs`)
		g.types("true")
		g.runs("true", "", 0)
		lacks(d.T, g.screen(), "bind", "warning")
	})
}

func TestOpenInADirectoryPassesByThePersonsCd(t *testing.T) {
	t.Parallel()
	d := newDesk(t, fakeAPI, "zsh")
	d.addToRC(`cd() { builtin cd "$@" && [[ -e .envrc ]] }`)
	d.open(args{"cwd": "/usr"}).runs("pwd", "/usr", 0)
}

func TestSlowFishPromptIsWaitedFor(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "fish")
	d.Configure("max_wait_seconds = 1")
	g := d.newGuest(`function held --on-event fish_prompt; while test -e ~/hold; sleep 0.05; end; end`)
	g.run("touch ~/hold")
	g.refuses("touch ~/late", "prompt hooks", "wait_for")
	g.is(g.wait(args{"wait_seconds": 0.2}), control.Running)
	d.Configure("")
	pending := g.BeginCall("wait_for", g.with())
	rig.Must(t, os.Remove(d.Home+"/hold"))
	g.is(rig.Structured[control.Progress](t, pending.Result()), control.Done)
	g.runs("test -e ~/late", "", 1)
}

func TestThemesWorkerIsNoJob(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "zsh")
	d.addToRC(`exec {fd}< <(while print x; do sleep 1; done)`)
	a := d.theirs()
	a.runs("jobs", "", 0)
	a.run("sleep 600 &")
	refusal := d.Refused("close_terminal", a.with())
	equal(t, "jobs in "+refusal, strings.Count(refusal, "background job"), 1)
	a.run("kill %1; wait")
	rig.Do[control.Closed](d.Client, "close_terminal", a.with())
}

func TestSetUpLineStaysOutOfZshsHistory(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "zsh")
	d.addToRC("setopt hist_ignore_space")
	// On a busy machine, termpilot sees an answer well before the shell has read it back.
	d.addToRC(`hold_up() { [[ ${functions[__pilot_say]-sleep} = *sleep* ]] || functions[__pilot_say]+='; sleep 0.1' }`)
	d.addToRC("precmd_functions+=(hold_up)")
	a := d.theirs()
	a.press("echo mine\r")
	a.shows("\nmine\n")
	a.runs("true", "", 0)
	lacks(t, a.run("history").Output, "termpilot")
	a.press("\x1b[A")
	rig.Eventually(t, func() string {
		text := a.read(args{"lines": 1}).Text
		return rig.Unless(strings.HasPrefix(text, "$ echo mine"), "Up gives %q", text)
	})
}

func TestNushellInHelixMode(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "nu")
	if !strings.Contains(d.Exec(rig.Need(t, "nu"), "-n", "-c", "keybindings list --modes"), "helix") {
		t.Skip("this nushell has no helix mode")
	}
	d.newGuest(`$env.config.edit_mode = "helix"`).runs("print hi", "hi", 0)
}

func TestOlderHookIsReplaced(t *testing.T) {
	inEach(t, "pty", everyShell, func(d *desk) {
		g := d.newGuest()
		g.types(d.either("__pilot_edition=", "set -g __pilot_edition old"))
		g.runs("echo new", "new", 0)
		journal := d.Read(g.dir + "/journal")
		contains(d.T, journal[strings.LastIndex(journal, "prompt\t"):], shell.Edition)
		lacks(d.T, g.record(), "set-up")
	})
}
