package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"termpilot/internal/backend/host"
	"termpilot/internal/cli/doctor"
	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
)

func (a *term) hostStatus() (status host.Status) {
	rig.Must(a, json.Unmarshal([]byte(a.Exec(a.Binary, "--json", "host", "status")), &status))
	return status
}

// checks returns what doctor says of the pty backend, by step.
func (a *term) checks() map[string]doctor.Check {
	var report doctor.Report
	printed, _, _ := a.CLI("--json", "doctor")
	rig.Must(a, json.Unmarshal([]byte(printed), &report))
	checks := map[string]doctor.Check{}
	for _, c := range report.Checks {
		if c.Outcome == doctor.Failed {
			a.Errorf("doctor says %s", c)
		}
		if c.Subject == "pty" {
			checks[c.Step] = c
		}
	}
	return checks
}

// newTermInJob is newTerm for a client that keeps its server in a job, with more limits. quit ends all that is in that job.
func newTermInJob(t *testing.T, more uint32) (a *term, quit func()) {
	a = newUnstartedTerm(t)
	job, err := windows.CreateJobObject(nil, nil)
	rig.Must(t, err)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | more
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	rig.Must(t, err)

	a.Client = a.Serve()
	rig.Must(t, a.Cmd.Process.WithHandle(func(server uintptr) { rig.Must(t, windows.AssignProcessToJobObject(job, windows.Handle(server))) }))
	a.open()
	return a, func() {
		rig.Must(t, windows.CloseHandle(job))
		a.Close()
	}
}

func isInJob() bool {
	var answer int32
	_, _, _ = kernel.NewProc("IsProcessInJob").Call(uintptr(windows.CurrentProcess()), 0, uintptr(unsafe.Pointer(&answer)))
	return answer != 0
}

func TestHostOutlivesItsServer(t *testing.T) {
	a, quit := newTermInJob(t, windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK)
	a.begin("'begun'; while (-not (Test-Path go)) { Start-Sleep -Milliseconds 20 }; cmd /c exit 9", "^begun$")
	quit()
	a.Client = a.Serve()
	a.Write("go", "")
	a.gives(call[control.Progress](a, "wait_for", args{}), "begun", 9)

	checks := a.checks()
	if checks["interrupt"].Outcome != doctor.Passed || checks["program"].Outcome != doctor.Passed {
		t.Errorf("doctor says %v", checks)
	}
	if checks["host"].Outcome != doctor.Passed && !isInJob() { // a build machine may keep all that it runs in a job of its own
		t.Errorf("doctor says %s", checks["host"])
	}
	// Windows 10 and Wine break a long line, and later Windows does not.
	isBroken := strings.Contains(a.run("'-' * 2500").Output, "\n")
	if want := map[bool]doctor.Outcome{true: doctor.Warned, false: doctor.Passed}[isBroken]; checks["wrap"].Outcome != want {
		t.Errorf("doctor says %s; want %s", checks["wrap"], want)
	}

	program := a.beginProgram("deaf")
	running, err := os.FindProcess(a.hostStatus().PID)
	rig.Must(t, err)
	rig.Must(t, running.Kill())
	a.awaitEnd(program)
	a.open() // on a new host
}

func TestDoctorTellsOfAHostThatCannotLeaveItsClient(t *testing.T) {
	a, quit := newTermInJob(t, 0)
	if c := a.checks()["host"]; c.Outcome != doctor.Warned || !strings.Contains(c.Detail, "may end with the program") {
		t.Errorf("doctor says %s", c)
	}
	running, _ := procs.Native{}.Process(a.hostStatus().PID)
	quit()
	a.awaitEnd(running)
}
