//go:build unix

package procs

import (
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"termpilot/internal/shell/keys"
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
		if t.Cc[unix.VSTOP] == key {
			t.Cc[unix.VSTOP] = noKey
		}
		set = *t
	})
	return func() {
		_ = changeModes(device, func(t *unix.Termios) { // it fails only for a tty that has gone
			if t.Cc[unix.VSTART] != key { // the program has set modes of its own meanwhile
				return
			}
			t.Cc[unix.VSTART], t.Cc[unix.VSTOP] = was.Cc[unix.VSTART], was.Cc[unix.VSTOP]
			if t.Iflag == set.Iflag {
				t.Iflag = was.Iflag
			}
		})
	}, err
}

// CanBePaused reports whether the kernel takes Ctrl-S and Ctrl-Q on a tty for itself, to pause and resume the output.
func CanBePaused(device uint64) (can bool) {
	_ = withTTY(device, unix.O_RDONLY, func(fd int) error { // a tty that has gone cannot
		t, err := unix.IoctlGetTermios(fd, getTermios)
		can = err == nil && t.Iflag&unix.IXON != 0 && t.Cc[unix.VSTOP] == keys.CtrlS[0] && t.Cc[unix.VSTART] == keys.CtrlQ[0]
		return err
	})
	return can
}

// outputWatches has the channel of each [WatchOutput] that is still waiting, by tty. So a tty that stays paused holds only one thread.
var outputWatches sync.Map

// WatchOutput returns a channel that is closed once a tty is seen to pass output on, or has gone. It prints a NUL, which shows nothing.
func WatchOutput(device uint64) <-chan struct{} {
	flows := make(chan struct{})
	if earlier, isWaiting := outputWatches.LoadOrStore(device, flows); isWaiting {
		return earlier.(chan struct{})
	}
	go func() {
		defer close(flows)
		defer outputWatches.Delete(device)
		_ = withTTY(device, unix.O_WRONLY, func(fd int) error { return printAndDrain(fd, device) }) // it fails only if the tty has gone
	}()
	return flows
}

// printAndDrain returns when some output has left a tty. While that is paused, Linux blocks the write, and macOS queues it.
func printAndDrain(fd int, device uint64) error {
	if err := unix.SetNonblock(fd, false); err != nil { // or it would never get a turn beside a flood
		return err
	}
	lastOutput := Native{}.LastOutput(device)
	_, err := unix.Write(fd, []byte{0})
	_ = os.Chtimes(ttyPath(device), time.Time{}, lastOutput) // at worst, the terminal seems to have been active
	for most, pause := 0, time.Millisecond; err == nil; pause = min(pause*11/10, 100*time.Millisecond) {
		var queued int
		if queued, err = unix.IoctlGetInt(fd, unix.TIOCOUTQ); queued == 0 || queued < most {
			break
		}
		most = queued
		time.Sleep(pause)
	}
	return err
}
