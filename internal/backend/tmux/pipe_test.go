//go:build unix

package tmux

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"termpilot/internal/testkit/rig"
)

// tmux gives a pane one pipe at a time. The next command's is opened as soon as the output of the last one's has ended.
func TestPipeLetsGoOfThePaneBeforeItsOutputEnds(t *testing.T) {
	deaf := []string{"/bin/sh", "-c", `trap "" TERM; exec cat`} // as any program may be, while it starts
	for name, c := range map[string]struct {
		relay  []string
		writes int
	}{
		"no relay":                {nil, 1},
		"before the relay starts": {deaf, 1},
		"as it starts":            {deaf, blocksBeforeRelay},
		"after it has":            {deaf, blocksBeforeRelay + 1},
	} {
		t.Run(name, func(t *testing.T) {
			for round := range 20 {
				if !letsGoInTime(t, c.relay, c.writes) {
					t.Fatalf("in round %d, the output ended while the script still held tmux's socket", round)
				}
			}
		})
	}
}

// letsGoInTime runs a pipe's script on a socket, as tmux does, and hangs up after so many writes have come through.
func letsGoInTime(t *testing.T, relay []string, writes int) bool {
	p, err := newPipe(filepath.Join(t.TempDir(), "run"))
	rig.Must(t, err)
	defer p.close()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	rig.Must(t, err)
	tmuxEnd, scriptEnd := ends[0], os.NewFile(uintptr(ends[1]), "socket")
	defer syscall.Close(tmuxEnd)
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])

	script := exec.Command("/bin/sh", "-c", p.script(relay))
	script.Stdin, script.Stdout = scriptEnd, scriptEnd
	rig.Must(t, script.Start())
	defer func() { rig.Must(t, script.Wait()) }()
	rig.Must(t, scriptEnd.Close())
	for range writes {
		_, err = syscall.Write(tmuxEnd, []byte("x"))
		rig.Must(t, err)
		_, err = p.output.Read(make([]byte, 1))
		rig.Must(t, err)
	}
	p.hangUp()
	giveUp := time.AfterFunc(10*time.Second, func() { _ = syscall.Shutdown(tmuxEnd, syscall.SHUT_WR) })
	defer func() {
		if !giveUp.Stop() {
			t.Fatal("the script went on copying after the hang-up")
		}
	}()
	_, err = io.Copy(io.Discard, p.output)
	rig.Must(t, err)
	n, _, err := syscall.Recvfrom(tmuxEnd, make([]byte, 1), syscall.MSG_DONTWAIT)
	return n == 0 && err == nil
}
