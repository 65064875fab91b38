package pty

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"sync"
	"time"

	"termpilot/internal/backend/screen"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	historyBytes = 16 << 20
	readBytes    = 16 << 10

	// drainLimit is the wait for a dead shell's last output, when a job still holds its tty.
	drainLimit = 200 * time.Millisecond
	// unreadBytes is more than a PTY can hold.
	unreadBytes = 256 << 10
	// maxWake is the longest that a read waits for a change.
	maxWake = time.Minute
	// hangUpLimit is a shell's time to save its history and go.
	hangUpLimit = time.Second
)

// A Request holds the arguments of any call that another process makes about one terminal.
type Request struct {
	ID            string
	Span          terminal.Span `json:",omitzero"`
	Data          []byte        `json:",omitempty"`
	Paste         bool          `json:",omitempty"`
	ByAgent       bool          `json:",omitempty"`
	Revision      uint64        `json:",omitempty"`
	Limit         time.Duration `json:",omitempty"`
	Columns, Rows int           `json:",omitempty"`
}

// Typing returns the request to type some input.
func Typing(id string, in terminal.Input) Request {
	return Request{ID: id, Data: []byte(in.Data), Paste: in.Paste, ByAgent: in.ByAgent}
}

// Input returns what the request asks to have typed.
func (r Request) Input() terminal.Input {
	return terminal.Input{Data: string(r.Data), Paste: r.Paste, ByAgent: r.ByAgent}
}

// A Window is a real terminal in which a [Terminal] is shown for all of its life. It alone answers the programs' queries.
type Window struct {
	// TTY has the modes that the new PTY starts with, and Size is its size.
	TTY  *os.File
	Size Size
	// Show gets all of the output. The programs are held back for as long as it blocks.
	Show func(output []byte)
}

// A Terminal is one shell, its PTY and its screen.
type Terminal struct {
	window   *Window // nil for a built-in terminal
	pace     pace    // of the window
	opened   time.Time
	program  string
	shell    *process
	keyboard *keyboard
	ended    chan struct{}      // closed once the shell is reaped and its goroutines are done
	flushes  chan chan struct{} // requests from [Terminal.Flush], each closed once it is met

	mu       sync.Mutex
	info     terminal.Info
	screen   *screen.Screen
	typist   typist
	revision uint64
	changed  chan struct{} // closed at the next revision; nil while nobody waits
	feeds    map[chan []byte]bool
}

// Start starts a terminal. window may be nil.
func Start(id string, launch Launch, window *Window) (*Terminal, error) {
	if len(launch.Command) == 0 {
		return nil, errors.New("no shell to start")
	}
	cmd := exec.Command(launch.Command[0], launch.Command[1:]...)
	cmd.Dir, cmd.Env = launch.Dir, launch.Env
	if launch.Dir != "" {
		cmd.Env = append(cmd.Env, "PWD="+launch.Dir)
	}
	size := Size{Cols: uint16(cmp.Or(launch.Columns, terminal.UsualColumns)), Rows: uint16(cmp.Or(launch.Rows, terminal.UsualRows))}
	var like *os.File
	if window != nil {
		like, size = window.TTY, window.Size
	}
	shell, err := startProcess(cmd, size, like)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", launch.Command[0], err)
	}
	t := &Terminal{
		window:   window,
		opened:   time.Now(),
		program:  terminal.ProgramName(cmd.Path),
		shell:    shell,
		keyboard: &keyboard{master: shell.master, tty: procs.Native{}.Device(shell.tty)},
		ended:    make(chan struct{}),
		flushes:  make(chan chan struct{}, 1),
		info:     terminal.Info{ID: id, Name: launch.Name, TTY: shell.tty, PID: shell.pid, LastActivity: time.Now()},
		screen:   screen.New(0, 0, historyBytes),
	}
	t.screen.Resize(gridOf(size))
	go t.run()
	return t, nil
}

