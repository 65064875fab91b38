//go:build unix

package tmux

import (
	"errors"
	"io"
	"time"
)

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
