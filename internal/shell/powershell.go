package shell

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// PowerShell is the dialect of PowerShell 7.
const PowerShell Dialect = "pwsh"

type powerShell struct{}

var powerShellTraits = Traits{
	Programs: []string{"pwsh"}, InitLine: "termpilot init pwsh | Out-String | Invoke-Expression",
	IsInteractive: powerShellIsInteractive, SetsNoHandler: true, ReadsWithEditor: true, RawWhileWorking: true,
	NoJobControl: true, SkipsRow: true, EntersOnlyOnCR: true, OutlivesCtrlC: true,
}

func (powerShell) Traits() Traits { return powerShellTraits }

// PowerShell takes its options in any case, and shortened: -noe means -NoExit, and -c means -Command.
var (
	powerShellStays      = regexp.MustCompile(`(?i)^--?noe(x|xi|xit)?$`)
	powerShellRunsScript = regexp.MustCompile(`(?i)^--?(c(om.*|wa)?|f(i.*)?|e(c|n.*)?|noni.*|s|servermode|ssh.*|v.*|h.*|\?)$`)
	powerShellTakesValue = regexp.MustCompile(`(?i)^--?(ex.*|ep|w.*|set.*|conf.*|cus.*|inp.*|if|o.*)$`)
)

func powerShellIsInteractive(args []string) bool {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case powerShellStays.MatchString(arg):
			return true
		case powerShellRunsScript.MatchString(arg), !strings.HasPrefix(arg, "-"):
			return false
		case powerShellTakesValue.MatchString(arg):
			i++
		}
	}
	return true
}

// powerShellQuote matches what ends a string in single quotes. Curly ones do too.
var powerShellQuote = regexp.MustCompile(`['‘’‚‛]`)

func (powerShell) quote(text string) string {
	return "'" + powerShellQuote.ReplaceAllString(text, "$0$0") + "'"
}

