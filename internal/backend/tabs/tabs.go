// Package tabs is for a terminal app whose tabs may run `termpilot shell` as their own command.
//
// Such a tab is one terminal. It has the id, name, window and focus that the app gives it, but is read and typed
// into through the wrapper's socket. That gives exact bytes, and works while the app does not answer.
//
// The app's backend holds a [Set]. It tells [Set.Remember] which process each tab runs,
// passes its lists through [Set.Merge], and implements [terminal.PerTerminalBackend] with [Set.For].
package tabs

import (
	"context"
	"errors"
	"os"
	"slices"

	"termpilot/internal/backend/rpc"
	"termpilot/terminal"
)

// Wrappers reaches the wrappers that the app's tabs run.
type Wrappers interface {
	terminal.Stream
	// IDOf returns the id of the wrapper with a process id, or "" if that process is none.
	IDOf(pid int) string
}

// A Set is the tabs of one app. It keeps its state in files, and is safe for concurrent use.
type Set struct {
	App      terminal.Backend
	Wrappers Wrappers
	// RunDir is termpilot's directory for sockets. The files go in a folder there that is named for the app.
	RunDir string
	// RefreshNames lists the app's tabs, or else does nothing if their names do not matter now. It is called before
	// a read, at most once a second for each caller, since a hide rule may match a name that only the app knows.
	RefreshNames func(context.Context)
}

// Merge takes what the app has listed, and describes each wrapped tab there by its wrapper. It adds the wrapped
// tabs that the app has left out. isIncomplete says that the app has also left out a running tab that has no wrapper.
// The error names any wrapper of another protocol. A tab whose wrapper fails is listed as the app sees it.
func (s *Set) Merge(ctx context.Context, listed []terminal.Info) (merged []terminal.Info, isIncomplete bool, err error) {
	shells, err := s.Wrappers.List(ctx)
	if !errors.Is(err, rpc.ErrVersion) {
		err = nil
	}
	merged = slices.Clone(listed)
	entries, _ := os.ReadDir(s.dir()) // no tab may have been remembered
	for _, entry := range entries {
		id := entry.Name()
		k, isRunning := s.recall(id)
		tab := slices.IndexFunc(listed, func(info terminal.Info) bool { return info.ID == id })
		shell := slices.IndexFunc(shells, func(info terminal.Info) bool { return info.Wrapper.PID == k.PID })
		switch {
		case !isRunning:
			s.Forget(id)
		case shell >= 0 && tab >= 0:
			merged[tab] = join(listed[tab], shells[shell])
		case shell >= 0:
			merged = append(merged, join(terminal.Info{ID: id, Name: k.Name}, shells[shell]))
		case tab < 0:
			isIncomplete = true
		}
	}
	return merged, isIncomplete, err
}

// join returns what a wrapper says of its shell, with the id, name and place that the app gives the tab.
func join(tab, shell terminal.Info) terminal.Info {
	info := shell
	info.ID, info.Aliases, info.Capture = tab.ID, []string{shell.Name}, terminal.CaptureFull
	info.Window, info.Tab, info.WindowIndex, info.TabIndex, info.Focused = tab.Window, tab.Tab, tab.WindowIndex, tab.TabIndex, tab.Focused
	if tab.Name != "" && tab.Name != "termpilot" { // an app calls an unnamed tab after its process
		info.Name = tab.Name
	}
	return info
}
