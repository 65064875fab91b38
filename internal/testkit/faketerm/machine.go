// Package faketerm is a computer in memory, for tests: backends, terminals, a
// process table, and a shell that edits a line and takes termpilot's hook.
//
// Start with [NewMachine]. Nothing here starts a process or waits on a file, so
// under testing/synctest a minute of a terminal's life takes no real time. The
// shell's language is that of mvdan.cc/sh/v3/interp, and programs.go lists its programs.
package faketerm

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"termpilot/internal/detect"
	"termpilot/procs"
)

// A Machine is a [procs.System] whose processes run in fake terminals. Set its
// fields before the first terminal is opened.
type Machine struct {
	// Mac hides what each process is waiting for, as macOS does.
	Mac bool
	// PromptDelay, if set, gives the time that a shell's own hooks take before each prompt.
	PromptDelay func() time.Duration
	// KeyDelay, if set, gives the time that a line editor takes to get to the keys that are waiting.
	KeyDelay func() time.Duration
	// LineDelay, if set, gives the time that a screen takes over each line of output. Programs do not wait for it.
	LineDelay func() time.Duration
	// IgnoresRepeats has bash's history leave out a line that repeats the one before, as HISTCONTROL=ignoreboth does.
	IgnoresRepeats bool
	// BeforeCall and AfterCall, if set, surround each Read and Send of every backend.
	// They may take time, and an error from either becomes the call's.
	BeforeCall, AfterCall func(context.Context, Call) error

	running sync.WaitGroup // the shells and their background jobs

	mu        sync.Mutex // guards what follows, and every terminal and process
	terminals []*Terminal
	processes []*process
	lastPID   int
	self      procs.Process // the test's own process, which stands for termpilot's
}

// A Call is one use of a backend.
type Call struct {
	Terminal *Terminal
	Keys     string // what a Send types; empty for a Read
}

// A process is one row of the process table.
type process struct {
	procs.Process
	term     *Terminal
	args     []string
	dir      string
	activity detect.Activity
	signal   func(syscall.Signal) // nil if it ignores them all
}

// NewMachine returns a machine with no terminals. Call [Machine.Shutdown] when the test ends.
func NewMachine() *Machine {
	// Real process ids are lower, so none of the machine's is the test's own.
	return &Machine{lastPID: 5_000_000, self: procs.Process{PID: os.Getpid(), Group: os.Getpid(), Name: "termpilot"}}
}

// Shutdown closes every terminal, and waits until nothing runs.
func (m *Machine) Shutdown() {
	m.mu.Lock()
	for _, t := range m.terminals {
		t.hangUp()
	}
	m.mu.Unlock()
	m.running.Wait()
}

// RunAgentIn makes termpilot a descendant of the shell in t.
func (m *Machine) RunAgentIn(t *Terminal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.self.Parent = t.info.PID
}

// spawn adds a process that leads a group of its own. The caller holds m.mu.
func (m *Machine) spawn(t *Terminal, parent int, dir string, args ...string) *process {
	m.lastPID++
	row := procs.Process{
		PID: m.lastPID, Parent: parent, Group: m.lastPID, TTY: t.device, Name: args[0], Started: int64(m.lastPID), Leader: parent == 0,
	}
	p := &process{Process: row, term: t, args: args, dir: dir}
	m.processes = append(m.processes, p)
	return p
}

// reap removes a process. The caller holds m.mu.
func (m *Machine) reap(p *process) {
	m.processes = slices.DeleteFunc(m.processes, func(other *process) bool { return other == p })
}

// withProcess calls use, under m.mu, if there is a process with an id.
func (m *Machine) withProcess(pid int, use func(*process)) (found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.processes, func(p *process) bool { return p.PID == pid })
	if i >= 0 {
		use(m.processes[i])
	}
	return i >= 0
}

// withTTY calls use, under m.mu, if there is a terminal with a device number.
func (m *Machine) withTTY(device uint64, use func(*Terminal)) (found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found = device > 0 && device <= uint64(len(m.terminals))
	if found {
		use(m.terminals[device-1])
	}
	return found
}

func (p *process) row() procs.Process {
	row := p.Process
	row.Foreground = p.term.foreground.Group
	return row
}

// All implements [procs.System].
func (m *Machine) All() []procs.Process {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := []procs.Process{m.self}
	for _, p := range m.processes {
		all = append(all, p.row())
	}
	return all
}

// Process implements [procs.System].
func (m *Machine) Process(pid int) (row procs.Process, found bool) {
	if pid == m.self.PID {
		return m.All()[0], true
	}
	found = m.withProcess(pid, func(p *process) { row = p.row() })
	return row, found
}

// Args implements [procs.System].
func (m *Machine) Args(pid int) (args []string) {
	m.withProcess(pid, func(p *process) { args = p.args })
	return args
}

// Mine implements [procs.System].
func (*Machine) Mine(int) bool { return true }

// Activity implements [procs.System].
func (m *Machine) Activity(of procs.Process) (activity detect.Activity) {
	if m.Mac {
		return detect.Unobserved
	}
	m.withProcess(of.PID, func(p *process) { activity = p.activity })
	return activity
}

// Dir implements [procs.System].
func (m *Machine) Dir(pid int) (dir string) {
	m.withProcess(pid, func(p *process) { dir = p.dir })
	return dir
}

const ttyFormat = "/dev/fake%d"

// Device implements [procs.System].
func (*Machine) Device(path string) (device uint64) {
	_, _ = fmt.Sscanf(path, ttyFormat, &device) // zero is the answer for any other path
	return device
}

// Modes implements [procs.System].
func (m *Machine) Modes(device uint64) (modes procs.Modes, found bool) {
	found = m.withTTY(device, func(t *Terminal) {
		if !t.relayed { // ssh keeps the local tty raw, whatever runs on the remote side
			modes = t.modes
			modes.Unread = len(t.input) > 0
		}
	})
	return modes, found
}

// LastOutput implements [procs.System].
func (m *Machine) LastOutput(device uint64) (at time.Time) {
	m.withTTY(device, func(t *Terminal) { at = t.info.LastActivity })
	return at
}

// FlushInput implements [procs.System].
func (m *Machine) FlushInput(device uint64) (found bool) {
	m.withTTY(device, func(t *Terminal) { found, t.input = len(t.input) > 0, nil })
	return found
}

// RestoreModes implements [procs.System]. The shells here all set the modes for themselves.
func (*Machine) RestoreModes(uint64) error { return nil }

// Print implements [procs.System].
func (m *Machine) Print(device uint64, text string) error {
	var t *Terminal
	if !m.withTTY(device, func(found *Terminal) { t = found }) {
		return syscall.ENXIO
	}
	t.print(text)
	return nil
}

// Pause implements [procs.System].
func (m *Machine) Pause(d time.Duration) { time.Sleep(d) }

// Kill implements [procs.System].
func (m *Machine) Kill(group int, sig syscall.Signal) error {
	found := m.withProcess(group, func(p *process) {
		if p.signal != nil {
			p.signal(sig)
		}
	})
	if !found {
		return syscall.ESRCH
	}
	return nil
}

// KillOne implements [procs.System]. Each process here is a group of its own.
func (m *Machine) KillOne(pid int, sig syscall.Signal) error { return m.Kill(pid, sig) }
