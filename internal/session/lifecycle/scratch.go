package lifecycle

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"termpilot/internal/output"
	"termpilot/internal/session"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A scratch terminal is opened for a command that was given no terminal. It is closed
// when the call ends if there is no more to be had from it, and otherwise when it expires.

// ScratchBackend is the backend of scratch terminals. Its terminals take no focus.
const ScratchBackend = "pty"

const (
	// keepReported is how long a scratch terminal stays after a caller was last told of its command's end.
	keepReported = 10 * time.Minute
	// keepUnreported is how long one stays idle with a result that nobody has collected.
	keepUnreported = 24 * time.Hour
)

// MakeScratch names a new terminal for the command that it will run, which must hold no secret. Unless keep is set, it will expire.
func MakeScratch(s *session.Session, command string, keep bool) error {
	const longest = 60
	words := strings.FieldsFunc(command, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	label := output.Shorten(strings.Join(words, " "), longest)
	return s.Record.Update(func(r *store.Record) { r.Label, r.Temporary = label, !keep })
}

// Keep stops a scratch terminal from expiring.
func Keep(s *session.Session) error {
	if record, err := s.Call.Store.Load(s.ID); err == nil && record.Temporary {
		return s.Record.Update(func(r *store.Record) { r.Temporary = false })
	}
	return nil
}

// CloseIfUnused closes the terminal, unless it has been typed into since its record was read, or has
// a job that would be lost with it. It calls beforeClosing last of all, and leaves the terminal open if that fails.
func CloseIfUnused(ctx context.Context, s *session.Session, beforeClosing func() error) (closed bool) {
	ctx, before := context.WithoutCancel(ctx), s.Record.Record
	k, err := s.Lock(ctx)
	if err != nil {
		return false
	}
	defer k.Unlock()
	if s.Reload() != nil || s.Record.Temporary != before.Temporary || !s.Record.LastInput().At.Equal(before.LastInput().At) {
		return false
	}
	state := s.State()
	atRest := state == terminal.Idle || state == terminal.Exited || s.Procs.Foreground.MayBeInPromptHook()
	if jobs, known := s.BackgroundJobs(); !atRest || !known || len(jobs) > 0 || s.Text().Typing == terminal.HalfTyped {
		return false
	}
	return beforeClosing() == nil && Close(ctx, k) == nil
}

// MayHaveExpired returns the ids of the scratch terminals whose records suggest that their time is up.
func MayHaveExpired(m *session.Manager) []string {
	return slices.DeleteFunc(m.Store.IDs(ScratchBackend), func(id string) bool {
		record, err := m.Store.Load(id)
		return err != nil || !expired(record, record.LastInput().At)
	})
}

// HasExpired reads the terminal, and reports whether it is a scratch one whose time is up.
// If it has been closed already, its files are deleted.
func HasExpired(ctx context.Context, s *session.Session) bool {
	err := s.ReadScreen(ctx)
	if errors.Is(err, terminal.ErrGone) && s.Reload() == nil {
		s.Record.Forget()
	}
	return err == nil && s.Reload() == nil && expired(s.Record.Record, s.Info().LastActivity) && !s.Procs.Foreground.MayBeInPromptHook()
}

func expired(r store.Record, lastActive time.Time) bool {
	if r.Reported.IsZero() {
		return r.Temporary && time.Since(lastActive) >= keepUnreported
	}
	return r.Temporary && time.Since(r.Reported) >= keepReported
}