// run owns the terminal's goroutines, until its shell has ended.
func (t *Terminal) run() {
	defer close(t.ended)
	reaped, drained, answers := make(chan struct{}), make(chan struct{}), make(chan []byte, 8)
	var wg sync.WaitGroup
	wg.Go(func() {
		defer close(drained)
		defer close(answers)
		for reading := true; reading; reading = t.answerFlush(reaped) {
			t.pump(t.shell.master, answers)
			t.pump(io.LimitReader(t.shell.unread(), unreadBytes), answers) // a slow window may have used up drainLimit
		}
	})
	wg.Go(func() {
		for answer := range answers {
			_ = t.keyboard.write(answer) // a program that reads no input is owed no answer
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
	t.dropFeeds()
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

// answerFlush is called when reading has stopped and the PTY is empty. It reports whether [Terminal.Flush] stopped it, and if so lets it go on.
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

// noteChange wakes the readers that are waiting for a change. The caller holds t.mu.
func (t *Terminal) noteChange() {
	t.revision++
	t.info.LastActivity = time.Now()
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

func (t *Terminal) changeSince(revision uint64) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.revision != revision {
		already := make(chan struct{})
		close(already)
		return already
	}
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	return t.changed
}

// Info describes the terminal.
func (t *Terminal) Info() terminal.Info {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.describeLocked()
}

func (t *Terminal) describeLocked() terminal.Info {
	info := t.info
	info.Name = cmp.Or(info.Name, t.screen.Title(), t.program)
	return info
}

// Ended is closed once the shell has ended, and all of its output has been shown.
func (t *Terminal) Ended() <-chan struct{} { return t.ended }

// ReadChanged reads r.Span once the revision differs from r.Revision, r.Limit has passed, or ctx has ended.
func (t *Terminal) ReadChanged(ctx context.Context, r Request) terminal.Text {
	if r.Limit > 0 {
		select {
		case <-t.changeSince(r.Revision):
		case <-ctx.Done():
		case <-time.After(min(r.Limit, maxWake)):
		}
	}
	return t.Read(r.Span)
}

// Read returns the lines that span selects.
func (t *Terminal) Read(span terminal.Span) terminal.Text {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := t.screen.Text(span)
	text.Info, text.Revision, text.Typing = t.describeLocked(), t.revision, t.typist.typing(t.keyboard.collectsLines, t.caretLine)
	if text.Alternate && t.typist.escaped { // it ends an insertion in vim, but leaves a line half typed in a shell under tmux
		text.Typing = ""
	}
	text.Behind = t.pace.isBehind() && !t.info.Exited
	return text
}

// caretLine returns the line that the cursor is on. The caller holds t.mu.
func (t *Terminal) caretLine() terminal.CaretLine {
	return t.screen.Text(terminal.Span{To: terminal.Latest, Lines: terminal.MaxSide, Bytes: 64 << 10, Tail: true}).CaretLine()
}

// Send types into the terminal. It fails if the program stops taking input.
func (t *Terminal) Send(in terminal.Input) error {
	t.mu.Lock()
	if in.Paste && t.screen.BracketedPaste() {
		in.Data = terminal.Bracket(in.Data)
	}
	t.mu.Unlock()
	t.noteInput(in)
	return t.keyboard.write([]byte(in.Data))
}

// Type passes on the person's own keys. It waits for as long as the program takes to read them, and fails only once the terminal has ended.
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

// Resize changes the terminal's size, and tells its programs.
func (t *Terminal) Resize(size Size) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Resize(gridOf(size))
	t.noteChange()
	return t.shell.resize(size)
}

// gridOf returns the size of a screen for a PTY. One that has not been given a size is taken by programs to be 80 by 24.
func gridOf(size Size) (columns, rows int) {
	return min(cmp.Or(int(size.Cols), 80), terminal.MaxSide), min(cmp.Or(int(size.Rows), 24), terminal.MaxSide)
}

// Disconnect does to the shell what closing a window would, and reports whether it has ended within [hangUpLimit].
func (t *Terminal) Disconnect() (ended bool) {
	_ = t.shell.master.Close() // run may have closed it
	select {
	case <-t.ended:
		return true
	case <-time.After(hangUpLimit):
		return false
	}
}

// HangUp is Disconnect, and then force if that fails.
func (t *Terminal) HangUp() {
	if !t.Disconnect() {
		_ = t.shell.kill() // it may have just ended
		t.Disconnect()
	}
}
