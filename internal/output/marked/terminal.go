package marked

import (
	"context"
	"time"

	"termpilot/internal/output"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

// A Terminal is the [output.Terminal] for a backend that sees every byte, and so numbers the lines itself.
type Terminal struct {
	output.BaseTerminal
	finder
	stream terminal.Stream
	id     string
	text   terminal.Text
}

// NewTerminal returns the source for a terminal, which has not been read yet. unmarked finds the output
// of the commands that have no marks: those behind ssh, and those of a shell that lacks the hook.
func NewTerminal(stream terminal.Stream, info terminal.Info, env output.Env, unmarked output.Finder) *Terminal {
	return &Terminal{output.BaseTerminal{Env: env}, finder{unmarked}, stream, info.ID, terminal.Text{Info: info}}
}

// scrolledLines are read beyond [output.Recent], so that a short answer can be compared with the screen before it, with no other read.
const scrolledLines = 10

// Read implements [output.Terminal].
func (m *Terminal) Read(ctx context.Context, how output.Reading) error {
	if how.Known != nil {
		m.text = *how.Known
		return nil
	}
	span := output.Recent
	span.Lines += scrolledLines
	text, err := m.stream.ReadChanged(ctx, m.id, span, m.text.Revision, how.AwaitChange)
	if err == nil {
		m.text = text
	}
	return err
}

// Text implements [output.Terminal].
func (m *Terminal) Text() terminal.Text { return m.text }

// Transcript implements [output.Source].
func (m *Terminal) Transcript() output.Transcript {
	t := m.NewTranscript()
	t.Recent = m.text
	t.Fetch = func(ctx context.Context, span terminal.Span) (terminal.Text, error) {
		return m.stream.Read(ctx, m.id, span)
	}
	return t
}

// LastOutput implements [output.Source].
func (m *Terminal) LastOutput() (at time.Time, isNotified bool) {
	return m.text.Info.LastActivity, false
}

// Listen implements [output.Terminal]. A read can wait for a change by itself, so there is nothing to listen for.
func (*Terminal) Listen() (stop func()) { return func() {} }

// Markers implements [output.Terminal]. A Windows console loses invisible marks, and draws a command's echo in its own way.
func (m *Terminal) Markers(string) shell.Markers {
	if m.stream.Traits().Marks {
		return shell.Invisible
	}
	return shell.BothLines
}

// SourceOf implements [output.Terminal].
func (m *Terminal) SourceOf(string) output.Source { return m }
