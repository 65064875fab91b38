//go:build unix

package e2e

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"termpilot/internal/testkit/rig"
)

// termpilot stores no line that the shell's own history would not.

// hiddenWord is in each line that must stay private.
const hiddenWord = "hushhush"

// privateLine is long, so that a shorter one would not overwrite it in a file.
var privateLine = "/bin/sh -c 'exit 5' " + strings.Repeat("x", 300) + " " + hiddenWord

// storesNothingPrivate checks that none of termpilot's files holds hiddenWord.
func (d *desk) storesNothingPrivate() {
	d.Helper()
	rig.Must(d.T, filepath.WalkDir(d.State, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if data, _ := os.ReadFile(path); strings.Contains(string(data), hiddenWord) { // it may have been deleted meanwhile
			d.Errorf("%s holds a private line:\n%.2000s", path, data)
		}
		return nil
	}))
}

// keepsPrivate has the person enter a line that has hiddenWord in it, and checks that nothing is known of it but that it ran.
func (g *guest) keepsPrivate(line string) {
	g.Helper()
	g.runs("/bin/sh -c 'exit 3'", "", 3)
	g.types(line)
	g.storesNothingPrivate()
	lacks(g.T, g.record(), hiddenWord)
	equal(g.T, "there is a last exit code", g.describe().LastExitCode != nil, false)
	equal(g.T, "the exit code of a wait", exitCode(g.wait()), -1)
	g.runs("/bin/sh -c 'echo ours; exit 4'", "ours", 4)
}

// records has the person enter a line, and checks that it is on record.
func (g *guest) records(line string) {
	g.Helper()
	g.types(strings.ReplaceAll(line, "\n", "\r"))
	newest, _, _ := strings.Cut(g.record(), ", ")
	equal(g.T, "the newest command", newest, "person "+line+" 0")
}

// A privacy is a way to keep a line out of a shell's history.
type privacy struct {
	rc, on string // a line for the rc file, and one for the person to enter
	line   string // the private one, if not privateLine
	off    string // a line after which others are recorded again; without it, they never are
}

// others is the [privacy.off] of a way that lets other lines in all along.
const others = "/bin/echo"

func testPrivacy(t *testing.T, shells []string, ways map[string]privacy) {
	t.Parallel()
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			inEach(t, "pty", shells, func(d *desk) {
				g := d.newGuest(way.rc)
				if way.on != "" {
					g.records("/bin/echo before")
					g.types(way.on)
				}
				g.keepsPrivate(cmp.Or(way.line, privateLine))
				if way.off != "" {
					g.types(way.off)
					g.records("/bin/echo after")
					d.storesNothingPrivate()
				}
			})
		})
	}
}

func TestPrivateInBash(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	testPrivacy(t, bashes, map[string]privacy{
		"unset HISTFILE":  {on: "unset HISTFILE", off: "HISTFILE=~/history"},
		"in the same one": {line: "unset HISTFILE; " + privateLine},
		"in the rc file":  {rc: "unset HISTFILE"},
		"null HISTFILE":   {on: "HISTFILE=/dev/null", off: "HISTFILE=~/history"},
		"linked to null":  {rc: "ln -sf /dev/null ~/.bash_history"},
		"empty HISTFILE":  {on: "HISTFILE=", off: "HISTFILE=~/history"},
		"HISTSIZE":        {on: "HISTSIZE=0", off: "HISTSIZE=50"},
		"HISTFILESIZE":    {on: "HISTFILESIZE=0", off: "HISTFILESIZE="},
		"HISTIGNORE":      {rc: "HISTIGNORE='*hush*'", off: others},
		"history off":     {on: "set +o history", off: "set -o history"},
	})
}

func TestPrivateInZsh(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	const (
		saving = "HISTFILE=~/history SAVEHIST=100"
		filter = "{ [[ $1 != *hush* ]] || return "
	)
	testPrivacy(t, []string{"zsh"}, map[string]privacy{
		"zshaddhistory":      {rc: "zshaddhistory() " + filter + "1 }", off: others},
		"only in memory":     {rc: "zshaddhistory() " + filter + "2 }", off: others},
		"defined later":      {on: "zshaddhistory() { [[ $1 != *x\\ h* ]] }", off: others},
		"among others":       {rc: "a() { : }; b() " + filter + "2 }; zshaddhistory_functions=(a b none a)", off: others},
		"added later":        {rc: "b() " + filter + "1 }", on: "autoload -U add-zsh-hook; add-zsh-hook zshaddhistory b", off: others},
		"autoloaded":         {rc: "print '[[ $1 != *hush* ]]' >~/zshaddhistory; fpath+=(~); autoload zshaddhistory", off: others},
		"HISTORY_IGNORE":     {rc: "HISTORY_IGNORE='(ls|*hush*)'", off: others},
		"extended pattern":   {rc: "setopt extended_glob; HISTORY_IGNORE='(#i)*HUSH*'", off: others},
		"hist_no_store":      {rc: "setopt hist_no_store", line: "history | grep " + hiddenWord, off: others},
		"hist_no_functions":  {rc: "setopt hist_no_functions", line: "f() { : " + hiddenWord + " }", off: others},
		"alias with a space": {rc: "setopt hist_ignore_space; alias a=' true' b=a", line: "b " + hiddenWord, off: others},
		"unset HISTFILE":     {rc: saving, on: "unset HISTFILE", off: saving},
		"empty HISTFILE":     {rc: saving, on: "HISTFILE=", off: saving},
		"no SAVEHIST":        {rc: "HISTFILE=~/history", on: "unset HISTFILE", off: saving},
		"null HISTFILE":      {rc: saving, on: "HISTFILE=/dev/null", off: saving},
		"SAVEHIST":           {rc: saving, on: "SAVEHIST=0", off: saving},
		"HISTSIZE":           {rc: saving, on: "HISTSIZE=0", off: "HISTSIZE=100"},
		"fc -p":              {rc: saving, on: "fc -p", off: "fc -P"},
	})
}

