package session

import (
	"context"

	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

// An editorTracker hands the command to the editor that owns the terminal. The editor
// runs it, and puts the same markers around its output as a [markerTracker] looks for.
type editorTracker struct{ markerTracker }

// executor returns the backend, if commands in this terminal must go through it.
func (s *Session) executor() terminal.Executor {
	if e, ok := s.backend.(terminal.Executor); ok && s.text.Info.Capture == terminal.CaptureCommands {
		return e
	}
	return nil
}

// prepare refuses unless the editor's own shell has the foreground. The editor holds a command back until
// that shell is at a prompt, so one that is meant for ssh or a nested shell would run later, and in the wrong place.
func (t editorTracker) prepare(_ context.Context, _ *Keyboard, sh store.Shell, assumeShell bool) (store.Shell, error) {
	s := t.session
	if job := s.status.Job; job.PID != 0 && (!s.inShell() || s.table.IsNested(job)) {
		return sh, busy("%s is running %q, and without full capture the editor would hold a command back until that ends", problem.ID(s.id), s.Job()).
			Then(problem.Send, problem.Say("turn on full capture"))
	}
	sh.UTF8 = true
	if assumeShell {
		return sh, s.requireExpectedShell(sh)
	}
	return sh, nil
}

func (t editorTracker) start(ctx context.Context, k *Keyboard, run *store.Run, line string) (Delivery, error) {
	execution := terminal.Execution{Line: line, Nonce: run.Nonce, Before: shell.StashDraft, After: shell.RestoreDraft}
	return k.recordDelivery(t.session.executor().Execute(ctx, t.session.id, execution))
}
