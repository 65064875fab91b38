package run

import (
	"context"
	"slices"
	"time"

	"termpilot/internal/detect/reader"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/seen"
	"termpilot/internal/state/store"
	"termpilot/procs"
)

// When an ssh connection drops, the local shell takes the remote one's place at the keyboard. So that a command meant for
// the one does not go to the other, the record says which shell is expected next, and so does what each caller has seen.

// requireExpectedShell is for a caller who expects a remote shell, as assume_shell shows.
// It refuses if sh has taken that shell's place, but only the first time.
func requireExpectedShell(s *session.Session, sh store.Shell) error {
	var why string
	switch r, saw := s.Record, seen.Recall(s).Connection; {
	case r.LastRemote != nil && !r.LastRemote.Is(sh) && !wasOpenedByLastInput(s, *r.LastRemote, sh),
		saw.Shell.IsRemote() && !saw.Shell.Is(sh) && !wasOpenedByLastInput(s, saw.Shell, sh):
		why = "is not the one that the last command ran in, so a connection may have dropped"
	case r.MayHaveOpenedShell && r.Run != nil && !r.Run.EndDelivered && r.Run.Shell.Is(sh):
		why = "is not one that the last command opened: that command has ended, so a connection may have dropped"
	case saw.Shell.Process != "" && !saw.Shell.IsRemote() && hasDropped(s, saw, sh):
		why = "is not the one that you saw behind " + saw.Shell.LocalProcess().Name + ": that connection has ended since the last command"
	default:
		return nil
	}
	if err := s.Record.Update(func(r *store.Record) { r.ExpectShell(sh, false) }); err != nil {
		return err
	}
	expectConnection(s, s.Record.LastRemote)
	return session.Busy("the shell now at the prompt in %s %s", problem.ID(s.ID), why).With(problem.NothingRun).
		Then(problem.Say("this is said only once: read the terminal, and if the command is meant for this shell, run it again"))
}

// hasDropped reports whether sh is other than the shell of a connection. No command has been run in that, so the screen has to tell.
func hasDropped(s *session.Session, c store.Connection, sh store.Shell) bool {
	isOtherHost := c.Remote.Host != 0 && s.Screen().Remote().Host != 0 && c.Remote.Host != s.Screen().Remote().Host
	return c.Shell.Process != sh.Process || s.Screen().ShowsConnectionEnd(c.Line) || isOtherHost
}

// expectConnection notes that the caller takes the terminal to be at a remote shell or, with nil, at none.
func expectConnection(s *session.Session, remote *store.Shell) {
	seen.Change(s, func(shown *store.Seen) {
		if shown.Connection = (store.Connection{}); remote != nil {
			shown.Connection.Shell = *remote
		}
	})
}

// followConnection notes that keys have asked to leave the connection that the caller saw, or have opened another. was is their reader.
func followConnection(s *session.Session, was reader.Reader, t typing) {
	var sh store.Shell
	leaves := was.Remote.Look == reader.ShellPrompt && t.asksToEnd(was)
	opens := t.hasEnter() && sh.Dialect.MayRun(t.text, procs.MayStartShell)
	if leaves || opens && (was.Kind == reader.Prompt || !seen.Recall(s).Connection.Shell.IsRemote()) {
		expectConnection(s, nil)
	}
}

// requireExpectedPrompt is for keys that are sent to a remote prompt which has moved since the caller looked.
// Two hops may show the same prompt, so the shell there is asked which it is.
func requireExpectedPrompt(ctx context.Context, k *session.Keyboard) error {
	s := k.Session
	saw := seen.Recall(s)
	remote := saw.Connection.Shell
	hasMoved := saw.End != 0 && saw.End != s.Text().End && saw.Reader.Kind != reader.Leaving
	if !hasMoved || !remote.IsRemote() || remote.Process != store.Identity(s.Procs.Job) || !s.Screen().AtEmptyPrompt() {
		return nil
	}
	sh, err := markerTracker{k}.identify(ctx, remote)
	if err != nil {
		return err
	}
	return requireExpectedShell(s, sh)
}

// wasOpenedByLastInput reports whether sh is a new shell that was started from the remote one last, as by `ssh next` or `sudo -i`.
func wasOpenedByLastInput(s *session.Session, last, sh store.Shell) bool {
	const slack = 3 * time.Second // a shell tells its age in whole seconds
	r := s.Record
	isOlder := !sh.RemoteStarted.IsZero() && sh.RemoteStarted.Before(r.LastInput().At.Add(-slack))
	isKnown := slices.ContainsFunc(r.Shells, sh.Is)
	if !r.MayHaveOpenedShell || !sh.IsRemote() || isOlder || isKnown || s.Procs.Table.Ended(last.LocalProcess()) {
		return false
	}
	if r.Run == nil {
		return true
	}
	_, _, ended := output.FindEnd(s.Text(), r.Run.Nonce)
	return !ended
}

// expectShellAfter records which shell the next command should meet, once input has been entered in sh.
func expectShellAfter(r *store.Record, sh store.Shell, input string) {
	if sh.Dialect.IsExit(input) {
		sh = store.Shell{}
	}
	r.ExpectShell(sh, sh.Dialect.MayRun(input, procs.MayStartShell))
}

// expectShellAfterKeys records the same for a line that was sent as keys. Its sender may not have noticed
// that a connection dropped, so the remote shell stays expected even at a local prompt, unless the line opens another.
func expectShellAfterKeys(r *store.Record, atLocalPrompt bool, line string) {
	var sh store.Shell
	if r.LastRemote != nil && (!atLocalPrompt || !sh.Dialect.MayRun(line, procs.MayStartShell)) {
		sh = *r.LastRemote
	}
	expectShellAfter(r, sh, line)
}
