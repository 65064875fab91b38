// Package tmux is the backend for tmux panes: those of the person's own servers,
// whose options, buffers and focus it leaves alone, and those that it opens on
// a private one. A tmux session counts as a window, and a tmux window as a tab.
package tmux

import "strings"

// Only this file is built for Windows too, where the backend does not work but can still be named.

// Name is the backend's name.
const Name = "tmux"

// WindowID returns tmux's own id, such as @1, for the window with a [terminal.Info.Tab].
func WindowID(tab string) string { return tab[max(strings.LastIndexByte(tab, '@'), 0):] }
