package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"termpilot/internal/detect/reader"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/state/store"
	"termpilot/procs"
)

// When an ssh connection drops, the local shell takes the far one's place at the keyboard. So that a command meant for
// the one does not go to the other, the record says which shell is expected next, and so does what each caller has seen.

// requireExpectedShell is for a caller who expects a far shell, as assume_shell shows.
// It refuses if sh has taken that shell's place, but only the first time.
func (s *Session) requireExpectedShell(sh store.Shell) error {
	var why string
	switch r, seen := s.record, s.seen().Connection; {
	case r.LastRemote != nil && !r.LastRemote.Is(sh) && !s.wasOpenedByLastInput(*r.LastRemote, sh),
		seen.Shell.IsRemote() && !seen.Shell.Is(sh) && !s.wasOpenedByLastInput(seen.Shell, sh):
		why = "is not the one that the last command ran in, so a connection may have dropped"
	case r.MayHaveOpenedShell && r.Run != nil && !r.Run.EndDelivered && r.Run.Shell.Is(sh):
		why = "is not one that the last command opened: that command has ended, so a connection may have dropped"
	case seen.Shell.Process != "" && !seen.Shell.IsRemote() && s.hasDropped(seen, sh):
		why = fmt.Sprintf("is not the one that you saw behind %s: that connection has ended since the last command", processOf(seen.Shell).Name)
	default:
		return nil
	}
	if err := s.update(func(r *store.Record) { r.Expect(sh, false) }); err != nil {
		return err
	}
	s.expectConnection(s.record.LastRemote)
	return busy("the shell now at the prompt in %s %s", problem.ID(s.id), why).With(problem.NothingRun).
		Then(problem.Say("this is said only once: read the terminal, and if the command is meant for this shell, run it again"))
}

// hasDropped reports whether sh is other than the shell of a connection in which no command has been run, so that the screen has to tell.
func (s *Session) hasDropped(c store.Connection, sh store.Shell) bool {
	isOtherHost := c.Remote.Host != 0 && s.screen().Remote().Host != 0 && c.Remote.Host != s.screen().Remote().Host
	return c.Shell.Process != sh.Process || s.screen().ShowsConnectionEnd(c.Line) || isOtherHost
}

// expectConnection notes that the caller takes the terminal to be at a far shell or, with nil, at none.
func (s *Session) expectConnection(far *store.Shell) {
	s.remember(func(seen *store.Seen) {
		if seen.Connection = (store.Connection{}); far != nil {
			seen.Connection.Shell = *far
		}
	})
}

// followConnection notes that keys have asked to leave the connection that the caller saw, or have opened another. was is their reader.
func (s *Session) followConnection(was reader.Reader, t typing) {
	var sh store.Shell
	leaves := was.Remote.Look == reader.ShellPrompt && t.isFarewellTo(was)
	opens := t.hasEnter() && sh.Dialect.MayRun(t.text, procs.MayStartShell)
	if leaves || opens && (was.Kind == reader.Prompt || !s.seen().Connection.Shell.IsRemote()) {
		s.expectConnection(nil)
	}
}

// requireExpectedPrompt is for keys that are sent to a far prompt which has moved since the caller looked.
// Two hops may show the same prompt, so the shell there is asked which it is.
func (k *Keyboard) requireExpectedPrompt(ctx context.Context) error {
	s := k.session
	seen := s.seen()
	far := seen.Connection.Shell
	hasMoved := seen.End != 0 && seen.End != s.text.End && seen.Reader.Kind != reader.Leaving
	if !hasMoved || !far.IsRemote() || far.Process != identity(s.status.Job) || !s.screen().AtEmptyPrompt() {
		return nil
	}
	sh, err := markerTracker{s}.identify(ctx, k, far)
	if err != nil {
		return err
	}
	return s.requireExpectedShell(sh)
}

// wasOpenedByLastInput reports whether sh is a new shell that was started from the far one last, as by `ssh next` or `sudo -i`.
func (s *Session) wasOpenedByLastInput(last, sh store.Shell) bool {
	const slack = 3 * time.Second // a shell tells its age in whole seconds
	r := s.record
	isOlder := !sh.RemoteStarted.IsZero() && sh.RemoteStarted.Before(r.LastTyped().Add(-slack))
	if !r.MayHaveOpenedShell || !sh.IsRemote() || isOlder || slices.ContainsFunc(r.Shells, sh.Is) || s.table.Ended(processOf(last)) {
		return false
	}
	if r.Run == nil {
		return true
	}
	_, _, ended := output.FindEnd(s.text, r.Run.Nonce)
	return !ended
}

// expectShellAfter records which shell the next command should meet, once input has been entered in sh.
func expectShellAfter(r *store.Record, sh store.Shell, input string) {
	if sh.Dialect.IsExit(input) {
		sh = store.Shell{}
	}
	r.Expect(sh, sh.Dialect.MayRun(input, procs.MayStartShell))
}

// expectShellAfterKeys is expectShellAfter for a line that was sent as keys. Its sender may not have noticed
// that a connection dropped, so the far shell stays expected even at a local prompt, unless the line opens another.
func expectShellAfterKeys(r *store.Record, atLocalPrompt bool, line string) {
	var sh store.Shell
	if r.LastRemote != nil && (!atLocalPrompt || !sh.Dialect.MayRun(line, procs.MayStartShell)) {
		sh = *r.LastRemote
	}
	expectShellAfter(r, sh, line)
}
