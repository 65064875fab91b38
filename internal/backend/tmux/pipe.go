//go:build unix

package tmux

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"termpilot/internal/shell"
	"termpilot/internal/state/home"
)

// A pipe brings a pane's output to this process, through tmux's pipe-pane.
//
// termpilot never tells tmux to close it, since by then the person may have put a pipe of their own in its place.
// Instead the script at its other end waits on a second FIFO, the lifeline, and ends as soon as this process lets go
// of that, which it also does by dying. Because of -I tmux notices that at once, and not only at the pane's next output.
type pipe struct {
	dir      string   // holds the FIFOs, until the script has opened them
	output   *os.File // reads as ended once the script has let go of the pane
	holdOpen *os.File // writes nothing to output, but keeps it from reading as ended before the script has opened it
	lifeline *os.File
}

// pipeScript takes the directory and the commands that copy. It opens each FIFO for reading and writing first, since that cannot block.
// Whatever it printed would be typed into the pane, so it gives up that output. It lets go of the pane before the FIFO reads as ended.
//
// Each copier has a watcher, which sends SIGKILL when the lifeline closes. A process that is just starting can miss any other
// signal, and so can a trap in bash 3.2, which is sh on macOS. The pane would then have no room for the next pipe.
const pipeScript = `d=%s; PATH=/usr/bin:/bin:$PATH; exec 3<&0 <&- 4<>"$d/lifeline" 5<"$d/lifeline" 4>&- 1<>"$d/output"; ` +
	`copy() { "$@" <&3 & copier=$!; { read -r _ <&5; kill -9 $copier; } & ` +
	`wait $copier; code=$?; kill -9 $!; wait; [ $code -lt 128 ]; }; ` +
	`copy %s; exec 3<&-`

// blocksBeforeRelay is how much dd copies first, since the relay is slow to start.
// An empty FIFO is sure to hold that much, and it is all that most commands print.
const blocksBeforeRelay = 16

// copiers returns the commands that copy a pane's output, one after the other. relay is [Backend.Relay].
func copiers(relay []string) []string {
	if len(relay) == 0 {
		return []string{"cat"}
	}
	if _, err := os.Stat(relay[0]); err != nil { // an upgrade has removed it
		return []string{"cat"}
	}
	blockSize := 512
	if runtime.GOOS == "linux" {
		blockSize = 4096
	}
	return []string{fmt.Sprintf("dd bs=%d count=%d", blockSize, blocksBeforeRelay), shell.Join(relay)}
}

func newPipe(parent string) (_ *pipe, err error) {
	if err := home.MakePrivate(parent); err != nil {
		return nil, err
	}
	p := &pipe{dir: filepath.Join(parent, "pipe-"+home.ScratchName(os.Getpid()))}
	if err := os.Mkdir(p.dir, 0o700); err != nil {
		return nil, err
	}
	open := func(name string, flag int) (f *os.File) {
		if err == nil {
			f, err = os.OpenFile(filepath.Join(p.dir, name), flag, 0)
		}
		return f
	}
	err = cmp.Or(syscall.Mkfifo(filepath.Join(p.dir, "output"), 0o600), syscall.Mkfifo(filepath.Join(p.dir, "lifeline"), 0o600))
	p.holdOpen = open("output", os.O_RDWR)
	p.output = open("output", os.O_RDONLY)
	p.lifeline = open("lifeline", os.O_RDWR)
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// script returns what tmux is to run at the pipe's other end. relay is [Backend.Relay].
func (p *pipe) script(relay []string) string {
	return fmt.Sprintf(pipeScript, shell.POSIX.Quote(p.dir), strings.Join(copiers(relay), " && copy "))
}

// opening returns the commands that connect the pipe to a pane and print the pane's line. They refuse if it has a pipe already.
func (p *pipe) opening(a address, relay []string) []command {
	// tmux expands the script as a format, and as strftime does. "##[" would not lose a "#".
	escape := strings.NewReplacer("#", "##''", "%", "%%").Replace
	open := command{"pipe-pane", "-I", "-O", "-t", a.target(), escape(p.script(relay))}
	return []command{a.require("#{==:#{pane_pipe},0}", refusedPiped), open, a.description()}
}

// connected deletes the FIFOs' names, once the script is known to have opened both. It may be called again.
func (p *pipe) connected() {
	_ = p.holdOpen.Close()
	_ = os.RemoveAll(p.dir) // it holds nothing
}

// hangUp makes the script end. It may be called again.
func (p *pipe) hangUp() {
	_ = p.lifeline.Close()
	p.connected()
}

// close hangs up, and drops any output that has not been read.
func (p *pipe) close() {
	p.hangUp()
	_ = p.output.Close()
}

const (
	relayChunk  = 32 << 10
	relayChunks = 128
	// stallLimit is how long a relay whose buffer is full waits for its reader.
	stallLimit = 200 * time.Millisecond
)

// Relay copies a pane's output to the process that is recording it, as cat would. It gives up if that stops
// reading, as it does when it is suspended, since tmux would otherwise keep all that the pane prints from then on.
// It is meant for a process of its own, which ends when it returns.
func Relay(to io.Writer, from io.Reader) error {
	chunks, written := make(chan []byte, relayChunks), make(chan error, 1)
	go func() {
		for chunk := range chunks {
			if _, err := to.Write(chunk); err != nil {
				written <- err
				return
			}
		}
		written <- nil
	}()
	for buf := make([]byte, relayChunk); ; {
		n, err := from.Read(buf)
		if err != nil { // the pane has closed, so tmux holds nothing more
			close(chunks)
			return <-written
		}
		select {
		case chunks <- append([]byte(nil), buf[:n]...):
		case err := <-written:
			return err
		case <-time.After(stallLimit):
			return errors.New("the recording is not being read")
		}
	}
}
