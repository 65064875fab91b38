package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestOutputAndExitCodes(t *testing.T) {
	a := newTerm(t)
	a.runs("'hello'", "hello", 0)
	a.runs("cmd /c exit 7", "", 7)
	a.runs("'the code of the last program is stale'", "the code of the last program is stale", 0)
	a.runs("cmd /c exit -1073741510", "", -1073741510)
	a.runs("$kept = 'é日本'\n'two lines'", "two lines", 0)
	a.runs("Write-Host -NoNewline $kept", "é日本", 0)
	a.runs("$env:PATHEXT -match '.EXE'", "True", 0) // the server was not given that
	if p := a.run("Get-Item nothing"); codeOf(p.ExitCode) != 1 || !strings.Contains(p.Output, "Cannot find path") {
		t.Errorf("a failed cmdlet gave %+v", p)
	}

	var numbers []string
	for n := 1; n <= 180; n++ { // several screens
		numbers = append(numbers, fmt.Sprint(n))
	}
	a.runs("1..180", strings.Join(numbers, "\n"), 0)

	dir := filepath.Dir(a.Write("it's here/file", ""))
	if p := a.run(`cd "it's here"`); p.Cwd != dir || a.listed().Cwd != dir {
		t.Errorf("after cd, the result says %q and the list %q; want %q", p.Cwd, a.listed().Cwd, dir)
	}
	a.gives(call[control.Progress](a, "run_command", args{"command": "exit 3", "isolate": true}), "", 3)
	contains(t, a.Call("list_commands", args{"terminal": a.id}).Text(), "exit 7", "cmd /c exit 7")
	if screen := a.screen(); strings.Contains(screen, "[termpilot") {
		t.Errorf("a read shows markers:\n%s", screen)
	}

	if p := a.run("exit 42"); p.Status != control.Exited || codeOf(p.ExitCode) != 42 {
		t.Errorf("exit gave %+v", p)
	}
}

func TestWaitingAndInput(t *testing.T) {
	a := newTerm(t)
	a.begin("'begun'; while (-not (Test-Path go)) { Start-Sleep -Milliseconds 20 }; 'ended'; cmd /c exit 5", "^begun$")
	if got := a.listed(); got.State != terminal.Running {
		t.Errorf("a loop of cmdlets is listed as %+v", got)
	}
	contains(t, a.Refused("run_command", args{"terminal": a.id, "command": "'wrong'"}), "busy", "nothing was typed")
	a.Write("go", "")
	a.gives(call[control.Progress](a, "wait_for", args{}), "begun\nended", 5)
	if got := a.listed(); got.State != terminal.Idle {
		t.Errorf("a prompt is listed as %+v", got)
	}

	contains(t, a.run(`"hello " + (Read-Host Name)`).Note, "reads as a question")
	if p := call[control.Progress](a, "send_input", args{"text": "Ada", "enter": true}); codeOf(p.ExitCode) != 0 || !strings.HasSuffix(p.Output, "hello Ada") {
		t.Errorf("the answer gave %+v", p)
	}

	a.Call("send_input", args{"terminal": a.id, "text": "'half a line"})
	contains(t, a.Refused("run_command", args{"terminal": a.id, "command": "'wrong'"}), "half")
	if p := call[control.Progress](a, "send_input", args{"text": "'; Read-Host -AsSecureString Password", "enter": true}); p.Status != control.Password {
		t.Errorf("a question for a secret gave %+v", p)
	}
}

func TestStopping(t *testing.T) {
	a := newTerm(t)
	stop := func(force bool, seconds float64) control.Stopped {
		return call[control.Stopped](a, "stop_process", args{"force": force, "wait_seconds": seconds})
	}
	a.begin("'begun'; Start-Sleep 600", "^begun$")
	if s := stop(false, rig.Patience.Seconds()); !s.Stopped || s.Method != "ctrl-c" {
		t.Fatalf("stopping a cmdlet gave %+v", s)
	}
	a.gives(call[control.Progress](a, "wait_for", args{}), "begun", 130)

	program := a.beginProgram("plain")
	contains(t, a.listed().Job, "plain")
	if s := stop(false, rig.Patience.Seconds()); !s.Stopped || s.Method != "ctrl-c" {
		t.Fatalf("stopping a program gave %+v", s)
	}
	a.awaitEnd(program)

	program = a.beginProgram("deaf")
	if s := stop(false, 0.5); s.Stopped || len(s.Remaining) != 1 || s.Remaining[0].PID != program.PID {
		t.Fatalf("stopping a program that ignores Ctrl-C gave %+v", s)
	}
	if s := stop(true, 0.5); !s.Stopped || s.Method != "sigkill" || s.Note != "" {
		t.Fatalf("force gave %+v", s)
	}
	a.awaitEnd(program)
	a.runs("'the shell is kept'", "the shell is kept", 0)
}

