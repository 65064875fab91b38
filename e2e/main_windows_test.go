// Package e2e drives the real binary against PowerShell on a real pseudoconsole. .ci/windows runs it under Wine.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
)

func TestMain(m *testing.M) {
	if os.Getenv(programVariable) != "" {
		actAsProgram()
	}
	_ = flag.Set("test.parallel", "2") // PowerShell is slow to start
	os.Exit(rig.Main(m))
}

var kernel = windows.NewLazySystemDLL("kernel32.dll")

// programVariable is set in the tests' terminals, where it makes the test binary a program to run.
const programVariable = "TERMPILOT_TEST_PROGRAM"

// actAsProgram prints its process id, and then sleeps. With the argument "deaf", Ctrl-C does not end it.
// With "detached" it leaves the console at once, so that only the terminal's job can end it.
// With "leave" it only says whether it was refused a child outside that job.
func actAsProgram() {
	switch os.Args[len(os.Args)-1] {
	case "deaf":
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	case "detached":
		_, _, _ = kernel.NewProc("FreeConsole").Call()
	case "leave":
		child := exec.Command("cmd", "/c", "exit")
		child.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_BREAKAWAY_FROM_JOB}
		fmt.Println("refused:", errors.Is(child.Run(), os.ErrPermission))
		os.Exit(0)
	}
	fmt.Printf("process %d.\n", os.Getpid())
	time.Sleep(10 * rig.Patience)
	os.Exit(0)
}

type args = rig.Args

// A term is a terminal, and the server that opened it.
type term struct {
	*testing.T
	*rig.Sandbox
	*rig.Client
	id string
}

// newTerm starts a server in a sandbox of its own, and opens a terminal. There, $env:TERMPILOT_TEST_PROGRAM names a program; see [actAsProgram].
func newTerm(t *testing.T) *term {
	a := newUnstartedTerm(t)
	a.Client = a.Serve()
	a.open()
	return a
}

// newUnstartedTerm returns a term that has only its sandbox so far.
func newUnstartedTerm(t *testing.T) *term {
	t.Parallel()
	rig.Need(t, "pwsh")
	return &term{T: t, Sandbox: rig.New(t)}
}

func (a *term) open() {
	a.Helper()
	self, err := os.Executable()
	rig.Must(a, err)
	// Wine takes escape sequences for text. In a narrower terminal it would find a coloured command too long for its row, and draw over it.
	opened := rig.Do[control.Terminal](a.Client, "open_terminal", args{"columns": terminal.MaxSide, "env": args{programVariable: self}})
	if a.id = opened.ID; opened.State != terminal.Idle {
		a.Fatalf("a new terminal is %+v:\n%s", opened, a.screen())
	}
}

// call calls a tool about the terminal, and gives it long enough.
func call[Out any](a *term, tool string, more args) Out {
	a.Helper()
	more["terminal"] = a.id
	if _, given := more["wait_seconds"]; !given && tool != "close_terminal" && tool != "read_terminal" && tool != "list_commands" {
		more["wait_seconds"] = rig.Patience.Seconds()
	}
	return rig.Do[Out](a.Client, tool, more)
}

func (a *term) screen() string { return call[control.Reading](a, "read_terminal", args{}).Text }

func (a *term) run(command string) control.Progress {
	a.Helper()
	return call[control.Progress](a, "run_command", args{"command": command})
}

func (a *term) runs(command, output string, exitCode int) {
	a.Helper()
	a.gives(a.run(command), output, exitCode)
}

func (a *term) gives(p control.Progress, output string, exitCode int) {
	a.Helper()
	if p.Status != control.Done || p.Output != output || p.ExitCode == nil || *p.ExitCode != exitCode {
		a.Fatalf("got %s, %.500q and code %v (%s); want %.500q and %d:\n%s", p.Status, p.Output, codeOf(p.ExitCode), p.Note, output, exitCode, a.screen())
	}
}

func codeOf(exitCode *int) any {
	if exitCode == nil {
		return nil
	}
	return *exitCode
}

// begin runs a command until it has printed a line that matches a pattern, and returns its output so far.
func (a *term) begin(command, pattern string) string {
	a.Helper()
	p := call[control.Progress](a, "run_command", args{"command": command, "until": pattern})
	if p.Status != control.Matched {
		a.Fatalf("%s gave %+v", command, p)
	}
	return p.Output
}

// beginProgram starts the test's program, and returns its process.
func (a *term) beginProgram(argument string) procs.Process {
	a.Helper()
	return a.processIn(a.begin("& $env:"+programVariable+" "+argument, `^process \d+\.$`))
}

// processIn returns the process whose id is in some output, as in "process 12."
func (a *term) processIn(output string) procs.Process {
	a.Helper()
	var pid int
	_, err := fmt.Sscanf(output, "process %d.", &pid)
	p, found := procs.Native{}.Process(pid)
	if err != nil || !found {
		a.Fatalf("%q names no process: %v", output, err)
	}
	return p
}

func (a *term) awaitEnd(p procs.Process) {
	a.Helper()
	rig.Eventually(a, func() string { return rig.Unless(procs.Take(procs.Native{}).Ended(p), "%+v is still there", p) })
}

// listed returns the terminal as it is listed, or the zero value.
func (a *term) listed() control.Terminal {
	for _, t := range rig.Do[control.Listing](a.Client, "list_terminals", args{}).Terminals {
		if t.ID == a.id {
			return t
		}
	}
	return control.Terminal{}
}

func contains(t rig.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q lacks %q", text, part)
		}
	}
}
