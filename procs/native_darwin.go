package procs

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"

	"termpilot/internal/detect"
)

// On macOS without cgo, gopsutil v3 tells a process's id, parent, start and owner. It starts ps or lsof for
// the arguments, the state and the CPU time, and has no tty, process group, foreground group, flags or working
// directory at all. Most of those are in one kernel record, which gopsutil reads but keeps private. The id, the
// parent and the start are taken from that same record, so that all describe one process at one moment.
// The working directory and the threads come from libSystem.

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
	countInput = 0x4004667f // FIONREAD
	noKey      = 0xff       // _POSIX_VDISABLE

	stopped       = 4      // SSTOP
	zombie        = 5      // SZOMB
	hasExeced     = 0x4000 // P_EXEC, which a child does not inherit
	sessionLeader = 2      // EPROC_SLEADER
	flushRead     = 1      // FREAD
)

func deviceOf(st *unix.Stat_t) uint64 { return uint64(uint32(st.Rdev)) }
func ttyPath(device uint64) string    { return fmt.Sprintf("/dev/ttys%03d", unix.Minor(device)) }
func flushInput(fd int) error         { return unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, flushRead) }

func fromKernel(k *unix.KinfoProc) (Process, bool) {
	p := Process{
		PID:        int(k.Proc.P_pid),
		Parent:     int(k.Eproc.Ppid),
		Group:      int(k.Eproc.Pgid),
		Foreground: int(k.Eproc.Tpgid),
		Name:       unix.ByteSliceToString(k.Proc.P_comm[:]),
		Started:    k.Proc.P_starttime.Nano(),
		Leader:     k.Eproc.Flag&sessionLeader != 0,
		Stopped:    k.Proc.P_stat == stopped,
		Forked:     k.Proc.P_flag&hasExeced == 0,
		Hooked:     k.Proc.P_sigcatch&(1<<(unix.SIGURG-1)) != 0,
	}
	if k.Eproc.Tdev != -1 {
		p.TTY = uint64(uint32(k.Eproc.Tdev))
	}
	return p, p.PID > 0 && k.Proc.P_stat != zombie
}

// All implements [System].
func (Native) All() []Process { return list("kern.proc.all") }

// InGroup implements [PartLister].
func (Native) InGroup(group int) []Process { return list("kern.proc.pgrp", group) }

// OnTTYOf implements [PartLister].
func (Native) OnTTYOf(p Process) []Process { return list("kern.proc.tty", int(int32(p.TTY))) }

func list(name string, args ...int) (all []Process) {
	table, _ := unix.SysctlKinfoProcSlice(name, args...) // with no table, every state is unknown
	for i := range table {
		if p, ok := fromKernel(&table[i]); ok {
			all = append(all, p)
		}
	}
	return all
}

// Process implements [System].
func (Native) Process(pid int) (Process, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, false
	}
	return fromKernel(k)
}

// Mine implements [System].
func (Native) Mine(pid int) bool {
	users, err := (&process.Process{Pid: int32(pid)}).Uids() // here it gives only the effective one
	return err == nil && len(users) > 0 && int(users[0]) == os.Geteuid()
}

// Args implements [System].
func (Native) Args(pid int) []string {
	_, args := procArgs(pid)
	return args
}

// Executable returns the path by which a process's program was started. It is "" if that
// is not known, or was relative to a directory that need not be ours.
func Executable(pid int) string {
	if path, _ := procArgs(pid); filepath.IsAbs(path) {
		return path
	}
	return ""
}

func procArgs(pid int) (path string, args []string) {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid) // refused for another user's process
	return parseProcArgs(raw)
}

func peerPID(socket int) (int, error) {
	return unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
}

// Activity implements [System].
func (Native) Activity(p Process) detect.Activity {
	return countThreads(p.PID).activity()
}

func countThreads(pid int) threadCount {
	return parseTaskInfo(pidInfo(pid, taskInfoFlavor, taskInfoBytes))
}

// Dir implements [System].
func (Native) Dir(pid int) string { return parsePathInfo(pidInfo(pid, pathInfoFlavor, pathInfoBytes)) }

func latestStart(started int64) time.Time { return time.Unix(0, started) }

// HasOutput reports whether the master of a PTY has anything to read.
func HasOutput(master int) bool {
	queued, _ := unix.IoctlGetInt(master, unix.TIOCOUTQ) // zero if it has been hung up
	return queued > 0
}

// deliverInput does nothing, since macOS passes keys on as they are written.
func deliverInput(int) {}
