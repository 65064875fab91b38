// Package terminal is the contract between termpilot's core and the places
// where terminals live.
//
// Start with [Backend]. A backend only lists, reads, sends, opens and closes.
// Waiting, guards, cursors and size limits are written once, above it. What a
// backend can do besides, it offers through the small interfaces in
// abilities.go, and it proves itself with package terminaltest.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A Backend is a place where terminals live.
//
// Its methods may be called concurrently, and each returns within a bounded
// time even if ctx never ends. A method that takes an id fails with [ErrGone]
// only when it knows that there is no such terminal: one that it cannot reach is
// another error. Only Open may start a program or move focus.
type Backend interface {
	// Traits describes the backend. It does no I/O.
	Traits() Traits

	// List returns every terminal. It fails with [ErrNotInstalled] or
	// [ErrNotRunning] when that is why there are none. If only part of the
	// backend fails, it returns the rest's terminals along with the error.
	List(ctx context.Context) ([]Info, error)

	// Read returns a terminal's text. A backend that is
	// no [Stream] ignores span, and returns all that it has.
	Read(ctx context.Context, id string, span Span) (Text, error)

	// Send types into a terminal. After any error but [ErrUnsent], some or all
	// of the input may have arrived, so it must never be retried.
	Send(ctx context.Context, id string, in Input) error

	// Open starts a shell, without waiting for its prompt. The caller has
	// checked spec against the backend's traits.
	Open(ctx context.Context, spec Spec) (Info, error)

	// Close ends a terminal, whatever runs in it, and raises no dialog.
	Close(ctx context.Context, id string) error
}

// The errors that callers branch on. Backends wrap them with the particulars.
var (
	ErrGone         = errors.New("no such terminal")
	ErrNotInstalled = errors.New("not installed")
	ErrNotRunning   = errors.New("not running")
	ErrUnsent       = errors.New("none of the input was sent")
	// ErrBroadcast is the refusal of a [Broadcaster].
	ErrBroadcast = errors.New("would reach other terminals too")
	// ErrLeftRunning is for a process of another release that holds terminals. Its backend works all the same.
	ErrLeftRunning = errors.New("has been left running, but cannot be used")
)

// Unsent returns err, with its message unchanged, as an [ErrUnsent]. It passes nil through.
func Unsent(err error) error {
	if err == nil {
		return nil
	}
	return unsent{err}
}

type unsent struct{ error }

func (u unsent) Unwrap() []error { return []error{u.error, ErrUnsent} }

// Absent reports whether err only says that a backend has nothing to offer,
// as opposed to its being broken.
func Absent(err error) bool {
	return errors.Is(err, ErrNotInstalled) || errors.Is(err, ErrNotRunning)
}

// Traits are the fixed facts about a backend that the core adapts to.
type Traits struct {
	// Name is the backend's name, and the first part of each of its ids.
	Name string
	// WholeID, if set, matches the backend's ids, and not the start of one.
	WholeID *regexp.Regexp
	// Marks backends report the shell's invisible [Mark]s.
	Marks bool
	// Spawns backends honour a [Spec]'s Shell, Dir and Env. In the others the
	// core has the shell apply Dir and Env once it is ready.
	Spawns bool
	// TakesArgs backends also honour its Args and ShellEnv.
	TakesArgs bool
	// KeepsExited backends go on showing a terminal whose shell has exited.
	KeepsExited bool
	// Profiles backends honour Spec.Profile.
	Profiles bool
	// Focuses backends honour Spec.Focus.
	Focuses bool
	// Sizes backends honour Spec.Columns and Spec.Rows, for a terminal that is not near another.
	Sizes bool
	// Placements lists the placements honoured besides [Window].
	Placements []Placement
	// OnlyShell, if set, is the [ProgramName] of the one shell that may be started, or be given commands.
	OnlyShell string
	// IfNotPermitted, if set, is what to tell a caller when a program in one of its terminals prints "Operation not permitted".
	IfNotPermitted string
}

// SaysNotPermitted reports whether text holds the system's message for EPERM. Shells and Go write it without its capital.
func SaysNotPermitted(text string) bool {
	return strings.Contains(text, "Operation not permitted") || strings.Contains(text, "operation not permitted")
}

// CheckShell fails for a shell, given by its [ProgramName], that the backend does not allow.
func (t Traits) CheckShell(name string) error {
	if t.OnlyShell != "" && name != t.OnlyShell {
		return fmt.Errorf("%.40s is not available as a shell on this system, where termpilot uses only %s", name, t.OnlyShell)
	}
	return nil
}

