package tmux

import "strings"

// This file alone is built for Windows too, where the backend is only named.

// Name is the backend's name.
const Name = "tmux"

// WindowID returns tmux's own id, such as @1, for the window with a [terminal.Info.Tab].
func WindowID(tab string) string { return tab[max(strings.LastIndexByte(tab, '@'), 0):] }
