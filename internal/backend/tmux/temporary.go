//go:build unix

package tmux

import (
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// NewTemporary returns a backend for one private server, with its socket in dir, that ends with this process.
func NewTemporary(dir string) *Backend {
	b := newBackend(dir, "t", "tmux-"+rand.Text()[:8]+".sock")
	b.watchdog = &watchdog{}
	return b
}

func (b *Backend) isTemporary() bool { return b.watchdog != nil }

// Shutdown ends a temporary server now, and waits for that.
func (b *Backend) Shutdown() {
	if b.isTemporary() {
		b.watchdog.stop()
	}
}

// A watchdog is a shell that kills a server when its input closes, which it does
// however this process ends.
type watchdog struct {
	mu    sync.Mutex
	cmd   *exec.Cmd
	input io.Closer
}

func (w *watchdog) start(s server) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	tmux, err := s.program()
	if w.cmd != nil || err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", `read -r _; "$0" -S "$1" kill-server; /bin/rm -f "$1"`, tmux, s.socket)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if w.input, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot arrange for the tmux server to end: %w", err)
	}
	w.cmd = cmd
	return nil
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cmd != nil {
		_ = w.input.Close()
		_ = w.cmd.Wait() // the server may have ended already
		w.cmd = nil
	}
}
