package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
)

// A markerTracker is for a far shell: one that cannot read termpilot's files, because it is behind ssh
// or belongs to another user. The command line itself prints a marker after the output.
type markerTracker struct{ session *Session }

func (t markerTracker) prepare(ctx context.Context, k *Keyboard, sh store.Shell, assumeShell bool) (store.Shell, error) {
	s := t.session
	if last := s.record.LastRemote; last != nil && last.Process == sh.Process && t.showsProgram(*last) {
		return sh, errNoFarPrompt(problem.ID(s.id))
	}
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

// showsProgram reports whether the screen shows that a program, and not the last far shell, would get any keys.
// Even the check for an empty prompt must not be typed into an editor.
func (t markerTracker) showsProgram(last store.Shell) bool {
	s, screen := t.session, t.session.screen()
	// With no line editor, the check cannot tell a shell from cat.
	lacksPrompt := !last.Editing && s.record.Run != nil && s.record.Run.PromptEnd != "" && !screen.LooksLikePrompt()
	return screen.AsksForAnswer() || s.text.Alternate && !last.FullScreen && !screen.AtEmptyPrompt() || lacksPrompt
}

// identify asks the shell whose empty prompt is showing for its dialect, process id and host, and sets it up.
func (t markerTracker) identify(ctx context.Context, k *Keyboard, sh store.Shell) (store.Shell, error) {
	s := t.session
	if last, same := t.shellOfLastCommand(); same && last.Process == sh.Process && last.SetUp {
		return last, nil
	}

	promptEnd, nonce := s.text.End, shell.NewNonce()
	ask := k.erasable(shell.Ask(nonce))
	if _, err := k.enter(ctx, shell.Shell{}, ask); err != nil {
		return sh, err
	}
	var reply shell.Reply
	replied, err := s.awaitScreen(ctx, detect.SetupLimit, screenRead{}, func() bool {
		return slices.ContainsFunc(s.screen().Tail(2*output.PromptLines), func(line string) (ok bool) {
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
	sh.RemotePID, sh.RemoteHost, sh.FullScreen = reply.PID, reply.Host, s.text.Alternate
	if sh.RemoteStarted = (time.Time{}); reply.Age > 0 {
		sh.RemoteStarted = time.Now().Add(-reply.Age)
	}
	if err := s.awaitNewPrompt(ctx, promptEnd); err != nil {
		return sh, err
	}

	setup, promptEnd := k.erasable(sh.InlineSetup(sh.RemotePID)), s.text.End
	if _, err := k.enter(ctx, shell.Shell{}, setup); err != nil {
		return sh, err
	}
	sh.SetUp = true
	return sh, s.eraseLines(ctx, promptEnd, ask, setup)
}

// shellOfLastCommand returns the far shell that the last command ran in. same is true if that command ended, and nothing
// has been printed or sent since. No other shell can have taken over without printing something.
func (t markerTracker) shellOfLastCommand() (sh store.Shell, same bool) {
	record := t.session.record
	run := record.Run
	if run == nil || !run.Shell.IsRemote() {
		return sh, false
	}
	return run.Shell, run.ExitCode != nil && run.TextEnd == t.session.text.End && record.Sent == nil
}

func (t markerTracker) start(ctx context.Context, k *Keyboard, run *store.Run, c entry, commit func(line string) error) (Delivery, error) {
	s, sh := t.session, run.Shell
	line, markers := sh.Shell.Inline(sh.Isolate(c.text, c.isolation), run.Nonce, sh.RemotePID, func(line string) bool { return output.NeedsStartMarker(line, s.text) })
	if run.Markers = markers; !s.call.settings.ShellHistory || strings.HasPrefix(c.text, " ") {
		line = " " + line
	}
	if err := commit(line); err != nil {
		return NotTyped, err
	}
	return k.enter(ctx, shell.Shell{}, line) // as plain keys and not as a paste, since it may be several lines
}

func (t markerTracker) progress(run *store.Run) commandProgress {
	s := t.session
	end, exitCode, found := output.FindEnd(s.text, run.Nonce)
	if run.Stopped && exitCode != nil && *exitCode == 0 {
		exitCode = new(detect.InterruptedCode)
	}
	p := commandProgress{ended: found, exitCode: exitCode, endMarker: run.Nonce}
	// Only the screen shows that the person has gone on to something else.
	if run.Shell.IsRemote() && s.text.Lines != nil {
		p.superseded = found && s.screen().ShowsCommandFrom(end, run.PromptEnd) || !found && run.EndDelivered
	}
	return p
}

func (markerTracker) askExitCode(ctx context.Context, k *Keyboard, run *store.Run) (asked bool, err error) {
	if k.requireEmptyPrompt(ctx, run.Shell, true) != nil {
		return false, ctx.Err()
	}
	_, err = k.enter(ctx, run.Shell.Shell, " "+run.Shell.InlineEnd(run.Nonce, run.Shell.RemotePID))
	return true, err
}

func errNoFarPrompt(id problem.ID) error {
	return busy("%s does not show the prompt of the shell that the last command ran in, so a program may be reading there", id).
		With(problem.NothingRun).Then(problem.Say("read it"), problem.Send)
}

func (s *Session) errNoAnswer() error {
	return problem.Wrap("the shell in %s did not answer termpilot's set-up line; read the terminal to see why", problem.ID(s.id))
}
