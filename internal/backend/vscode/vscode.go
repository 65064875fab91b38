//go:build unix

package vscode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"termpilot/internal/backend/pty/device"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/backend/screen"
	"termpilot/internal/backend/tabs"
	"termpilot/internal/poll"
	"termpilot/internal/shell"
	"termpilot/procs"
	"termpilot/terminal"
)

// historyBytes is more than the extension holds of one terminal.
const historyBytes = 8 << 20

const gaps = "This editor shares only commands' output: " +
	"prompts, background jobs and very quick commands that the person typed may be missing. " +
	"Nothing is missing from a terminal that termpilot opens, or one that the person opens with the editor's termpilot profile."

// zshLineMark is what zsh draws after every command, in case its output lacks a
// line end. The editor counts it as output.
var zshLineMark = regexp.MustCompile(`\x1b\[1m\x1b\[7m[%#]\x1b\[27m\x1b\[1m\x1b\[0m *\r \r`)

// Backend is every editor window whose socket is in one directory.
type Backend struct {
	dir     string
	program string
	client  *rpc.Client
	tabs    *tabs.Set

	mu     sync.Mutex
	owners map[string]*window // by terminal id, as of the last listing
}

// New returns the backend for the sockets in dir. It opens terminals through the `termpilot shell` of the termpilot at program.
func New(dir string, wrappers tabs.Wrappers, program string) *Backend {
	b := &Backend{dir: dir, program: program, client: rpc.NewClient(dir, protocol)}
	b.tabs = &tabs.Set{App: b, Wrappers: wrappers, RunDir: dir}
	return b
}

// For implements [terminal.PerTerminalBackend].
func (b *Backend) For(id string) terminal.Backend { return b.tabs.For(id) }

// Traits implements [terminal.Backend].
func (*Backend) Traits() terminal.Traits {
	return terminal.Traits{Name: Name, WholeID: wholeID, Marks: true, Spawns: true, Focuses: true}
}

// A description is a terminal as the extension describes it in JSON.
type description struct {
	ID, Name     string
	PID          int
	LastActivity int64 // Unix milliseconds
	Full         bool
	Active       bool // it is the one that its window shows
	ExitCode     *int // of a task that has ended
}

func (d description) info() terminal.Info {
	info := terminal.Info{ID: d.ID, Name: d.Name, PID: d.PID, TTY: procs.TTYOf(d.PID), ExitCode: d.ExitCode, Capture: captureLevel(d.Full)}
	if !d.Full {
		info.Gaps = gaps
	}
	info.LastActivity = time.UnixMilli(d.LastActivity)
	// A task's terminal stays open after its process.
	info.Exited = d.ExitCode != nil || info.TTY == "" && time.Since(info.LastActivity) > time.Second && hasEnded(d.PID)
	return info
}

func captureLevel(isFull bool) string {
	if isFull {
		return terminal.CaptureFull
	}
	return terminal.CaptureCommands
}

// List implements [terminal.Backend].
func (b *Backend) List(ctx context.Context) ([]terminal.Info, error) {
	infos, err := b.listWindows(ctx)
	infos, isIncomplete, wrappersErr := b.tabs.Merge(ctx, infos)
	switch {
	case err != nil && !terminal.Absent(err):
		return infos, errors.Join(err, wrappersErr)
	case isIncomplete:
		err = errReloading
	}
	return infos, cmp.Or(wrappersErr, err)
}

