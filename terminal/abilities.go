package terminal

import (
	"context"
	"io"
	"time"
)

// A backend may have any of these abilities. Each has several implementers, or says why it has one.

// A Stream is a backend that gets every byte of its terminals. So its line numbers never shift, and it need not be polled.
type Stream interface {
	Backend
	// ReadChanged reads a terminal once its [Text.Revision] differs from
	// revision, or limit has passed. Any number of callers may wait.
	ReadChanged(ctx context.Context, id string, span Span, revision uint64, limit time.Duration) (Text, error)
}

// A PerTerminalBackend has some terminals that can do more than its others, because they run `termpilot shell`.
type PerTerminalBackend interface {
	// For returns the backend as it is for one terminal: with that terminal's traits and abilities.
	// It does not wait. What it returns is for one caller at a time.
	For(id string) Backend
}

// For returns a backend as it is for one of its terminals.
func For(b Backend, id string) Backend {
	if each, ok := b.(PerTerminalBackend); ok {
		return each.For(id)
	}
	return b
}

// A DumpReader does not number its lines, but can read for less than all the text of each terminal would cost.
type DumpReader interface {
	// ReadFromRow reads from the line that holds a row of the screen or the scrollback, or from a little
	// earlier. It always includes the screen, and a whole line and [ContextRows] rows above that.
	// It sets [Text.Rows], unless it cannot read by rows at present and so returns all the text.
	ReadFromRow(ctx context.Context, id string, row int64) (Text, error)
	// ReadBatch returns the whole text of each of ids that still exists, for the price of one read.
	ReadBatch(ctx context.Context, ids []string) ([]Text, error)
}

// ContextRows is how much of the scrollback a [DumpReader] always gives. The next read is recognised by it.
const ContextRows = 48

// A Notifier is told when a terminal changes. That is only a hint, which may come late or never.
// Only iTerm2 is one: its reads are slow enough to be worth saving, and its API sends such hints.
type Notifier interface {
	// Listen asks to be told about a terminal, until the listener is stopped. It does not wait for an answer.
	// It returns nil if the backend cannot be told at present.
	Listen(id string) Listener
}

// A Listener hears of the changes to one terminal.
type Listener interface {
	// LastChange returns when the latest was heard of. hearing is false if none can be at present.
	LastChange() (at time.Time, hearing bool)
	Stop()
}

// An Echoer types into a [Info.Costly] terminal and reads it, for the price of one call.
// Only iTerm2 is one, since only there does each call start osascript.
type Echoer interface {
	// SendAndRead types and, a moment later, reads. Its errors mean what those of [Backend.Send] do.
	// read is false if it has only typed.
	SendAndRead(ctx context.Context, id string, in Input) (text Text, read bool, err error)
}

// A Broadcaster has terminals that are [Info.MayBroadcast]. Only iTerm2 is one: AppleScript cannot turn its Broadcast Input off.
type Broadcaster interface {
	// CheckNotBroadcast fails with [ErrBroadcast] unless what is typed into a terminal would reach no other.
	// Unless that is also an [ErrUnsent], it has typed a key to see where that goes, and has undone what the key did.
	CheckNotBroadcast(ctx context.Context, id string) error
}

// A Recorder gives only dumps of its terminals, but can tap the bytes of one command; see [Input.Record].
// Only tmux is one, through pipe-pane.
type Recorder interface {
	// Recording returns the latest recording of a terminal, or nil if this process does not have one.
	Recording(id string) Recording
}

// A Recording is the output of one command, and a little that came before it. Its lines have numbers of their own.
type Recording interface {
	Nonce() string
	// Text returns some of its lines. Their Columns and Height are those that the terminal had when the recording began.
	Text(Span) Text
	LastOutput() time.Time
	// ExtendExpiry says that the recording is still wanted. One that nobody wants is dropped after a while.
	ExtendExpiry()
	// Stop ends the recording, and keeps its text. It returns once the terminal can be recorded again.
	Stop()
	// Done is closed once nothing more will be added. If there is no end mark by then, some of the output is missing.
	Done() <-chan struct{}
}

// IsDone reports whether a recording is [Recording.Done].
func IsDone(r Recording) bool {
	select {
	case <-r.Done():
		return true
	default:
		return false
	}
}

// A Multiplexer has clients that show its terminals inside other ones.
// Only tmux is one. The guards have to know what its clients show, and may not import it.
type Multiplexer interface {
	Backend
	// ClientProgram returns the name that its clients have in the process table.
	ClientProgram() string
	// Clients maps the tty of each client to the ids of the terminals that keys
	// typed there can reach. It leaves out the clients of a server that it cannot ask.
	Clients(ctx context.Context) map[string][]string
	// DefaultShell returns the shell that its own settings give to a spec that names none, or "" for the user's.
	DefaultShell(ctx context.Context, spec Spec) string
}

// An Attacher lets a person use a terminal from their own.
type Attacher interface {
	// Attach links to a terminal, and gives it the size of the person's.
	Attach(ctx context.Context, id string, columns, rows int) (Link, error)
}

// A Link reads as the terminal's screen and then its live output, until the
// terminal ends. What is written to it is typed. Closing it leaves the terminal running.
type Link interface {
	io.ReadWriteCloser
	Resize(columns, rows int) error
}

// The values of [Info.Capture].
const (
	CaptureFull     = "full"
	CaptureCommands = "commands" // only commands' output is seen, and no prompt
)

// An Executor runs commands itself, in its terminals at [CaptureCommands].
// Only an editor is one: it tells an extension of no output but that of the commands that it knows of.
type Executor interface {
	// Execute starts a command, unless one is running. In the terminal's text it
	// puts the command's output between the visible markers for e.Nonce.
	// Its errors mean what those of [Backend.Send] do.
	Execute(ctx context.Context, id string, e Execution) error
}

// An Execution is one line for a shell to run.
type Execution struct {
	Line, Nonce string
	// Before and After are keys to press around it, if the person has ever typed there.
	Before, After string
	// LineIsEmpty is set if the shell has just said that nothing is half typed, so that those keys are not needed.
	LineIsEmpty bool
}
