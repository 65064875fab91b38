// Package output cuts from a terminal's text what callers ask for: the last lines, what
// follows a cursor, a command's output, or the lines that match a pattern.
//
// The text comes from a [Source]. Package marked has those that see the very bytes which programs
// print, and package scraped those that get only a dump of an app's screen. Nothing that uses a
// Source needs to know which it has. A Source gives a [Transcript], whose methods mask secrets
// before they cut or search anything, so that no part of a secret is left over at an edge.
package output

import (
	"context"
	"time"

	"termpilot/internal/output/redact"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A Source is a text whose line numbers never shift. A command's output is taken from one source, and a cursor belongs to one.
// It is not safe for concurrent use.
type Source interface {
	Finder
	// Transcript returns the text as it was last read.
	Transcript() Transcript
	// Has reports whether the source has all of a command's output so far. A whole terminal is always taken to.
	Has(Command) bool
	// Wait pauses for d. It may return sooner if the text is complete by then.
	Wait(ctx context.Context, d time.Duration) error
	// LastOutput returns when the text last grew, or the zero time. isNotified says that the source is told of each change.
	LastOutput() (at time.Time, isNotified bool)
	// CatchUp takes in what is still on its way from a command that has ended, up to the end marker with a name, or "" for none.
	// It waits for as long as output keeps coming, but not much past the deadline.
	CatchUp(ctx context.Context, endMarker string, deadline time.Time) error
	// Lags reports whether the source has yet to get some of what the terminal showed at its last read, in answer to input at a time.
	Lags(input time.Time) bool
	// Finish says that no more of its command's output is on the way. The text can still be read.
	Finish()
	// CursorAfter returns the cursor for a caller who is being given a command's output, which is at a site in t.
	CursorAfter(ctx context.Context, t Transcript, c Command, site Site) (string, error)
}

// A Terminal is the source that has all of a terminal's text, prompts included.
type Terminal interface {
	Source
	// Read reads the end of the text.
	Read(context.Context, Reading) error
	// Text returns what was last read, with no secret masked. Before the first read it has only the terminal's Info.
	Text() terminal.Text
	// Listen asks to be notified of changes until stop is called, if the terminal can do that.
	Listen() (stop func())
	// Markers returns the way to mark the output of a line that a shell with the hook is about to get.
	Markers(line string) shell.Markers
	// SourceOf returns the best source for the command with an id. That is the terminal itself, unless it has recorded the command.
	SourceOf(id string) Source
}

// A Reading says how to read a [Terminal]. Its zero value is the usual way.
type Reading struct {
	// AwaitChange is how long to wait first for the text to change. A terminal that has to be polled does not wait.
	AwaitChange time.Duration
	// IsTransient says that some of the text is about to be erased, so that later reads are not to be compared with it.
	IsTransient bool
	// Known, if set, is taken for the result, and the backend is not asked.
	Known *terminal.Text
}

// Recent selects a screen of the usual height, and enough above it to mask that.
var Recent = terminal.Span{To: terminal.Latest, Lines: terminal.UsualRows + redact.Margin + 1, Bytes: 16 << 10, Tail: true}

// A Finder finds commands' output in a transcript. It changes nothing.
type Finder interface {
	// Find returns where the output of any command in the history is.
	Find(ctx context.Context, t Transcript, id string, h History) (Site, error)
	// FindStart returns where the output of a command that a caller entered starts.
	FindStart(context.Context, Transcript, Command) (Start, error)
	// FindEnd returns where that output ends, once the command has reported its end. The site has no From.
	FindEnd(context.Context, Transcript, Command) (Site, error)
}

// A Command is what a source is told about the command whose output is wanted.
type Command struct {
	ID  string
	Run *store.Run // nil unless a caller entered it
	// EndMarker is the name in the marker that follows its output, or "" if none will.
	EndMarker string

	HasEnded     bool // its shell has reported that
	IsOver       bool // its caller is being told that it has ended, with or without a report
	HasSuccessor bool // a later command has begun
	MayYetStart  bool // its start marker may still be on its way

	// History is called only if markers do not tell where the output is, since it reads the process table.
	History func() History
}

// A History is a terminal's latest commands, oldest first.
type History struct {
	Entries  []Entry
	AtPrompt bool // the last line of the text is a prompt
}

// An Entry is a command that was entered in a terminal.
type Entry struct {
	ID, Text      string // the text is empty if it is not known, as for a private line
	Dir, FinalDir string // the shell's, before and after
	// MayBeBlank is set if the text is not known, and nothing may have been typed at all.
	MayBeBlank bool
}

// IsRunning reports whether the command with an id is the latest, and no prompt has followed it.
func (h History) IsRunning(id string) bool {
	return len(h.Entries) > 0 && h.Entries[len(h.Entries)-1].ID == id && !h.AtPrompt
}

// A Site is where a command's output is. If it was not found, it is empty, or holds only a part of the output.
type Site struct {
	From Position
	To   int64 // the line after it
	// ToColumn, if set, is where it ends on its last line, which it has left unfinished.
	ToColumn int
	Found    bool
	ByEcho   bool // there were no markers, so it runs from the command's echo to the next prompt
}

// IsEmpty reports whether the site has no lines.
func (s Site) IsEmpty() bool { return s.To <= s.From.Line }

// A Start is where a command's output starts. Until there is some, it is the end of the text.
type Start struct {
	Position
	IsFinal bool // no later read can change it
	IsLost  bool // the command is over, and its start cannot be found
}

// Env is what a source gets from the call that uses it.
type Env struct {
	// NewTranscript returns a transcript with no text, and with all the fields that do not depend on the source.
	NewTranscript func() Transcript
	// Pause sleeps, for what may be less than a millisecond.
	Pause func(context.Context, time.Duration) error
	// LastWrite returns when the terminal's tty was last written to, or the zero time.
	LastWrite func() time.Time
}

// BaseTerminal has the methods of [Source] that are the same for every [Terminal].
type BaseTerminal struct{ Env }

// Has implements [Source].
func (BaseTerminal) Has(Command) bool { return true }

// Wait implements [Source].
func (w BaseTerminal) Wait(ctx context.Context, d time.Duration) error { return w.Pause(ctx, d) }

// CatchUp implements [Source]. Each read of a terminal has all that is to be had.
func (BaseTerminal) CatchUp(context.Context, string, time.Time) error { return nil }

// Lags implements [Source].
func (BaseTerminal) Lags(time.Time) bool { return false }

// Finish implements [Source]. A terminal goes on to its next command.
func (BaseTerminal) Finish() {}

// CursorAfter implements [Source]. If later commands have run, the cursor comes before them, so that reading on loses nothing.
func (BaseTerminal) CursorAfter(ctx context.Context, t Transcript, c Command, site Site) (string, error) {
	if c.IsOver && c.HasSuccessor && site.To < t.Recent.End && (site.Found || !site.IsEmpty()) {
		return t.CursorAtLine(site.To), nil
	}
	return t.EndCursor(ctx)
}
