//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/shell"
	"termpilot/internal/testkit/rig"
)

// Nothing that the person has set may change what the hook does. These tests
// take their cases from the hook's own text and from the shells' own lists, so they grow with both.

var everyDialect = slices.Concat(everyShell, otherDialects)

// A guest is a terminal whose shell has the hook, and a prompt that runs no code of the person's.
type guest struct {
	*term
	dir    string // of its journal
	rounds int
}

// newGuest opens a terminal whose rc file ends with some lines, so that the hook is loaded after them.
func (d *desk) newGuest(rc ...string) *guest {
	d.Write(".bashrc", "PS1='$ '\n")
	d.Write(".zshrc", "PS1='$ '\nHISTSIZE=100\n")
	d.Write(".config/fish/config.fish", "set -g fish_greeting\nfunction fish_prompt; builtin printf '$ '; end\nfunction fish_title; end\n")
	d.Write(".config/powershell/profile.ps1", "function prompt { '$ ' }\n")
	if d.shell != "dash" {
		d.addToRC(strings.Join(rc, "\n"))
	}
	before, _ := filepath.Glob(d.State + "/journals/*/hook")
	g := &guest{term: d.open(args{"env": args{"ENV": d.Write(".shrc", "PS1='$ '\n"+strings.Join(rc, "\n"))}})}
	hooks, _ := filepath.Glob(d.State + "/journals/*/hook")
	for _, hook := range hooks {
		if !slices.Contains(before, hook) && !strings.Contains(filepath.Base(filepath.Dir(hook)), ".") {
			g.dir = filepath.Dir(hook)
		}
	}
	return g
}

// types has the person enter a line, and waits for the hook to report the next prompt.
func (g *guest) types(line string) {
	g.Helper()
	lastPrompt := func() string {
		journal := g.Read(g.dir + "/journal")
		last, _, _ := strings.Cut(journal[max(strings.LastIndex(journal, "prompt\t"), 0):], "\n")
		return last
	}
	before := lastPrompt()
	g.press(line + "\r")
	rig.Eventually(g.T, func() string {
		if lastPrompt() != before {
			return ""
		}
		return fmt.Sprintf("no new prompt after %q:\n%s", line, g.read(args{"lines": 20}).Text)
	})
}

// What a setting may do, beside the hook, that a check must allow for.
const (
	printsMore   = 1 << iota // the shell prints lines of its own, as under set -x
	hidesCommand             // the shell does not tell the text of the person's command
)

var complaint = regexp.MustCompile(`__pilot|builtin|(ba|z|da)sh:|fish:|read-?only|rror`)

// works checks an agent's command, the record of one of the person's, and that the screen shows nothing of the hook's.
func (g *guest) works(setting string, allowed int) {
	g.Helper()
	g.rounds++
	fail := func(what string, got any) {
		g.Helper()
		g.Fatalf("after %q, %s is %+v\n%s", setting, what, got, g.read(args{"lines": 20}).Text)
	}
	want := fmt.Sprint("out", g.rounds)
	command := "/bin/echo " + want
	r := g.Call("run_command", g.with(args{"command": command}))
	if r.IsError {
		fail("the refusal", r.Text())
	}
	p := rig.Structured[control.Progress](g.T, r)
	if exitCode(p) != 0 || p.Cwd != g.Home || !strings.Contains(p.Output, want) || p.Output != want && allowed&printsMore == 0 {
		fail("the result", p)
	}
	g.types(command + " again")
	newest := rig.Do[control.Commands](g.Client, "list_commands", g.with(args{"limit": 1})).Commands[0]
	isRight := newest.By == control.ByPerson && newest.Command == command+" again" && newest.Cwd == g.Home && newest.ExitCode != nil && *newest.ExitCode == 0
	if isLeftOut := newest.By == control.ByAgent; !isRight && (!isLeftOut || allowed&hidesCommand == 0 && g.shell != "dash") {
		fail("the newest command", newest)
	}
	if _, since, _ := strings.Cut(g.read(args{"lines": 20}).Text, command); allowed&printsMore == 0 && complaint.MatchString(since) {
		fail("the screen", since)
	}
}

