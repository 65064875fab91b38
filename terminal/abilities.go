package terminal

import (
	"context"
	"io"
	"time"
)

// A Waker can tell when a terminal changes, so that it need not be polled.
type Waker interface {
	// ReadChanged is Read, once the terminal's [Text.Revision] differs from
	// revision or limit has passed. Any number of callers may wait.
	ReadChanged(ctx context.Context, id string, span Span, revision uint64, limit time.Duration) (Text, error)
}

// A Varied backend has some terminals that can do more than its others.
type Varied interface {
	// For returns the backend as it is for one terminal: with that terminal's traits and abilities.
	// It does not wait. What it returns is for one caller at a time.
	For(id string) Backend
}

// A BatchReader reads several terminals for the price of one.
type BatchReader interface {
	// ReadBatch returns the whole text of each of ids that still exists.
	ReadBatch(ctx context.Context, ids []string) ([]Text, error)
}

// A Notifier is told when a terminal changes. That is only a hint, which may come late or never.
type Notifier interface {
	// Listen asks to be told about a terminal, until the listener is stopped. It does not wait for an answer.
	Listen(id string) Listener
}

// A Listener hears of the changes to one terminal.
type Listener interface {
	// LastChange returns when the latest was heard of. hearing is false if none can be at present.
	LastChange() (at time.Time, hearing bool)
	Stop()
}

// Deaf is the [Listener] of a terminal whose changes cannot be heard of.
type Deaf struct{}

// LastChange implements [Listener].
func (Deaf) LastChange() (at time.Time, hearing bool) { return time.Time{}, false }

// Stop implements [Listener].
func (Deaf) Stop() {}

// A RowReader does not number its lines, but can read just the end of a terminal's text.
type RowReader interface {
	// ReadFromRow is Read from the line that holds a row of the screen or the scrollback, or from a little
	// earlier. It always includes the screen, and a whole line and [ContextRows] rows above that.
	// It sets [Text.Rows], unless it cannot read by rows at present and so returns all the text.
	ReadFromRow(ctx context.Context, id string, row int64) (Text, error)
}

// ContextRows is how much of the scrollback a [RowReader] always gives. The next read is recognised by it.
const ContextRows = 48

// An Echoer types into a [Info.Costly] terminal and reads it, for the price of one.
type Echoer interface {
	// SendAndRead is Send and, a moment later, Read. Its error is that of Send. read is false if only that was done.
	SendAndRead(ctx context.Context, id string, in Input) (text Text, read bool, err error)
}

// A Recorder can hold the very bytes that a command prints, in a terminal whose own text has no [Mark]s.
type Recorder interface {
	// SendAndRecord is Send, for input that starts the command with a nonce. Unless the terminal
	// is no longer [Info.Recordable], it also records the output, up to that command's end mark.
	SendAndRecord(ctx context.Context, id string, in Input, nonce string) error
	// Recording returns the latest recording of a terminal, or nil if this process does not have one.
	Recording(id string) Recording
}

// A Recording is the output of one command, and a little that came before it. Its lines have numbers of their own, which never shift.
type Recording interface {
	Nonce() string
	// Size returns the size that the terminal had when the recording began.
	Size() (columns, rows int)
	Text(Span) Text
	LastOutput() time.Time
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
type Multiplexer interface {
	Backend
	// ClientProgram returns the name that its clients have in the process table.
	ClientProgram() string
	// Clients maps the tty of each client to the ids of the terminals that keys
	// typed there can reach. It leaves out the clients of a server that it cannot ask.
	Clients(ctx context.Context) map[string][]string
}

// A ShellChooser has a setting of its own for the shell that a new terminal starts.
type ShellChooser interface {
	// DefaultShell returns the path of the shell for a spec that names none, or "" for the user's own.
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
