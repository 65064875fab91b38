package run

import (
	"cmp"
	"context"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/seen"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/terminal"
)

// A request is something to ask of the foreground shell's hook. It is written to a file, which a key then makes the hook read.
type request struct {
	journal.Request
	// written, if set, is called once the file is there. If it fails, the request is withdrawn.
	written func() error
	// typed, if set, is a line that takes the place of the key, for a shell that cannot bind one.
	typed string
	shell shell.Shell
	// record is the [terminal.Input.Record] to go with the key or the line.
	record string
}

func newRequest(action journal.Action) request {
	return request{Request: journal.Request{ID: shell.NewNonce(), Action: action}}
}

// A reply is what became of a request. [journal.Withdrawn] means for certain that nothing has been done.
type reply struct {
	journal.Answer
	jobs []int // the processes that the shell has listed as its jobs, for [journal.Check]
}

// ask puts the request to the shell. By the time that it returns, the request can no longer be taken up.
func (r request) ask(ctx context.Context, k *session.Keyboard) (reply, error) {
	s, dir := k.Session, k.Session.Journal.Dir()
	r.PID = s.Procs.Shell.PID
	r.Markers = cmp.Or(r.Markers, shell.Invisible) // so that a request that runs nothing prints nothing
	if err := awaitLateKey(ctx, s); err != nil {
		return reply{Answer: journal.Withdrawn}, err
	}
	if err := dir.Ask(r.Request); err != nil {
		return reply{Answer: journal.Withdrawn}, err
	}
	if r.written != nil {
		if err := r.written(); err != nil {
			return reply{Answer: CloseRequest(ctx, k, r.ID)}, err
		}
	}
	hasKey := s.Hook().Can.Key
	delivery, err := r.signal(ctx, k)
	var got reply
	if r.Action == journal.Check {
		got.jobs = dir.Jobs(r.ID)
	}
	switch got.Answer = CloseRequest(ctx, k, r.ID); got.Answer {
	case journal.Withdrawn:
		if delivery != session.NotTyped && hasKey {
			// The key may yet arrive. With no request to answer, it would do whatever the person has bound it to.
			_ = dir.Ask(journal.Request{ID: shell.NewNonce(), PID: r.PID, Action: journal.Check, Markers: shell.Invisible})
		}
		return got, cmp.Or(err, ctx.Err())
	case journal.Empty, journal.HalfTyped: // keys may follow, and the tty itself would echo them until the line editor has it back
		_ = settle.PromptHooks(ctx, s, detect.PromptHooksLimit) // the caller's next step sees it if ctx has ended
	}
	return got, nil // so the keys arrived, whatever the backend said
}

// signal makes the shell look at the request, and gives it time to answer.
func (r request) signal(ctx context.Context, k *session.Keyboard) (delivery session.Delivery, err error) {
	s := k.Session
	commandBefore, shellBefore := s.Journal.Log().Latest(), s.Hook()
	if r.typed == "" {
		delivery, err = k.Write(ctx, nil, terminal.Input{Data: journal.Key, Record: r.record})
	} else {
		delivery, err = enter(ctx, k, r.shell, r.typed, r.record)
	}
	if delivery == session.NotTyped {
		return delivery, err
	}
	isOver := func() bool {
		// If the person's command or Ctrl-C gets in first, the shell will look late or never.
		hasNewPrompt := shellBefore.Stage == detect.AtPrompt && s.Hook().Prompt != shellBefore.Prompt
		return s.Journal.Log().Latest().ID != commandBefore.ID || hasNewPrompt || s.Journal.Dir().Answer(r.ID) != journal.Unanswered
	}
	if over, _ := settle.Until(ctx, s, detect.AnswerLimit, isOver); !over && settle.IsDrawingPrompt(s) {
		_, _ = settle.Until(ctx, s, min(detect.SlowHookLimit, s.Call.Settings.MaxWait()), isOver)
	}
	return delivery, err
}

