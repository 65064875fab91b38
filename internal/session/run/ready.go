package run

import (
	"context"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/poll"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// catchUp pauses, lets the shell reach its prompt if it is about to, and reads the screen again.
func catchUp(ctx context.Context, s *session.Session, pause time.Duration) error {
	if err := poll.Sleep(ctx, pause); err != nil {
		return err
	}
	isOutOfHooks := func(o detect.Observation) bool { return !o.InPromptHook() }
	if err := settle.Process(ctx, s, min(detect.SlowHookLimit, s.Call.Settings.MaxWait()), isOutOfHooks); err != nil {
		return err
	}
	if err := settle.PromptHooks(ctx, s, detect.PromptHooksLimit); err != nil {
		return err
	}
	return s.ReadScreen(ctx)
}

// foregroundShell describes the shell that would read a command now, or says why none may be typed.
func foregroundShell(s *session.Session, assumeShell bool) (store.Shell, error) {
	o, job := s.Observe(), s.Procs.Job
	readiness := detect.CheckReady(o, assumeShell)
	s.LogDecision("check ready", detect.Rule(readiness), readiness, o)

	sh := store.Shell{Process: store.Identity(job)}
	switch readiness {
	case detect.ReadyAssumed:
		sh.HasNoHook, sh.Editing = true, true // to take it for a line editor is the more careful guess
	case detect.ReadyAtShell:
		sh.Editing = o.Process.Input != detect.Lines
		// Another user's shell cannot read our files, and an editor marks commands itself.
		sh.HasNoHook = !s.Call.System.Mine(job.PID) || s.Executor() != nil
		sh.Dialect = shell.Detect(job.Program(), sh.Editing)
		if sh.Dialect == "" {
			return sh, session.Busy("%s runs %s, and termpilot speaks only %s", problem.ID(s.ID), job.Program(), shell.Names()).
				Then(problem.Send, problem.Say("start one of those there"))
		}
		if sh.HasNoHook && !sh.Dialect.Traits().TakesTypedCommands {
			const why = "%s runs %s, in which termpilot cannot run a command as another user or through an editor"
			return sh, session.Busy(why, problem.ID(s.ID), job.Program()).Then(problem.Send, problem.Open)
		}
	default:
		return sh, refusal(readiness, problem.ID(s.ID), s.Job())
	}
	if err := s.Backend.Traits().CheckShell(job.Program()); err != nil {
		return sh, session.Busy("%s is running %q: %w", problem.ID(s.ID), s.Job(), err).Then(problem.Send, problem.UseAnother)
	}
	return sh, nil
}

// refusal explains why a terminal is not ready for a command.
func refusal(why detect.Readiness, id problem.ID, job string) *problem.Error {
	assumeIfPrompt := problem.Say("read it, and if it shows a shell's prompt, pass %s", problem.Argument("assume_shell"))
	switch why {
	case detect.BusyWithSecret:
		return session.Busy("%s is waiting for a secret (%q)", id, job).
			Then(problem.Say("let the person type it, and then %s", problem.Wait))
	case detect.BusyUnreported:
		return session.Busy("%s may be busy with an earlier command, whose end was not reported", id).Then(problem.Wait, assumeIfPrompt)
	case detect.BusyWithEarlier:
		return session.Busy("%s is busy with an earlier command (in %q)", id, job).Then(problem.Wait, problem.Stop, problem.UseAnother)
	case detect.BusyVacant:
		return session.Busy("%s is busy: its shell has not come back to its prompt", id).Then(problem.Wait)
	case detect.BusyUnknown:
		return session.Busy("there is no evidence of what %s is doing", id).Then(assumeIfPrompt)
	case detect.BusyBehindRelay:
		return session.Busy("%s is running %q, behind which termpilot cannot see", id, job).Then(assumeIfPrompt)
	case detect.BusyWithSearch:
		return errSearch(id)
	case detect.BusyWithPromptHook:
		return session.Busy("%s is still running the person's prompt hooks (in %q)", id, job).Then(problem.Wait, problem.UseAnother)
	case detect.BusyWithInput:
		return session.Busy("%s is busy: %q is waiting for input", id, job).Then(problem.Send, problem.Stop, problem.UseAnother)
	}
	return session.Busy("%s is busy running %q", id, job).Then(problem.Wait, problem.Stop, problem.UseAnother)
}

// requireEmptyPrompt refuses a prompt that holds the person's unfinished command, and leaves that as it was.
// With assumeShell, a prompt such as ">" is taken for the main one, and not for the one before a command's second line.
func requireEmptyPrompt(ctx context.Context, k *session.Keyboard, sh store.Shell, assumeShell bool) error {
	s, id := k.Session, problem.ID(k.Session.ID)
	refuse := func(format string, next ...problem.Step) error {
		return session.Busy(format, id).With(problem.NothingRun).Then(next...)
	}
	if continuesCommand(s) && !assumeShell {
		return errUnfinished(id)
	}
	if s.Text().Typing == terminal.HalfTyped {
		return errHalfTyped(s).With(problem.NothingRun)
	}
	known := sh.Shell
	if last := s.Record.LastRemote; sh.HasNoHook && last != nil && last.Process == sh.Process {
		known = last.Shell
	}
	if showsEmptyPrompt(s, known) {
		return nil
	}

	// Where it cannot be seen whether the shell has a line editor, try as if it had. The probe finds out.
	sh.Editing = sh.Editing || sh.HasNoHook
	if s.Screen().AtEmptyPrompt() {
		sh.Editing = known.Editing
	}
	looksLikePrompt, mayBeInBuiltin := s.Screen().LooksLikePrompt(), s.Screen().MayBeInBuiltin()
	found, shown, err := probe(ctx, k, sh.Shell)
	if err == nil && found.NoEditor && sh.HasNoHook {
		if last := s.Record.LastRemote; last != nil && last.Process == sh.Process && last.Editing && !looksLikePrompt {
			return errNoRemotePrompt(id) // the shell there has a line editor, so this is a program that reads lines
		}
		sh.Editing = false
		found, shown, err = probe(ctx, k, sh.Shell)
	}
	switch {
	case err != nil:
		return err
	case !shown:
		return refuse("%s does not show what is typed, so it is not at a prompt that takes commands, or is in vi's command mode",
			problem.Say("read it to see why"))
	case found.NoEditor: // the person has just pressed Enter
		return refuse("%s has just become busy", problem.Wait, problem.UseAnother)
	case found.HalfTyped:
		return errHalfTyped(s).With(problem.NothingRun)
	case strings.HasPrefix(found.Prompt, "search:"): // the probe went into the field of fish's pager
		return errSearch(id).With(problem.NothingRun)
	case found.Continued && !assumeShell:
		return errUnfinished(id)
	case mayBeInBuiltin && sh.Editing && !sh.HasNoHook && !assumeShell:
		if err := requireMainPrompt(ctx, k, sh.Dialect); err != nil {
			return err
		}
	}
	return rememberPrompt(s, found.Prompt)
}
