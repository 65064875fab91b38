package faketerm

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"termpilot/internal/backend/screen"
	"termpilot/internal/detect"
	"termpilot/internal/shell/keys"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	columns, rows = 200, 24
	historyBytes  = 64 << 10
)

// The ways in which a program reads the tty.
var (
	lines       = procs.Modes{Canonical: true, Echo: true, MapsCR: true, Signals: true}
	hiddenLines = procs.Modes{Canonical: true, MapsCR: true, Signals: true}
	singleKeys  = procs.Modes{}
)

// A Terminal is a screen, a tty and the shell that was started on it. Its
// methods are what the person at its keyboard can do and see.
type Terminal struct {
	machine *Machine
	device  uint64
	hangUp  context.CancelFunc

	info      terminal.Info
	closed    bool
	screen    *screen.Screen
	recording *recording // or nil
	backlog   []string   // output that a slow screen has yet to show
	revision  uint64
	changed   chan struct{} // closed, and replaced, at each change of screen or input

	modes      procs.Modes
	input      []byte // typed, and not yet read
	interrupt  func() // what Ctrl-C does, when the modes make it a signal
	foreground *process
	relayed    bool     // ssh is in the foreground
	shows      []string // the panes that a tmux client in the foreground shows
	atPrompt   bool
	nonce      string // that an editor has been given for the next command
	history    []Ran
	printed    string // by the command that is running
}

// Ran is a command line that a shell has run to its end.
type Ran struct {
	ID       string // that the hook gave it, if any
	Line     string
	Output   string // of its builtins
	ExitCode int
}

// ID returns the terminal's id.
func (t *Terminal) ID() string { return t.info.ID }

// Type presses keys.
func (t *Terminal) Type(text string) {
	t.change(func() {
		for _, key := range []byte(text) {
			t.receive(key)
		}
	})
}

// Wake makes the foreground process look busy for a while, as one does that a resize has woken, until it has had its turn.
func (t *Terminal) Wake(d time.Duration) {
	t.change(func() {
		p, was := t.foreground, t.foreground.activity
		p.activity = detect.Working
		time.AfterFunc(d, func() { t.change(func() { p.activity = was }) })
	})
}

// Text returns the scrollback and the screen.
func (t *Terminal) Text() string {
	t.machine.mu.Lock()
	defer t.machine.mu.Unlock()
	return strings.Join(t.screen.Text(terminal.Span{To: terminal.Latest}).Lines, "\n")
}

// AtPrompt reports whether a shell's line editor would get the next key.
func (t *Terminal) AtPrompt() bool {
	t.machine.mu.Lock()
	defer t.machine.mu.Unlock()
	return t.atPrompt
}

// HasUnreadKeys reports whether keys have been typed that no program has read yet.
func (t *Terminal) HasUnreadKeys() bool {
	t.machine.mu.Lock()
	defer t.machine.mu.Unlock()
	return len(t.input) > 0
}

// History returns the commands that have ended, oldest first. It leaves out termpilot's set-up line.
func (t *Terminal) History() []Ran {
	t.machine.mu.Lock()
	defer t.machine.mu.Unlock()
	return slices.Clone(t.history)
}

// Close closes the terminal's window.
func (t *Terminal) Close() {
	t.change(func() { t.closed = true })
	t.hangUp()
}

// change calls apply under the machine's lock, and wakes whoever waits on the terminal.
func (t *Terminal) change(apply func()) {
	t.machine.mu.Lock()
	defer t.machine.mu.Unlock()
	apply()
	close(t.changed)
	t.changed = make(chan struct{})
}

// await returns once done, which is called under the machine's lock, is true.
func (t *Terminal) await(ctx context.Context, done func() bool) error {
	for ctx.Err() == nil {
		t.machine.mu.Lock()
		ok, changed := done(), t.changed
		t.machine.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// receive does with a key what the kernel's line discipline would. The caller holds the machine's lock.
func (t *Terminal) receive(key byte) {
	if t.modes.Signals && string(key) == keys.CtrlC {
		t.input = nil
		t.draw("^C")
		t.interrupt()
		return
	}
	if pending := t.input[bytes.LastIndexByte(t.input, '\n')+1:]; t.modes.Canonical && t.modes.Echo {
		switch string(key) {
		case "\x12":
			t.draw("^R\n" + string(pending))
			return
		case keys.Backspace:
			if len(pending) > 0 {
				t.input = t.input[:len(t.input)-1]
				t.draw("\b \b")
			}
			return
		}
	}
	if t.modes.MapsCR && key == '\r' {
		key = '\n'
	}
	t.input = append(t.input, key)
	switch {
	case !t.modes.Echo:
	case key < ' ' && key != '\n':
		t.draw("^" + string(key+'@'))
	default:
		t.draw(string([]byte{key}))
	}
}

// draw puts a program's output on the screen, behind any that is still waiting. The caller holds the machine's lock.
func (t *Terminal) draw(output string) {
	if len(t.backlog) > 0 {
		t.backlog = append(t.backlog, output)
	} else {
		t.show(output)
	}
}

// drawSlowly queues output, which the screen then shows piece by piece.
func (t *Terminal) drawSlowly(output string) {
	if t.backlog = append(t.backlog, output); len(t.backlog) > 1 {
		return
	}
	t.machine.running.Go(func() {
		for next, more := output, true; more; {
			if strings.HasSuffix(next, "\n") {
				time.Sleep(t.machine.LineDelay())
			}
			t.change(func() {
				t.show(next)
				if t.backlog = t.backlog[1:]; len(t.backlog) > 0 {
					next = t.backlog[0]
				}
				more = len(t.backlog) > 0
			})
		}
	})
}

func (t *Terminal) show(output string) {
	data := []byte(strings.ReplaceAll(output, "\n", "\r\n"))
	_, _ = t.screen.Write(data)
	t.recording.write(data)
	t.revision++
	t.info.LastActivity = time.Now()
}

func (t *Terminal) print(output string) { t.change(func() { t.draw(output) }) }

// output is a terminal as its programs' stdout.
type output struct{ t *Terminal }

func (o output) Write(p []byte) (int, error) {
	t := o.t
	t.change(func() {
		if t.printed += string(p); t.machine.LineDelay != nil {
			t.drawSlowly(string(p))
		} else {
			t.draw(string(p))
		}
	})
	return len(p), nil
}

// readLine waits for a whole line, as a program does that leaves the editing to the tty.
func (t *Terminal) readLine(ctx context.Context) (line string, err error) {
	err = t.await(ctx, func() bool {
		end := slices.Index(t.input, '\n')
		if end >= 0 {
			line, t.input = string(t.input[:end]), t.input[end+1:]
		}
		return end >= 0
	})
	return line, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
