//go:build unix

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// The record holds what ran in that shell, all of it, and nothing else. What cannot be told apart is left out, with a note.

// runsElsewhere adds a line with hiddenWord to the history file, as another tab's shell would.
func (g *guest) runsElsewhere() {
	g.Helper()
	g.rounds++
	g.Write("history", fmt.Sprintln(g.Read("history")+"true", hiddenWord, g.rounds))
}

// lastCode is -1 where the terminal's listing has none.
func (t *term) lastCode() int {
	t.Helper()
	return exitCode(control.Progress{ExitCode: t.describe().LastExitCode})
}

func TestLineThatChangesBashsHistory(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	inEach(t, "pty", bashes, func(d *desk) {
		for _, control := range []string{"", "ignoreboth", "erasedups"} {
			for _, line := range []string{
				"history -n", "history -r", " history -n", "history -n; true", "history -c; history -r", "reload", "reload; true",
				"history -s true $word", "invent", "invent; true", "history -d 1", "history -d 1; true", "history -c", "history -p x",
			} {
				d.Write("history", "")
				g := d.newGuest("HISTFILE=~/history HISTCONTROL="+control+" word="+hiddenWord,
					"reload() { history -c; history -r; }; invent() { history -s true $word; }")
				g.records("history -a")
				g.runsElsewhere()
				g.types(line)
				g.types("")
				g.records("(true)")
				record := strings.Replace(g.record(), "person "+line+" 0, ", "", 1)
				equal(d.T, fmt.Sprintf("around %q under %q", line, control), record, "person (true) 0, person history -a 0")
				d.storesNothingPrivate()
				if line == "history -n" {
					contains(d.T, g.commands().Note, "changed the history")
				}
				d.Exec(d.Binary, "close", "--force", g.id)
			}
		}
	})
}

func TestLineThatRunsAsAnotherCommand(t *testing.T) {
	inEach(t, "pty", bashes, func(d *desk) {
		d.Write("script", "true sourced\n")
		g := d.newGuest("alias a='true alias'; f() { true function; }; once() { unset -f once; }")
		for _, line := range []string{
			"a", "f", `A=1 \f`, "time a", "! false", ". ./script", "eval true x", "once", "true   'a  b' c=d",
			"true `true` # why", "[[ a ]]", "true $'\\101'", "true &>/dev/null", "g() { :; }", "true &", "wait", "(true)", "true | { cat; }",
		} {
			g.records(line)
		}
		lacks(d.T, g.run("alias").Output, "c=", "A=")
	})
}

// The table of the protocol has this case too, but it skips a bash before 4.4.
func TestLineBreaksAreOnRecordInOldBash(t *testing.T) {
	inEach(t, "pty", []string{"old-bash"}, func(d *desk) { d.newGuest().records("true 'a\n\nb'") })
}

func TestFcIsOnRecordAsWhatItRan(t *testing.T) {
	inEach(t, "pty", bashes, func(d *desk) {
		g := d.newGuest()
		g.types("sh -c 'exit 3'")
		g.types("fc -s 3=4")
		equal(d.T, "the record", g.record(), "person sh -c 'exit 4' 4, person sh -c 'exit 3' 3")
	})
}

func TestHistoryThatIsSharedAtEachPrompt(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	for name, line := range map[string]string{
		"before the hook": `PROMPT_COMMAND="history -a; history -n; $PROMPT_COMMAND"`,
		"after the hook":  `PROMPT_COMMAND="$PROMPT_COMMAND; history -a; history -n"`,
		"all anew":        `PROMPT_COMMAND="$PROMPT_COMMAND; history -a; history -c; history -r"`,
		"in an element":   `share() { history -a; history -n; }; PROMPT_COMMAND+=(share)`,
	} {
		t.Run(name, func(t *testing.T) {
			inEach(t, "pty", bashes, func(d *desk) {
				g := d.newGuest("HISTFILE=~/history HISTCONTROL=ignorespace")
				g.types("history -a")
				for i, line := range []string{line, " true", "", "true; true 3", " true", "", "true; true 6"} {
					g.runsElsewhere()
					if g.types(line); i%3 == 0 && i > 0 {
						contains(d.T, g.record(), "person "+line+" 0")
					}
				}
				d.storesNothingPrivate()
			})
		})
	}
}

