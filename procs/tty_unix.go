//go:build unix

package procs

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"termpilot/internal/poll"
)

// Device implements [System].
func (Native) Device(path string) uint64 {
	var st unix.Stat_t
	if path == "" || unix.Stat(path, &st) != nil {
		return 0
	}
	return deviceOf(&st)
}

// LastOutput implements [System].
func (Native) LastOutput(device uint64) time.Time {
	if info, err := os.Stat(ttyPath(device)); device != 0 && err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// withTTY opens a tty without adopting it or waiting for it. It must never be
// read: that would steal the person's keys.
func withTTY(device uint64, access int, use func(fd int) error) error {
	if device == 0 { // its path could be that of a real tty
		return unix.ENOTTY
	}
	fd, err := unix.Open(ttyPath(device), access|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return use(fd)
}

// Modes implements [System].
func (Native) Modes(device uint64) (m Modes, ok bool) {
	err := withTTY(device, unix.O_RDONLY, func(fd int) error {
		t, err := unix.IoctlGetTermios(fd, getTermios)
		if err == nil {
			m = Modes{
				Canonical: t.Lflag&unix.ICANON != 0, Echo: t.Lflag&unix.ECHO != 0,
				MapsCR: t.Iflag&unix.ICRNL != 0, Signals: t.Lflag&unix.ISIG != 0,
			}
			deliverInput(fd)
			pending, _ := unix.IoctlGetInt(fd, countInput) // zero if it cannot be counted
			m.Unread = pending > 0
		}
		return err
	})
	return m, err == nil
}

// RestoreModes implements [System].
func (Native) RestoreModes(device uint64) error {
	return changeModes(device, func(t *unix.Termios) {
		t.Lflag |= unix.ICANON | unix.ECHO | unix.ISIG | unix.IEXTEN
		t.Iflag |= unix.ICRNL
		t.Oflag |= unix.OPOST | unix.ONLCR
	})
}

func changeModes(device uint64, change func(*unix.Termios)) error {
	return withTTY(device, unix.O_RDONLY, func(fd int) error {
		t, err := unix.IoctlGetTermios(fd, getTermios)
		if err != nil {
			return err
		}
		change(t)
		return unix.IoctlSetTermios(fd, setTermios, t)
	})
}

// Print implements [System]. It fails rather than wait for a tty whose output has been stopped.
func (Native) Print(device uint64, text string) error {
	return withTTY(device, unix.O_WRONLY, func(fd int) error {
		_, err := unix.Write(fd, []byte(text))
		return err
	})
}

// TTYOf returns the path of a process's tty, or "" if it has none.
func TTYOf(pid int) string {
	if p, ok := (Native{}).Process(pid); ok && p.TTY != 0 {
		return ttyPath(p.TTY)
	}
	return ""
}

// FlushInput implements [System]. A terminal may hold more input behind the
// kernel's queue, so it goes on for as long as that queue refills.
func (Native) FlushInput(device uint64) (found bool) {
	const refillTime, limit = 2 * time.Millisecond, 500 * time.Millisecond
	_ = withTTY(device, unix.O_RDONLY, func(fd int) error { // at worst, Ctrl-C waits its turn
		_, err := poll.Until(context.Background(), limit, poll.Every(refillTime), func() bool {
			pending, _ := unix.IoctlGetInt(fd, countInput) // zero if it cannot be counted, and for a line that has not been ended
			found = found || pending > 0
			return flushInput(fd) != nil || pending == 0
		})
		return err
	})
	return found
}
