package procs

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"

	"termpilot/internal/state/account"
)

// A Job is the Windows job object that holds all the processes of one terminal. It is named for the terminal's
// first process, by which any termpilot process can find it.
//
// In the process table, that process's id stands for the tty, and for the group that has its foreground. All its
// descendants are in that group, as they are under PowerShell on Unix. An orphan leads a group in the background.
type Job windows.Handle

func jobName(first Process) *uint16 {
	return windows.StringToUTF16Ptr(fmt.Sprintf(`Global\termpilot-%d-%d`, first.PID, first.Started))
}

// NewJob puts a process that has not begun to run into a new job. If the caller's process ends, so does all that is in the job.
// No program may leave the job: where that is allowed, the shell of Git for Windows starts every program outside it.
func NewJob(first windows.Handle, pid int) (Job, error) {
	var created, unused windows.Filetime
	private, err := account.ForObject()
	if err = errors.Join(err, windows.GetProcessTimes(first, &created, &unused, &unused, &unused)); err != nil {
		return 0, err
	}
	job, err := windows.CreateJobObject(private, jobName(Process{PID: pid, Started: created.Nanoseconds()}))
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	withAddress(&limits, func(address uintptr, size uint32) {
		_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, address, size)
	})
	if err == nil && !account.Owns(job) {
		err = errors.New("another user has taken the name of its job")
	}
	if err == nil {
		err = windows.AssignProcessToJobObject(job, first)
	}
	if err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return Job(job), nil
}

// withAddress keeps a value in its place during a call that takes its address as a number. On a stack, Go might move it.
func withAddress[T any](value *T, call func(address uintptr, size uint32)) {
	var pinned runtime.Pinner
	pinned.Pin(value)
	defer pinned.Unpin()
	call(uintptr(unsafe.Pointer(value)), uint32(unsafe.Sizeof(*value)))
}

// Kill ends all the processes in the job.
func (j Job) Kill() error { return windows.TerminateJobObject(windows.Handle(j), killedCode) }

// Close ends all the processes in the job, and releases its handle.
func (j Job) Close() error { return errors.Join(j.Kill(), windows.CloseHandle(windows.Handle(j))) }

var openJobObject = windows.NewLazySystemDLL("kernel32.dll").NewProc("OpenJobObjectW")

// jobMembers returns the ids of the processes in the job that is named for first, if there is one.
func jobMembers(first Process) map[int]bool {
	const queryAccess, mostMembers = 0x0004, 4096
	opened, _, _ := openJobObject.Call(queryAccess|windows.READ_CONTROL, 0, uintptr(unsafe.Pointer(jobName(first))))
	if opened == 0 {
		return nil
	}
	job := windows.Handle(opened)
	defer func() { _ = windows.CloseHandle(job) }() // it was only read
	if !account.Owns(job) {
		return nil
	}
	var list struct {
		assigned, listed uint32
		pids             [mostMembers]uintptr
	}
	withAddress(&list, func(address uintptr, size uint32) { // if there are too many, the query fails but still gives the first
		_ = windows.QueryInformationJobObject(job, windows.JobObjectBasicProcessIdList, address, size, nil)
	})
	members := map[int]bool{}
	for _, pid := range list.pids[:min(list.listed, mostMembers)] {
		members[int(pid)] = true
	}
	return members
}

// placeInTerminal gives the members of a job their tty and their groups.
func placeInTerminal(first Process, members map[int]bool, byID map[int]*Process) {
	for pid := range members {
		p := byID[pid]
		if p == nil {
			continue // it has started since the list was made
		}
		top := p
		for depth := 0; depth < maxDepth && members[top.Parent] && byID[top.Parent] != nil; depth++ {
			top = byID[top.Parent]
		}
		p.TTY, p.Foreground, p.Group, p.Leader = uint64(first.PID), first.PID, top.PID, pid == first.PID
	}
}
