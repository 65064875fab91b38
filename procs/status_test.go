package procs

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"termpilot/internal/detect"
	"termpilot/terminal"
)

// A mac is a process table as macOS shows it, with no word on what anything waits for.
type mac struct {
	table []Process
	args  map[int][]string
	modes map[uint64]Modes

	killed []int // by KillOne
}

var (
	cooked = Modes{Canonical: true, Echo: true, MapsCR: true}
	raw    = Modes{}
)

// newMac builds tty 1 from login and rows of "PID PARENT GROUP NAME [ARG...]".
// Processes from 900 up are on tty 2, at whose prompt 900 sits. A name after a + is a subshell's.
func newMac(foreground int, modes Modes, rows ...string) *mac {
	m := &mac{args: map[int][]string{}, modes: map[uint64]Modes{1: modes, 2: raw}}
	for _, row := range append([]string{"10 1 10 login"}, rows...) {
		p, fields := Process{TTY: 1, Foreground: foreground}, strings.Fields(row)
		_, _ = fmt.Sscan(row, &p.PID, &p.Parent, &p.Group)
		p.Forked, fields[3] = strings.HasPrefix(fields[3], "+"), strings.TrimPrefix(fields[3], "+")
		p.Name, p.Started, p.Leader = strings.TrimPrefix(fields[3], "-"), int64(p.PID), p.PID == 10
		if p.PID >= 900 {
			p.TTY, p.Foreground = 2, 900
		}
		for _, arg := range fields[3:] {
			m.args[p.PID] = append(m.args[p.PID], strings.ReplaceAll(arg, "_", " "))
		}
		p.Name, _, _ = strings.Cut(p.Name, "_")
		m.table = append(m.table, p)
	}
	return m
}

func (m *mac) All() []Process                   { return m.table }
func (m *mac) Args(pid int) []string            { return m.args[pid] }
func (m *mac) Mine(pid int) bool                { return m.args[pid] != nil }
func (m *mac) Activity(Process) detect.Activity { return detect.Unobserved }
func (m *mac) Dir(int) string                   { return "" }
func (m *mac) LastOutput(uint64) time.Time      { return time.Time{} }
func (m *mac) RestoreModes(uint64) error        { return nil }
func (m *mac) FlushInput(uint64) bool           { return false }
func (m *mac) Kill(int, syscall.Signal) error   { return nil }
func (m *mac) Print(uint64, string) error       { return nil }
func (m *mac) Pause(time.Duration)              {}
func (m *mac) Device(path string) uint64        { return map[string]uint64{"/dev/ttys001": 1}[path] }

func (m *mac) KillOne(pid int, _ syscall.Signal) error {
	m.killed = append(m.killed, pid)
	return nil
}

func (m *mac) Modes(device uint64) (Modes, bool) {
	modes, ok := m.modes[device]
	return modes, ok
}

func (m *mac) Process(pid int) (Process, bool) {
	if i := slices.IndexFunc(m.table, func(p Process) bool { return p.PID == pid }); i >= 0 {
		return m.table[i], true
	}
	return Process{}, false
}

const zsh = "20 10 20 -zsh"

