package session

import (
	"cmp"
	"context"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/terminal"
)

// ask puts a request to the foreground shell, and returns the answer. By then the request can no longer be
// taken up, so [journal.Withdrawn] means for certain that nothing has been done.
//
// ready is called once the request has been written. prompt then makes the shell look at it.
func (k *Keyboard) ask(ctx context.Context, r journal.Request, ready func() error, prompt func() (Delivery, error)) (journal.Answer, error) {
	s, dir := k.session, k.session.journalDir()
	r.PID = s.status.Shell.PID
	r.Markers = cmp.Or(r.Markers, shell.Invisible) // so that a request that runs nothing prints nothing
	if err := s.awaitLateKey(ctx); err != nil {
		return journal.Withdrawn, err
	}
	if err := dir.Ask(r); err != nil {
		return journal.Withdrawn, err
	}
	if err := ready(); err != nil {
		return s.closeRequest(ctx, r.ID), err
	}
	commandBefore, shellBefore := s.log().Latest(), s.hookedShell()
	// If the person's command or Ctrl-C gets in first, the shell will look late or never.
	hasMovedOn := func() bool {
		return s.log().Latest().ID != commandBefore.ID || shellBefore.Stage == detect.AtPrompt && s.hookedShell().Prompt != shellBefore.Prompt
	}
	delivery, err := prompt()
	if delivery != NotTyped {
		isOver := func() bool { return hasMovedOn() || dir.Answer(r.ID) != journal.Unanswered }
		if over, _ := s.poll(ctx, detect.AnswerLimit, isOver); !over && s.isDrawingPrompt() {
			_, _ = s.poll(ctx, min(detect.SlowHookLimit, s.call.settings.MaxWait()), isOver)
		}
	}
	if r.Action == journal.Check {
		s.jobs = dir.Jobs(r.ID)
	}
	answer := s.closeRequest(ctx, r.ID)
	if answer == journal.Withdrawn && delivery != NotTyped && shellBefore.Can.Key {
		// The key may yet arrive. With no request to answer, it would do whatever the person has bound it to.
		_ = dir.Ask(journal.Request{ID: shell.NewNonce(), PID: r.PID, Action: journal.Check, Markers: shell.Invisible})
	}
	if answer == journal.Empty || answer == journal.HalfTyped { // keys may follow, and the tty itself would echo them until the line editor has it back
		_ = s.awaitPromptHooks(ctx, detect.PromptHooksLimit) // the caller's next step sees it if ctx has ended
	}
	if answer != journal.Withdrawn {
		return answer, nil // so the keys arrived, whatever the backend said
	}
	if err == nil {
		err = ctx.Err()
	}
	return answer, err
}

// awaitLateKey lets the shell read the key for a request that was withdrawn, if that may still be on its way.
// It would otherwise start the next request's command, before the output of that was being recorded.
func (s *Session) awaitLateKey(ctx context.Context) error {
	dir := s.journalDir()
	if !dir.HasOpenCheck() {
		return nil
	}
	if answered, err := s.poll(ctx, detect.HandoverLimit, func() bool { return !dir.HasOpenCheck() }); !answered {
		return err
	}
	return s.awaitPromptHooks(ctx, detect.PromptHooksLimit)
}

// isDrawingPrompt reads the process, and reports whether the shell has keys waiting although its line editor
// seems to have the tty. fish leaves it so while it runs the person's prompt function and hooks.
func (s *Session) isDrawingPrompt() bool {
	s.readProcess()
	p := s.status.Foreground
	return p.Input == detect.LineEditor && p.Unread && !s.status.Shell.Stopped
}

// askAtPrompt is ask for a request that needs an empty line. If all that the line holds is a terminal's answer to a query, it clears that.
func (k *Keyboard) askAtPrompt(
	ctx context.Context, r journal.Request, ready func() error, prompt func() (Delivery, error),
) (journal.Answer, error) {
	s := k.session
	ownsLine := s.showsOwnLine()
	answer, err := k.ask(ctx, r, ready, prompt)
	if answer != journal.HalfTyped {
		return answer, err
	}
	// Only the screen tells whose the text is. It may have been read before the shell drew the line, which bash does anew after each request.
	_, err = s.awaitScreen(ctx, detect.PromptDrawLimit, screenRead{}, func() bool { return s.screen().ShowsTypedText() })
	if err != nil || !s.screen().ShowsAnswerToQuery() || ownsLine {
		return answer, err
	}
	k.owed += shell.KillLine
	return k.ask(ctx, r, ctx.Err, prompt)
}

// closeRequest withdraws a request unless it has been answered, deletes it, and returns what became of it.
func (s *Session) closeRequest(ctx context.Context, id string) journal.Answer {
	dir := s.journalDir()
	isOnRecord := func() bool {
		_, _, found := s.log().Command(id)
		return found
	}
	answer := journal.Claimed
	if !isOnRecord() {
		answer = dir.Withdraw(id)
	}
	switch answer {
	case journal.Absent:
		return journal.Withdrawn
	case journal.Claimed:
		// The shell reads its claim back, and then records the command. If Ctrl-C comes between, its fate is not known.
		isKnown := func() bool { return isOnRecord() || dir.Answer(id) == journal.Unwritable }
		_, _ = s.poll(context.WithoutCancel(ctx), detect.AnswerLimit, isKnown)
		if !isOnRecord() && dir.Answer(id) == journal.Unwritable {
			answer = journal.Unwritable
		}
	case journal.Reinstalled, journal.Resumed: // the shell has yet to read these back too
		return answer
	}
	_ = dir.ClearRequest() // at worst, the next request replaces it
	return answer
}

// pressKey makes a line editor look at the request.
func (k *Keyboard) pressKey(ctx context.Context) func() (Delivery, error) {
	return func() (Delivery, error) { return k.pressKeys(ctx, journal.Key) }
}

// errNotTaken explains an answer other than the one that was asked for.
func (k *Keyboard) errNotTaken(ctx context.Context, answer journal.Answer) *problem.Error {
	s, id := k.session, problem.ID(k.session.id)
	switch answer {
	case journal.HalfTyped:
		return s.errDraft()
	case journal.Unwritable:
		return busy("the shell in %s cannot write to termpilot's journal, as under `ulimit -f` or on a full disk, "+
			"so it could not report a command's end", id).
			Then(problem.Send, problem.UseAnother)
	case journal.Late:
		return busy("the shell in %s answered too late, as after the computer has slept", id).Then(problem.Say("try again"))
	case journal.Nested:
		return busy("%s is not at its main prompt: it is in the middle of a half-typed command, a menu or a question", id).
			Then(askPersonToFinish, problem.UseAnother)
	}
	if s.isDrawingPrompt() {
		return refusal(detect.BusyWithPromptHook, id, s.Job())
	}
	if s.Load(ctx) == nil && s.State() != terminal.Idle {
		return busy("%s has just become busy (in %q)", id, s.Job()).Then(problem.Wait, problem.UseAnother)
	}
	return busy("the shell in %s did not answer, so the request was withdrawn; the person may be typing, or in the middle of a key sequence or a menu", id).
		Then(problem.Say("read it, and try again"), problem.UseAnother)
}
