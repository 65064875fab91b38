package procs

import (
	"encoding/binary"
	"strconv"
	"strings"

	"termpilot/internal/detect"
)

// The parsers for each system's formats build everywhere, so that they are tested everywhere.

// parseProcArgs reads macOS's kern.procargs2: a count, the program's path,
// padding, the arguments, and then an environment that is none of our business.
func parseProcArgs(raw []byte) (path string, args []string) {
	if len(raw) < 4 {
		return "", nil
	}
	count := int(binary.LittleEndian.Uint32(raw))
	path, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	args = strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return path, args[:min(count, len(args))]
}

// The flavors of macOS's proc_pidinfo, and the size of the record that each gives. The layouts are the same on arm64 and amd64.
const (
	taskInfoFlavor, taskInfoBytes = 4, 96   // PROC_PIDTASKINFO
	pathInfoFlavor, pathInfoBytes = 9, 2352 // PROC_PIDVNODEPATHINFO
)

// parsePathInfo returns the working directory in macOS's proc_vnodepathinfo, or "" if the record is not whole.
func parsePathInfo(record []byte) string {
	const at, size = 152, 1024
	if len(record) != pathInfoBytes {
		return ""
	}
	path, _, _ := strings.Cut(string(record[at:at+size]), "\x00")
	return path
}

// A threadCount says how many threads a process has, and how many of them are not asleep. It is zero if that is not known.
type threadCount struct {
	all, runnable int
	work          uint64 // the processor time that they have used
}

// parseTaskInfo reads macOS's proc_taskinfo.
func parseTaskInfo(record []byte) threadCount {
	const userAt, systemAt, allAt, runnableAt = 16, 24, 84, 88
	if len(record) != taskInfoBytes {
		return threadCount{}
	}
	le := binary.LittleEndian
	work := le.Uint64(record[userAt:]) + le.Uint64(record[systemAt:])
	return threadCount{int(le.Uint32(record[allAt:])), int(le.Uint32(record[runnableAt:])), work}
}

func (t threadCount) rest() detect.Rest {
	return detect.Rest{Threads: t.all, IsAsleep: t.all > 0 && t.runnable == 0, Work: t.work}
}

// activity is all that the count shows. macOS does not say what a sleeping thread waits for, so any such may be reading the terminal.
func (t threadCount) activity() detect.Activity {
	if t.all > 0 && t.runnable >= t.all {
		return detect.Working
	}
	return detect.Unobserved
}

// parseStat reads Linux's /proc/PID/stat, in which the name may hold anything.
func parseStat(stat string) (p Process, live bool) {
	from, to := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	if from < 1 || to < from {
		return p, false
	}
	fields := strings.Fields(stat[to+1:])
	if len(fields) < 20 {
		return p, false
	}
	number := func(s string) int {
		n, _ := strconv.Atoi(s)
		return n
	}
	p = Process{
		PID:        number(stat[:from-1]),
		Name:       strings.ToValidUTF8(stat[from+1:to], ""),
		Parent:     number(fields[1]),
		Group:      number(fields[2]),
		TTY:        uint64(uint32(number(fields[4]))),
		Foreground: number(fields[5]),
		Started:    int64(number(fields[19])),
	}
	const forkedWithoutExec = 0x40 // PF_FORKNOEXEC
	p.Leader, p.Forked = number(fields[3]) == p.PID, number(fields[6])&forkedWithoutExec != 0
	p.Stopped = fields[0] == "T"
	const caughtSignals, sigURG = 31, 23
	p.Hooked = len(fields) > caughtSignals && number(fields[caughtSignals])&(1<<(sigURG-1)) != 0
	return p, fields[0] != "Z" && fields[0] != "X"
}
