package faketerm

import (
	"context"
	"time"

	"termpilot/internal/backend/screen"
	"termpilot/terminal"
)

// recordingBytes is far more than a terminal's own history, as it is for tmux.
const recordingBytes = 16 * historyBytes

// A recording is a [terminal.Recording]. The machine's lock guards it.
type recording struct {
	machine    *Machine
	nonce      string
	screen     *screen.Screen
	lastOutput time.Time
	done       chan struct{}
}

func (b tmux) Send(ctx context.Context, id string, in terminal.Input) error {
	if in.Record == "" {
		return b.backend.Send(ctx, id, in)
	}
	return b.machine.call(ctx, id, in.Data, func(t *Terminal) {
		t.change(func() {
			t.recording.stop()
			t.recording = &recording{machine: b.machine, nonce: in.Record, done: make(chan struct{})}
			t.recording.screen = screen.New(columns, rows, recordingBytes)
			b.recordings.Store(id, t.recording)
		})
		t.Type(in.Data)
	})
}

func (b tmux) Recording(id string) terminal.Recording {
	stored, _ := b.recordings.Load(id)
	r, _ := stored.(terminal.Recording)
	return r
}

// Pipe is the person piping a tmux pane to a program of their own, which displaces any recording.
func (t *Terminal) Pipe() {
	t.change(func() {
		t.info.Recordable = false
		t.recording.stop()
	})
}

func (r *recording) Nonce() string { return r.nonce }

func (*recording) ExtendExpiry() {}

func (r *recording) Text(span terminal.Span) terminal.Text {
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	return r.screen.Text(span)
}

func (r *recording) LastOutput() time.Time {
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	return r.lastOutput
}

func (r *recording) Stop() {
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	r.stop()
}

func (r *recording) Done() <-chan struct{} { return r.done }

// stop does nothing to a recording that is nil or done. The caller holds the machine's lock.
func (r *recording) stop() {
	if r != nil && !terminal.IsDone(r) {
		close(r.done)
	}
}

// write plays output up to the command's end mark, unless the recording is nil or done. The caller holds the machine's lock.
func (r *recording) write(output []byte) {
	if r == nil || terminal.IsDone(r) {
		return
	}
	if r.lastOutput = time.Now(); r.screen.WriteUntilMark(output, r.nonce+" ") {
		r.stop()
	}
}
