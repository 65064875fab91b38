package procs

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/windows"

	"termpilot/internal/state/account"
	"termpilot/internal/state/home"
	"termpilot/terminal"
)

// FromEnvironment returns the running system.
func FromEnvironment() System { return Native{} }

// latestStart returns the end of the clock tick in which a process started. started is in nanoseconds since 1970.
func latestStart(started int64) time.Time {
	const tick = 16 * time.Millisecond
	return time.Unix(0, started).Add(tick)
}

// All implements [System].
func (Native) All() []Process {
	all := listProcesses()
	slices.SortStableFunc(all, func(a, b Process) int { return cmp.Compare(a.Started, b.Started) })
	byID := make(map[int]*Process, len(all))
	for i := range all {
		byID[all[i].PID] = &all[i]
	}
	for i, p := range all { // an orphan keeps its parent's id, which may be another's by now
		if parent := byID[p.Parent]; parent == nil || parent.Started > p.Started {
			all[i].Parent = 0
		}
	}
	for _, p := range all { // the oldest first, so that of two nested jobs the inner one counts
		placeInTerminal(p, jobMembers(p), byID)
	}
	return all
}

// listProcesses returns what Windows' own list says of each process, or nil if that cannot be read.
func listProcesses() (all []Process) {
	var list []byte
	for size, err := uint32(256<<10), error(windows.STATUS_INFO_LENGTH_MISMATCH); err != nil; {
		if !errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) {
			return nil
		}
		list = make([]byte, max(2*int(size), 2*len(list)))
		err = windows.NtQuerySystemInformation(windows.SystemProcessInformation, unsafe.Pointer(&list[0]), uint32(len(list)), &size)
	}
	for {
		entry := (*windows.SYSTEM_PROCESS_INFORMATION)(unsafe.Pointer(&list[0]))
		if pid := int(entry.UniqueProcessID); pid != 0 && entry.NumberOfThreads > 0 {
			created := windows.Filetime{LowDateTime: uint32(entry.CreateTime), HighDateTime: uint32(entry.CreateTime >> 32)}
			all = append(all, Process{
				PID: pid, Parent: int(entry.InheritedFromUniqueProcessID), Group: pid,
				Name: terminal.ProgramName(entry.ImageName.String()), Started: created.Nanoseconds(),
			})
		}
		if entry.NextEntryOffset == 0 {
			return all
		}
		list = list[entry.NextEntryOffset:]
	}
}

// Process implements [System]. It lists them all, since nothing else tells which terminal a process is in.
func (n Native) Process(pid int) (Process, bool) { return Take(n).Process(pid) }

// Process answers from the snapshot's own list, which saves making another for each question.
func (s *Snapshot) Process(pid int) (Process, bool) {
	if i := slices.IndexFunc(s.all(), func(p Process) bool { return p.PID == pid }); i >= 0 {
		return s.all()[i], true
	}
	return Process{}, false
}

// withProcess opens a process for as long as use takes.
func withProcess(pid int, access uint32, use func(windows.Handle) error) error {
	handle, err := windows.OpenProcess(access, false, uint32(pid))
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return syscall.ESRCH
	} else if err != nil {
		return err
	}
	return errors.Join(use(handle), windows.CloseHandle(handle))
}

// Mine implements [System].
func (Native) Mine(pid int) bool {
	var token windows.Token
	openToken := func(p windows.Handle) error { return windows.OpenProcessToken(p, windows.TOKEN_QUERY, &token) }
	if withProcess(pid, windows.PROCESS_QUERY_LIMITED_INFORMATION, openToken) != nil {
		return false
	}
	defer token.Close()
	user, err := token.GetTokenUser()
	return err == nil && account.IsMine(user.User.Sid)
}

// Args implements [System].
func (Native) Args(pid int) []string {
	line, _ := (&process.Process{Pid: int32(pid)}).Cmdline() // it may have just ended
	args, _ := windows.DecomposeCommandLine(line)            // that fails only for a NUL
	return args
}

// Executable returns the path of a process's program, or "".
func Executable(pid int) string {
	path, _ := (&process.Process{Pid: int32(pid)}).Exe() // it may have just ended
	return path
}

// Dir implements [System].
func (Native) Dir(pid int) string {
	dir, _ := (&process.Process{Pid: int32(pid)}).Cwd() // it may have just ended
	if dir == "" {
		return ""
	}
	resolved, _ := home.RealPath(dir) // Windows keeps the name that was typed, which a hide rule need not use
	return filepath.Clean(cmp.Or(resolved, dir))
}

// Kill implements [System].
func (n Native) Kill(group int, sig syscall.Signal) (err error) {
	for _, p := range Take(n).Members(group) {
		err = cmp.Or(err, n.KillOne(p.PID, sig))
	}
	return err
}

// KillOne implements [System]. Windows has only the like of SIGKILL, which gives the exit code that a Unix shell would report.
func (Native) KillOne(pid int, sig syscall.Signal) error {
	if sig != syscall.SIGKILL {
		return errors.ErrUnsupported
	}
	return withProcess(pid, windows.PROCESS_TERMINATE, func(p windows.Handle) error { return windows.TerminateProcess(p, killedCode) })
}

// HookSignal stands for SIGURG, which Windows does not have.
const HookSignal = syscall.Signal(0)

const killedCode = 128 + uint32(syscall.SIGKILL)

// Pause implements [System].
func (Native) Pause(d time.Duration) { time.Sleep(d) }
