//go:build unix

package sweep

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
)

var token = "ghp_" + strings.Repeat("a1B2", 9)

// A table is a system that has only some processes.
type table struct {
	procs.System
	rows map[int]procs.Process
}

func (t table) All() []procs.Process { return slices.Collect(maps.Values(t.rows)) }

func (t table) Process(pid int) (procs.Process, bool) {
	p, found := t.rows[pid]
	return p, found
}

// The processes of a test. All but the last started with the test's own.
const (
	root = 100 + iota
	nested
	elsewhere
	ended
)

// newSweeper returns a sweeper for an empty home, and the name of a journal whose terminal is open.
func newSweeper(t *testing.T) (s *Sweeper, open string) {
	self, _ := procs.Native{}.Process(os.Getpid())
	rows := map[int]procs.Process{}
	for pid, tty := range map[int]uint64{root: 1, nested: 1, elsewhere: 2} {
		rows[pid] = procs.Process{PID: pid, TTY: tty, Started: self.Started}
	}
	dir, err := os.MkdirTemp(rig.ShortTempDir, "tp")
	rig.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return New(home.At(dir), table{rows: rows}, nil), fmt.Sprint(root, ".", self.Started)
}

// record adds a command that holds the token to a journal.
func record(t testing.TB, s *Sweeper, name string, pid int, at time.Time) {
	d := s.journalDir(name)
	rig.Must(t, d.Create())
	f, err := os.OpenFile(d.File("journal"), os.O_WRONLY|os.O_APPEND, 0)
	rig.Must(t, err)
	defer f.Close()
	_, err = fmt.Fprintf(f, "start\t%d\ta-1\t%ds\t/\tperson\tlogin %s\n", pid, at.Unix(), token)
	rig.Must(t, err)
}

// fate sweeps, and says what has become of a journal.
func fate(s *Sweeper, name string) string {
	s.Sweep()
	switch text, err := os.ReadFile(s.journalDir(name).File("journal")); {
	case err != nil:
		return "deleted"
	case strings.Contains(string(text), token):
		return "kept"
	}
	return "masked"
}

func TestJournalGoesWithItsShells(t *testing.T) {
	now, longAgo := time.Now(), time.Now().Add(-24*time.Hour)
	for name, c := range map[string]struct {
		journal string // "" for that of the open terminal
		pid     int
		at      time.Time
		want    string
	}{
		"the first shell runs":                      {"", root, now, "kept"},
		"it runs, and the clock has been set":       {"", root, longAgo, "kept"},
		"a nested shell runs":                       {"", nested, now, "kept"},
		"a nested shell has ended":                  {"", ended, now, "masked"},
		"a later process has its id":                {"", nested, longAgo, "masked"},
		"a process in another terminal has its id":  {"", elsewhere, now, "masked"},
		"the terminal has closed":                   {fmt.Sprint(ended, ".1"), ended, now, "deleted"},
		"a later process has its first shell's id":  {fmt.Sprint(root, ".1"), root, now, "deleted"},
		"the terminal has been given a new process": {fmt.Sprint(ended, ".1"), nested, now, "kept"},
		"the terminal is being opened":              {"random", nested, now, "kept"},
	} {
		s, open := newSweeper(t)
		if c.journal == "" {
			c.journal = open
		}
		record(t, s, c.journal, c.pid, c.at)
		if got := fate(s, c.journal); got != c.want {
			t.Errorf("%s: the journal was %s", name, got)
		}
	}
}

func TestShellThatCameAndWentBetweenSweeps(t *testing.T) {
	s, open := newSweeper(t)
	for range 2 {
		record(t, s, "random", ended, time.Now())
		rig.Must(t, s.journalDir("random").Alias(open))
		if got := fate(s, "random"); got != "masked" {
			t.Errorf("the journal was %s", got)
		}
	}
	delete(s.system.(table).rows, root)
	s.Sweep()
	if left, _ := os.ReadDir(s.home.Journals()); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestJournalIsNotDeletedOnAGuess(t *testing.T) {
	s, open := newSweeper(t)
	rig.Must(t, s.journalDir("unused").Create())
	record(t, s, "foreign", ended, time.Now())
	rig.Must(t, os.WriteFile(s.journalDir("foreign").File("machine"), []byte("another"), 0o600))
	record(t, s, open, root, time.Now())
	got := []string{fate(s, "unused"), fate(s, "foreign")}
	clear(s.system.(table).rows) // the table cannot be read
	if got = append(got, fate(s, open)); slices.Contains(got, "deleted") {
		t.Errorf("got %v", got)
	}
}

func TestRunIsClearedOfWhatEndedProcessesLeft(t *testing.T) {
	s, _ := newSweeper(t)
	dir, old := s.home.Run(), time.Now().Add(-24*time.Hour)
	rig.Must(t, home.MakePrivate(dir))
	create := func(name string, at time.Time) string {
		rig.Must(t, os.MkdirAll(filepath.Join(dir, name, "output"), 0o700))
		rig.Must(t, os.Chtimes(filepath.Join(dir, name), at, at))
		return name
	}
	listen := func(name string, isDead bool) string {
		l, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, name)})
		rig.Must(t, err)
		t.Cleanup(func() { _ = l.Close() })
		if l.SetUnlinkOnClose(false); isDead {
			rig.Must(t, l.Close())
		}
		return name
	}
	kept := []string{
		create("pipe-"+home.ScratchName(root), time.Now()), create("pipe-1", time.Now()), create("vscode", old),
		listen("host.sock", true), listen(fmt.Sprintf("vscode-%d.sock", ended), false),
	}
	for _, format := range []string{"pipe-%s", "launch-%s", "%s", "%s.answer"} {
		create(fmt.Sprintf(format, home.ScratchName(ended)), time.Now())
		create(fmt.Sprintf(format, home.ScratchName(root)), old) // its owner's id has been used again
		create(fmt.Sprintf(format, "123456789"), old)
	}
	listen(fmt.Sprintf("shell-%d-0a1b.sock", ended), true)

	s.Sweep()
	left, _ := filepath.Glob(dir + "/*")
	for i := range left {
		left[i] = filepath.Base(left[i])
	}
	if slices.Sort(kept); !slices.Equal(left, kept) {
		t.Errorf("got %v, want %v", left, kept)
	}
}

// BenchmarkSweep has 50 open terminals, each with a hundred commands on record.
func BenchmarkSweep(b *testing.B) {
	h := home.At(b.TempDir())
	s := New(h, procs.Native{}, nil)
	self, _ := s.system.Process(os.Getpid())
	for i := range 50 {
		for range 100 {
			record(b, s, fmt.Sprint(self.PID, ".", self.Started, ".", i), self.PID, time.Now())
		}
	}
	b.Run("again", func(b *testing.B) {
		for b.Loop() {
			s.Sweep()
		}
	})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			New(h, procs.Native{}, nil).Sweep()
		}
	})
}
