package session

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A draft is a line that the person has half typed, at a shell's prompt or in a program.

var askPersonToFinish = problem.Say("ask the person to finish or clear it")

// errDraft is the refusal for a line that holds text, which may be an agent's own.
func (s *Session) errDraft() *problem.Error {
	id := problem.ID(s.id)
	if s.showsOwnLine() {
		return busy("%s has a half-typed line at its prompt, which is an agent's own input and not the person's", id).
			Then(problem.Say("to clear it, %s with the key C-u", problem.Send), problem.Say("enter it with the key Enter"))
	}
	return busy("%s has a half-typed line at its prompt, which was kept", id).Then(askPersonToFinish, problem.UseAnother)
}

func errUnfinished(id problem.ID) *problem.Error {
	return busy("%s is in the middle of a half-typed command of several lines", id).With(problem.NothingRun).Then(askPersonToFinish, problem.UseAnother)
}

func errSearch(id problem.ID) *problem.Error {
	return busy("the person is searching the history in %s", id).Then(askPersonToFinish, problem.UseAnother)
}

// promptName tells the present prompt from the terminal's earlier ones. With more than zero, it names the one so many lines on.
func (s *Session) promptName(linesOn int) string {
	if sh := s.hookedShell(); sh.Can.Key && s.status.Foreground.LooksIdle() {
		return sh.Prompt
	}
	return fmt.Sprint("line ", s.text.CaretLine().Number+1+int64(linesOn))
}

func (s *Session) lineHash() uint32 {
	return crc32.ChecksumIEEE([]byte("\n" + s.text.CaretLine().Text())) // not zero, even for an empty line
}

// showsOwnLine reports whether a caller began the line at this prompt, and the person has not been seen to add to it.
func (s *Session) showsOwnLine() bool {
	own := s.record.OwnLine
	switch {
	case s.text.Typing == terminal.HalfTyped || own.Prompt != s.promptName(0):
		return false
	case own.Hash != 0:
		return own.Hash == s.lineHash()
	}
	return time.Since(s.record.LastTyped()) < detect.HandoverLimit+s.text.Info.Lag || output.EndsWith(s.text.CaretLine().Text(), own.End)
}

// showsLineAsLeft reports whether the line at the cursor is the one that a caller's last input led to.
func (s *Session) showsLineAsLeft() bool {
	switch sent, run := s.record.Sent, s.record.Run; {
	case sent != nil && sent.Left == 0: // the caller did not wait to see
		return s.text.CaretLine().Number-sent.Line <= int64(max(len(sent.Echoes), 1))
	case sent != nil:
		return sent.Left == s.lineHash()
	default:
		return run != nil && run.Left == s.lineHash()
	}
}

// recordLine saves the line as a caller's input has left it, once the screen has come to rest.
func (w *Watch) recordLine(outcome detect.Outcome) error {
	s := w.session
	isAtRest := outcome == detect.PromptReturned || outcome.WantsInput()
	if !isAtRest && (outcome != detect.PatternFound || s.text.CaretLine().Text() == "") {
		return nil
	}
	if !w.hasTyped() && w.firstState == terminal.Waiting && w.firstLine == s.lineHash() { // the person has had time to type on it
		return nil
	}
	name, hash := s.promptName(0), s.lineHash()
	isOwn := isAtRest && outcome != detect.WantsSecret && w.ownPrompt != "" && (w.leavesText || name == w.ownPrompt)
	if !isOwn && w.run == nil && !w.cause.SentKeys() {
		return nil
	}
	return s.update(func(r *store.Record) {
		if isOwn {
			r.OwnLine = store.OwnLine{Prompt: name, Hash: hash}
		}
		if r.Sent != nil && r.Sent.Left == 0 {
			r.Sent.Left = hash
		} else if r.Sent == nil && r.Run != nil && r.Run.Left == 0 {
			r.Run.Left = hash
		}
	})
}

// requireFreeLine refuses input that would add to the person's draft, or enter it.
func (k *Keyboard) requireFreeLine(ctx context.Context, in Input) error {
	refusal, err := k.findDraft(ctx, in.Text == "")
	if refusal == nil || err != nil {
		return err
	}
	return refusal.With(problem.InputNotTyped).Then(askPersonToFinish, problem.Force)
}