func TestMacOSProcessTrees(t *testing.T) {
	unreadable := newMac(20, raw, zsh)
	unreadable.modes = nil
	asRoot := func(m *mac) *mac { // macOS keeps another user's arguments secret
		m.args[30], m.args[31] = nil, nil
		return m
	}
	for name, c := range map[string]struct {
		mac  *mac
		want string // state, job, background jobs
	}{
		"prompt under login":      {newMac(20, raw, zsh), "idle zsh 0"},
		"login alone":             {newMac(10, cooked), "running login 0"},
		"launcher":                {newMac(10, cooked, "20 10 10 ShellLauncher"), "running login 0"},
		"reading rc files":        {newMac(20, cooked, zsh), "running zsh 0"},
		"command":                 {newMac(30, cooked, zsh, "30 20 30 make"), "running make 0"},
		"pipeline without leader": {newMac(30, cooked, zsh, "31 20 30 sort", "32 20 30 uniq"), "running sort 0"},
		"script":                  {newMac(30, cooked, zsh, "30 20 30 bash build.sh"), "running bash 0"},
		"script reading a key":    {newMac(30, raw, zsh, "30 20 30 bash -ec read"), "input bash 0"},
		"nested shell":            {newMac(30, raw, zsh, "30 20 30 bash --rcfile rc -i"), "idle bash 0"},
		"substitution":            {newMac(20, cooked, zsh, "30 20 20 sleep"), "running zsh 0"},
		"read -n1":                {newMac(20, Modes{Echo: true, MapsCR: true}, "20 10 20 -bash"), "input bash 0"},
		"read -sn1":               {newMac(20, Modes{MapsCR: true}, "20 10 20 -bash"), "input bash 0"},
		"exec":                    {newMac(20, cooked, "20 10 20 sleep 20"), "running sleep 0"},
		"background job":          {newMac(20, raw, zsh, "30 20 30 sleep", "31 20 30 cat"), "idle zsh 1"},
		"REPL":                    {newMac(30, raw, zsh, "30 20 30 python3"), "input python3 0"},
		"password":                {newMac(30, Modes{Canonical: true}, zsh, "30 20 30 sudo ls"), "password sudo 0 relay"},
		"ssh":                     {newMac(30, raw, zsh, "30 20 30 ssh box"), "input ssh 0 relay"},
		"sudo on an inner pty":    {newMac(30, raw, zsh, "30 20 30 sudo make"), "running sudo 0 relay"},
		"root's shell":            {asRoot(newMac(31, raw, zsh, "30 20 30 sudo", "31 30 31 bash")), "idle bash 0"},
		"root's script":           {asRoot(newMac(30, raw, zsh, "31 20 30 bash install.sh")), "input bash 0"},
		"wrapper":                 {newMac(20, raw, "20 10 20 zsh_(kiro-cli-term)", "900 20 900 zsh"), "idle zsh 0"},
		"wrapper still starting":  {newMac(20, raw, "20 10 20 zsh_(figterm)"), "unknown zsh 0"},
		"gitstatusd":              {newMac(20, raw, zsh, "30 1 30 zsh", "31 30 30 gitstatusd-darw"), "idle zsh 0"},
		"zsh-async worker":        {newMac(30, cooked, zsh, "30 20 30 make", "900 20 900 zsh"), "running make 0"},
		"process substitution":    {newMac(20, Modes{Signals: true}, "20 10 20 -bash", "30 20 20 tee"), "idle bash 0"},
		"fzf's Ctrl-R":            {newMac(20, raw, zsh, "30 20 20 +zsh", "31 30 20 fzf"), "input zsh 0"},
		"dash, prompt or loop":    {newMac(20, cooked, "20 10 20 dash"), "unknown dash 0"},
		"modes unreadable":        {unreadable, "unknown zsh 0"},
		"subshell running a REPL": {newMac(30, raw, zsh, "30 20 30 +zsh", "31 30 30 python3"), "input python3 0"},
		"subshell reading a key":  {newMac(30, raw, zsh, "30 20 30 +zsh"), "input zsh 0"},
		"subshell as a job":       {newMac(20, raw, zsh, "30 20 30 +zsh"), "idle zsh 1"},
		"orphaned loop":           {newMac(20, raw, zsh, "31 1 30 +zsh", "32 31 30 sleep"), "idle zsh 1"},
		"powerlevel10k":           {newMac(20, raw, zsh, "31 1 30 +zsh", "32 1 30 +zsh"), "idle zsh 0"},
		"PowerShell's prompt":     {newMac(20, raw, "20 10 20 pwsh"), "idle pwsh 0"},
		"PowerShell's sleep":      {newMac(20, Modes{Signals: true}, "20 10 20 pwsh"), "running pwsh 0"},
		"PowerShell's program":    {newMac(20, raw, "20 10 20 pwsh -NoExit -c x", "30 20 20 vim"), "input vim 0"},
		"PowerShell in itself":    {newMac(20, raw, "20 10 20 pwsh", "30 20 20 pwsh -nol", "40 30 20 ssh box"), "input ssh 0 relay"},
		"PowerShell's script":     {newMac(30, raw, zsh, "30 20 30 pwsh -ep Bypass -f a.ps1"), "running pwsh 0"},
		"nushell with the hook":   {newMac(20, raw, "20 10 20 nu -i --execute source"), "idle nu 0"},
		"foreground just ended":   {newMac(30, cooked, zsh), "unknown  0"},
	} {
		s := Take(c.mac)
		st := s.Inspect("/dev/ttys001", 0, nil)
		got := fmt.Sprintf("%s %s %d", st.Foreground.Guess().State, st.Job.Program(), len(s.Background(st)))
		if st.Foreground.Relay {
			got += " relay"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if st := Take(newMac(20, raw, zsh)).Inspect("", 0, nil); st.Foreground.Guess().State != terminal.Unknown {
		t.Errorf("with no tty: %+v", st)
	}
}

func TestOnlyProofShowsThatAProcessEnded(t *testing.T) {
	m := newMac(30, cooked, zsh)
	for name, c := range map[string]struct {
		mac     *mac
		process Process
		want    bool
	}{
		"alive":            {m, Process{PID: 20, Started: 20}, false},
		"gone":             {m, Process{PID: 30, Started: 30}, true},
		"id used again":    {m, Process{PID: 20, Started: 5}, true},
		"start not known":  {m, Process{PID: 20}, false},
		"never seen":       {m, Process{}, false},
		"table unreadable": {&mac{}, Process{PID: 30, Started: 30}, false},
	} {
		if Take(c.mac).Ended(c.process) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
	if st := Take(m).Inspect("/dev/ttys001", 0, nil); st.Foreground.Role != detect.Vacant || st.Shell.PID != 20 {
		t.Errorf("with no process in the foreground: %+v", st)
	}
}

func TestOnlyJobsAreSignalled(t *testing.T) {
	m := newMac(50, cooked, zsh, "30 20 30 bash", "40 30 40 client", "50 30 50 make")
	m.table = append(m.table, Process{PID: os.Getpid(), Parent: 40, Group: os.Getpid()})
	for group, allowed := range map[int]bool{-1: false, 0: false, 1: false, 10: false, 20: false, 30: false, 40: false, 50: true} {
		if err := Take(m).checkTarget(group); (err == nil) != allowed {
			t.Errorf("group %d: %v", group, err)
		}
	}
	if Take(&mac{}).checkTarget(50) == nil {
		t.Error("a group may be signalled although the table cannot be read")
	}
}

func TestJobOfAShellWithNoJobControl(t *testing.T) {
	m := newMac(20, Modes{Signals: true}, "20 10 20 pwsh", "30 20 20 server", "40 20 20 make", "41 40 20 cc", "50 20 20 tee")
	m.table = append(m.table, Process{PID: os.Getpid(), Group: os.Getpid()})
	s := Take(m)
	st := s.Inspect("/dev/ttys001", 0, func(_, child Process) bool { return child.PID > 30 })
	background := s.Background(st)
	if st.Job.Name != "make" || st.Shell.PID != 20 || len(background) != 1 || background[0].Name != "server" {
		t.Fatalf("got %+v, with %+v in the background", st, background)
	}
	for _, group := range st.Groups {
		if err := s.Signal(group, syscall.SIGTERM); err != nil {
			t.Error(err)
		}
	}
	if !slices.Equal(m.killed, []int{40, 50, 41}) {
		t.Errorf("signalled %v", m.killed)
	}
}

func TestNestedShellWithNoJobControlHasBackgroundJobs(t *testing.T) {
	s := Take(newMac(20, Modes{}, "20 10 20 pwsh", "30 20 20 pwsh", "40 30 20 server"))
	st := s.Inspect("/dev/ttys001", 0, func(shell, _ Process) bool { return shell.PID == 20 })
	if background := s.Background(st); st.Job.PID != 30 || len(background) != 1 || background[0].Name != "server" {
		t.Errorf("got %+v, with %+v in the background", st, background)
	}
}

// An ending is a process table from which one process goes while its arguments are being read.
type ending struct {
	*mac
	pid int
}

func (e ending) Args(pid int) []string {
	if pid == e.pid {
		e.table, e.args[pid] = slices.DeleteFunc(e.table, func(p Process) bool { return p.PID == pid }), nil
	}
	return e.mac.Args(pid)
}

func TestScriptThatEndsIsNotAnotherUsersShell(t *testing.T) {
	table := ending{newMac(30, raw, zsh, "30 20 30 sh -c true"), 30}
	if got := Take(table).Inspect("/dev/ttys001", 20, nil).Foreground.Role; got != detect.Program {
		t.Errorf("its role is %q", got)
	}
}