func TestClosing(t *testing.T) {
	a := newTerm(t)
	shell := a.processIn(a.run(`"process $PID."`).Output)
	background := a.processIn(a.run(`"process $([Diagnostics.Process]::Start($env:` + programVariable + `, 'detached').Id)."`).Output)
	a.runs("'a background job leaves it idle'", "a background job leaves it idle", 0)
	contains(t, a.Refused("close_terminal", args{"terminal": a.id}), "background job", "detached")

	a.runs("& $env:"+programVariable+" leave", "refused: true", 0)
	foreground := a.beginProgram("plain")
	contains(t, a.Refused("close_terminal", args{"terminal": a.id}), "is running", "plain")
	call[args](a, "close_terminal", args{"force": true})
	a.awaitEnd(shell)
	a.awaitEnd(foreground)
	a.awaitEnd(background)

	if p := rig.Do[control.Progress](a.Client, "run_command", args{"command": "'scratch'", "wait_seconds": rig.Patience.Seconds()}); p.Output != "scratch" || !p.Closed {
		t.Errorf("a command with no terminal gave %+v", p)
	}
	if left, _ := filepath.Glob(filepath.Join(a.State, "[jt]*", "*")); len(left) > 0 {
		t.Errorf("closed terminals have left %q", left)
	}
}

func TestGuards(t *testing.T) {
	a := newTerm(t)
	own := "& '" + a.Binary + "' "
	contains(t, strings.ReplaceAll(a.run(own+"close --force "+a.id).Output, "\n", ""), "the terminal that this agent runs in")

	secret := filepath.Dir(a.Write("secret/deep/file", ""))
	a.Configure(fmt.Sprintf("hide = ['%s']", strings.ToUpper(filepath.Dir(secret))))
	a.runs("'still seen'", "still seen", 0)
	contains(t, a.Refused("run_command", args{"terminal": a.id, "command": `cd secret\deep; 'classified'`}), "no such terminal")
	if got := a.listed(); got.ID != "" {
		t.Errorf("a hidden terminal is listed: %+v", got)
	}

	a.Exec(a.Binary, "access", "read")
	contains(t, a.Refused("open_terminal", args{}), "read")
	contains(t, a.Exec(a.Binary, "log"), "still seen", "refused")
}

func TestOtherBackendsAndShellsAreRefused(t *testing.T) {
	a := newTerm(t)
	for _, backend := range []string{"iterm", "tmux", "vscode", "shell"} {
		contains(t, a.Refused("open_terminal", args{"backend": backend}), "the "+backend+" backend is not available on Windows")
	}
	contains(t, a.Refused("open_terminal", args{"shell": "cmd.exe"}), "cmd is not available as a shell")
	for _, command := range []string{"shell", "init bash", "--tools terminally", "install vscode-extension"} {
		if _, complaint, status := a.CLI(strings.Fields(command)...); status == 0 || !strings.Contains(complaint, "is not available") {
			t.Errorf("%s gave %d, %q", command, status, complaint)
		}
	}

	a.begin("cmd /k echo nested", "^nested$")
	contains(t, a.Refused("run_command", args{"terminal": a.id, "command": "dir", "assume_shell": true}), "cmd is not available as a shell", "nothing was typed")
}

func TestElectronTerminalTools(t *testing.T) {
	client := newUnstartedTerm(t).Serve("--tools", "electron-terminal")
	started := client.Call("terminal_start", args{"command": "$kept = 'state'"})
	session := args{"sessionId": started.SessionID}
	rig.Eventually(t, func() string { // that tool waits for only ten seconds
		return rig.Unless(client.Call("terminal_get_output", session).Content[0].ExitCode != nil, "the first command has not ended")
	})
	contains(t, client.Call("terminal_execute", args{"sessionId": started.SessionID, "command": "$kept; cmd /c exit 2"}).Text(), "state\n", "exit code 2")
	contains(t, client.Call("terminal_stop", session).Text(), "Stopped session")
}

func TestNestedShellSharesTheRecord(t *testing.T) {
	a := newUnstartedTerm(t)
	a.Set("TERMPILOT_HOME", filepath.Join(a.Root, "José's 日本"))
	a.Client = a.Serve()
	a.open()
	profile := a.Write("init.ps1", "& '"+a.Binary+"' init pwsh | Out-String | Invoke-Expression")
	if p := a.run("pwsh -NoExit -File " + profile); p.Status != control.Waiting || !strings.Contains(p.Note, "nested shell") {
		t.Fatalf("starting a shell gave %+v", p)
	}
	rig.Eventually(t, func() string { return rig.Unless(a.listed().State == terminal.Idle, "it is listed as %+v", a.listed()) })
	a.runs("'inside'; cmd /c exit 6", "inside", 6)
}

func TestAttaching(t *testing.T) {
	a := newTerm(t)
	shown := a.id
	a.open()
	attach := "& '" + a.Binary + "' attach "
	contains(t, a.run(attach+shown[:len(shown)-1]).Output, "only a whole id")

	a.begin(attach+shown, "^PS .*>")
	if got := a.listed(); len(got.Shows) != 1 || got.Shows[0] != shown {
		t.Errorf("it is listed as %+v", got)
	}
	call[control.Progress](a, "send_input", args{"text": "6 * 7", "enter": true, "wait_seconds": 0})
	rig.Eventually(t, func() string {
		text := rig.Do[control.Reading](a.Client, "read_terminal", args{"terminal": shown}).Text
		return rig.Unless(strings.Contains(text, "\n42\n"), "the attached terminal has not run the line:\n%s", text)
	})
	call[control.Progress](a, "send_input", args{"keys": []string{"C-]"}, "wait_seconds": 0})
	rig.Eventually(t, func() string { return rig.Unless(a.listed().State == terminal.Idle, "it is still attached") })
}
