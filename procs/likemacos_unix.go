//go:build unix

package procs

import (
	"os"
	"runtime"
	"time"

	"termpilot/internal/detect"
)

// FromEnvironment returns the running system. With TERMPILOT_EVIDENCE=macos it tells only
// what macOS would, so that a test on Linux cannot pass on evidence that a Mac lacks.
func FromEnvironment() System {
	if IsMacOS() && runtime.GOOS != "darwin" {
		return likeMacOS{}
	}
	return Native{}
}

type likeMacOS struct{ Native }

func (m likeMacOS) Activity(p Process) detect.Activity { return m.countThreads(p.PID).activity() }
func (m likeMacOS) Rest(pid int) detect.Rest           { return m.countThreads(pid).rest() }

func (m likeMacOS) countThreads(pid int) threadCount {
	if !m.Mine(pid) {
		return threadCount{}
	}
	return countThreads(pid)
}

func (m likeMacOS) Args(pid int) []string {
	if !m.Mine(pid) {
		return nil
	}
	return m.Native.Args(pid)
}

func (m likeMacOS) Dir(pid int) string {
	if !m.Mine(pid) {
		return ""
	}
	return m.Native.Dir(pid)
}

// LastOutput shows every write, as macOS does. Linux leaves a tty's time alone while that is under eight seconds
// old, so a time that has been seen is put back by a year, from where the next write will move it.
func (m likeMacOS) LastOutput(device uint64) time.Time {
	const year = 365 * 24 * time.Hour
	switch at, now := m.Native.LastOutput(device), time.Now(); {
	case at.IsZero():
		return at
	case now.Sub(at) > year/2:
		return at.Add(year)
	case os.Chtimes(ttyPath(device), time.Time{}, now.Add(-year)) != nil:
		return at
	default:
		return now.Round(0)
	}
}
