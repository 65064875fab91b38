package procs

import (
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"
)

const (
	getTermios    = unix.TCGETS
	setTermios    = unix.TCSETS
	countInput    = unix.TIOCINQ
	noKey         = 0 // _POSIX_VDISABLE
	firstPTYMajor = 136
)

func deviceOf(st *unix.Stat_t) uint64 { return st.Rdev }
func flushInput(fd int) error         { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }
func procDir(pid int) string          { return "/proc/" + strconv.Itoa(pid) }

func ttyPath(device uint64) string {
	return "/dev/pts/" + strconv.Itoa((int(unix.Major(device))-firstPTYMajor)*256+int(unix.Minor(device)))
}

// latestStart returns the end of the clock tick in which a process started. Ticks are counted from the boot.
func latestStart(started int64) time.Time {
	const tick = 10 * time.Millisecond
	var sinceBoot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) // every kernel that Go runs on has that clock
	return time.Now().Add(time.Duration(started+1)*tick - time.Duration(sinceBoot.Nano()))
}

// readSmall returns the start of a file under /proc, or "". It makes three
// system calls where os.ReadFile makes ten, and is called for every process.
func readSmall(path string) string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var buf [1024]byte
	n, _ := unix.Read(fd, buf[:])
	return string(buf[:max(n, 0)])
}

// All implements [System].
func (n Native) All() []Process { return n.list(func(int) bool { return true }) }

// InGroup implements [PartLister].
func (n Native) InGroup(group int) []Process { return n.listBy(unix.Getpgid, group) }

// OnTTYOf implements [PartLister]. Only the processes of one session can have a tty.
func (n Native) OnTTYOf(p Process) []Process {
	session, err := unix.Getsid(p.PID)
	if err != nil {
		return nil
	}
	return n.listBy(unix.Getsid, session)
}

// listBy lists the processes for which a system call gives an id, or fails. Such a call is far quicker than a read under /proc.
func (n Native) listBy(idOf func(pid int) (int, error), wanted int) []Process {
	return n.list(func(pid int) bool {
		id, err := idOf(pid)
		return err != nil || id == wanted
	})
}

func (n Native) list(isWanted func(pid int) bool) (all []Process) {
	pids, _ := process.Pids() // with no table, every state is unknown
	for _, pid := range pids {
		if !isWanted(int(pid)) {
			continue
		}
		if p, ok := n.Process(int(pid)); ok {
			all = append(all, p)
		}
	}
	return all
}

// Process implements [System].
func (Native) Process(pid int) (Process, bool) { return parseStat(readSmall(procDir(pid) + "/stat")) }

// Mine implements [System].
func (Native) Mine(pid int) bool {
	var st unix.Stat_t
	return unix.Stat(procDir(pid), &st) == nil && int(st.Uid) == os.Geteuid()
}

// Args implements [System].
func (Native) Args(pid int) []string {
	args, _ := (&process.Process{Pid: int32(pid)}).CmdlineSlice() // it may have just ended
	return args
}

// Environ implements [EnvironReader].
func (Native) Environ(pid int) []string {
	env, _ := (&process.Process{Pid: int32(pid)}).Environ() // it may have just ended
	return env
}

// Executable returns a path that runs the same program as a process, even if an upgrade has deleted that.
func Executable(pid int) string {
	link := procDir(pid) + "/exe"
	if path, err := os.Readlink(link); err == nil && !strings.HasSuffix(path, " (deleted)") {
		return path
	}
	return link
}

func peerPID(socket int) (int, error) {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(peer.Pid), nil
}

// Dir implements [System].
func (Native) Dir(pid int) string {
	dir, _ := (&process.Process{Pid: int32(pid)}).Cwd() // it may have just ended
	return dir
}

// HasOutput reports whether the master of a PTY has anything to read, or is about to.
func HasOutput(master int) bool {
	files := []unix.PollFd{{Fd: int32(master), Events: unix.POLLIN}}
	_, err := unix.Poll(files, 0)
	return err != nil || files[0].Revents&unix.POLLIN != 0
}

// deliverInput makes sure that the keys which have been typed on a tty can be counted. Linux passes them on a moment later, or at a poll.
func deliverInput(fd int) { HasOutput(fd) }