func TestHistoryThatZshShares(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "pty", "zsh")
	g := d.newGuest("HISTFILE=~/history SAVEHIST=100; setopt share_history hist_ignore_all_dups hist_ignore_space")
	for _, line := range []string{"true", "true", "", " true", "fc -R", "false"} {
		g.runsElsewhere()
		g.types(line)
	}
	equal(t, "the record", g.record(), "person false 1, person fc -R 0, person true 0, person true 0")
}

func TestLinesThatArePastedAtOnce(t *testing.T) {
	inEach(t, "pty", []string{"bash"}, func(d *desk) {
		if d.bashVersion() < 501 {
			d.Skip("this bash runs its prompt hooks between the lines, as if each had been typed")
		}
		g := d.newGuest("HISTCONTROL=ignorespace", "bind 'set enable-bracketed-paste on'")
		g.types(terminal.Bracket("# first\necho one\n\nif true\nthen echo 'two\n  '\nfi\nsh -c 'exit 3'\n# last"))
		equal(d.T, "the record", g.record(), "person echo one\nif true; then echo 'two\n  '; fi\nsh -c 'exit 3' 3")
		equal(d.T, "its output", strings.Join(strings.Fields(g.read(args{"command": "last"}).Text), " "), "one two")

		before := g.record()
		for _, lines := range []string{"true\n false " + hiddenWord, " false " + hiddenWord + "\ntrue", "# comment\n false " + hiddenWord} {
			g.types(terminal.Bracket(lines))
			equal(d.T, "the record after "+lines, g.record(), before)
		}
		contains(d.T, g.commands().Note, "left out")
		g.types("HISTCONTROL=")
		g.types(terminal.Bracket("true\n false " + hiddenWord + "\ntrue"))
		d.storesNothingPrivate()
	})
}

func TestCommandOfSeveralLinesWithoutCmdhist(t *testing.T) {
	inEach(t, "pty", bashes, func(d *desk) {
		g := d.newGuest("shopt -u cmdhist")
		g.types("for i in 1 2; do\r  false\rdone")
		if d.bashVersion() < 404 {
			equal(d.T, "the record", g.record(), "")
			contains(d.T, g.commands().Note, "left out")
		} else {
			equal(d.T, "the record", g.record(), "person for i in 1 2; do\n  false\ndone 1")
		}
		equal(d.T, "the last exit code", g.lastCode(), 1)
	})
}

// typesUnrecorded has the person enter a command that exits with 5, and waits for the next prompt on the screen.
func (g *guest) typesUnrecorded() {
	g.Helper()
	g.press("/bin/sh -c 'echo un\"\"recorded; exit 5'\r")
	rig.Eventually(g.T, func() string {
		screen := g.screen()
		_, after, found := strings.Cut(screen, "\nunrecorded\n")
		return rig.Unless(found && strings.HasSuffix(after, "$"), "no prompt after the command:\n%s", screen)
	})
	g.await(terminal.Idle)
}

// givesNoOlderCode checks that the command that exited with 3 is not taken for the latest.
func (g *guest) givesNoOlderCode(when string) {
	g.Helper()
	equal(g.T, "the listing has the older code "+when, g.lastCode() == 3, false)
	equal(g.T, "a wait gives the older code "+when, exitCode(g.wait()) == 3, false)
}

