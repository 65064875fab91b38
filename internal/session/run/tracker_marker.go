package run

import (
	"context"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
)

// A markerTracker is for a remote shell: one that cannot read termpilot's files, because it is behind ssh
// or belongs to another user. The command line itself prints a marker after the output.
type markerTracker struct{ k *session.Keyboard }

func (t markerTracker) prepare(ctx context.Context, sh store.Shell, assumeShell bool) (store.Shell, error) {
	s := t.k.Session
	if last := s.Record.LastRemote; last != nil && last.Process == sh.Process && t.showsProgram(*last) {
		return sh, errNoRemotePrompt(problem.ID(s.ID))
	}
	if err := requireEmptyPrompt(ctx, t.k, sh, assumeShell); err != nil {
		return sh, err
	}
	sh, err := t.identify(ctx, sh)
	if err == nil && assumeShell {
		err = requireExpectedShell(s, sh)
	}
	if err != nil || slices.ContainsFunc(s.Record.Shells, sh.Is) {
		return sh, err
	}
	return sh, s.Record.Update(func(r *store.Record) { r.Shells = store.AppendRecent(r.Shells, sh) })
}

// showsProgram reports whether the screen shows that a program, and not the last remote shell, would get any keys.
// Even the check for an empty prompt must not be typed into an editor.
func (t markerTracker) showsProgram(last store.Shell) bool {
	s, screen := t.k.Session, t.k.Session.Screen()
	// With no line editor, the check cannot tell a shell from cat.
	lacksPrompt := !last.Editing && s.Record.Run != nil && s.Record.Run.PromptEnd != "" && !screen.LooksLikePrompt()
	return screen.AsksForAnswer() || s.Text().Alternate && !last.FullScreen && !screen.AtEmptyPrompt() || lacksPrompt
}

// identify asks the shell whose empty prompt is showing for its dialect, process id and host, and sets it up.
func (t markerTracker) identify(ctx context.Context, sh store.Shell) (store.Shell, error) {
	s := t.k.Session
	if last, same := t.shellOfLastCommand(); same && last.Process == sh.Process && last.SetUp {
		return last, nil
	}

	promptEnd, nonce := s.Text().End, shell.NewNonce()
	ask := erasable(t.k, shell.Ask(nonce))
	if _, err := enter(ctx, t.k, shell.Shell{}, ask, ""); err != nil {
		return sh, err
	}
	var reply shell.Reply
	replied, err := settle.Screen(ctx, s, detect.SetupLimit, func() bool {
		return slices.ContainsFunc(s.Screen().Tail(2*output.PromptLines), func(line string) (ok bool) {
			reply, ok = shell.ParseReply(line, nonce)
			return ok
		})
	})
	if err != nil {
		return sh, err
	}
	if !replied {
		return sh, errNoAnswer(s)
	}
	sh.Shell = shell.Shell{Dialect: reply.Dialect, BashVersion: reply.BashVersion, Editing: reply.Dialect != shell.POSIX}
	sh.RemotePID, sh.RemoteHost, sh.FullScreen = reply.PID, reply.Host, s.Text().Alternate
	if sh.RemoteStarted = (time.Time{}); reply.Age > 0 {
		sh.RemoteStarted = time.Now().Add(-reply.Age)
	}
	if _, err := settle.Screen(ctx, s, detect.NewPromptLimit, func() bool { return showsPromptBelow(s, promptEnd) }); err != nil {
		return sh, err
	}

	setup, promptEnd := erasable(t.k, sh.InlineSetup(sh.RemotePID)), s.Text().End
	if _, err := enter(ctx, t.k, shell.Shell{}, setup, ""); err != nil {
		return sh, err
	}
	sh.SetUp = true
	return sh, eraseLines(ctx, s, promptEnd, ask, setup)
}

// shellOfLastCommand returns the remote shell that the last command ran in. same is true if that command ended, and nothing
// has been printed or sent since. No other shell can have taken over without printing something.
func (t markerTracker) shellOfLastCommand() (sh store.Shell, same bool) {
	record := t.k.Session.Record
	run := record.Run
	if run == nil || !run.Shell.IsRemote() {
		return sh, false
	}
	return run.Shell, run.ExitCode != nil && run.TextEnd == t.k.Session.Text().End && record.Sent == nil
}

func (t markerTracker) start(ctx context.Context, run *store.Run, e entry, commit func(line string) error) (session.Delivery, error) {
	s, sh := t.k.Session, run.Shell
	needsStartMarker := func(line string) bool { return output.NeedsStartMarker(line, s.Text()) }
	line, markers := sh.Inline(sh.Isolate(e.text, e.isolation), run.Nonce, sh.RemotePID, needsStartMarker)
	if run.Markers = markers; !s.Call.Settings.ShellHistory || strings.HasPrefix(e.text, " ") {
		line = " " + line
	}
	if err := commit(line); err != nil {
		return session.NotTyped, err
	}
	return enter(ctx, t.k, shell.Shell{}, line, "") // as plain keys and not as a paste, since it may be several lines
}

func (t markerTracker) askExitCode(ctx context.Context, run *store.Run) (asked bool, err error) {
	if requireEmptyPrompt(ctx, t.k, run.Shell, true) != nil {
		return false, ctx.Err()
	}
	_, err = enter(ctx, t.k, run.Shell.Shell, " "+run.Shell.InlineEnd(run.Nonce, run.Shell.RemotePID), "")
	return true, err
}

func errNoRemotePrompt(id problem.ID) error {
	return session.Busy("%s does not show the prompt of the shell that the last command ran in, so a program may be reading there", id).
		With(problem.NothingRun).Then(problem.Say("read it"), problem.Send)
}

func errNoAnswer(s *session.Session) error {
	return problem.Wrap("the shell in %s did not answer termpilot's set-up line; read the terminal to see why", problem.ID(s.ID))
}
