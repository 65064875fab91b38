//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// PowerShell and nushell, whose syntax is nothing like sh's.

var otherDialects = []string{"pwsh", "nu"}

// pick returns the text that is for the desk's shell.
func (d *desk) pick(powerShell, nushell string) string {
	if d.shell == "pwsh" {
		return powerShell
	}
	return nushell
}

func (t *term) fails(command string, code int, output ...string) {
	t.Helper()
	p := t.is(t.run(command), control.Done)
	equal(t.T, "the exit code of "+command, exitCode(p), code)
	contains(t.T, p.Output, output...)
}

func TestOtherDialectsRunCommands(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	t.Parallel()
	for _, kind := range []string{"pty", "tmux", fakeAPI, "iterm"} {
		for _, shell := range otherDialects {
			runCase(t, kind, shell, func(t *testing.T) {
				d := newDesk(t, kind, shell)
				a := d.theirs()
				a.runs("sh -c 'echo out; echo err >&2; exit 7'", "out\nerr", 7)
				a.runs(d.pick("$LASTEXITCODE", "$env.LAST_EXIT_CODE"), "7", 0)
				a.runs(d.pick("$n = 20\n$env:WORD = 'é好'\nfunction twice($x) {\n  $x * 2\n}", "let n = 20\n$env.WORD = 'é好'\ndef twice [x] {\n  $x * 2\n}"), "", 0)
				a.runs(`twice $n`, "40", 0)
				a.runs(`sh -c 'printf "%s\\\\n" $WORD'`, `é好\n`, 0)
				a.fails(d.pick("Get-Item nope", "ls nope"), 1, "nope")
				a.fails("if (1) {", 1)
				p := a.run("cd /usr; sh -c 'exit 6'") // nushell's rc file runs a program at each change of directory
				a.gives(p, "", 6)
				equal(d.T, "the result's cwd", p.Cwd, "/usr")
				equal(d.T, "the terminal's cwd", a.describe().Cwd, "/usr")
				lacks(d.T, a.screen(), "set-up", "__pilot")
			})
		}
	}
}

// Both shells ask the terminal where its cursor is, so the window must be a real one.
func TestOtherDialectsAsLoginShellsInAWrapper(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	inEach(t, "tmux", otherDialects, func(d *desk) {
		d.Tmux("new-session", "-d", d.Binary, "shell", findShell(d.T, d.shell), "-l")
		a := &term{desk: d}
		rig.Eventually(d.T, func() string {
			for _, listed := range d.list() {
				if listed.Backend == "shell" {
					a.id = listed.ID
				}
			}
			return rig.Unless(a.id != "", "the wrapper is not listed")
		})
		a.shows("\n$")
		a.runsSoon("sh -c 'echo out; exit 7'", "out", 7)
		a.runs(d.pick("[Environment]::CommandLine -match '-NoExit'", "$nu.is-login"), d.pick("True", "true"), 0)
	})
}

