package procs

import (
	"encoding/binary"
	"strconv"
	"strings"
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

// parseLsof reads the output of lsof -Fpn as each process's one file name.
func parseLsof(out string) map[int]string {
	names, pid := map[int]string{}, 0
	for line := range strings.SplitSeq(out, "\n") {
		if number, ok := strings.CutPrefix(line, "p"); ok {
			pid, _ = strconv.Atoi(number)
		} else if strings.HasPrefix(line, "n/") {
			names[pid] = line[1:]
		}
	}
	return names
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
