package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"

	"termpilot/internal/poll"
)

// takesEscapes reports whether f is a console that acts on escape sequences, having asked it to.
func takesEscapes(f *os.File) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// sizeChanges returns a channel that tells of each change in our console's size, until ctx ends. Windows sends no signal, so it polls.
func sizeChanges(ctx context.Context) <-chan struct{} {
	const interval = 200 * time.Millisecond
	size := func() [2]int {
		columns, rows, _ := term.GetSize(int(os.Stdout.Fd())) // a console that has gone stays at zero
		return [2]int{columns, rows}
	}
	changes := make(chan struct{})
	go func() {
		for last := size(); poll.Sleep(ctx, interval) == nil; {
			if now := size(); now != last {
				select {
				case changes <- struct{}{}:
					last = now
				case <-ctx.Done():
				}
			}
		}
	}()
	return changes
}

// attachAgain refuses a name, or the start of an id. The guards read this process's
// arguments to learn which terminal it shows, and Windows cannot give it new ones.
func attachAgain(id string) error {
	return fmt.Errorf("on Windows, attach takes only a whole id; run `termpilot attach %s`", id)
}