// hookWords returns every word in the shell's hook, but for termpilot's own names and the word that passes by the person's.
func (d *desk) hookWords() []string {
	start := shell.Hook{Dir: "/", Env: []string{"A=b"}, Virtualenv: "/"}.Start(findShell(d.T, d.shell), shell.Options{}, nil)
	text := strings.NewReplacer(`\n`, " ", `\047`, " ").Replace(start.Files["hook"])
	words := slices.Concat(regexp.MustCompile(`[A-Za-z_]\w*`).FindAllString(text, -1), regexp.MustCompile(`[A-Z]\w+-[A-Z]\w+`).FindAllString(text, -1))
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool {
		return strings.Contains(word, "pilot") || word == "builtin" || word == "command" && d.shell == "dash"
	})
}

// ask returns the words that a command prints.
func (t *term) ask(command string) []string {
	t.Helper()
	return strings.Fields(t.is(t.run(command, args{"max_bytes": 100_000}), control.Done).Output)
}

// A way is a line that gives the word WORD a meaning, such that any use of it would change the file NOTES.
// It leaves out the words that match except, without which the shell itself would not work.
type way struct{ line, except string }

func TestHookIgnoresNamesThatThePersonHasTaken(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	const (
		typedKeywords = "if|then|fi|for|in|do|done"
		ownVariables  = "PROMPT_COMMAND|PS.|READLINE_.*|PWD|OLDPWD|_|COLUMNS|LC_ALL|histchars|.*_functions|.*-.*" // TestHookIgnoresSpecialVariables has these
		fishKeywords  = "if|else|for|in|while|case|function|end|begin|and|or|not|return|break|continue|set|string|test|status|read|eval|exec|argparse|time|_"
		nuKeywords    = "if|else|def|let|const|for|in|try|catch|where|return|source|env|nu|it|null|true|false|not|and|or|mod"
	)
	t.Parallel()
	for kind, ways := range map[string]map[shell.Dialect]way{
		"variables": {
			shell.Bash:       {`if [[ ${WORD+set} || WORD = HIST* ]]; then readonly WORD; else readonly WORD=NOTES; fi`, ownVariables},
			shell.Zsh:        {`if (($+parameters[WORD])); then :; else readonly WORD=NOTES; fi`, ownVariables},
			shell.POSIX:      {`readonly WORD="${WORD-NOTES}"`, ownVariables},
			shell.Fish:       {`function on_WORD --on-variable WORD; status stack-trace | string match -q '*__pilot*'; and echo >NOTES; end`, "argv|PWD"},
			shell.PowerShell: {`if (-not (Test-Path Variable:WORD)) { New-Variable WORD NOTES -Option Constant, AllScope }`, "_|args|(?i:foreach)|LASTEXITCODE|.*-.*"},
			shell.Nushell:    {`let WORD = 'NOTES'`, nuKeywords},
		},
		"aliases": {
			shell.Bash:       {`\builtin alias WORD='/bin/echo >NOTES'`, typedKeywords},
			shell.Zsh:        {`\builtin alias WORD='/bin/echo >NOTES'`, ""},
			shell.POSIX:      {`\command alias WORD='/bin/echo >NOTES'`, ""},
			shell.Fish:       {`builtin abbr -a -- WORD '/bin/echo >NOTES'`, ""},
			shell.PowerShell: {`Microsoft.PowerShell.Utility\Set-Alias WORD spoil -Force -ErrorAction Ignore`, "prompt|PSConsoleHostReadLine"},
			shell.Nushell:    {`alias WORD = spoil`, nuKeywords},
		},
		"functions": {
			shell.Bash:       {`function WORD { /bin/echo >NOTES; }`, ""},
			shell.Zsh:        {`function 'WORD' { /bin/echo >NOTES; }`, "precmd|zshaddhistory|TRAPZERR"},
			shell.POSIX:      {`command eval 'WORD() { /bin/echo >NOTES; }' 2>/dev/null`, ".*-.*"},
			shell.Fish:       {`function WORD; status stack-trace | string match -q '*__pilot*'; and echo >NOTES; eval builtin WORD '$argv' 2>/dev/null; end`, fishKeywords + "|fish_.*|source|echo|env"},
			shell.PowerShell: {`function WORD { spoil }`, "prompt|PSConsoleHostReadLine"},
			shell.Nushell:    {`def WORD [] { spoil }`, nuKeywords},
		},
	} {
		t.Run(kind, func(t *testing.T) {
			inEach(t, "pty", everyDialect, func(d *desk) {
				way, notes := ways[d.dialect()], d.Write("notes", "kept\n")
				lines := []string{map[string]string{"pwsh": "function spoil { 1 >" + notes + " }", "nu": "def spoil [] { ^/bin/sh -c 'echo >" + notes + "' }"}[d.shell]}
				if d.shell == "nu" && kind != "variables" { // before 0.112, nothing reaches a builtin of nushell's that has been redefined
					way.except += "|" + regexp.QuoteMeta(strings.Join(d.newGuest().ask("scope commands | get name | to text"), " "))
					way.except, lines = strings.ReplaceAll(way.except, " ", "|"), append(lines, "alias open = ^false")
				}
				for _, word := range slices.DeleteFunc(d.hookWords(), regexp.MustCompile("^("+way.except+")$").MatchString) {
					lines = append(lines, strings.NewReplacer("WORD", word, "NOTES", notes).Replace(way.line))
				}
				g := d.newGuest(lines...)
				g.works(kind, 0)
				g.types(" /bin/echo private")
				g.runs("/bin/echo a\n/bin/sh -c 'exit 3'", "a", 3)
				g.gives(g.run("/bin/sh -c 'exit 4'", args{"isolate": true}), "", 4)
				g.works(kind, 0)
				equal(d.T, "the person's file", d.Read("notes"), "kept\n")
			})
		})
	}
}