func TestZshsFiltersRunAsEver(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "pty", "zsh")
	g := d.newGuest(`HISTFILE=~/history SAVEHIST=100; setopt inc_append_history extended_glob
zshaddhistory() { print -rn -- "first $? $options[extendedglob] $1" >>~/calls; [[ $1 != *memory* ]] || return 2 }
second() { print -rn -- "second $? $1" >>~/calls; [[ $1 != *refused* ]] || { print -u2 not' 'kept; return 1 } }
zshaddhistory_functions=(second); before=$(functions zshaddhistory second)`)
	for _, line := range []string{"false", "true memory", "true refused", "fc -ln 1 >~/listed"} {
		g.types(line)
	}
	equal(t, "calls", d.Read("calls"), "first 0 on false\nsecond 0 false\nfirst 1 on true memory\nsecond 1 true memory\n"+
		"first 0 on true refused\nsecond 0 true refused\nfirst 0 on fc -ln 1 >~/listed\nsecond 0 fc -ln 1 >~/listed\n")
	equal(t, "the history in memory", d.Read("listed"), "false\ntrue memory\n")
	equal(t, "the history file", d.Read("history"), "false\nfc -ln 1 >~/listed\n")
	g.shows("not kept")
	g.runs(`[[ $before = "$(functions zshaddhistory second)" ]]`, "", 0)
}

// A plugin manager can load a filter while the prompt waits.
func TestFilterThatZshCallsItself(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "pty", "zsh")
	g := d.newGuest(`load() { late() { [[ $1 != *hush* ]] }; zshaddhistory_functions+=(late) }; zle -N load; bindkey '^T' load`)
	g.types("\x14" + privateLine)
	d.storesNothingPrivate()
	contains(t, g.commands().Note, "may have been private")
	g.keepsPrivate(privateLine)
	g.records("true")
}

func TestPrivateInFish(t *testing.T) {
	rig.Passes(t, rig.Fish4, rig.NoRace)
	testPrivacy(t, []string{"fish"}, map[string]privacy{
		"private mode": {on: "set -g fish_private_mode 1", off: "set -e fish_private_mode"},
		"no history":   {on: "set -g fish_history ''", off: "set -g fish_history other"},
	})
}

func TestFishsFilter(t *testing.T) {
	rig.Passes(t, rig.Fish4, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "pty", "fish")
	if strings.Contains(d.Exec(rig.Need(t, "fish"), "--version"), "version 3.") {
		t.Skip("fish_should_add_to_history came with fish 4")
	}
	g := d.newGuest(`function fish_should_add_to_history; echo $argv >>~/calls; not string match -q '*hush*' -- $argv; end`)
	g.keepsPrivate(privateLine)
	g.types("")
	g.records("true kept")
	equal(t, "calls for the private line", strings.Count(d.Read("calls"), hiddenWord), 1)
	equal(t, "calls for the other", strings.Count(d.Read("calls"), "true kept"), 1)
	lacks(t, g.run("functions fish_should_add_to_history; history").Output, "__pilot", hiddenWord)
}

func TestPrivateInPowerShell(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	const handler = `Set-PSReadLineOption -AddToHistoryHandler { param($l) $global:calls += @($l); $l -notmatch 'hush' ? $true : `
	testPrivacy(t, []string{"pwsh"}, map[string]privacy{
		"default handler": {line: "$password = '" + hiddenWord + "'", off: others},
		"skipped":         {rc: handler + "$false }", off: others},
		"only in memory":  {rc: handler + "'MemoryOnly' }", off: others},
		"SaveNothing": {
			on: "Set-PSReadLineOption -HistorySaveStyle SaveNothing", off: "Set-PSReadLineOption -HistorySaveStyle SaveIncrementally",
		},
	})
}

func TestPowerShellsRepeatsKeepTheirVerdict(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "pty", "pwsh")
	g := d.newGuest()
	for _, line := range []string{"echo one", "echo one", "$token = '" + hiddenWord + "'", "$token = '" + hiddenWord + "'"} {
		g.types(line)
	}
	equal(t, "the record", g.record(), "person echo one 0, person echo one 0")
	d.storesNothingPrivate()
}

func TestPrivateInNushell(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	testPrivacy(t, []string{"nu"}, map[string]privacy{"max_size": {rc: "$env.config.history.max_size = 0"}})
}

func TestShellThatStartsPrivate(t *testing.T) {
	inEach(t, "pty", []string{"fish", "nu"}, func(d *desk) {
		g := d.newGuest()
		d.useInit()
		g.types(d.either("nu --no-history", "fish --private"))
		g.keepsPrivate(privateLine)
	})
}
