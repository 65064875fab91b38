// Package pty runs a shell on a PTY of our own, and renders its output with package screen.
// Start with [Terminal]. Package ptyservice lets other processes use one.
package pty

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"time"

	"termpilot/internal/backend/screen"
	"termpilot/procs"
	"termpilot/terminal"
)

// Name is the name of the backend for built-in terminals.
const Name = "pty"

// IDPattern matches the id of a built-in terminal.
var IDPattern = regexp.MustCompile(`^` + Name + `-[a-z2-7]{10}$`)

const (
	historyBytes = 16 << 20
	// hangUpLimit is how long a shell that is hung up gets to save its history and exit.
	hangUpLimit = time.Second
)

// A Launch says exactly what to start. It takes nothing from the environment of the process that starts it.
type Launch struct {
	Name          string
	Command       []string
	Dir           string
	Env           []string
	Columns, Rows int `json:",omitempty"` // zero for the usual size
}

// NewLaunch completes spec from this process's environment.
func NewLaunch(spec terminal.Spec) Launch {
	env := terminal.Environ(slices.Concat([]string{"TERM=xterm-256color"}, spec.Env, spec.ShellEnv))
	return Launch{Name: spec.Name, Command: spec.Command(), Dir: spec.Dir, Env: env, Columns: spec.Columns, Rows: spec.Rows}
}

// A Window is a real terminal in which a [Terminal] is shown for all of its life. It alone answers the programs' queries.
type Window struct {
	// Wrapper describes the process that shows it there.
	Wrapper *terminal.Wrapper
	// TTY has the modes that the new PTY starts with, and Size is its size.
	TTY  *os.File
	Size Size
	// Show gets all of the output. The programs are held back for as long as it blocks.
	Show func(output []byte)
	// BeforeSend is called before any input that does not come from the window.
	BeforeSend func()
}

// A Terminal is one shell, its PTY and its screen.
type Terminal struct {
	ID       string
	window   *Window // nil for a built-in terminal
	pace     pace    // how quickly the window takes output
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
	changed  chan struct{}        // closed at the next revision; nil while nobody waits
	feeds    map[chan []byte]bool // one for each person who is attached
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
	var wrapper *terminal.Wrapper
	if window != nil {
		like, size, wrapper = window.TTY, window.Size, window.Wrapper
	}
	shell, err := startProcess(cmd, size, like)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", launch.Command[0], err)
	}
	t := &Terminal{
		window:   window,
		ID:       id,
		program:  terminal.ProgramName(cmd.Path),
		shell:    shell,
		keyboard: &keyboard{master: shell.master, tty: procs.Native{}.Device(shell.tty)},
		ended:    make(chan struct{}),
		flushes:  make(chan chan struct{}, 1),
		info:     terminal.Info{ID: id, Name: launch.Name, TTY: shell.tty, PID: shell.pid, Wrapper: wrapper, LastActivity: time.Now()},
		screen:   screen.New(0, 0, historyBytes),
		feeds:    map[chan []byte]bool{},
	}
	t.screen.Resize(gridOf(size))
	go t.run()
	return t, nil
}

// Info describes the terminal.
func (t *Terminal) Info() terminal.Info {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.describeLocked()
}

func (t *Terminal) describeLocked() terminal.Info {
	info := t.info
	info.Immediate = !Redraws
	info.Name = cmp.Or(info.Name, t.screen.Title(), t.program)
	if t.window != nil && t.screen.InTmuxControlMode() {
		info.NoInput = "it is the gateway of a `tmux -CC`, which would take each line as a command. Use one of its panes"
	}
	return info
}

// PackHistory does what [screen.Screen.PackHistory] does. It holds output back for less than a millisecond.
func (t *Terminal) PackHistory(keep int) (packed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.PackHistory(keep)
}

// Ended is closed once the shell has ended, and all of its output has been shown.
func (t *Terminal) Ended() <-chan struct{} { return t.ended }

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

// HangUp disconnects the shell, and kills it if it does not end.
func (t *Terminal) HangUp() {
	if !t.Disconnect() {
		_ = t.shell.kill() // it may have just ended
		t.Disconnect()
	}
}