// quoteInASCII quotes text with escapes for all but ASCII, since on Windows PowerShell does not read a program's output as UTF-8.
func (p powerShell) quoteInASCII(text string) string {
	i := strings.IndexFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
	if i < 0 {
		return p.quote(text)
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	return fmt.Sprintf("%s + \"`u{%x}\" + %s", p.quote(text[:i]), r, p.quoteInASCII(text[i+size:]))
}

// powerShellBareWord matches a word that needs no quotes. -Force must have none, or a cmdlet would not take it for a parameter.
var powerShellBareWord = regexp.MustCompile(`^(-{1,2}[A-Za-z][\w-]*|[A-Za-z_/][\w./-]*)$`)

func (p powerShell) join(words []string) string {
	command := joinWords(words, powerShellBareWord, p.quote)
	if strings.HasPrefix(command, "'") { // alone, that would be a string
		return "& " + command
	}
	return command
}

// script returns the hook. With keepsJournal, a shell that has one already goes on with the journal that it has.
func (p powerShell) script(h Hook, keepsJournal bool) string {
	environment := h.environment(envSyntax{
		quote: p.quote,
		preferVirtualenv: `if ($env:VIRTUAL_ENV -eq %[1]s -and $env:PATH.Split([IO.Path]::PathSeparator)[0] -ne %[2]s) ` +
			`{ $env:PATH = %[2]s + [IO.Path]::PathSeparator + $env:PATH }`,
		export: func(name, expression string) string {
			return fmt.Sprintf("[Environment]::SetEnvironmentVariable(%s, %s)", p.quote(name), expression)
		},
		valueOf: "$env:%s",
		useOnce: "if ($env:%[1]s) { %[2]s; [Environment]::SetEnvironmentVariable('%[1]s', [NullString]::Value) }",
	})
	// As a constant, the hook's state outlasts Remove-Variable *.
	const create = "if (-not (Test-Path Variable:global:__pilot)) {\n" +
		"New-Variable __pilot @{} -Scope Global -Option Constant -WhatIf:$false -Confirm:$false\n%s}\n%s"
	assigned := assignments("$__pilot.%s = %s\n", p.quoteInASCII, h.place())
	place := fmt.Sprintf(cmdlets.Replace(create), "", assigned)
	if keepsJournal {
		place = fmt.Sprintf(cmdlets.Replace(create), assigned, "")
	}
	constants := assignments("$__pilot.%s = %s\n", p.quote, []variable{{"edition", Edition}, {"line_end", RequestLineEnd}})
	return place + constants + environment + withOwnNames(script("hooks/powershell.ps1"))
}

// cmdlets gives each cmdlet that termpilot calls the name of its module, by which it passes by any alias or function.
var cmdlets = func() *strings.Replacer {
	var pairs []string
	for module, names := range map[string]string{
		"Microsoft.PowerShell.Core":       "Get-History Get-Module",
		"Microsoft.PowerShell.Management": "Get-Location Set-Location Test-Path",
		"Microsoft.PowerShell.Utility":    "Add-Member Get-Alias Invoke-Expression New-Variable Set-Alias Write-Error",
		"PSReadLine":                      "Get-PSReadLineKeyHandler Get-PSReadLineOption Set-PSReadLineKeyHandler",
	} {
		for name := range strings.FieldsSeq(names) {
			pairs = append(pairs, name, module+`\`+name)
		}
	}
	return strings.NewReplacer(pairs...)
}()

// powerShellVariable matches a variable whose name starts in lower case, as those of the hook's own do.
var powerShellVariable = regexp.MustCompile(`[$@][a-z]\w*`)

// withOwnNames returns the hook's code with a prefix on each of its variables, and with its cmdlets' modules named.
func withOwnNames(code string) string {
	return powerShellVariable.ReplaceAllStringFunc(cmdlets.Replace(code), func(name string) string {
		if slices.Contains([]string{"$null", "$true", "$false", "$args", "$global", "$function"}, name) {
			return name
		}
		return name[:1] + "__pilot_" + name[1:]
	})
}

// load returns the command that runs the file at path. It is read as text, to which no execution policy applies.
func (p powerShell) load(path string) string {
	return ". ([scriptblock]::Create([IO.File]::ReadAllText(" + p.quote(path) + ")))"
}

func (p powerShell) initScript(h Hook, pids []int) string {
	return fmt.Sprintf(cmdlets.Replace("if ($PID -in @(%s) -and (Get-Module PSReadLine)) {\n%s}\n"), list(pids, ", "), p.script(h, true))
}

func (p powerShell) start(h Hook, _ string, o Options, _ []string) Start {
	args := []string{"-NoExit", "-Command", p.load(filepath.Join(h.Dir, HookFile))}
	if o.Login {
		args = slices.Insert(args, 0, "-Login") // it counts only in first place
	}
	return Start{Args: args, Files: map[string]string{HookFile: p.script(h, false)}}
}

// setupLine is a loop, whose head is a syntax error among another command's arguments.
func (p powerShell) setupLine(_ Shell, path string) string {
	return fmt.Sprintf(" foreach ($null in '%s') { %s }", SetupLabel, p.load(path))
}

func (p powerShell) setupScript(h Hook, pid int, dir, answer string) string {
	say := func(word string) string {
		return fmt.Sprintf("[IO.File]::AppendAllText(%s, '%s')\n", p.quote(answer), word)
	}
	script := p.script(h, false) + say(loadedWord)
	if dir != "" {
		const changeDir = "Set-Location -LiteralPath %s -ErrorAction Ignore\nif (-not $?) { %s}\n"
		script += fmt.Sprintf(cmdlets.Replace(changeDir), p.quote(dir), say(stuckWord))
	}
	return fmt.Sprintf("if ($PID -eq %d) {\n%s}\n", pid, script)
}

// loaded leaves it to the hook to deal with a command that is unfinished, since only PowerShell can parse it.
func (p powerShell) loaded(_ Shell, command string, how Isolation) string {
	switch how {
	case NotIsolated:
		return command
	case Subshell:
		return "& (termpilot_isolate -Restore " + p.quote(command) + ")"
	}
	return "& (termpilot_isolate " + p.quote(command) + ")"
}

// submit types plain keys, since PSReadLine knows no bracketed paste.
func (powerShell) submit(_ Shell, line string) []string { return typeAndEnter(line) }

// powerShellText matches a string or a comment.
var powerShellText = regexp.MustCompile("(?s)@'\n.*?\n'@|@\"\n.*?\n\"@|'[^']*'|\"(`.|[^\"`])*\"|<#.*?#>|" + comment)

func (powerShell) calls(command string) ([]call, bool) {
	return splitCalls(strings.ToLower(command), powerShellText) // it ignores case
}

// powerShellErrorSetting matches the start of a statement that changes how errors are handled.
var powerShellErrorSetting = regexp.MustCompile(`^(set-strictmode|\$(erroractionpreference|psnativecommanduseerroractionpreference) ?=)`)

func (powerShell) isolationFor(calls []call) Isolation {
	if slices.ContainsFunc(calls, func(c call) bool { return c.exits() || powerShellErrorSetting.MatchString(strings.Join(c, " ")) }) {
		return KeepDirAndEnv
	}
	return NotIsolated
}

func (powerShell) whatLasts(_ string, how Isolation) string {
	if how == Subshell {
		return "Nothing can keep its exec from replacing the shell."
	}
	return "It ran as a script, so its final directory and environment variables last; its functions and other variables do not."
}
