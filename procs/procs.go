// Package procs says who is in the foreground of a tty, and signals jobs.
//
// Take a [Snapshot] for each request and ask it about any number of ttys. The files for each
// operating system only implement [System], so macOS's process trees can be tested anywhere.
// Windows has no ttys and no process groups, and job_windows.go says what stands in for them.
package procs

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"termpilot/internal/detect"
)

// A Process is one row of the process table.
type Process struct {
	PID, Parent int
	Group       int
	Foreground  int    // the foreground group of its tty
	TTY         uint64 // device number; zero for none
	Name        string // at most 16 bytes of it
	Started     int64  // in the system's own units; with PID, it names a process for good
	Leader      bool   // of its session
	Stopped     bool   // by a signal
	Forked      bool   // it is a copy of its parent that has run no program of its own, as a subshell is
	// Hooked is set if it has a handler for SIGURG. No shell has one but for termpilot's hook, and exec removes it.
	Hooked bool
}

// StartedBefore reports whether p is surely older than a moment. It is false for the zero time.
func (p Process) StartedBefore(moment time.Time) bool { return latestStart(p.Started).Before(moment) }

// Modes are the settings of a tty that show how it is being read.
type Modes struct {
	Canonical  bool // the kernel collects a line before the program sees it
	Echo       bool
	MapsCR     bool // a typed CR arrives as LF
	Signals    bool // Ctrl-C raises a signal, instead of arriving as a key
	Unread     bool // input is waiting to be read
	Unobserved bool // the system never tells any of the rest
}

// A System is the operating system's processes and ttys. Zombies do not count as processes.
type System interface {
	All() []Process
	Process(pid int) (Process, bool)
	Args(pid int) []string
	// Mine reports whether the process runs as the same user as termpilot.
	Mine(pid int) bool
	Activity(p Process) detect.Activity
	// Dir returns a process's working directory, or "" if that cannot be read.
	Dir(pid int) string
	// Device returns the device number of the tty at path, or zero.
	Device(path string) uint64
	Modes(device uint64) (Modes, bool)
	// LastOutput returns when the tty was last written to. Linux rounds it to eight seconds.
	LastOutput(device uint64) time.Time
	// FlushInput discards what has been typed on a tty and not yet read, and reports
	// whether there was any. Ctrl-C does the same, but cannot get past a queue that is full.
	FlushInput(device uint64) bool
	// RestoreModes has a tty collect and echo lines again, as `stty sane` does.
	RestoreModes(device uint64) error
	// Print shows text on a tty, as if a program there had printed it.
	Print(device uint64, text string) error
	// Kill sends a signal to a process group. Use [Snapshot.Signal], which checks the target first.
	Kill(group int, sig syscall.Signal) error
	// KillOne sends a signal to one process, with no check of the target.
	KillOne(pid int, sig syscall.Signal) error
	// Pause sleeps for less than a millisecond. Go's own timers round such a sleep up, which would slow a quick command by a third.
	Pause(d time.Duration)
}

// An EnvironReader is a [System] that can tell the environment with which a process was started.
type EnvironReader interface {
	// Environ returns entries of the form NAME=value, or nil if they cannot be read.
	Environ(pid int) []string
}

// A RestReader is a [System] that can tell whether a process is working.
type RestReader interface {
	// Rest returns the zero Rest for a process that has ended, or that cannot be asked about.
	Rest(pid int) detect.Rest
}

// A PartLister is a [System] that can list some processes more quickly than all.
type PartLister interface {
	InGroup(group int) []Process
	OnTTYOf(p Process) []Process
}

// Native is the running operating system.
type Native struct{}

// IsMacOS reports whether this is macOS, or TERMPILOT_EVIDENCE=macos asks for it to be imitated.
func IsMacOS() bool { return runtime.GOOS == "darwin" || os.Getenv("TERMPILOT_EVIDENCE") == "macos" }

// A Snapshot is a view of the process table for the length of one request. It
// lists all processes at most once, and only when a question needs that.
type Snapshot struct {
	System
	all func() []Process

	group, tty firstPart
}

// A firstPart holds the first group or tty that a snapshot is asked about, which is
// listed by itself. A request for one terminal seldom needs another, and one for many needs the whole table.
type firstPart struct {
	once      sync.Once
	processes []Process
}