// A setting is a line that changes something, and one that changes it back.
type setting struct{ on, off string }

// options returns a setting for each of the shell's options that leaves it usable.
func (g *guest) options() (settings []setting) {
	// The shell would run nothing, end, take no keys, or refuse the option.
	const unusable = "noexec|exec|onecmd|singlecommand|interactive|restricted.*|login.*|shinstdin|stdin|privileged|debug|rcs|" +
		"cshjunkiequotes|monitor"
	flip := func(format string, list []string) {
		for i := 0; i+1 < len(list); i += 2 {
			words := map[bool][2]string{true: {"-", "+"}, false: {"+", "-"}}[list[i+1] == "off"]
			if !regexp.MustCompile("^(" + unusable + ")$").MatchString(list[i]) {
				settings = append(settings, setting{fmt.Sprintf(format, words[0], list[i]), fmt.Sprintf(format, words[1], list[i])})
			}
		}
	}
	switch g.dialect() {
	case shell.Bash:
		flip("set %so %s", g.ask("set -o"))
		flip("shopt %s %s", g.ask("shopt"))
		for i, s := range settings {
			letters := strings.NewReplacer("shopt - ", "shopt -s ", "shopt + ", "shopt -u ", "set +o vi", "set -o emacs")
			settings[i] = setting{letters.Replace(s.on), letters.Replace(s.off)}
		}
	case shell.Zsh:
		flip("set %so %s", g.ask("print ${(kv)options}"))
	case shell.POSIX:
		flip("set %so %s", g.ask("set -o")[3:])
	case shell.PowerShell:
		settings = []setting{
			{"Set-StrictMode -Version Latest", "Set-StrictMode -Off"},
			{"$PSDefaultParameterValues['*:Verbose'] = $true", "$PSDefaultParameterValues.Clear()"},
		}
		for _, name := range g.ask("(Get-Variable *Preference).Name") {
			settings = append(settings, setting{"$old = $" + name + "; try { $" + name + " = 1 } catch {}", "$" + name + " = $old"})
		}
	case shell.Nushell:
		for _, name := range g.ask("$env.config | transpose k v | where ($it.v | describe) == bool | get k | to text") {
			flipped := "$env.config." + name + " = not $env.config." + name
			settings = append(settings, setting{flipped, flipped})
		}
	}
	return settings
}

// allowances says what each setting that matches a pattern does, that is none of the hook's doing.
var allowances = map[string]int{
	`xtrace|verbose|sourcetrace|fish_trace`:        printsMore,
	`set \+o history|HISTSIZE|HISTIGNORE|HISTCMD=`: hidesCommand,
}

// worksUnder checks the hook under a setting, and again after each of some lines.
func (g *guest) worksUnder(s setting, then ...string) {
	g.Helper()
	allowed := 0
	for pattern, allowance := range allowances {
		if regexp.MustCompile(pattern).MatchString(s.on) {
			allowed |= allowance
		}
	}
	for _, line := range append([]string{s.on}, then...) {
		g.types(line)
		g.works(s.on, allowed)
	}
	g.types(s.off)
}

