package session

import (
	"context"
	"slices"

	"termpilot/internal/detect"
	"termpilot/internal/home"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
)

// A markerTracker is for a far shell: one that cannot read termpilot's files, because it is behind ssh
// or belongs to another user. The command line itself prints a marker before and after the output.
type markerTracker struct{ session *Session }

func (t markerTracker) prepare(ctx context.Context, k *Keyboard, sh store.Shell, assumeShell bool) (store.Shell, error) {
	s := t.session
	if err := k.requireEmptyPrompt(ctx, sh, assumeShell); err != nil {
		return sh, err
	}
	sh, err := t.identify(ctx, k, sh)
	if err == nil && assumeShell {
		err = s.requireExpectedShell(sh)
	}
	if err != nil || slices.ContainsFunc(s.record.Shells, sh.Is) {
		return sh, err
	}
	return sh, s.update(func(r *store.Record) { r.Shells = appendRecent(r.Shells, sh) })
}

// identify asks the shell whose empty prompt is showing for its dialect, process id and host.
func (t markerTracker) identify(ctx context.Context, k *Keyboard, sh store.Shell) (store.Shell, error) {
	s := t.session
	if last, same := t.shellOfLastCommand(); same && last.Process == sh.Process {
		return last, nil
	}

	promptEnd, nonce := s.text.End, shell.NewNonce()
	if _, err := k.enter(ctx, shell.Shell{}, shell.Ask(nonce)); err != nil {
		return sh, err
	}
	var reply shell.Reply
	replied, err := s.awaitScreen(ctx, detect.SetupLimit, screenRead{}, func() bool {
		return slices.ContainsFunc(s.screen().Tail(2*transcript.PromptLines), func(line string) (ok bool) {
			reply, ok = shell.ParseReply(line, nonce)
			return ok
		})
	})
	if err != nil {
		return sh, err
	}
	if !replied {
		return sh, s.errNoAnswer()
	}
	sh.Shell = shell.Shell{Dialect: reply.Dialect, BashVersion: reply.BashVersion, Editing: reply.Dialect != shell.POSIX}
	sh.FarPID, sh.FarHost = reply.PID, reply.Host
	return sh, s.awaitNewPrompt(ctx, promptEnd)
}

// shellOfLastCommand returns the far shell that the last command ran in. same is true if that command ended, and nothing
// has been printed or sent since. No other shell can have taken over without printing something.
func (t markerTracker) shellOfLastCommand() (sh store.Shell, same bool) {
	record := t.session.record
	run := record.Run
	if run == nil || !run.Shell.IsFar() {
		return sh, false
	}
	return run.Shell, run.ExitCode != nil && run.TextEnd == t.session.text.End && record.Sent == nil
}

// arm only makes sure that the hook of a local shell, which may take over if a connection drops, reports nothing.
func (t markerTracker) arm(*store.Run) error {
	return home.Unwritable(shell.Disarm(t.session.reportPath()))
}

func (markerTracker) start(ctx context.Context, k *Keyboard, _ *store.Run, line string) (Delivery, error) {
	return k.enter(ctx, shell.Shell{}, line) // as plain keys and not as a paste, since it may be several lines
}

// hold has nothing to do, since the next command leaves the markers on the screen.
func (markerTracker) hold() (release func()) { return func() {} }

func (t markerTracker) end(run *store.Run) *commandEnd {
	_, exitCode, found := transcript.FindEnd(t.session.text, run.Nonce)
	if !found {
		return nil
	}
	return &commandEnd{exitCode: exitCode}
}

func (markerTracker) askExitCode(ctx context.Context, k *Keyboard, run *store.Run) error {
	_, err := k.enter(ctx, run.Shell.Shell, " "+run.Shell.InlineEnd(run.Nonce, run.Shell.FarPID))
	return err
}

func (s *Session) errNoAnswer() error {
	return problem.Wrap("the shell in %s did not answer termpilot's set-up line; read the terminal to see why", problem.ID(s.id))
}
