// Package scraped gives output from an app's dump of a terminal's text, as iTerm2 and tmux give it.
//
// A dump has no line numbers, so a [Terminal] works them out by comparing each dump with the one before (numbering.go
// and rows.go). Nor does it have invisible marks, so a [Finder] goes by visible markers, and by the echo of each command.
package scraped

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"termpilot/internal/output"
	"termpilot/internal/output/scraped/ledger"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

// Ledgers keeps each terminal's [ledger.Ledger] where all of termpilot's processes can find it.
type Ledgers interface {
	// LockLedger waits for the sole use of one. It is held while the terminal is read, so that the ledger sees dumps in their order.
	LockLedger(ctx context.Context, id string) (unlock func(), err error)
	Ledger(id string) []byte
	SaveLedger(id string, data []byte) error
}

// A Terminal is the [output.Terminal] for a backend that gives only dumps.
type Terminal struct {
	output.BaseTerminal
	Finder
	backend terminal.Backend
	id      string
	ledgers Ledgers

	text         terminal.Text
	readAt       time.Time // just before the backend was last asked for the text
	losses       output.Losses
	promptHeight *int              // if it has been measured
	listener     terminal.Listener // nil unless changes are being listened for
}

// NewTerminal returns the source for a terminal, which has not been read yet.
func NewTerminal(b terminal.Backend, info terminal.Info, env output.Env, ledgers Ledgers) *Terminal {
	return &Terminal{
		BaseTerminal: output.BaseTerminal{Env: env}, backend: b, id: info.ID, ledgers: ledgers, text: terminal.Text{Info: info},
	}
}

// Read implements [output.Terminal].
func (s *Terminal) Read(ctx context.Context, how output.Reading) error {
	return s.readAfter(ctx, how, func(stored ledger.Ledger) ledger.Ledger { return stored })
}

// readAfter reads the terminal, and numbers its lines to follow on from what basis makes of the stored ledger.
func (s *Terminal) readAfter(ctx context.Context, how output.Reading, basis func(ledger.Ledger) ledger.Ledger) error {
	unlock, err := s.ledgers.LockLedger(ctx, s.id)
	if err != nil {
		return err
	}
	defer unlock()
	old := basis(ledger.Unmarshal(s.ledgers.Ledger(s.id)))
	var dump terminal.Text
	if how.Known == nil {
		s.readAt = time.Now()
	}
	switch byRows, ok := s.backend.(terminal.DumpReader); {
	case how.Known != nil:
		dump = *how.Known
	case ok:
		dump, err = rowReader{byRows, s.id}.readAfter(ctx, old)
	default:
		dump, err = s.backend.Read(ctx, s.id, output.Recent)
	}
	if err != nil {
		return err
	}
	return s.takeIn(dump, old, how)
}

// takeIn numbers a dump, and makes it the terminal's text. old is the terminal's ledger, which must be locked.
func (s *Terminal) takeIn(dump terminal.Text, old ledger.Ledger, how output.Reading) error {
	if dump.Unreadable != "" {
		s.text = dump
		return nil
	}
	text, now, losses := number(dump, old)
	losses.NewLines = losses.NewLines || s.losses.NewLines
	s.text, s.losses = prepend(text, s.text), losses
	s.stopRecordingIfResized()
	if how.IsTransient || now.Equal(old) {
		return nil
	}
	return s.ledgers.SaveLedger(s.id, now.Marshal())
}

// ReadTogether reads several terminals of one backend for the price of one, and returns the ids of those that are still there.
func ReadTogether(ctx context.Context, b terminal.DumpReader, all []*Terminal) (read []string, err error) {
	all = slices.SortedFunc(slices.Values(all), func(a, b *Terminal) int { return strings.Compare(a.id, b.id) }) // the order of locking
	var ids []string
	for _, s := range all {
		unlock, err := s.ledgers.LockLedger(ctx, s.id)
		if err != nil {
			return nil, err
		}
		defer unlock()
		ids = append(ids, s.id)
	}
	dumps, err := b.ReadBatch(ctx, ids)
	for _, dump := range dumps {
		if i := slices.Index(ids, dump.Info.ID); i >= 0 {
			read = append(read, ids[i])
			err = cmp.Or(err, all[i].takeIn(dump, ledger.Unmarshal(all[i].ledgers.Ledger(ids[i])), output.Reading{}))
		}
	}
	return read, err
}

// Text implements [output.Terminal].
func (s *Terminal) Text() terminal.Text { return s.text }

// Transcript implements [output.Source].
func (s *Terminal) Transcript() output.Transcript {
	t := s.NewTranscript()
	t.Recent, t.Fetch, t.Losses, t.PromptHeight = s.text, s.fetch, s.losses, cmp.Or(s.promptHeight, t.PromptHeight)
	return t
}

// fetch reads lines that are above those of the last read. Any that it reads by rows are kept for the rest of the call.
func (s *Terminal) fetch(ctx context.Context, span terminal.Span) (text terminal.Text, err error) {
	if byRows, ok := s.backend.(terminal.DumpReader); ok {
		s.text, err = rowReader{byRows, s.id}.readBack(ctx, s.text, span)
	}
	text, _ = s.text.Select(span)
	return text, err
}

// Listen implements [output.Terminal].
func (s *Terminal) Listen() (stop func()) {
	if notifier, ok := s.backend.(terminal.Notifier); ok {
		s.listener = notifier.Listen(s.id)
	}
	return func() {
		if s.listener != nil {
			s.listener.Stop()
		}
	}
}

// LastOutput implements [output.Source].
func (s *Terminal) LastOutput() (at time.Time, isNotified bool) {
	if s.listener != nil {
		at, isNotified = s.listener.LastChange()
	}
	if written := s.LastWrite(); written.After(at) {
		at = written
	}
	return at, isNotified
}

// Markers implements [output.Terminal].
func (s *Terminal) Markers(line string) shell.Markers {
	switch {
	case s.backend.Traits().Marks || s.text.Info.Recordable:
		return shell.Invisible
	case output.NeedsStartMarker(line, s.text):
		return shell.BothLines
	}
	return shell.EndLine
}
