package pty

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"termpilot/internal/shell/keys"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	// stallLimit is how long a program may leave its input queue full.
	stallLimit = 2 * time.Second
	// backlogBytes is about the least that fills a tty's queue, on macOS.
	backlogBytes = 1000
	// writeTurn is how long a write may block before it looks for a Ctrl-C.
	writeTurn = 10 * time.Millisecond
)

// A deadlineWriter is the part of a PTY's master that typing needs.
type deadlineWriter interface {
	io.Writer
	SetWriteDeadline(time.Time) error
}

// A keyboard types into a PTY, one write at a time.
type keyboard struct {
	master deadlineWriter
	tty    uint64 // its device number

	mu         sync.Mutex   // held for a whole write
	interrupts atomic.Int32 // the Ctrl-Cs that are waiting for mu, or hold it
	// hasBacklog is set if a long input of an agent's may still be unread.
	hasBacklog atomic.Bool
}

// collectsLines reports whether the tty holds what is typed until Enter.
func (k *keyboard) collectsLines() bool {
	modes, _ := procs.Native{}.Modes(k.tty)
	return modes.Canonical
}

// makeWay is called before any input is written. The person's Ctrl-C must not wait behind an agent's backlog, so that is discarded.
// Nothing is discarded otherwise: what is unread may be the person's own keys, or an answer that a program is waiting for.
func (k *keyboard) makeWay(in terminal.Input) {
	switch {
	case in.ByAgent && len(in.Data) >= backlogBytes:
		k.hasBacklog.Store(true)
	case !k.hasBacklog.Load():
	case !in.ByAgent && strings.Contains(in.Data, keys.CtrlC):
		k.interrupts.Add(1)
		defer k.interrupts.Add(-1)
		k.mu.Lock()
		defer k.mu.Unlock()
		_ = procs.Native{}.FlushInput(k.tty)
		k.hasBacklog.Store(false)
	default:
		modes, _ := procs.Native{}.Modes(k.tty)
		k.hasBacklog.Store(modes.Unread)
	}
}

// write stops early if a Ctrl-C is waiting to be written. It then discards the input that is still
// unread, which would delay the Ctrl-C and then reach the shell once the program has stopped.
func (k *keyboard) write(data []byte) error {
	isInterrupt := string(data) == keys.CtrlC
	if isInterrupt {
		k.interrupts.Add(1)
		defer k.interrupts.Add(-1)
	}
	k.mu.Lock()
	defer k.mu.Unlock()

	for sent, moved := 0, time.Now(); ; {
		n, err := k.writeForATurn(data[sent:])
		sent += n
		if n > 0 {
			moved = time.Now()
		}
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return fmt.Errorf("the shell has ended: %d of %d bytes were typed", sent, len(data))
		case !isInterrupt && k.interrupts.Load() > 0:
			_ = procs.Native{}.FlushInput(k.tty)
			return fmt.Errorf("interrupted by Ctrl-C: the program read at most %d of %d bytes, and the rest was discarded", sent, len(data))
		case time.Since(moved) >= stallLimit:
			return fmt.Errorf("the program is not reading its input: only %d of %d bytes were typed; stopping the program discards them",
				sent, len(data))
		}
	}
}

// writePatiently writes all of data, however long that takes. It lets other writes in between its turns.
func (k *keyboard) writePatiently(data []byte) error {
	for {
		k.mu.Lock()
		n, err := k.writeForATurn(data)
		k.mu.Unlock()
		if data = data[n:]; !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
	}
}

func (k *keyboard) writeForATurn(data []byte) (int, error) {
	_ = k.master.SetWriteDeadline(time.Now().Add(writeTurn)) // if it is closed, Write says so
	return k.master.Write(data)
}

// Send types into the terminal. It fails if the program stops taking input.
func (t *Terminal) Send(in terminal.Input) error {
	if t.window != nil {
		t.window.BeforeSend()
	}
	t.mu.Lock()
	if in.Paste && t.screen.BracketedPaste() {
		in.Data = terminal.Bracket(in.Data)
	}
	t.mu.Unlock()
	t.noteInput(in)
	return t.keyboard.write([]byte(in.Data))
}

// Type passes on the person's own keys. It waits until the program has read them, and fails only once the terminal has ended.
func (t *Terminal) Type(keys []byte) error {
	t.noteInput(terminal.Input{Data: string(keys)})
	return t.keyboard.writePatiently(keys)
}

// noteInput is called before any input is written.
func (t *Terminal) noteInput(in terminal.Input) {
	t.keyboard.makeWay(in)
	t.mu.Lock()
	defer t.mu.Unlock()
	if in.ByAgent {
		t.typist.yield(in.Data, t.keyboard.collectsLines, t.caretLine)
	} else {
		t.typist.press(in.Data, t.keyboard.collectsLines(), t.caretLine)
	}
}