func TestPowerShellsExitCodes(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "pty", "pwsh")
	d.addToRC("Set-StrictMode -Version Latest")
	d.Write("seven.ps1", "Write-Error no; exit 7")
	a := d.theirs()
	a.runs("$Error.Count", "0", 0)
	a.is(a.run("$Host.EnterNestedPrompt()"), control.Unknown)
	a.refuses("echo no", "not at its main prompt")
	a.is(a.send(args{"text": "exit", "enter": true}), control.Done)
	for _, c := range []struct {
		command string
		code    int
	}{
		{"sh -c 'exit 7'", 7}, {"sh -c 'exit 7'", 7}, {"# nothing", 0}, {"Get-Item nope", 1}, {"if ($false) { ls }", 0}, {"nope", 1},
		{"Get-Item nope -ErrorAction Ignore", 1}, {"throw 'no'", 1}, {"1 +* 2", 1}, {"Get-Date", 0},
		{"Get-Item nope; sh -c 'exit 5'", 5}, {"sh -c 'exit 5'\nGet-Item nope", 1}, {"sh -c 'exit 5'; Get-Date", 0},
		{"sh -c 'exit 5'; Write-Error no", 1}, {"sh -c 'exit 5'; Get-Item nope -ErrorAction Ignore", 1}, {"Get-Item nope | sh -c 'exit 7'", 7},
		{"$out = sh -c 'exit 5'", 5}, {"sh -c 'exit 4' && Get-Date", 4}, {"Remove-Variable * -ErrorAction Ignore; Get-Date", 0},
		{"./seven.ps1", 7}, {"./seven.ps1", 7}, {"'exit -3000' >a.ps1; ./a.ps1", -3000},
		{"function prompt { sh -c 'exit 9'; '$ ' }; Get-Item nope", 1}, {"Get-Item nope", 1}, {"Clear-History", 0},
	} {
		a.fails(c.command, c.code)
	}
	// Nothing shows which of the two failed last.
	a.is(a.run("foreach ($i in 1, 2) { if ($i -eq 1) { sh -c 'exit 5' } else { Get-Item nope } }"), control.Unknown)
	a.runs("$?", "False", 0)

	for command, code := range map[string]int{
		"if (1) { exit 3": 1, "echo one `": 1, "Get-Item nope; exit 0": 0, "Get-Item nope": 1, "throw 'no'": 1,
		"Get-Item nope; sh -c 'exit 5'": 5, "end { Get-Date }": 0, "return": 0, "sh -c 'exit 3'; return": -1,
	} {
		equal(t, "isolated, the exit code of "+command, exitCode(a.run(command, args{"isolate": true})), code)
	}
	_, _, status := d.CLI("run", "--in", a.id, "--isolate", "exit 256")
	equal(t, "termpilot's own status", status, 255)
}

func TestOtherDialectsAreStopped(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	withBytes(t, otherDialects, func(d *desk) {
		a := d.theirs()
		a.is(a.run(d.pick("'be' + 'gun'; while ($true) {}", "print ('be' + 'gun'); sleep 10min"), args{"until": "begun"}), control.Matched)
		a.refuses("echo no", "busy")
		equal(d.T, "method", a.stop().Method, "ctrl-c")
		equal(d.T, "a builtin's code", fmt.Sprint(exitCode(a.wait())), d.pick("130", "1"))

		a.start("/bin/sleep 600")
		a.awaitJob("/bin/sleep 600")
		equal(d.T, "method", a.stop().Method, "ctrl-c")
		equal(d.T, "a program's code", exitCode(a.wait()), 130)

		a.is(a.run(`sh -c 'trap "" INT; sleep 600' | sh -c 'trap "" INT; echo deaf; sleep 600'`, args{"until": "deaf"}), control.Matched)
		if stopped := a.stop(args{"force": true, "wait_seconds": 0.3}); !stopped.Stopped || stopped.Method != "sigterm" {
			d.Fatalf("a forced stop gave %+v:\n%s", stopped, a.screen())
		}
		a.is(a.wait(), control.Done)

		if d.shell == "nu" { // PowerShell suspends nothing
			a.start("^sleep 600")
			equal(d.T, "a suspended program's code", exitCode(a.send(args{"keys": []string{"ctrl+z"}})), 128+int(syscall.SIGTSTP))
			a.runs("job list | each { job kill $in.id } | ignore", "", 0)
		}

		a.is(a.run(d.pick("Read-Host name", "input 'name: '")), control.Waiting)
		contains(d.T, a.is(a.send(args{"text": "Ada", "enter": true}), control.Done).Output, "Ada")
		equal(d.T, "status", a.run("exit 3").Status, control.Exited)
	})
}

