// Package vscode is the backend for the terminals of VS Code and Cursor. Each
// window runs the extension in editors/vscode, and serves on a socket of its own.
package vscode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"termpilot/internal/rpc"
	"termpilot/internal/screen"
	"termpilot/internal/shell"
	"termpilot/procs"
	"termpilot/terminal"
)

// Name is the backend's name.
const Name = "vscode"

// historyBytes is more than the extension holds of one terminal.
const historyBytes = 8 << 20

const gaps = "This editor shares only commands' output: prompts, background jobs and very quick commands that the person typed may be missing. " +
	"For full capture, start it with --enable-proposed-api termpilot.termpilot, and leave the setting termpilot.fullCapture on."

// zshLineMark is what zsh draws after every command, in case its output lacks a
// line end. The editor counts it as output.
var zshLineMark = regexp.MustCompile(`\x1b\[1m\x1b\[7m[%#]\x1b\[27m\x1b\[1m\x1b\[0m *\r \r`)

// Backend is every editor window whose socket is in one directory.
type Backend struct {
	dir string

	mu      sync.Mutex
	windows map[string]*window // by socket
	owners  map[string]*window // by terminal id, as of the last listing
}

// New returns the backend for the sockets in dir.
func New(dir string) *Backend { return &Backend{dir: dir} }

// Traits implements [terminal.Backend].
func (*Backend) Traits() terminal.Traits {
	return terminal.Traits{Name: Name, Marks: true, Spawns: true, Focuses: true}
}

// A description is a terminal as the extension describes it in JSON.
type description struct {
	ID, Name     string
	PID          int
	LastActivity int64 // Unix milliseconds
	Full         bool
}

func (d description) info() (info terminal.Info, columns, rows int) {
	info = terminal.Info{ID: d.ID, Name: d.Name, PID: d.PID, LastActivity: time.UnixMilli(d.LastActivity), Capture: terminal.CaptureFull}
	if !d.Full {
		info.Capture, info.Gaps = terminal.CaptureCommands, gaps
	}
	// A task's terminal stays open after its process.
	info.TTY, columns, rows = procs.TTYOf(d.PID)
	info.Exited = info.TTY == "" && time.Since(info.LastActivity) > time.Second && hasEnded(d.PID)
	return info, cmp.Or(columns, terminal.UsualColumns), cmp.Or(rows, terminal.UsualRows)
}

// List implements [terminal.Backend].
func (b *Backend) List(ctx context.Context) ([]terminal.Info, error) {
	windows, err := b.survey(ctx)
	var infos []terminal.Info
	owners := map[string]*window{}
	for i, w := range slices.Backward(windows) { // a window that was left behind lists what its successor has taken over
		var own []terminal.Info
		for j, d := range w.Terminals {
			if owners[d.ID] == nil && validID.MatchString(d.ID) {
				info, _, _ := d.info()
				info.WindowIndex, info.TabIndex = i+1, j+1
				owners[d.ID], own = w.window, append(own, info)
			}
		}
		infos = append(own, infos...)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.owners = owners
	return infos, err
}

// Detail implements [terminal.Detailer].
func (b *Backend) Detail(ctx context.Context) string {
	windows, _ := b.survey(ctx) // List reports the errors
	var levels []string
	for _, w := range windows {
		levels = append(levels, map[bool]string{true: terminal.CaptureFull, false: terminal.CaptureCommands}[w.Full])
	}
	return fmt.Sprintf("the extension is connected in %d windows, at capture level %s", len(windows), strings.Join(levels, ", "))
}

// call makes a call about a terminal to the window that has it. Looking again
// is safe, since a window that is down or lacks the terminal has done nothing.
func (b *Backend) call(ctx context.Context, id, method string, in, out any) error {
	owner := func() *window {
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.owners[id]
	}
	if w := owner(); w != nil {
		if err := w.call(ctx, callLimit, method, in, out); !errors.Is(err, terminal.ErrGone) {
			return err
		}
	}
	_, err := b.List(ctx)
	switch w := owner(); {
	case w != nil:
		return w.call(ctx, callLimit, method, in, out)
	case terminal.Absent(err):
		return fmt.Errorf("%w: %w", terminal.ErrGone, err)
	}
	return cmp.Or(err, terminal.ErrGone)
}

type request struct{ ID, Data string }

// Read implements [terminal.Backend]. It replays all that the extension holds,
// so that every termpilot process sees the same text.
func (b *Backend) Read(ctx context.Context, id string, _ terminal.Span) (terminal.Text, error) {
	var reply struct {
		description
		Output  string
		Clipped bool
	}
	if err := b.call(ctx, id, "read", request{ID: id}, &reply); err != nil {
		return terminal.Text{}, err
	}
	if !reply.Full {
		reply.Output = shell.AddMarks(zshLineMark.ReplaceAllString(reply.Output, ""))
	}
	info, columns, rows := reply.info()
	s := screen.New(columns, rows, historyBytes)
	_, _ = s.Write([]byte(reply.Output))
	text := s.Text(terminal.Span{To: terminal.Latest})
	text.Info, text.Clipped = info, reply.Clipped
	return text.From(0), nil
}

// Send implements [terminal.Backend].
func (b *Backend) Send(ctx context.Context, id string, in terminal.Input) error {
	return unsentUnlessBroken(b.call(ctx, id, "send", request{id, in.Data}, nil))
}

// unsentUnlessBroken takes the error of a call that types. The extension makes its checks before it types,
// so an error in its reply means that nothing was typed. After a lost connection or a time-out, that is not known.
func unsentUnlessBroken(err error) error {
	if errors.Is(err, rpc.ErrBroken) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return terminal.Unsent(err)
}

// Execute implements [terminal.Executor].
func (b *Backend) Execute(ctx context.Context, id string, e terminal.Execution) error {
	return unsentUnlessBroken(b.call(ctx, id, "execute", struct {
		ID string
		terminal.Execution
	}{id, e}, nil))
}

// Close implements [terminal.Backend].
func (b *Backend) Close(ctx context.Context, id string) error {
	return b.call(ctx, id, "close", request{ID: id}, nil)
}

// Open implements [terminal.Backend], in the focused window or else the newest.
func (b *Backend) Open(ctx context.Context, spec terminal.Spec) (terminal.Info, error) {
	windows, err := b.survey(ctx)
	if len(windows) == 0 {
		return terminal.Info{}, err
	}
	w := windows[len(windows)-1]
	for _, other := range windows {
		if other.Focused {
			w = other
		}
	}
	in := struct {
		Name, Shell, Dir string `json:",omitempty"`
		Env              map[string]string
		Focus            bool `json:",omitempty"`
	}{spec.Name, spec.Shell, spec.Dir, map[string]string{}, spec.Focus}
	for _, entry := range spec.Env {
		name, value, _ := strings.Cut(entry, "=")
		in.Env[name] = value
	}
	var opened description
	if err := w.call(ctx, callLimit, "open", in, &opened); err != nil {
		return terminal.Info{}, err
	}
	if !validID.MatchString(opened.ID) {
		return terminal.Info{}, errors.New("the editor's reply was garbled")
	}
	info, _, _ := opened.info()
	return info, nil
}
