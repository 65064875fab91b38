// Package tabs is for a terminal app whose tabs may run `termpilot shell` as their own command.
//
// Such a tab is one terminal. It has the id, name, window and focus that the app gives it, but is read and typed
// into through the wrapper's socket. That gives exact bytes, and works while the app does not answer.
//
// The app's backend holds a [Set]. It passes its lists through [Set.Merge], and implements [terminal.PerTerminalBackend]
// with [Set.For]. [Set.Remember] is told which process each tab runs: by the editor's backend, or in iTerm2 by the wrapper itself.
package tabs

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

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
}

// Merge takes what the app has listed, and describes each wrapped tab there by its wrapper. It adds the wrapped tabs that the app
// has left out, as [terminal.Info.AppNotAsked]. isIncomplete says that the app has also left out a running tab that has no wrapper.
// The error names any wrapper of another protocol. A tab whose wrapper fails is listed as the app sees it.
func (s *Set) Merge(ctx context.Context, listed []terminal.Info) (merged []terminal.Info, isIncomplete bool, err error) {
	shells, err := s.Wrappers.List(context.WithoutCancel(ctx)) // an app that hangs may have used up the time
	if !errors.Is(err, rpc.ErrVersion) {
		err = nil
	}
	s.checkClaims(listed, shells)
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
			merged = append(merged, join(k.info(id), shells[shell]))
		case tab < 0:
			isIncomplete = true
		}
	}
	return merged, isIncomplete, err
}

// checkClaims compares the tab that each wrapper takes to be its own with what the app has listed. A wrapper
// learns that from a variable, which it may have inherited in another terminal. Its tty shows whether it has.
func (s *Set) checkClaims(listed, shells []terminal.Info) {
	for _, shell := range shells {
		w := shell.Wrapper
		i := slices.IndexFunc(listed, func(tab terminal.Info) bool { return tab.ID == w.Tab && tab.TTY != "" })
		switch k, _ := s.recall(w.Tab); {
		case i < 0:
		case listed[i].TTY == w.OuterTTY:
			s.Remember(w.Tab, listed[i].Name, w.PID)
		case k.PID == w.PID:
			s.Forget(w.Tab)
		}
	}
}

// join returns what a wrapper says of its shell, with the id, name and place that the app gives the tab.
func join(tab, shell terminal.Info) terminal.Info {
	const wrapper = "termpilot" // an app calls an unnamed tab after its process, or adds that in brackets
	info := shell
	info.ID, info.AppNotAsked, info.Capture = tab.ID, tab.AppNotAsked, terminal.CaptureFull
	info.Aliases = append([]string{shell.Name}, tab.Aliases...)
	info.Window, info.Tab, info.WindowIndex, info.TabIndex, info.Focused = tab.Window, tab.Tab, tab.WindowIndex, tab.TabIndex, tab.Focused
	if name := strings.TrimSuffix(tab.Name, " ("+wrapper+")"); name != "" && name != wrapper {
		info.Name = name
	}
	return info
}