// A Ctrl-C that ends a program can reach PowerShell so late that it stops the prompt function, where the hook reports the end.
// An alias for each step of that report makes it happen there.
func TestPowerShellsHookOutlivesALateCtrlC(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	const interrupter = `function interrupt {
	Remove-Alias -Scope Global $MyInvocation.InvocationName -ErrorAction Ignore
	$null = [Diagnostics.Process]::Start('/bin/sh', [string[]]('-c', "kill -INT $PID"))
	Start-Sleep 600
}`
	withBytes(t, []string{"pwsh"}, func(d *desk) {
		d.addToRC(interrupter)
		a := d.theirs()
		steps := []string{
			"__pilot_is_nested", `Microsoft.PowerShell.Core\Get-History`, `Microsoft.PowerShell.Management\Set-Location`,
			"__pilot_write", "__pilot_mark", `Microsoft.PowerShell.Management\Test-Path`,
		}
		for _, step := range steps {
			p := a.run("cd /usr; Set-Alias -Scope Global "+step+" interrupt; sh -c 'echo out; exit 7'", args{"isolate": true})
			a.gives(p, "out", 7)
			equal(d.T, "cwd after Ctrl-C in "+step, p.Cwd, d.Home)
		}
		a.runs("$Error.Count", "0", 0)
		equal(d.T, "prompts that were stopped", strings.Count(a.screen(), "PS>"), len(steps))
		equal(d.T, "commands on record", len(a.commands().Commands), len(steps)+1)

		// Stopped before its first statement, the hook has not seen $?.
		p := a.is(a.run("function early { Set-Alias -Scope Global prompt __pilot_prompt; interrupt }; Set-Alias prompt early; echo out"), control.Unknown)
		equal(d.T, "output", p.Output, "out")
		a.runs("echo still", "still", 0)

		a.is(a.run("Remove-Alias prompt"), control.Unknown)
		equal(d.T, "PS> prompts, of which removing the hook's alias must add none", strings.Count(a.screen(), "PS>"), len(steps)+1)
	})
}

func TestPowerShellsBackgroundProgramIsNotItsJob(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "pty", "pwsh")
	a := d.theirs()
	a.runs("$server = Start-Process -PassThru /bin/sleep 600; Start-Sleep -Milliseconds 20", "", 0)
	equal(t, "state", a.describe().State, terminal.Idle)
	contains(t, d.Refused("close_terminal", a.with()), "background job")
	a.start("/bin/sleep 500")
	a.awaitJob("/bin/sleep 500")
}

func TestOtherDialectsKeepThePersonsLine(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	withBytes(t, otherDialects, func(d *desk) {
		a := d.theirs()
		for range 2 { // in tmux, the first time is without the hook
			a.press("echo mi")
			a.shows("$ echo mi")
			a.refuses("echo ours", "half-typed")
			a.press("ne\r")
			a.shows("$ echo mine\nmine\n")
			a.runsSoon("clear", "", 0)
		}
		a.press("if (1) {\r")
		a.shows(d.pick("\n>>", "\n:::"))
		a.refuses("echo ours", "half-typed")
		a.press("\x03")
		a.runsSoon("echo ours", "ours", 0)
		a.gives(a.send(args{"text": "echo sent", "enter": true}), "sent", 0)
	})
}

func TestOtherDialectsRecordCommands(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	withBytes(t, otherDialects, func(d *desk) {
		a := d.theirsWithRecord("sh -c 'echo one; exit 3'")
		if output := a.read(args{"command": a.commands().Commands[2].ID}).Text; output != "one" && (d.backend == "pty" || !strings.HasPrefix(output, "one\n")) {
			d.Errorf("the person's output is %q", output) // in tmux it has no marks, and may end with some of the prompt
		}

		a.enters("echo last")
		history := d.Read(d.pick(".local/share/powershell/PSReadLine/ConsoleHost_history.txt", ".config/nushell/history.txt"))
		contains(d.T, history, "echo first", "echo last")
		lacks(d.T, history, "ours", "termpilot", "__pilot")
	})
}

func TestOtherDialectsShortenTheRecord(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	inEach(t, "tmux", otherDialects, func(d *desk) {
		a := d.theirs()
		for i := range 205 {
			a.runs(fmt.Sprint("echo ", i), fmt.Sprint(i), 0)
		}
		lacks(d.T, d.Read(d.journalFile()), "echo 90\n")
		equal(d.T, "commands on record", len(a.commands().Commands), 100)
		file, err := os.Stat(d.journalFile())
		rig.Must(d.T, err)
		equal(d.T, "the journal's mode", file.Mode().Perm(), 0o600)
	})
}

