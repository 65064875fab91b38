package session

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"termpilot/internal/output"
	"termpilot/internal/output/redact"
	"termpilot/internal/policy/audit"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A scratch terminal is opened for a command that was given no terminal. It is closed
// when the call ends if there is no more to be had from it, and otherwise when it expires.

// ScratchBackend is the backend of scratch terminals. Its terminals take no focus.
const ScratchBackend = "pty"

// MakeScratch names a new terminal for the command that it will run. Unless keep is set, it will expire.
func (s *Session) MakeScratch(command string, keep bool) error {
	const longest = 60
	masked, _ := redact.Text(audit.Storable(command)) // whatever the settings say, since the name is stored
	words := strings.FieldsFunc(masked, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	label := output.Shorten(strings.Join(words, " "), longest)
	return s.update(func(r *store.Record) { r.Label, r.Temporary = label, !keep })
}

// Keep stops a scratch terminal from expiring.
func (s *Session) Keep() error {
	if record, err := s.call.store().Load(s.id); err == nil && record.Temporary {
		return s.update(func(r *store.Record) { r.Temporary = false })
	}
	return nil
}

// PostponeExpiry records that a caller has just been told of a scratch terminal's ended command.
func (s *Session) PostponeExpiry() {
	if s.record.Temporary {
		_ = s.update(func(r *store.Record) { r.Reported = time.Now() }) // at worst it closes sooner
	}
}

// CloseIfUnused closes the terminal, unless it has been typed into since its record was read, or has
// a job that would be lost with it. It calls beforeClosing last of all, and leaves the terminal open if that fails.
func (s *Session) CloseIfUnused(ctx context.Context, beforeClosing func() error) (closed bool) {
	ctx, seen := context.WithoutCancel(ctx), s.record
	k, err := s.Lock(ctx)
	if err != nil {
		return false
	}
	defer k.Unlock()
	if s.Reload() != nil || s.record.Temporary != seen.Temporary || !s.record.LastTyped().Equal(seen.LastTyped()) {
		return false
	}
	state := s.State()
	atRest := state == terminal.Idle || state == terminal.Exited || s.status.Foreground.MayBeInPromptHook()
	if jobs, known := s.backgroundJobs(); !atRest || !known || len(jobs) > 0 || s.text.Typing == terminal.HalfTyped {
		return false
	}
	return beforeClosing() == nil && k.Close(ctx) == nil
}

// MayHaveExpired returns the ids of the scratch terminals whose records suggest that their time is up.
func (m *Manager) MayHaveExpired() []string {
	return slices.DeleteFunc(m.store.IDs(ScratchBackend), func(id string) bool {
		record, err := m.store.Load(id)
		return err != nil || !expired(record, record.LastTyped())
	})
}

// HasExpired reads the terminal, and reports whether it is a scratch one whose time is up.
// If it has been closed already, its files are deleted.
func (s *Session) HasExpired(ctx context.Context) bool {
	err := s.ReadScreen(ctx)
	if errors.Is(err, terminal.ErrGone) && s.Reload() == nil {
		s.forget("")
	}
	return err == nil && s.Reload() == nil && expired(s.record, s.text.Info.LastActivity) && !s.status.Foreground.MayBeInPromptHook()
}

func expired(r store.Record, lastActive time.Time) bool {
	if r.Reported.IsZero() {
		return r.Temporary && time.Since(lastActive) >= keepUnreported
	}
	return r.Temporary && time.Since(r.Reported) >= keepReported
}
