//go:build unix

package wrapper

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// An outerTTY is the terminal that this process runs in. Setting its modes fails
// only if it has gone. Reads and writes then fail too, and that ends the relay.
type outerTTY struct {
	modes *term.State // from before it was made raw
}

// awaitForeground stops a process that was started in the background, until `fg`. Until then the tty has the modes of its shell's line editor.
func awaitForeground() {
	if group, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP); err == nil && int32(group) != int32(syscall.Getpgrp()) {
		_ = unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSPGRP, syscall.Getpgrp()) // from the background, this raises SIGTTOU
	}
}

func (t *outerTTY) makeRaw() { t.modes, _ = term.MakeRaw(syscall.Stdin) }

func (t *outerTTY) restore() {
	if t.modes != nil {
		_ = term.Restore(syscall.Stdin, t.modes)
	}
}

func (*outerTTY) read(keys []byte) (int, error) {
	for {
		if n, err := os.Stdin.Read(keys); !blockAgain(syscall.Stdin, err) {
			return n, err
		}
	}
}

func (*outerTTY) write(output []byte) error {
	for {
		n, err := os.Stdout.Write(output)
		if output = output[n:]; !blockAgain(syscall.Stdout, err) {
			return err
		}
	}
}

// blockAgain reports whether err only means that another process on the tty, such as a background job, has made it non-blocking. It undoes that.
func blockAgain(fd int, err error) bool {
	return errors.Is(err, syscall.EAGAIN) && syscall.SetNonblock(fd, false) == nil
}
