package session

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
)

// catchUp pauses, lets the shell reach its prompt if it is about to, and reads the screen again.
func (s *Session) catchUp(ctx context.Context, pause time.Duration) error {
	if err := Sleep(ctx, pause); err != nil {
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
func refusal(why detect.Readiness, id problem.ID, job string) error {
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
	if s.screen().AtEmptyPrompt() {
		return nil
	}

	// Where it cannot be seen whether the shell has a line editor, try as if it had. The probe finds out.
	sh.Editing = sh.Editing || sh.Inline
	looksLikePrompt := s.screen().LooksLikePrompt()
	found, shown, err := k.probe(ctx, sh.Shell)
	if err == nil && found.NoEditor && sh.Inline {
		if last := s.record.LastFar; last != nil && last.Process == sh.Process && last.Editing && !looksLikePrompt {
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
	case found.Draft:
		return errDraft(id).With(problem.NothingRun)
	case strings.HasPrefix(found.Prompt, "search:"): // the probe went into the field of fish's pager
		return errSearch(id).With(problem.NothingRun)
	case found.Continued && !assumeShell:
		return errUnfinished(id)
	}
	return s.update(func(r *store.Record) { r.Prompts = appendRecent(r.Prompts, detect.PromptHash(found.Prompt)) })
}

// probe types a [shell.Probe], reads what that shows, and erases it again: at once, or at an empty prompt with the next keys.
func (k *Keyboard) probe(ctx context.Context, sh shell.Shell) (found shell.Finding, shown bool, err error) {
	s := k.session
	if why := s.text.Unreadable; why != "" {
		return found, false, problem.Wrap("the prompt in %s cannot be checked: %s", problem.ID(s.id), why)
	}
	probe := sh.Probe(s.screen().Tail(detect.RecentLines))
	read := func() (shell.Finding, bool) { return probe.Read(s.screen().Tail(detect.RecentLines), s.text.Columns) }
	shows := func() bool {
		_, shown := read()
		return shown
	}
	keys, erase := probe.Keys()
	delivery, pressErr := k.pressAndRead(ctx, keys)
	if delivery == NotTyped {
		return found, false, pressErr
	}

	ctx = context.WithoutCancel(ctx) // the probe must be erased, whatever happens
	_, err = s.awaitScreen(ctx, detect.EchoLimit, screenRead{skipLedger: true}, shows)
	if found, shown = read(); pressErr != nil && !shown { // there may be nothing to erase
		return found, false, pressErr
	}
	if found.Noise {
		erase += shell.KillLine
	}
	k.owed = cmp.Or(found.Erase, erase)
	if err == nil && shown && !found.Draft && !found.NoEditor {
		return found, shown, nil
	}
	err = errors.Join(err, k.press(ctx, ""))
	if err == nil && found.Draft {
		// Some backends only queue what is sent. Return with the person's line as it was, if that can be seen.
		_, _ = s.awaitScreen(ctx, detect.EchoLimit, screenRead{skipLedger: true}, func() bool { return !shows() })
	}
	return found, shown, err
}
