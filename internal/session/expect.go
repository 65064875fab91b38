package session

import (
	"slices"

	"termpilot/internal/problem"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
	"termpilot/procs"
)

// When an ssh connection drops, the local shell takes the far one's place at the keyboard. So
// that a command meant for the one does not go to the other, the record says which shell is expected next.

// requireExpectedShell is for a caller who passes assume_shell, and so expects a far shell.
// It refuses if sh has taken that shell's place, but only the first time.
func (s *Session) requireExpectedShell(sh store.Shell) error {
	var why string
	switch r := s.record; {
	case r.LastFar != nil && !r.LastFar.Is(sh) && !s.wasOpenedByLastInput(sh):
		why = "is not the one that the last command ran in, so a connection may have dropped"
	case r.MayHaveOpenedShell && r.Run != nil && !r.Run.Told && r.Run.Shell.Is(sh):
		why = "is not one that the last command opened: that command has ended, so a connection may have dropped"
	default:
		return nil
	}
	if err := s.update(func(r *store.Record) { r.Expect(sh, false) }); err != nil {
		return err
	}
	return busy("the shell now at the prompt in %s %s", problem.ID(s.id), why).With(problem.NothingRun).
		Then(problem.Say("this is said only once: read the terminal, and if the command is meant for this shell, run it again"))
}

// wasOpenedByLastInput reports whether sh is a new shell that was started from the last far one, as by `ssh next` or `sudo -i`.
func (s *Session) wasOpenedByLastInput(sh store.Shell) bool {
	r := s.record
	if !r.MayHaveOpenedShell || !sh.IsFar() || slices.ContainsFunc(r.Shells, sh.Is) || s.table.Ended(processOf(*r.LastFar)) {
		return false
	}
	if r.Run == nil {
		return true
	}
	_, _, ended := transcript.FindEnd(s.text, r.Run.Nonce)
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
	if r.LastFar != nil && (!atLocalPrompt || !sh.Dialect.MayRun(line, procs.MayStartShell)) {
		sh = *r.LastFar
	}
	expectShellAfter(r, sh, line)
}
