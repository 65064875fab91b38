//go:build unix

package tmux

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"termpilot/internal/backend/screen"
	"termpilot/terminal"
)

const (
	// recordingBytes is how much of a command's output is held, as for a built-in terminal.
	recordingBytes = 16 << 20
	maxRecordings  = 32
	// recordingExpiry is how long a recording lasts after a call last wanted it, so that a server is not piped for ever.
	recordingExpiry = 5 * time.Minute
	// hangUpLimit is for a pipe's script to end.
	hangUpLimit = time.Second
)

// A recording is a pane's output since a command was entered, played on an emulator of our own.
type recording struct {
	nonce  string
	began  time.Time
	pipe   *pipe
	expiry *time.Timer
	closed chan struct{} // once the pipe is

	mu       sync.Mutex
	screen   *screen.Screen
	lastRead time.Time // from the pipe
}

// sendAndRecord pipes a pane to this process and types into it, with one client, so that no output comes between the two.
func (b *Backend) sendAndRecord(ctx context.Context, a address, in terminal.Input) error {
	b.forgetRecording(a.id(), nil)
	pipe, err := newPipe(b.dir)
	if err != nil { // the pane's text will have to do
		_, err = b.paste(ctx, a, in)
		return a.outcome(ctx, err)
	}
	out, err := b.paste(ctx, a, in, pipe.opening(a, b.Relay)...)
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if p, parseErr := parsePane(lines[len(lines)-1]); parseErr == nil { // tmux describes the pane only if it has piped it
		b.startRecording(a.id(), in.Record, p, pipe)
	} else {
		pipe.close()
	}
	if errors.Is(err, refusal(refusedPiped)) {
		_, err = b.paste(ctx, a, in)
	}
	return a.outcome(ctx, err)
}

func (b *Backend) startRecording(id, nonce string, p pane, pipe *pipe) {
	r := &recording{nonce: nonce, began: time.Now(), pipe: pipe, closed: make(chan struct{})}
	r.screen = screen.New(p.number("pane_width"), p.number("pane_height"), recordingBytes)
	_, _ = r.screen.Write([]byte(p.goToCursor())) // a program may ask tmux where that is, and draw there
	go r.play()

	b.mu.Lock()
	r.expiry = time.AfterFunc(recordingExpiry, func() { b.forgetRecording(id, r) })
	b.recordings[id] = r
	ids := slices.SortedFunc(maps.Keys(b.recordings), func(x, y string) int { return b.recordings[y].began.Compare(b.recordings[x].began) })
	b.mu.Unlock()
	for _, oldest := range ids[min(len(ids), maxRecordings):] {
		b.forgetRecording(oldest, nil)
	}
}

// forgetRecording stops and drops a pane's recording. If only is set, it leaves any other one alone.
func (b *Backend) forgetRecording(id string, only *recording) {
	b.mu.Lock()
	r := b.recordings[id]
	if r == nil || only != nil && r != only {
		b.mu.Unlock()
		return
	}
	delete(b.recordings, id)
	b.mu.Unlock()
	r.expiry.Stop()
	r.Stop()
}

// Recording implements [terminal.Recorder].
func (b *Backend) Recording(id string) terminal.Recording {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.recordings[id]; r != nil {
		return r
	}
	return nil
}

// isRecording reports whether a pane's pipe is this process's own.
func (b *Backend) isRecording(id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.recordings[id] != nil && !terminal.IsDone(b.recordings[id])
}

// play feeds the emulator until the pipe closes. It hangs up at the command's end mark.
func (r *recording) play() {
	defer close(r.closed)
	defer r.pipe.close()
	buf := make([]byte, 32<<10)
	for first := true; ; first = false {
		n, err := r.pipe.output.Read(buf)
		if err != nil {
			return
		}
		if first {
			r.pipe.connected()
		}
		if r.write(buf[:n]) {
			_ = r.pipe.lifeline.Close()
		}
	}
}

// write plays some output, unless that follows the command's end mark. It reports whether the mark has come.
func (r *recording) write(output []byte) (ended bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastRead = time.Now()
	return r.screen.WriteUntilMark(output, r.nonce+" ")
}

// Nonce implements [terminal.Recording].
func (r *recording) Nonce() string { return r.nonce }

// ExtendExpiry implements [terminal.Recording].
func (r *recording) ExtendExpiry() { r.expiry.Reset(recordingExpiry) }

// Text implements [terminal.Recording].
func (r *recording) Text(span terminal.Span) terminal.Text {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.screen.Text(span)
}

// LastOutput implements [terminal.Recording].
func (r *recording) LastOutput() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastRead
}

// Stop implements [terminal.Recording].
func (r *recording) Stop() {
	r.pipe.hangUp()
	select {
	case <-r.closed:
	case <-time.After(hangUpLimit):
	}
}

// Done implements [terminal.Recording].
func (r *recording) Done() <-chan struct{} { return r.closed }
