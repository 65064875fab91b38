//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"termpilot/internal/backend/pty/device"
	"termpilot/internal/backend/wrapper"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// A window stands for a terminal app that termpilot cannot see. It keeps the bytes that it is sent, and answers no query.
type window struct {
	*term  // the `termpilot shell` in it, once that has been found
	cmd    *exec.Cmd
	master *os.File
	tty    *os.File
	ended  chan struct{}

	stalled sync.Mutex // while it is held, the window takes no more output
	mu      sync.Mutex
	output  strings.Builder
}

// newWindow runs a program in a new window. prepare, unless it is nil, gets the tty first.
func (d *desk) newWindow(prepare func(tty *os.File), program string, args ...string) *window {
	d.Helper()
	master, tty, err := device.Open(device.Size{Cols: 200, Rows: 50})
	rig.Must(d.T, err)
	w := &window{term: &term{desk: d}, cmd: d.Command(program, args...), master: master, tty: tty, ended: make(chan struct{})}
	if prepare != nil {
		prepare(tty)
	}
	w.cmd.Env = append([]string{"TERM=xterm-256color"}, w.cmd.Env...)
	rig.Must(d.T, device.StartOn(tty, w.cmd))
	go w.receive()
	go func() {
		defer close(w.ended)
		_ = w.cmd.Wait()
	}()
	d.Cleanup(func() {
		// If the signal reaches bash just before it reads a key, it acts on that only once something interrupts the read.
		rig.Eventually(d.T, func() string {
			return rig.Unless(w.cmd.Process.Signal(syscall.SIGHUP) != nil, "the window's program outlives a hang-up")
		})
		w.exitCode()
		_, _ = tty.Close(), master.Close()
	})
	return w
}

// wrapped returns a new window in which `termpilot shell` has reached its prompt.
func (d *desk) wrapped() *window {
	d.Helper()
	return d.newWindow(nil, d.Binary, "shell").awaitWrapper()
}

func (w *window) awaitWrapper() *window {
	w.Helper()
	rig.Eventually(w.T, func() string {
		w.id = wrapper.NewBackend(home.At(w.State).Run()).IDOf(w.cmd.Process.Pid)
		return rig.Unless(w.id != "", "termpilot shell has no socket: %q", w.bytes())
	})
	w.await(terminal.Idle)
	return w
}

func (w *window) receive() {
	for buf := make([]byte, 32<<10); ; {
		n, err := w.master.Read(buf)
		if err != nil {
			return
		}
		w.stalled.Lock()
		w.mu.Lock()
		w.output.Write(buf[:n])
		w.mu.Unlock()
		w.stalled.Unlock()
	}
}

func (w *window) bytes() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.output.String()
}

// types is the person at the window's keyboard.
func (w *window) types(keys string) {
	_, err := w.master.WriteString(keys)
	rig.Must(w.T, err)
}

// gets waits for the window's bytes to match a pattern, and returns its last group.
func (w *window) gets(pattern string) string {
	w.Helper()
	var m []string
	rig.Eventually(w.T, func() string {
		got := w.bytes()
		m = regexp.MustCompile(pattern).FindStringSubmatch(got)
		return rig.Unless(m != nil, "the window has not got %q: %q", pattern, got[max(len(got)-2000, 0):])
	})
	return m[len(m)-1]
}

// exitCode waits for the window's program to end.
func (w *window) exitCode() int {
	w.Helper()
	rig.Eventually(w.T, func() string {
		select {
		case <-w.ended:
			return ""
		default:
			return "the window's program has not ended"
		}
	})
	return w.cmd.ProcessState.ExitCode()
}