func TestHookIgnoresOptions(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	inEach(t, "pty", slices.DeleteFunc(slices.Clone(everyDialect), func(name string) bool { return name == "fish" }), func(d *desk) { // fish has none
		g := d.newGuest()
		options := g.options()
		equal(d.T, "the shell has listed its options", len(options) > 5, true)
		var loadAgain []string // an option can also change how the hook is read
		if slices.Contains(shellsWithKey, d.shell) {
			loadAgain = []string{strings.Replace(d.dialect().Traits().InitLine, "termpilot", d.Binary, 1)}
		}
		for _, option := range options {
			g.worksUnder(option, loadAgain...)
		}
	})
}

func TestHookIgnoresSpecialVariables(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	// The shell's own, or any program, would not work.
	const unusable = "PATH|path|HOME|_|PS1|PROMPT|prompt|TMOUT|FUNCNEST|E?[UG]ID|USERNAME|argv|BASH_XTRACEFD|BASH_COMPAT|POSIXLY_CORRECT|" +
		"PROMPT_COMMAND|PS0|TERM.*|LINES|LANG|LC_.*|[a-z]+_functions|ENV|SHELL|STTY|ARGV0|SHLVL|fish_(history|key_bindings|bind_mode|.*_path)"
	inEach(t, "pty", everyShell, func(d *desk) {
		g := d.newGuest()
		names := g.ask(map[shell.Dialect]string{
			shell.Bash: "compgen -v", shell.Zsh: "print ${(k)parameters[(R)(scalar|integer)*special*]}", shell.POSIX: "set | cut -d= -f1", shell.Fish: "set -gn",
		}[d.dialect()])
		names = append(names, slices.DeleteFunc(d.hookWords(), func(word string) bool { return word != strings.ToUpper(word) })...)
		slices.Sort(names)
		isOdd := regexp.MustCompile(`^(` + unusable + `|__.*|.*\W.*|\d.*|.)$`).MatchString
		for _, name := range slices.DeleteFunc(slices.Compact(names), isOdd) {
			g.worksUnder(setting{
				d.either(fmt.Sprintf(`old=${%[1]s-}; (%[1]s=_1) 2>/dev/null && %[1]s=_1`, name), fmt.Sprintf(`set old $%[1]s; set -g %[1]s _1 2>/dev/null`, name)),
				d.either(fmt.Sprintf(`(%[1]s=$old) 2>/dev/null && %[1]s=$old`, name), fmt.Sprintf(`set -g %s $old 2>/dev/null`, name)),
			})
		}
		if d.shell == "fish" {
			g.worksUnder(setting{"set -g IFS ''", "set -g IFS \\n\\ \\t"})
			return
		}
		for _, value := range []string{"''", `'claim,./0123456789'`, `"$(printf '\037')"`} {
			g.worksUnder(setting{"IFS=" + value, "unset IFS"})
			g.runs("/bin/echo claim.", "claim.", 0)
		}
	})
}

func TestHookOutlivesReadOnlySpecialVariables(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	inEach(t, "pty", []string{"bash", "old-bash", "zsh"}, func(d *desk) {
		names := strings.Fields("IFS PS1 PS2 PS0 READLINE_LINE HISTIGNORE HISTCONTROL HISTTIMEFORMAT='%F_%T_' PROMPT_COMMAND")
		if d.shell == "zsh" {
			names = strings.Fields("IFS PS1 histchars HISTFILE HISTSIZE HISTORY_IGNORE")
		}
		for _, name := range names {
			allowed := map[bool]int{true: hidesCommand}[name == "PROMPT_COMMAND" || strings.HasPrefix(name, "HISTTIME") && d.bashVersion() < 404]
			early, late := d.newGuest("readonly "+name), d.newGuest()
			late.types("readonly " + name)
			for _, g := range []*guest{early, late} {
				g.works("readonly "+name, allowed)
				g.runs(`/bin/echo 'a!b'; /bin/sh -c 'exit 3'`, "a!b", 3)
				lacks(d.T, g.run("fc -l 1").Output, "a!b")
			}
		}
	})
}
