//go:build unix

package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// takesEscapes reports whether f is a terminal that acts on escape sequences.
func takesEscapes(f *os.File) bool { return isTTY(f) }

// sizeChanges returns a channel that gets a value whenever our terminal's size changes, until ctx ends.
func sizeChanges(ctx context.Context) <-chan os.Signal {
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGWINCH)
	context.AfterFunc(ctx, func() { signal.Stop(changes) })
	return changes
}

// attachAgain replaces this process with one that has the whole id among its arguments. The guards
// read those to learn which terminal this one shows, and a name may come to mean another.
func attachAgain(id string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(self, []string{os.Args[0], "attach", id}, os.Environ())
}