// listWindows returns the terminals as the editor sees them, and notes which window has each.
func (b *Backend) listWindows(ctx context.Context) ([]terminal.Info, error) {
	windows, err := b.survey(ctx)
	var infos []terminal.Info
	owners := map[string]*window{}
	for i, w := range slices.Backward(windows) { // a window that was left behind lists what its successor has taken over
		var own []terminal.Info
		for j, d := range w.Terminals {
			if owners[d.ID] == nil && validID.MatchString(d.ID) {
				b.tabs.Remember(d.ID, d.Name, d.PID)
				info := d.info()
				info.CapturedSince = time.UnixMilli(w.Started)
				info.WindowIndex, info.TabIndex, info.Focused = i+1, j+1, d.Active && w == inFront(windows)
				owners[d.ID], own = w, append(own, info)
			}
		}
		infos = append(own, infos...)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.owners = owners
	return infos, err
}

// Detail describes the backend's condition in a phrase, for `termpilot doctor`.
func (b *Backend) Detail(ctx context.Context) string {
	windows, _ := b.survey(ctx) // List reports the errors
	var levels []string
	for _, w := range windows {
		levels = append(levels, captureLevel(w.Full))
	}
	return fmt.Sprintf("the extension is connected in %d windows, at capture level %s", len(windows), strings.Join(levels, ", "))
}

// owner returns the window that had a terminal at the last listing, or nil.
func (b *Backend) owner(id string) *window {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.owners[id]
}

// call makes a call about a terminal to the window that has it. Looking again
// is safe, since a window that is down or lacks the terminal has done nothing.
func (b *Backend) call(ctx context.Context, id, method string, in, out any) error {
	if w := b.owner(id); w != nil {
		if err := b.callWindow(ctx, w, callLimit, method, in, out); !errors.Is(err, terminal.ErrGone) {
			return err
		}
	}
	_, err := b.listWindows(ctx)
	switch w := b.owner(id); {
	case w != nil:
		return b.callWindow(ctx, w, callLimit, method, in, out)
	case b.tabs.IsRunning(id) && (err == nil || terminal.Absent(err)):
		return errReloading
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
	err := b.call(ctx, id, "read", request{ID: id}, &reply)
	if tab := b.For(id); tab != b { // the call may have listed it for the first time
		return tab.Read(ctx, id, terminal.Span{To: terminal.Latest})
	} else if err != nil {
		return terminal.Text{}, err
	}
	if !reply.Full {
		reply.Output = shell.AddMarks(zshLineMark.ReplaceAllString(reply.Output, ""))
	}
	info := reply.info()
	if w := b.owner(id); w != nil {
		info.CapturedSince = time.UnixMilli(w.Started)
	}
	s := newScreen(info.TTY)
	_, _ = s.Write([]byte(reply.Output))
	text := s.Text(terminal.Span{To: terminal.Latest})
	text.Info, text.Clipped = info, reply.Clipped
	return text.From(0), nil
}

// newScreen returns a blank screen of the same size as a tty, or of the usual size if that cannot be read.
func newScreen(tty string) *screen.Screen {
	file, _ := os.OpenFile(tty, os.O_RDONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	defer file.Close()
	size := device.SizeOf(file)
	return screen.New(cmp.Or(int(size.Cols), terminal.UsualColumns), cmp.Or(int(size.Rows), terminal.UsualRows), historyBytes)
}

// Send implements [terminal.Backend].
func (b *Backend) Send(ctx context.Context, id string, in terminal.Input) error {
	if tab := b.For(id); tab != b {
		return tab.Send(ctx, id, in)
	}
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
	err := b.call(ctx, id, "close", request{ID: id}, nil)
	if err == nil {
		b.tabs.Forget(id)
	}
	return err
}

// Open implements [terminal.Backend], in the window that is in front.
func (b *Backend) Open(ctx context.Context, spec terminal.Spec) (terminal.Info, error) {
	windows, err := b.survey(ctx)
	if len(windows) == 0 {
		return terminal.Info{}, err
	}
	in := struct {
		Name, Shell, Dir string `json:",omitempty"`
		Program          string
		Env              map[string]string
		Focus            bool `json:",omitempty"`
	}{spec.Name, spec.Shell, spec.Dir, b.program, map[string]string{}, spec.Focus}
	for _, entry := range spec.Env {
		name, value, _ := strings.Cut(entry, "=")
		in.Env[name] = value
	}
	var opened struct {
		description
		Wrapped bool // unless the editor could not run termpilot
	}
	if err := b.callWindow(ctx, inFront(windows), callLimit, "open", in, &opened); err != nil {
		return terminal.Info{}, err
	}
	if !validID.MatchString(opened.ID) {
		return terminal.Info{}, errors.New("the editor's reply was garbled")
	}
	_, _ = poll.Until(ctx, wrapLimit, poll.Every(5*time.Millisecond), func() bool { // without a wrapper, the terminal still works
		return !opened.Wrapped || b.tabs.Wrappers.IDOf(opened.PID) != "" || hasEnded(opened.PID)
	})
	b.tabs.Remember(opened.ID, opened.Name, opened.PID)
	return opened.info(), nil
}
