//go:build unix

package procs

import (
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// This file finds out where a key goes, without reading any tty.

// An InputWatch tells whether keys arrive on a tty that gives them to its program one by one.
type InputWatch struct {
	device uint64
	readAt time.Time
	unread int
}

// WatchInput starts to watch a tty.
func WatchInput(device uint64) InputWatch {
	if runtime.GOOS == "linux" { // which leaves a tty's time alone while that is under eight seconds old
		_ = os.Chtimes(ttyPath(device), time.Now().Add(-10*time.Second), time.Time{}) // at worst, a read goes unseen
	}
	return lookAtInput(device)
}

// HasMoved reports whether the tty has been read since the watch began, or holds more that is unread.
func (w InputWatch) HasMoved() bool {
	now := lookAtInput(w.device)
	return !now.readAt.Equal(w.readAt) || now.unread > w.unread
}

func lookAtInput(device uint64) InputWatch {
	w := InputWatch{device: device}
	// The count comes first, so that a key which is read between the two shows in one of them.
	_ = withTTY(device, unix.O_RDONLY, func(fd int) (err error) { // a tty that has gone never moves
		w.unread, err = unix.IoctlGetInt(fd, countInput)
		return err
	})
	var st unix.Stat_t
	if unix.Stat(ttyPath(device), &st) == nil {
		w.readAt = time.Unix(st.Atim.Unix())
	}
	return w
}

// DropKey has the kernel discard a key that is typed on a tty, until undo is called. The
// program there never sees it. It makes that key the one which resumes output, as Ctrl-Q usually is.
func DropKey(device uint64, key byte) (undo func(), err error) {
	var was, set unix.Termios
	err = changeModes(device, func(t *unix.Termios) {
		was = *t
		t.Iflag, t.Cc[unix.VSTART] = t.Iflag|unix.IXON, key
		set = *t
	})
	return func() {
		_ = changeModes(device, func(t *unix.Termios) { // it fails only for a tty that has gone
			if t.Cc[unix.VSTART] != key { // the program has set modes of its own meanwhile
				return
			}
			if t.Cc[unix.VSTART] = was.Cc[unix.VSTART]; t.Iflag == set.Iflag {
				t.Iflag = was.Iflag
			}
		})
	}, err
}
