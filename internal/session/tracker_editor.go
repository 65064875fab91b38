package session

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/home"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// An editorTracker hands the command to the editor that owns the terminal. The editor
// runs it, and puts the same markers around its output as a [markerTracker] looks for.
type editorTracker struct{ markerTracker }

// executor returns the backend, if commands in this terminal must go through it. They need not in a nested
// shell that has the hook: to the editor that is all one command, of which it delivers every byte.
func (s *Session) executor() terminal.Executor {
	e, ok := s.backend.(terminal.Executor)
	if !ok || s.text.Info.Capture != terminal.CaptureCommands || s.hookedShell().Can.Key && s.table.IsNested(s.status.Shell) {
		return nil
	}
	return e
}

// prepare refuses unless the editor's own shell has the foreground. The editor holds a command back until
// that shell is at a prompt, so one that is meant for ssh or a nested shell would run later, and in the wrong place.
func (t editorTracker) prepare(_ context.Context, _ *Keyboard, sh store.Shell, assumeShell bool) (store.Shell, error) {
	s := t.session
	if job := s.status.Job; job.PID != 0 && (!s.inShell() || s.table.IsNested(job)) {
		return sh, busy("%s is running %q, and the editor would hold a command back until that ends", problem.ID(s.id), s.Job()).
			Then(problem.Send, problem.Open, problem.Say("ask the person to use the editor's termpilot profile"))
	}
	sh.UTF8 = true
	if assumeShell {
		return sh, s.requireExpectedShell(sh)
	}
	return sh, nil
}

func (t editorTracker) start(ctx context.Context, k *Keyboard, run *store.Run, c entry, commit func(line string) error) (Delivery, error) {
	s := t.session
	// The editor would answer a half-typed line with Ctrl-C, so ask the shell first if it can be asked.
	canAsk := s.hookedShell().Can.Key
	if canAsk {
		answer, err := k.ask(ctx, journal.Request{ID: shell.NewNonce(), Action: journal.Check}, ctx.Err, k.pressKey(ctx))
		if err != nil {
			return NotTyped, err
		}
		if answer != journal.Empty {
			return NotTyped, k.errNotTaken(ctx, answer).With(problem.NothingRun)
		}
	}
	run.Follows = s.log().Latest().ID
	line, script, err := t.line(run.Shell.Shell, c)
	if err == nil {
		err = commit(line)
	}
	delivery := NotTyped
	if err == nil {
		if s.hookedShell().Can.Records && !strings.HasPrefix(c.text, " ") {
			s.journalDir().RecordSent(s.status.Shell.PID, line)
		}
		execution := terminal.Execution{Line: line, Nonce: run.Nonce, Before: shell.StashLine, After: shell.RestoreLine, LineIsEmpty: canAsk}
		delivery, err = k.recordDelivery(s.executor().Execute(ctx, s.id, execution))
	}
	if delivery == NotTyped {
		_ = os.Remove(script) // if there is one
	}
	return delivery, err
}

// progress falls back on the hook, if there is one, where the editor has given no exit code or has lost the command.
// A reload makes it lose any command. With no hook, only the shell's return to its prompt then shows the end.
func (t editorTracker) progress(run *store.Run) commandProgress {
	s, p := t.session, t.markerTracker.progress(run)
	p.outputLost = !p.ended && s.text.Info.CapturedSince.After(run.At)
	isBackAtPrompt := p.outputLost && identity(s.status.Job) == run.Shell.Process && s.status.Foreground.LooksIdle()
	c := s.log().Latest()
	isThisOne := c.Sent && c.ID != run.Follows && s.record.Sent == nil
	expectsNoMarker := p.ended || isBackAtPrompt || time.Since(s.journal.Written()) > editorsEndLimit
	switch {
	case p.exitCode == nil && isThisOne && c.ExitCode != nil && expectsNoMarker:
		p.ended, p.exitCode = true, c.ExitCode
	case isBackAtPrompt: // whatever the editor has captured since is another command's
		p.ended, p.ending, p.superseded = true, detect.Unreported, true
	}
	return p
}

// line returns what the editor is to type for a command, and the path of the script that this runs, if it needs one.
func (t editorTracker) line(sh shell.Shell, c entry) (line, script string, err error) {
	isolated := sh.Isolate(c.text, c.isolation)
	// The code that carries a directory and variables back is long, and would bury the command on the person's screen.
	if line, fits := sh.Line(isolated); fits && (c.isolation == shell.NotIsolated || c.isolation == shell.Subshell) {
		return line, "", nil
	}
	// The script is the shell's, since the editor may type its line after this process has gone.
	if script, err = t.session.newScriptPath(cmp.Or(t.session.status.Shell.PID, os.Getpid())); err != nil {
		return "", "", err
	}
	return sh.SourceShowing(script, c.text), script, home.Unwritable(os.WriteFile(script, []byte(sh.Script(isolated, script)), 0o600))
}