// Info is what a backend knows about a terminal. Unknown fields are zero.
type Info struct {
	ID   string
	Name string // set by programs, so not to be trusted
	// Aliases are other names that the person may know it by.
	Aliases []string
	// Session and Title are those of a tmux pane.
	Session, Title string `json:",omitempty"`

	TTY string
	PID int // of any long-lived process on TTY

	// MirrorsPID is the process of the [Multiplexer]'s pane that it stands for. A list may leave it out.
	MirrorsPID int

	// Wrapper is set if `termpilot shell` runs it inside another terminal.
	Wrapper *Wrapper `json:",omitempty"`
	// AppNotAsked is set for an app's tab that only its wrapper has described. Its name may be out of date, and its place is not known.
	AppNotAsked bool `json:",omitempty"`

	Window, Tab           string // equal for terminals that share one
	WindowIndex, TabIndex int    // from 1
	// InSeveralWindows is set if its tab is also a tab of other windows, which would lose it if Window were closed.
	InSeveralWindows bool `json:",omitempty"`
	// Focused is set for the terminal that gets the person's keys when they are in this backend's app. Only a list tells.
	Focused bool `json:",omitempty"`

	LastActivity time.Time
	Exited       bool
	ExitCode     *int // the shell's own, once Exited

	// NoInput, if set, is why nothing may be typed here.
	NoInput string
	// Capture says how much output is seen, where that varies by terminal.
	Capture string
	// Gaps, if set, says in a sentence or two why output may be missing.
	Gaps string
	// CapturedSince, if set, is when an [Executor] last started afresh. It will never mark the end of a command from before.
	CapturedSince time.Time `json:",omitzero"`

	// Costly is set if each read or write starts a slow process, so that there must be few.
	Costly bool
	// Lag is how far a read may be behind what the terminal's program has printed.
	Lag time.Duration
	// Immediate is set if a read has all that was printed before it began, or is [Text.Unfinished]. An app may be some frames behind.
	Immediate bool `json:",omitempty"`
	// Recordable is set if a [Recorder] could record a command here now.
	Recordable bool
	// MayBroadcast is set if what is typed here may also reach other terminals. Its backend is then a [Broadcaster].
	MayBroadcast bool
}

// WrapperBackend is the name of the backend whose terminals the person starts with `termpilot shell`.
const WrapperBackend = "shell"

// A Wrapper is a `termpilot shell` process. It shows its shell in the terminal that it was started in, which is called the outer one.
type Wrapper struct {
	PID      int
	OuterTTY string
	// OuterBackends names the backends that may have the outer terminal.
	OuterBackends []string
	// Tab is set by `termpilot shell --tab`, to the id of the tab whose own command it is.
	Tab string `json:",omitempty"`
	// HasSpec is set if it started its shell with the Dir and Env of the [Spec] that the tab was opened with.
	HasSpec bool `json:",omitempty"`
}

// BackendOf returns the name of the backend that an id belongs to.
func BackendOf(id string) string {
	name, _, _ := strings.Cut(id, "-")
	return name
}

// Input is something to type.
type Input struct {
	Data string
	// Paste asks for Data to be bracketed as a paste if the program has turned
	// that mode on. A backend that cannot tell sends Data as it is.
	Paste bool
	// ByAgent is set for all that the core types. A backend that reports [Text.Typing] takes any other input for the person's.
	ByAgent bool
	// Record, if set, is the nonce of the command that this input starts. A [Recorder] then records the output,
	// up to that command's end mark, unless the terminal is no longer [Info.Recordable].
	Record string `json:"-"`
}

// Bracket returns text as a terminal pastes it in bracketed-paste mode.
func Bracket(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// A Placement says where a new terminal goes.
type Placement string

// The placements. All but Window are relative to [Spec.Near].
const (
	Window     Placement = "window"
	Tab        Placement = "tab"
	SplitRight Placement = "split_right"
	SplitDown  Placement = "split_down"
)

// The size of a terminal that has no window.
const (
	UsualColumns = 200
	UsualRows    = 50
)

// MaxSide is the most columns, and the most rows, that a terminal may be given.
const MaxSide = 1000

// Spec describes a terminal to open.
type Spec struct {
	Name  string
	Shell string   // an absolute path, or "" for the user's own
	Dir   string   // an existing directory, or ""
	Env   []string // NAME=value, on top of the caller's environment
	// Args, if set, replace the shell's usual arguments. ShellEnv is like Env, but no later terminal may inherit it.
	Args, ShellEnv []string
	Login          bool // start a login shell, even on a system whose terminals usually do not

	Columns, Rows int // zero for UsualColumns and UsualRows

	Profile   string
	Placement Placement
	Near      string // an id of the same backend, or ""
	Focus     bool   // give it the person's keyboard, which otherwise stays where it is
}

// A State says what a terminal is doing.
type State string

// The states.
const (
	Idle     State = "idle"     // a shell is at its prompt
	Running  State = "running"  // a command is in the foreground
	Waiting  State = "input"    // the foreground program waits for keys
	Password State = "password" // it waits for a secret
	Exited   State = "exited"   // the shell has ended
	Unknown  State = "unknown"  // there is no evidence
)