func TestCommandThatCouldNotBeRecorded(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	inEach(t, "pty", everyDialect, func(d *desk) {
		g := d.newGuest()
		journal, aside := g.dir+"/journal", d.Root+"/journal"
		g.runs("/bin/sh -c 'exit 3'", "", 3)
		rig.Must(d.T, os.Rename(journal, aside))
		rig.Must(d.T, os.Symlink("/dev/full", journal))
		g.typesUnrecorded()
		rig.Must(d.T, os.Rename(aside, journal))
		g.givesNoOlderCode("once there is space")
		g.types("")
		g.givesNoOlderCode("at the next prompt")
		last := g.read(args{"command": "last"})
		contains(d.T, last.Note, "has run since")
		equal(d.T, "the code of an older command", last.ExitCode, nil)
		g.runs("/bin/sh -c 'exit 4'", "", 4)
		equal(d.T, "the last exit code", g.lastCode(), 4)
		if d.shell != "dash" {
			contains(d.T, g.commands().Note, "could not write")
		}
	})
}

func TestLineThatIsTornByAFileSizeLimit(t *testing.T) {
	inEach(t, "pty", shellsWithKey, func(d *desk) {
		g := d.newGuest()
		g.runs("ulimit -S -f 8; sh -c 'head -c 9000 /dev/zero >~/limit' 2>/dev/null; true", "", 0)
		g.types("sh -c 'exit 3'")
		g.await(terminal.Idle)
		journal := d.Read(g.dir + "/journal")
		const room = 20
		d.Write(g.dir+"/journal", journal+strings.Repeat("\n", len(d.Read("limit"))-len(journal)-room))
		g.typesUnrecorded()
		g.givesNoOlderCode("under the limit")
		g.types("ulimit -S -f unlimited")
		g.givesNoOlderCode("without the limit")
		g.records("true")
	})
}

func TestNushellCommandThatEndsInAnAbbreviation(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "nu")
	if !strings.Contains(d.Exec(rig.Need(t, "nu"), "-n", "-c", "$env.config | columns | to text"), "abbreviations") {
		t.Skip("this nushell has no abbreviations")
	}
	g := d.newGuest(`$env.config.abbreviations = {fail: "sh -c 'echo é; exit 3'", l: ls}`)
	g.runs("fail", "é", 3)
	g.runs("print fail; fail", "fail\né", 3)
	g.runs("print a\nfail", "a\né", 3)
	g.runs("print fail", "fail", 0)
	g.runs("print b # fail", "b", 0)
}

func TestLongLineThatWasTypedKeyByKey(t *testing.T) {
	inEach(t, "tmux", []string{"zsh", "fish"}, func(d *desk) {
		a := d.theirs()
		a.runs("true", "", 0)
		for _, width := range []int{80, 81, 160, 175} {
			word := strings.Repeat("y", width-len("$ echo "))
			a.gives(a.send(args{"text": "echo " + word, "enter": true}), word, 0)
			last := a.read(args{"command": "last"})
			equal(d.T, "output", last.Text, word)
			equal(d.T, "missed", last.Missed, false)
		}
	})
}

func TestRunsInAndAroundANestedShellKeepTheirOutput(t *testing.T) {
	inEach(t, "tmux", mainShells, func(d *desk) {
		d.Write("t", "echo >>runs; n=$(grep -c '' runs); echo run$n; exit $n")
		d.addToRC(`eval "$(` + d.Binary + ` init ` + d.shell + `)"`)
		a := d.theirs()
		for i, line := range []string{"sh t", "!!", d.shell, "sh t", "exit 0"} {
			a.press(line + "\r")
			rig.Eventually(d.T, func() string {
				screen := a.screen()
				return rig.Unless(strings.Count(screen, "top ~\n$") == i+2, "no new prompt:\n%s", screen)
			})
		}
		a.await(terminal.Idle)
		runs := 0
		for _, c := range rig.Do[control.Commands](d.Client, "list_commands", a.with()).Commands {
			if c.Command == "sh t" {
				runs++
				first, _, _ := strings.Cut(a.read(args{"command": c.ID}).Text, "\n")
				equal(d.T, "output", first, fmt.Sprint("run", *c.ExitCode))
			}
		}
		equal(d.T, "runs", runs, 3)
	})
}