// awaitLateKey lets the shell read the key for a request that was withdrawn, if that may still be on its way.
// It would otherwise start the next request's command, before the output of that was being recorded.
func awaitLateKey(ctx context.Context, s *session.Session) error {
	dir := s.Journal.Dir()
	if !dir.HasOpenCheck() {
		return nil
	}
	if answered, err := settle.Until(ctx, s, detect.HandoverLimit, func() bool { return !dir.HasOpenCheck() }); !answered {
		return err
	}
	return settle.PromptHooks(ctx, s, detect.PromptHooksLimit)
}

// askAtPrompt puts a request that needs an empty line. If all that the line holds is a terminal's answer to a query, it clears that.
func (r request) askAtPrompt(ctx context.Context, k *session.Keyboard) (reply, error) {
	s := k.Session
	ownsLine := seen.ShowsOwnLine(s)
	got, err := r.ask(ctx, k)
	if got.Answer != journal.HalfTyped {
		return got, err
	}
	// Only the screen tells whose the text is. It may have been read before the shell drew the line, as bash does anew after each request.
	_, err = settle.Screen(ctx, s, detect.PromptDrawLimit, func() bool { return s.Screen().ShowsTypedText() })
	if err != nil || !s.Screen().ShowsAnswerToQuery() || ownsLine {
		return got, err
	}
	k.Pending += shell.KillLine
	r.written = nil
	return r.ask(ctx, k)
}

// CloseRequest withdraws the request with an id unless it has been answered, deletes it, and returns what became of it.
func CloseRequest(ctx context.Context, k *session.Keyboard, id string) journal.Answer {
	s, dir := k.Session, k.Session.Journal.Dir()
	isOnRecord := func() bool {
		_, _, found := s.Journal.Log().Command(id)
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
		_, _ = settle.Until(context.WithoutCancel(ctx), s, detect.AnswerLimit, isKnown)
		if !isOnRecord() && dir.Answer(id) == journal.Unwritable {
			answer = journal.Unwritable
		}
	case journal.Reinstalled, journal.Resumed, journal.Tidied: // the shell acts on these too, once it has read them back
		return answer
	}
	_ = dir.ClearRequest() // at worst, the next request replaces it
	return answer
}

// ListJobs asks the shell for the processes in its own job table. known is false if it cannot be asked.
func ListJobs(ctx context.Context, k *session.Keyboard) (pids []int, known bool) {
	s := k.Session
	if !s.Hook().Can.ListsJobs || s.Procs.Table.IsNested(s.Procs.Shell) {
		return nil, false
	}
	got, _ := newRequest(journal.Check).askAtPrompt(ctx, k) // a failure shows in the answer
	return got.jobs, got.Answer == journal.Empty
}

// errNotTaken explains an answer other than the one that was asked for.
func errNotTaken(ctx context.Context, s *session.Session, answer journal.Answer) *problem.Error {
	id := problem.ID(s.ID)
	switch answer {
	case journal.HalfTyped:
		return errHalfTyped(s)
	case journal.Unwritable:
		return session.Busy("the shell in %s cannot write to termpilot's journal, as under `ulimit -f` or on a full disk, "+
			"so it could not report a command's end", id).
			Then(problem.Send, problem.UseAnother)
	case journal.Late:
		return session.Busy("the shell in %s answered too late, as after the computer has slept", id).Then(problem.Say("try again"))
	case journal.Nested:
		return session.Busy("%s is not at its main prompt: it is in the middle of a half-typed command, a menu or a question", id).
			Then(askPersonToFinish, problem.UseAnother)
	}
	if settle.IsDrawingPrompt(s) {
		return refusal(detect.BusyWithPromptHook, id, s.Job())
	}
	if s.Load(ctx) == nil && s.State() != terminal.Idle {
		return session.Busy("%s has just become busy (in %q)", id, s.Job()).Then(problem.Wait, problem.UseAnother)
	}
	return session.Busy("the shell in %s did not answer, so the request was withdrawn; "+
		"the person may be typing, or in the middle of a key sequence or a menu", id).
		Then(problem.Say("read it, and try again"), problem.UseAnother)
}