// find returns the processes that satisfy match, oldest first. list gives those, and may give a few others.
func (f *firstPart) find(s *Snapshot, match func(Process) bool, list func(PartLister) []Process) []Process {
	if lister, ok := s.System.(PartLister); ok {
		f.once.Do(func() { f.processes = list(lister) })
	}
	if found := oldestFirst(f.processes, match); len(found) > 0 {
		return found
	}
	return s.where(match)
}

// Take returns a new snapshot of sys.
func Take(sys System) *Snapshot {
	return &Snapshot{System: sys, all: sync.OnceValue(sys.All)}
}

// Readable reports whether the process table could be listed. If it
// could not, a process that was not found may still exist.
func (s *Snapshot) Readable() bool { return len(s.all()) > 0 }

// Ended reports whether a process is proved to be gone: its id now belongs to
// another, or the whole table lacks it. If p.Started is zero, only the second counts.
func (s *Snapshot) Ended(p Process) bool {
	if now, found := s.Process(p.PID); found {
		return p.Started != 0 && now.Started != p.Started
	}
	return p.PID > 0 && s.Readable() && !s.has(func(q Process) bool { return q.PID == p.PID })
}

func (s *Snapshot) has(match func(Process) bool) bool { return slices.ContainsFunc(s.all(), match) }

// where returns the processes that satisfy match, oldest first.
func (s *Snapshot) where(match func(Process) bool) []Process { return oldestFirst(s.all(), match) }

func oldestFirst(among []Process, match func(Process) bool) []Process {
	var found []Process
	for _, p := range among {
		if match(p) {
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b Process) int { return int(a.Started - b.Started) })
	return found
}

// Members returns the processes of a group, oldest first. A shell with no job control makes no
// groups, so the id of a process in such a shell's group stands for that process and its descendants.
func (s *Snapshot) Members(group int) []Process {
	members := s.group.find(s, func(p Process) bool { return p.Group == group }, func(l PartLister) []Process { return l.InGroup(group) })
	if len(members) > 0 {
		return members
	}
	sharesWithShell := func(p Process) bool {
		return s.has(func(sh Process) bool { return sh.Group == p.Group && sh.Dialect().Traits().NoJobControl })
	}
	return s.withDescendants(s.where(func(p Process) bool { return p.PID == group && sharesWithShell(p) }))
}

// onTTYOf returns the processes on the same tty as one, oldest first.
func (s *Snapshot) onTTYOf(member Process) []Process {
	return s.tty.find(s, func(p Process) bool { return p.TTY == member.TTY }, func(l PartLister) []Process { return l.OnTTYOf(member) })
}

// withDescendants returns some processes, and then all that descend from them in the same group.
func (s *Snapshot) withDescendants(family []Process) []Process {
	for i := 0; i < len(family) && len(family) <= len(s.all()); i++ {
		family = append(family, s.where(func(p Process) bool { return p.Parent == family[i].PID && p.Group == family[i].Group })...)
	}
	return family
}

// HasChildren reports whether the process pid has any.
func (s *Snapshot) HasChildren(pid int) bool {
	return pid != 0 && s.has(func(p Process) bool { return p.Parent == pid })
}

// maxDepth bounds walks along parent links, which a racing table could loop.
const maxDepth = 64

// Lineage returns the process pid and its ancestors, nearest first.
func (s *Snapshot) Lineage(pid int) []Process {
	var line []Process
	for p, ok := s.Process(pid); ok && len(line) < maxDepth; p, ok = s.Process(p.Parent) {
		line = append(line, p)
		if p.Parent <= 0 {
			break
		}
	}
	return line
}

// Root returns the first process on the tty of the process pid, from which the others there descend.
func (s *Snapshot) Root(pid int) (root Process) {
	for p, ok := s.Process(pid); ok && p.TTY != 0 && (root.PID == 0 || p.TTY == root.TTY); p, ok = s.Process(p.Parent) {
		if root = p; p.Leader {
			break
		}
	}
	return root
}

// Ancestors returns this process and those it descends from, nearest first.
func (s *Snapshot) Ancestors() []Process { return s.Lineage(os.Getpid()) }

// Command returns p's command line, or its name if that cannot be read.
func (s *Snapshot) Command(p Process) string {
	if args := s.Args(p.PID); len(args) > 0 {
		return strings.ToValidUTF8(strings.TrimSpace(strings.Join(args, " ")), "\uFFFD")
	}
	return p.Name
}
