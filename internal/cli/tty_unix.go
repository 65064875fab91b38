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

// replaceSelf runs this program, which is at path, with other arguments. It returns only if it fails.
func replaceSelf(path string, args ...string) error {
	return syscall.Exec(path, append(os.Args[:1:1], args...), os.Environ())
}
