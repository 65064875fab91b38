package pty

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/windows"
)

// Redraws is true, since all but the newest pseudoconsoles draw their own screen anew
// on a timer, and pass on an escape sequence that they do not know out of order, or not at all.
const Redraws = true

// lastOutputLimit is how long a console that is closing may take to give the last of its output.
const lastOutputLimit = 500 * time.Millisecond

// A Size is that of a console, in cells.
type Size struct{ Cols, Rows uint16 }

func (s Size) coord() windows.Coord { return windows.Coord{X: int16(s.Cols), Y: int16(s.Rows)} }

// A console is a Windows pseudoconsole.
type console struct {
	// master stands in for the console's two pipes, which must be of a kind that has no deadlines.
	master  net.Conn
	drained chan struct{} // closed at the end of the output

	mu     sync.Mutex
	handle windows.Handle // zero once it is closing
}

func openConsole(size Size) (*console, error) {
	theirInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirInput.Close()
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer theirOutput.Close()

	master, relay := net.Pipe()
	c := &console{master: master, drained: make(chan struct{})}
	err = windows.CreatePseudoConsole(size.coord(), windows.Handle(theirInput.Fd()), windows.Handle(theirOutput.Fd()), 0, &c.handle)
	if err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	go func() { // this ends when master is closed, or the console has gone
		_, _ = io.Copy(input, relay)
		c.close()
		_ = input.Close()
	}()
	go func() { // this ends when the console has gone
		defer close(c.drained)
		_, _ = io.Copy(relay, output)
		_, _ = io.Copy(io.Discard, output) // a console whose output is not read never finishes closing
		_, _ = output.Close(), relay.Close()
	}()
	return c, nil
}

// close tells the console's programs that their window has been closed. On Windows 10 it waits for them to end.
func (c *console) close() {
	c.mu.Lock()
	handle := c.handle
	c.handle = 0
	c.mu.Unlock()
	if handle != 0 {
		windows.ClosePseudoConsole(handle)
	}
}

// drain closes the console, which alone ends its output, and gives the rest of that a moment to be read.
func (c *console) drain() {
	go c.close() // this ends once the console's programs have, as they do with their job
	select {
	case <-c.drained:
	case <-time.After(lastOutputLimit):
	}
}

func (c *console) resize(size Size) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.handle == 0 {
		return os.ErrClosed
	}
	return windows.ResizePseudoConsole(c.handle, size.coord())
}
