package run

import (
	"cmp"
	"context"
	"os"
	"strings"

	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/home"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// An editorTracker hands the command to the editor that owns the terminal. The editor
// runs it, and puts the same markers around its output as a [markerTracker]'s command line does.
type editorTracker struct{ markerTracker }

// prepare refuses unless the editor's own shell has the foreground. The editor holds a command back until
// that shell is at a prompt, so one that is meant for ssh or a nested shell would run later, and in the wrong place.
func (t editorTracker) prepare(_ context.Context, sh store.Shell, assumeShell bool) (store.Shell, error) {
	s := t.k.Session
	if job := s.Procs.Job; job.PID != 0 && (!s.Procs.InShell() || s.Procs.Table.IsNested(job)) {
		return sh, session.Busy("%s is running %q, and the editor would hold a command back until that ends", problem.ID(s.ID), s.Job()).
			Then(problem.Send, problem.Open, problem.Say("ask the person to use the editor's termpilot profile"))
	}
	sh.UTF8 = true
	if assumeShell {
		return sh, requireExpectedShell(s, sh)
	}
	return sh, nil
}

func (t editorTracker) start(ctx context.Context, run *store.Run, e entry, commit func(line string) error) (session.Delivery, error) {
	s := t.k.Session
	// The editor would answer a half-typed line with Ctrl-C, so ask the shell first if it can be asked.
	canAsk := s.Hook().Can.Key
	if canAsk {
		got, err := newRequest(journal.Check).ask(ctx, t.k)
		if err != nil {
			return session.NotTyped, err
		}
		if got.Answer != journal.Empty {
			return session.NotTyped, errNotTaken(ctx, s, got.Answer).With(problem.NothingRun)
		}
	}
	run.Follows = s.Journal.Log().Latest().ID
	line, script, err := t.line(run.Shell.Shell, e)
	if err == nil {
		err = commit(line)
	}
	delivery := session.NotTyped
	if err == nil {
		if s.Hook().Can.Records && !strings.HasPrefix(e.text, " ") {
			s.Journal.Dir().RecordSent(s.Procs.Shell.PID, line)
		}
		execution := terminal.Execution{Line: line, Nonce: run.Nonce, LineIsEmpty: canAsk}
		execution.Before, execution.After = shell.StashLine, shell.RestoreLine
		delivery, err = t.k.NoteDelivery(s.Executor().Execute(ctx, s.ID, execution))
	}
	if delivery == session.NotTyped {
		_ = os.Remove(script) // if there is one
	}
	return delivery, err
}

// line returns what the editor is to type for a command, and the path of the script that this runs, if it needs one.
func (t editorTracker) line(sh shell.Shell, e entry) (line, script string, err error) {
	isolated := sh.Isolate(e.text, e.isolation)
	// The code that carries a directory and variables back is long, and would bury the command on the person's screen.
	if line, fits := sh.Line(isolated); fits && (e.isolation == shell.NotIsolated || e.isolation == shell.Subshell) {
		return line, "", nil
	}
	// The script is the shell's, since the editor may type its line after this process has gone.
	if script, err = newScriptPath(t.k.Session, cmp.Or(t.k.Session.Procs.Shell.PID, os.Getpid())); err != nil {
		return "", "", err
	}
	return sh.SourceShowing(script, e.text), script, home.Unwritable(os.WriteFile(script, []byte(sh.Script(isolated, script)), 0o600))
}
