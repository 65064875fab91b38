//go:build unix

package wrapper

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"termpilot/internal/backend/pty"
	"termpilot/procs"
	"termpilot/terminal"
)

// An outerTTY is the terminal that this process runs in. Setting its modes fails
// only if it has gone. Reads and writes then fail too, and that ends the relay.
type outerTTY struct {
	modes *term.State // from before it was made raw
}

// awaitForeground stops a process that was started in the background, until `fg`. Only then are the tty's modes fit to copy.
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

// blockAgain reports whether err only means that another process has made the tty non-blocking, and if so undoes that.
func blockAgain(fd int, err error) bool {
	return errors.Is(err, syscall.EAGAIN) && syscall.SetNonblock(fd, false) == nil
}

// describeSelf says where this process runs.
func describeSelf(o Options) *terminal.Wrapper {
	w := &terminal.Wrapper{PID: os.Getpid(), OuterTTY: procs.TTYOf(os.Getpid()), Tab: o.Tab, HasSpec: o.HasSpec}
	if o.Backend.prefix != terminal.WrapperBackend { // the outer terminal has no entry of its own
		return w
	}
	// Asking iTerm2 is slow, and can make macOS ask for permission, so name only the backends that there is a sign of.
	ancestors := procs.Take(procs.Native{}).Ancestors()
	under := func(program string) bool {
		return slices.ContainsFunc(ancestors, func(p procs.Process) bool { return p.Program() == program })
	}
	for name, possible := range map[string]bool{
		pty.Name: true, "tmux": under("tmux"),
		"iterm": os.Getenv("ITERM_SESSION_ID") != "", "vscode": os.Getenv("TERM_PROGRAM") == "vscode",
	} {
		if possible {
			w.OuterBackends = append(w.OuterBackends, name)
		}
	}
	return w
}

// CheckNotNested fails if this process's tty is that of a wrapper.
// isItsShell says that this process has then taken the place of that one's shell.
// It goes by the tty because a variable would be inherited by new tmux panes and windows, which are not wrapped.
func CheckNotNested() (isItsShell bool, err error) {
	table := procs.Take(procs.Native{})
	self, _ := table.Process(os.Getpid())
	root := table.Root(self.PID)
	if parent, _ := table.Process(root.Parent); parent.Name == self.Name && slices.Index(table.Args(parent.PID), "shell") == 1 {
		const why = "this terminal is already inside `termpilot shell` (process %d), so no other was started"
		if root.PID != self.PID {
			return false, fmt.Errorf(why+"; if agents do not see it, run `termpilot share`", parent.PID)
		}
		return true, fmt.Errorf(why, parent.PID)
	}
	return false, nil
}
