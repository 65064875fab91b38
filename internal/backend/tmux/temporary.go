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
	b.keeper = &keeper{}
	return b
}

func (b *Backend) isTemporary() bool { return b.keeper != nil }

// Shutdown ends a temporary server now, and waits for that.
func (b *Backend) Shutdown() {
	if b.isTemporary() {
		b.keeper.stop()
	}
}

// A keeper is a shell that kills a server when its input closes, which it does
// however this process ends.
type keeper struct {
	mu    sync.Mutex
	cmd   *exec.Cmd
	input io.Closer
}

func (k *keeper) start(s server) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	tmux, err := s.program()
	if k.cmd != nil || err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", `read -r _; "$0" -S "$1" kill-server; /bin/rm -f "$1"`, tmux, s.socket)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if k.input, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot arrange for the tmux server to end: %w", err)
	}
	k.cmd = cmd
	return nil
}

func (k *keeper) stop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.cmd != nil {
		_ = k.input.Close()
		_ = k.cmd.Wait() // the server may have ended already
		k.cmd = nil
	}
}