func TestOtherDialectsAreIsolated(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	inEach(t, "tmux", otherDialects, func(d *desk) {
		a := d.theirs()
		p := a.run(d.pick("cd /usr; echo 'it''s'; exit 4; echo no", `cd /usr; print "it's"; exit 4; print no`))
		a.gives(p, "it's", 4)
		contains(d.T, p.Note, "isolated")
		equal(d.T, "cwd", p.Cwd, d.pick("/usr", d.Home))

		a.gives(a.run(d.pick("cd /; $env:A = 1; sh -c 'exit 5'", "cd /; $env.A = '1'; sh -c 'exit 5'"), args{"isolate": true}), "", 5)
		a.runs(`sh -c 'echo $PWD ${A-unset}'`, p.Cwd+" unset", 0)
	})
}

func TestOtherDialectsInUnusualStates(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	inEach(t, "pty", otherDialects, func(d *desk) {
		dir := filepath.Dir(d.Write("it's $a/file", ""))
		a := d.open(args{"cwd": dir, "env": args{"ODD": `'"$(x)\`}})
		a.runs(`sh -c 'printf %s "$ODD"'`, `'"$(x)\`, 0)
		a.runs(strings.Repeat("# a line\n", 300)+"echo tall", "tall", 0)
		stdout, _, status := d.CLI("run", "--in", a.id, "--", "printf", "%s|", `it's "$(x)" \`, "0x10", "*")
		equal(d.T, "a program and its arguments", fmt.Sprint(stdout, status), `it's "$(x)" \|0x10|*|`+"\n0")

		rig.Must(d.T, os.RemoveAll(dir))
		equal(d.T, "after its directory was deleted", a.is(a.run("cd /"), control.Done).Cwd, "/")

		a.runs(d.pick("Set-PSReadLineOption -EditMode Vi", "$env.config.keybindings = []"), "", 0)
		p := a.run(d.pick("Import-Module -Force PSReadLine", "$env.config.hooks.pre_prompt = []") + "; sh -c 'exit 6'")
		equal(d.T, "after the hook was displaced", fmt.Sprint(p.Status, " ", exitCode(p)), d.pick("done 6", "unknown -1"))
		a.runs("echo still", "still", 0)

		a.is(a.run(findShell(d.T, d.shell)), control.Waiting)
		a.runs("echo nested", "nested", 0)
		a.run("exit 0")
		a.run("exec " + findShell(d.T, d.shell))
		a.runsSoon("echo replaced", "replaced", 0)
	})
}

// The person's hooks here keep nushell busy for a while after it has answered termpilot's key.
func TestNushellIsReadyAfterAnEndThatItsHookMissed(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	d := newDesk(t, "pty", "nu")
	d.addToRC(`$env.config.hooks.pre_execution ++= ['$env.LINE = (random uuid)']`)
	d.addToRC(`$env.config.hooks.env_change.LINE = [{|| sleep 200ms }]`)
	a := d.theirs()
	a.is(a.run("$env.config.hooks.pre_prompt = []"), control.Unknown)
	a.runs("echo still", "still", 0)
}

func TestPowerShellsPromptCanStillBeWrapped(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "tmux", "pwsh")
	d.addToRC("$WhatIfPreference = $true")
	a := d.theirs()
	a.runs("$old = (Get-Command prompt).ScriptBlock; function prompt { 'wrapped ' + (& $old) }", "", 0)
	a.shows("wrapped hook saw")
}

func TestPowerShellsKeyKeepsItsFunction(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoRace)
	t.Parallel()
	d := newDesk(t, "pty", "pwsh")
	d.addToRC("Set-PSReadLineKeyHandler Ctrl+@ BeginningOfLine")
	a := d.theirs()
	a.runs("echo ours", "ours", 0)
	a.enters("mine\x00echo ")
	a.shows("$ echo mine\nmine\n")

	a.runs("Set-PSReadLineKeyHandler Ctrl+@ { }", "", 0)
	a.refuses("echo ours", "bound to something else")
}