// findDraft returns a refusal if the line that keys would go to may hold a draft.
// With trustScreen, a line that looks like a known prompt is not checked further.
func (k *Keyboard) findDraft(ctx context.Context, trustScreen bool) (refusal *problem.Error, err error) {
	s, id, sh := k.session, problem.ID(k.session.id), k.session.hookedShell()
	continues := shell.Continues(s.screen().Tail(detect.RecentLines))
	switch {
	case s.abilities().HidesPrompt && !sh.Can.Key, s.text.Unreadable != "" && !s.inShell():
		return nil, nil
	case s.State() != terminal.Idle || sh.Stage == detect.InCommand:
		return k.findDraftInProgram(ctx, continues)
	case s.text.Typing == terminal.HalfTyped:
		return s.errDraft(), nil
	case s.showsOwnLine():
		return nil, nil
	case !sh.Can.Key && s.record.OwnLine.Prompt != "" && (continues || s.text.CaretLine().Text() == ""): // fish has no second prompt
		return nil, nil
	case continues:
		return errUnfinished(id), nil
	case s.screen().ShowsSearch():
		return errSearch(id), nil
	case s.abilities().HidesPrompt && s.record.OwnLine.Prompt != "", trustScreen && s.screen().AtEmptyPrompt():
		return nil, nil
	case sh.Can.Key:
		answer, err := k.askAtPrompt(ctx, journal.Request{ID: shell.NewNonce(), Action: journal.Check}, ctx.Err, k.pressKey(ctx))
		// bash does not report that the person's command has started, so Nested may be their `read -e`.
		isQuestion := answer == journal.Nested && sh.Can.BashVersion > 0 && !s.screen().LooksLikePrompt()
		if err != nil || answer == journal.Empty || isQuestion || answer == journal.HalfTyped && s.showsOwnLine() {
			return nil, err
		}
		return k.errNotTaken(ctx, answer), nil
	}
	return k.probeForDraft(ctx)
}

// probeForDraft is findDraft for a shell whose line editor cannot be asked.
func (k *Keyboard) probeForDraft(ctx context.Context) (refusal *problem.Error, err error) {
	s := k.session
	sh := shell.Shell{Editing: s.status.Foreground.Input != detect.Lines}
	// In a shell of an unknown dialect, the probe's keys could mean anything.
	if sh.Dialect = shell.Detect(s.status.Job.Program(), sh.Editing); sh.Dialect == "" {
		return k.findDraftInProgram(ctx, false)
	}
	if s.showsEmptyPrompt(sh) {
		return nil, nil
	}
	mayBeInBuiltin := s.screen().MayBeInBuiltin()
	found, shown, err := k.probe(ctx, sh)
	switch {
	case err != nil || !shown || found.NoEditor:
		return nil, err
	case found.HalfTyped:
		return s.errDraft(), nil
	case mayBeInBuiltin: // so it must not pass for a prompt that takes commands
		return nil, nil
	}
	return nil, s.rememberPrompt(found.Prompt)
}

// findDraftInProgram is findDraft for anything but the main prompt of a shell on this machine.
func (k *Keyboard) findDraftInProgram(ctx context.Context, continues bool) (refusal *problem.Error, err error) {
	s := k.session
	o := s.Observe()
	// The tty keeps a caller's unfinished line even if output has moved it up the screen.
	hasMovedUp := strings.HasPrefix(s.record.OwnLine.Prompt, "line ") && s.record.OwnLine.Prompt != s.promptName(0)
	isOwn := s.showsOwnLine() || o.Process.Input == detect.Lines && hasMovedUp
	if run := s.record.Run; run != nil && !run.EndDelivered && run.Line == s.text.CaretLine().Number {
		isOwn = true // nothing shows below the caller's command yet
	}
	const fewLines = 3
	typed := s.record.LastInput()
	state, rule := detect.CheckLine(o, detect.LineHistory{
		Own: isOwn, AsLeft: s.showsLineAsLeft(), IsAgentsJob: s.runsAgentsCommand() && !o.Process.PassesKeysOn(),
		HasScrolled: typed.At.IsZero() || s.text.End-typed.Line > fewLines, Prompts: s.seen().Prompts, Continues: continues,
	})
	s.logDecision("check line", rule, state, o)
	if state == detect.LineInDoubt && !s.abilities().HidesPrompt {
		found, shown, err := k.probe(ctx, shell.Shell{})
		if err != nil {
			return nil, err
		}
		if shown && found.HalfTyped {
			state = detect.LineIsTaken
		}
	}
	if state != detect.LineIsTaken {
		return nil, nil
	}
	return busy("the person has a half-typed line in %s (in %q), which was kept", problem.ID(s.id), s.Job()), nil
}
