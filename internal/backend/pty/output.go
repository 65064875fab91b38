package pty

import (
	"io"
	"log/slog"
	"sync"
	"time"
)

const (
	readBytes = 16 << 10
	// drainLimit is the wait for a dead shell's last output, when a job still holds its tty.
	drainLimit = 200 * time.Millisecond
	// unreadBytes is more than a PTY can hold.
	unreadBytes = 256 << 10
)

// run owns the terminal's goroutines, until its shell has ended.
func (t *Terminal) run() {
	defer close(t.ended)
	reaped, drained, answers := make(chan struct{}), make(chan struct{}), make(chan []byte, 8)
	var wg sync.WaitGroup
	wg.Go(func() {
		defer close(drained)
		defer close(answers)
		for reading := true; reading; reading = t.answerFlush(reaped) {
			t.pump(t.shell.output(), answers)
			t.pump(io.LimitReader(t.shell.unread(), unreadBytes), answers) // a slow window may have used up drainLimit
		}
	})
	wg.Go(func() {
		for answer := range answers {
			_ = t.keyboard.write(answer) // a program that reads no input needs no answer
		}
	})

	exitCode := t.shell.wait()
	close(reaped)
	_ = t.shell.master.SetReadDeadline(time.Now().Add(drainLimit)) // it may have been hung up
	<-drained
	_ = t.shell.master.Close()
	wg.Wait()

	t.mu.Lock()
	defer t.mu.Unlock()
	// The tty and the pid may now be given to others.
	t.info.Exited, t.info.ExitCode, t.info.TTY, t.info.PID = true, &exitCode, "", 0
	for feed := range t.feeds {
		t.dropFeed(feed)
	}
	t.noteChange()
}

// Flush returns once the window has been given all that the programs have printed so far, or after a second.
func (t *Terminal) Flush() {
	done := make(chan struct{})
	select {
	case t.flushes <- done:
	default: // the window has yet to take the output for an earlier request
		return
	}
	_ = t.shell.master.SetReadDeadline(time.Now()) // this ends the read in progress; if it fails, the terminal is ending
	select {
	case <-done:
	case <-t.ended:
	case <-time.After(time.Second):
	}
}

// answerFlush is called when reading has stopped and the PTY is empty. If [Terminal.Flush] stopped it, it lets reading go on, and says so.
func (t *Terminal) answerFlush(reaped <-chan struct{}) bool {
	select {
	case done := <-t.flushes:
		defer close(done)
	default:
		return false
	}
	_ = t.shell.master.SetReadDeadline(time.Time{}) // if it fails, so will the next read
	select {
	case <-reaped: // the deadline that was just cleared may have been the last one
		_ = t.shell.master.SetReadDeadline(time.Now().Add(drainLimit))
	default:
	}
	return true
}

// pump feeds the screen and the window, until a read fails.
func (t *Terminal) pump(from io.Reader, answers chan<- []byte) {
	buf := make([]byte, readBytes)
	for {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		if t.window != nil {
			t.pace.measure(func() { t.window.Show(buf[:n]) })
		}
		if answer := t.render(buf[:n]); answer != nil {
			select {
			case answers <- answer:
			default:
			}
		}
	}
}

// render draws output on the screen, and returns the answer to any query in it that no real terminal will answer.
func (t *Terminal) render(output []byte) (answer []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer func() { // a fault in the emulator must not end the shell
		if fault := recover(); fault != nil {
			slog.Debug("the emulator failed", "fault", fault)
		}
	}()
	t.broadcast(output)
	t.typist.pressedAt = time.Time{}
	t.noteChange()
	_, _ = t.screen.Write(output)
	if answer = t.screen.Replies(); len(t.feeds) > 0 || t.window != nil {
		return nil
	}
	return answer
}
