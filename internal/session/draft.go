package session

import (
	"context"
	"fmt"
	"hash/crc32"

	"termpilot/internal/detect"
	"termpilot/internal/journal"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

// A draft is a line that the person has half typed at a shell's prompt.

var askPersonToFinish = problem.Say("ask the person to finish or clear it")

func errDraft(id problem.ID) *problem.Error {
	return busy("%s has a half-typed line at its prompt, which was kept", id).Then(askPersonToFinish, problem.UseAnother)
}

func errUnfinished(id problem.ID) *problem.Error {
	return busy("%s is in the middle of a half-typed command of several lines", id).With(problem.NothingRun).Then(askPersonToFinish, problem.UseAnother)
}

func errSearch(id problem.ID) *problem.Error {
	return busy("the person is searching the history in %s", id).Then(askPersonToFinish, problem.UseAnother)
}

// promptName tells the present prompt from the terminal's earlier ones.
func (s *Session) promptName() string {
	if sh := s.hookedShell(); sh.Can.Key {
		return sh.Prompt
	}
	return fmt.Sprint("line ", s.text.End)
}

func (s *Session) lastLineHash() uint32 {
	return crc32.ChecksumIEEE([]byte(terminal.WithoutRightPrompt(s.text.Last(), s.text.Columns)))
}

// showsOwnLine reports whether a caller began the line at this prompt, and the person has not been seen to add to it.
func (s *Session) showsOwnLine() bool {
	own := s.record.OwnLine
	return own.Prompt == s.promptName() && (own.Hash == 0 || own.Hash == s.lastLineHash())
}

// recordOwnLine saves the line as a caller's input has left it, once the screen has come to rest.
func (w *Watch) recordOwnLine(outcome detect.Outcome) error {
	s := w.session
	if w.ownPrompt == "" || outcome != detect.PromptReturned || s.promptName() != w.ownPrompt {
		return nil
	}
	return s.update(func(r *store.Record) { r.OwnLine = store.OwnLine{Prompt: w.ownPrompt, Hash: s.lastLineHash()} })
}

// checkLineIsFree is for input to a shell that looks idle. It refuses to add text to the person's
// draft. own says whether the line is the caller's, so that more text may follow this input.
func (k *Keyboard) checkLineIsFree(ctx context.Context, in Input) (own bool, err error) {
	s, sh := k.session, k.session.hookedShell()
	continuesOwn := !sh.Can.Key && s.record.OwnLine.Prompt != "" && shell.Continues(s.screen().Tail(detect.RecentLines))
	// A command that reads with the line editor has no draft, and an editor's terminal does not show one.
	if in.Force || s.showsOwnLine() || continuesOwn || sh.Stage == detect.InCommand || s.abilities().HidesPrompt {
		return true, nil
	}
	refusal, err := k.findDraft(ctx, in.Text != "")
	if refusal == nil || in.Text == "" || err != nil {
		return refusal == nil, err
	}
	return false, refusal.With(problem.InputNotTyped).Then(askPersonToFinish, problem.Force)
}

// findDraft returns a refusal if the prompt may hold a draft. Unless mayProbe is set, it types nothing that would show.
func (k *Keyboard) findDraft(ctx context.Context, mayProbe bool) (refusal *problem.Error, err error) {
	s, id := k.session, problem.ID(k.session.id)
	tail := s.screen().Tail(detect.RecentLines)
	switch {
	case shell.Continues(tail):
		return errUnfinished(id), nil
	case s.screen().ShowsSearch():
		return errSearch(id), nil
	case !mayProbe: // even the key would close a menu, in which these keys may be meant to move
		if s.screen().LooksLikePrompt() {
			return nil, nil
		}
		return errDraft(id), nil
	case s.hookedShell().Can.Key:
		answer, err := k.ask(ctx, journal.Request{ID: shell.NewNonce(), Action: journal.Check}, ctx.Err, k.pressKey(ctx))
		// bash does not report that the person's command has started, so Nested may be their `read -e`.
		if err != nil || answer == journal.Empty || answer == journal.Nested && s.hookedShell().Can.BashVersion > 0 && !s.screen().LooksLikePrompt() {
			return nil, err
		}
		return k.errNotTaken(ctx, answer), nil
	case s.screen().AtEmptyPrompt():
		return nil, nil
	}
	job := s.status.Job
	sh := shell.Shell{Editing: s.status.Foreground.Input != detect.Lines}
	if sh.Dialect = shell.Detect(job.Program(), sh.Editing); sh.Dialect == "" { // the probe's keys could mean anything there
		return nil, nil
	}
	found, shown, err := k.probe(ctx, sh)
	if err != nil || !shown || found.NoEditor {
		return nil, err
	}
	if found.Draft {
		return errDraft(id), nil
	}
	return nil, s.update(func(r *store.Record) { r.Prompts = appendRecent(r.Prompts, detect.PromptHash(found.Prompt)) })
}
