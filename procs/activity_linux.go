package procs

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"termpilot/internal/detect"
)

// maxThreads bounds the threads that are looked at in one process.
const maxThreads = 128

// devTTY is /dev/tty, which stands for a process's own tty.
var devTTY = unix.Mkdev(5, 0)

// Activity implements [System], from the system call that each thread is blocked in.
func (n Native) Activity(p Process) detect.Activity {
	threads, err := os.ReadDir(procDir(p.PID) + "/task")
	if err != nil {
		return detect.Working // it has ended
	}
	most := detect.Working
	for _, thread := range threads[:min(len(threads), maxThreads)] {
		most = max(most, n.threadActivity(p, procDir(p.PID)+"/task/"+thread.Name()))
	}
	return most
}

// countThreads tells what macOS would. A thread that waits for a disk is taken to be runnable.
func countThreads(pid int) (count threadCount) {
	threads, _ := os.ReadDir(procDir(pid) + "/task") // it may have just ended
	for _, thread := range threads[:min(len(threads), maxThreads)] {
		stat := readSmall(procDir(pid) + "/task/" + thread.Name() + "/stat")
		if count.all++; !strings.HasPrefix(stat[strings.LastIndexByte(stat, ')')+1:], " S") {
			count.runnable++
		}
	}
	const schedulersCount = 2 // CPUCLOCK_SCHED
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|schedulersCount), &used) // that is the process's clock; zero will do if it has ended
	count.work = uint64(used.Nano())
	return count
}

func (n Native) threadActivity(p Process, dir string) detect.Activity {
	call := strings.Fields(readSmall(dir + "/syscall"))
	if len(call) == 0 {
		return fromWaitChannel(dir)
	}
	if len(call) < 4 {
		return detect.Working
	}
	argument := func(i int) uint64 {
		value, _ := strconv.ParseUint(call[i], 0, 64)
		return value
	}
	switch number := argument(0); {
	case number == unix.SYS_READ, number == unix.SYS_READV, number == unix.SYS_SPLICE:
		device := n.Device(dir + "/fd/" + strconv.FormatUint(argument(1), 10))
		if device != p.TTY && device != devTTY {
			return detect.Working
		}
		if number == unix.SYS_READ && argument(3) == 1 {
			return detect.ReadingByte
		}
		return detect.Reading
	case isSelect(number):
		if argument(1) == 0 { // of no files: a way to sleep
			return detect.Working
		}
		return detect.Polling
	case isPoll(number):
		return detect.Polling
	}
	return detect.Working
}

// The older calls below exist only on amd64, so x/sys has no portable names for them.

func isSelect(number uint64) bool {
	return number == unix.SYS_PSELECT6 || runtime.GOARCH == "amd64" && number == 23
}

func isPoll(number uint64) bool {
	return slices.Contains([]uint64{unix.SYS_PPOLL, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2}, number) ||
		runtime.GOARCH == "amd64" && (number == 7 || number == 232) // poll, epoll_wait
}

// fromWaitChannel judges by the kernel function that a thread sleeps in, which
// is all that Yama's ptrace restriction leaves visible.
func fromWaitChannel(dir string) detect.Activity {
	switch function := readSmall(dir + "/wchan"); {
	case function == "", function == "0":
		return detect.Unobserved
	case strings.Contains(function, "tty_read"), function == "wait_woken" && !hasSocket(dir): // reading a socket sleeps there too
		return detect.Blocked
	case function == "wait_woken", strings.Contains(function, "poll"), strings.Contains(function, "select"):
		return detect.Polling
	}
	return detect.Working
}

func hasSocket(dir string) bool {
	descriptors, _ := os.ReadDir(dir + "/fd") // whoever may read wchan may read this
	return slices.ContainsFunc(descriptors, func(fd os.DirEntry) bool {
		target, _ := os.Readlink(dir + "/fd/" + fd.Name())
		return strings.HasPrefix(target, "socket:")
	})
}
