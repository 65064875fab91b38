package control

import (
	"context"
	"errors"
	"slices"

	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
	"termpilot/procs"
)

// A far shell is one that takes no hook: it is behind ssh or the like, or it is
// another user's. When a connection drops, some other shell takes its place at
// the keyboard. This file keeps a command meant for the one from going to the other.

// readyFar returns the far shell at whose empty prompt a command can now be typed, or refuses.
func (v *view) readyFar(ctx context.Context, sh store.Shell, assumeShell bool) (store.Shell, error) {
	err := v.requireEmptyPrompt(ctx, sh, assumeShell)
	if err == nil {
		sh, err = v.identifyFarShell(ctx, sh)
	}
	if err == nil && assumeShell {
		err = v.requireExpectedShell(sh)
	}
	if err != nil || slices.ContainsFunc(v.record.Shells, sh.Is) {
		return sh, err
	}
	return sh, v.update(func(r *store.Record) { r.Shells = remember(r.Shells, sh) })
}

// identifyFarShell completes sh, whose empty prompt is showing, by asking it which shell it is.
func (v *view) identifyFarShell(ctx context.Context, sh store.Shell) (store.Shell, error) {
	// No other shell can have taken over without printing something.
	if run := v.record.Run; run != nil && run.Shell.IsFar() && run.Shell.Process == sh.Process &&
		run.ExitCode != nil && run.TextEnd == v.text.End && v.record.Sent == nil {
		return run.Shell, nil
	}

	before, nonce := v.text.End, shell.NewNonce()
	if _, err := v.submit(ctx, shell.Shell{}, shell.Ask(nonce)); err != nil {
		return sh, err
	}
	var reply shell.Reply
	err := v.lookUntil(ctx, setupLimit, func() bool {
		return slices.ContainsFunc(v.tail(2*transcript.PromptLines), func(line string) (ok bool) {
			reply, ok = shell.ParseReply(line, nonce)
			return ok
		})
	})
	if errors.Is(err, errTimeUp) {
		return sh, errNoAnswer(v.id)
	} else if err != nil {
		return sh, err
	}
	sh.Shell = shell.Shell{Dialect: reply.Dialect, BashVersion: reply.BashVersion, Editing: reply.Dialect != shell.POSIX}
	sh.FarPID, sh.FarHost = reply.PID, reply.Host
	return sh, v.awaitNextPrompt(ctx, before)
}

// requireExpectedShell refuses, once, a caller who passes assume_shell and so
// expects a far shell, if sh has taken that shell's place.
func (v *view) requireExpectedShell(sh store.Shell) error {
	var why string
	switch r := v.record; {
	case r.LastFar != nil && !r.LastFar.Is(sh) && !v.wentFurther(sh):
		why = "is not the one that the last command ran in; a connection may have dropped"
	case r.MayHaveOpenedShell && r.Run != nil && !r.Run.Over && r.Run.Shell.Is(sh):
		why = "is not one that the last command opened: that command has ended, so a connection may have dropped"
	default:
		return nil
	}
	if err := v.update(func(r *store.Record) { r.Expect(sh, false) }); err != nil {
		return err
	}
	return refuse("the shell now at the prompt in %s %s. So nothing was run, and this is said only once: read the terminal, and if the command is meant for this shell, run it again", problem.ID(v.id), why)
}

// wentFurther reports whether sh is a new shell that the caller's last input opened, as `ssh next` or `sudo -i` does.
func (v *view) wentFurther(sh store.Shell) bool {
	r := v.record
	if !r.MayHaveOpenedShell || !sh.IsFar() || slices.ContainsFunc(r.Shells, sh.Is) || v.table.Ended(processOf(r.LastFar.Process)) {
		return false
	}
	if r.Run == nil {
		return true
	}
	_, _, ended := findMarker(v.text, r.Run.Nonce, true)
	return !ended
}

// expectAfter records which shell the next command is expected to meet, once input has been entered in sh.
func expectAfter(r *store.Record, sh store.Shell, input string) {
	if sh.Dialect.IsExit(input) {
		sh = store.Shell{}
	}
	r.Expect(sh, sh.Dialect.MayRun(input, procs.MayStartShell))
}

// expectAfterSend is expectAfter for a line sent as keys, at a local prompt or a far one.
// Its sender may not have noticed a drop, so a far shell stays expected unless the line leads elsewhere.
func expectAfterSend(r *store.Record, local bool, line string) {
	var sh store.Shell
	if r.LastFar != nil && (!local || !sh.Dialect.MayRun(line, procs.MayStartShell)) {
		sh = *r.LastFar
	}
	expectAfter(r, sh, line)
}
