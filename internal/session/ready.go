package session

import (
	"context"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/poll"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// catchUp pauses, lets the shell reach its prompt if it is about to, and reads the screen again.
func (s *Session) catchUp(ctx context.Context, pause time.Duration) error {
	if err := poll.Sleep(ctx, pause); err != nil {
		return err
	}
	isOutOfHooks := func(o detect.Observation) bool { return !o.InPromptHook() }
	if err := s.awaitProcess(ctx, min(detect.SlowHookLimit, s.call.settings.MaxWait()), isOutOfHooks); err != nil {
		return err
	}
	if err := s.awaitPromptHooks(ctx, detect.PromptHooksLimit); err != nil {
		return err
	}
	return s.ReadScreen(ctx)
}

// foregroundShell describes the shell that would read a command now, or says why none may be typed.
func (s *Session) foregroundShell(assumeShell bool) (store.Shell, error) {
	o, job := s.Observe(), s.status.Job
	readiness := detect.CheckReady(o, assumeShell)
	s.logDecision("check ready", detect.Rule(readiness), readiness, o)

	sh := store.Shell{Process: identity(job)}
	switch readiness {
	case detect.ReadyAssumed:
		sh.Inline, sh.Editing = true, true // to take it for a line editor is the more careful guess
	case detect.ReadyAtShell:
		sh.Editing = o.Process.Input != detect.Lines
		// Another user's shell cannot read our files, and an editor marks commands itself.
		sh.Inline = !s.call.system().Mine(job.PID) || s.executor() != nil
		sh.Dialect = shell.Detect(job.Program(), sh.Editing)
		if sh.Dialect == "" {
			return sh, busy("%s runs %s, and termpilot speaks only %s", problem.ID(s.id), job.Program(), shell.Names()).
				Then(problem.Send, problem.Say("start one of those there"))
		}
		if sh.Inline && !sh.Dialect.Traits().TakesTypedCommands {
			return sh, busy("%s runs %s, in which termpilot cannot run a command as another user or through an editor", problem.ID(s.id), job.Program()).
				Then(problem.Send, problem.Open)
		}
	default:
		return sh, refusal(readiness, problem.ID(s.id), s.Job())
	}
	if err := s.traits.CheckShell(job.Program()); err != nil {
		return sh, busy("%s is running %q: %w", problem.ID(s.id), s.Job(), err).Then(problem.Send, problem.UseAnother)
	}
	return sh, nil
}

func busy(format string, args ...any) *problem.Error {
	return problem.New(problem.Busy, format, args...)
}

// refusal explains why a terminal is not ready for a command.
func refusal(why detect.Readiness, id problem.ID, job string) *problem.Error {
	assumeIfPrompt := problem.Say("read it, and if it shows a shell's prompt, pass %s", problem.Argument("assume_shell"))
	switch why {
	case detect.BusyWithSecret:
		return busy("%s is waiting for a secret (%q)", id, job).Then(problem.Say("let the person type it, and then %s", problem.Wait))
	case detect.BusyUnreported:
		return busy("%s may be busy with an earlier command, whose end was not reported", id).Then(problem.Wait, assumeIfPrompt)
	case detect.BusyWithEarlier:
		return busy("%s is busy with an earlier command (in %q)", id, job).Then(problem.Wait, problem.Stop, problem.UseAnother)
	case detect.BusyVacant:
		return busy("%s is busy: its shell has not come back to its prompt", id).Then(problem.Wait)
	case detect.BusyUnknown:
		return busy("there is no evidence of what %s is doing", id).Then(assumeIfPrompt)
	case detect.BusyBehindRelay:
		return busy("%s is running %q, behind which termpilot cannot see", id, job).Then(assumeIfPrompt)
	case detect.BusyWithSearch:
		return errSearch(id)
	case detect.BusyWithPromptHook:
		return busy("%s is still running the person's prompt hooks (in %q)", id, job).Then(problem.Wait, problem.UseAnother)
	case detect.BusyWithInput:
		return busy("%s is busy: %q is waiting for input", id, job).Then(problem.Send, problem.Stop, problem.UseAnother)
	}
	return busy("%s is busy running %q", id, job).Then(problem.Wait, problem.Stop, problem.UseAnother)
}

// requireEmptyPrompt refuses a prompt that holds the person's unfinished command, and leaves that as it was.
// With assumeShell, a prompt such as ">" is taken for the main one, and not for the one before a command's second line.
func (k *Keyboard) requireEmptyPrompt(ctx context.Context, sh store.Shell, assumeShell bool) error {
	s, id := k.session, problem.ID(k.session.id)
	refuse := func(format string, next ...problem.Step) error {
		return busy(format, id).With(problem.NothingRun).Then(next...)
	}
	if shell.Continues(s.screen().Tail(detect.RecentLines)) && !assumeShell {
		return errUnfinished(id)
	}
	if s.text.Typing == terminal.HalfTyped {
		return s.errDraft().With(problem.NothingRun)
	}
	known := sh.Shell
	if last := s.record.LastRemote; sh.Inline && last != nil && last.Process == sh.Process {
		known = last.Shell
	}
	if s.showsEmptyPrompt(known) {
		return nil
	}

	// Where it cannot be seen whether the shell has a line editor, try as if it had. The probe finds out.
	sh.Editing = sh.Editing || sh.Inline
	if s.screen().AtEmptyPrompt() {
		sh.Editing = known.Editing
	}
	looksLikePrompt, mayBeInBuiltin := s.screen().LooksLikePrompt(), s.screen().MayBeInBuiltin()
	found, shown, err := k.probe(ctx, sh.Shell)
	if err == nil && found.NoEditor && sh.Inline {
		if last := s.record.LastRemote; last != nil && last.Process == sh.Process && last.Editing && !looksLikePrompt {
			return errNoFarPrompt(id) // the shell there has a line editor, so this is a program that reads lines
		}
		sh.Editing = false
		found, shown, err = k.probe(ctx, sh.Shell)
	}
	switch {
	case err != nil:
		return err
	case !shown:
		return refuse("%s does not show what is typed, so it is not at a prompt that takes commands, or is in vi's command mode", problem.Say("read it to see why"))
	case found.NoEditor: // the person has just pressed Enter
		return refuse("%s has just become busy", problem.Wait, problem.UseAnother)
	case found.HalfTyped:
		return s.errDraft().With(problem.NothingRun)
	case strings.HasPrefix(found.Prompt, "search:"): // the probe went into the field of fish's pager
		return errSearch(id).With(problem.NothingRun)
	case found.Continued && !assumeShell:
		return errUnfinished(id)
	case mayBeInBuiltin && sh.Editing && !sh.Inline && !assumeShell:
		if err := k.requireMainPrompt(ctx, sh.Dialect); err != nil {
			return err
		}
	}
	return s.rememberPrompt(found.Prompt)
}
