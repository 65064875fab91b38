package policy

import (
	"errors"
	"fmt"
	"log/slog"

	"termpilot/internal/policy/audit"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/terminal"
)

// An Action is something that a caller does to a terminal. It gets one line in the
// audit log before it is taken, and one more if it then fails. A refusal gets only the second.
type Action struct {
	// Entry may be added to until the action is finished.
	Entry audit.Entry

	log              audit.Log
	logged, finished bool
}

// NewAction returns an action, such as "run", of a client. It writes nothing yet.
func (p *Policy) NewAction(client, name, terminalID string) *Action {
	return &Action{Entry: audit.Entry{Client: client, Action: name, Terminal: terminalID}, log: p.log()}
}

// WriteAhead writes the action to the audit log just before it is taken. If that fails, the
// action must not be taken: only writing the line shows that the disk has room for it.
func (a *Action) WriteAhead() error {
	a.Entry.Outcome, a.logged = "ok", true
	if err := a.log.Write(a.Entry); err != nil {
		return fmt.Errorf("refused, since the audit log cannot record it: %w", err)
	}
	return nil
}

// Finish writes how the action went, unless WriteAhead has said it all. input is how much of the caller's input was typed.
// Only the first call counts. Make it before waiting for a command, since whatever ends a wait is no part of the action.
func (a *Action) Finish(err error, input session.Delivery) {
	alreadySaid := a.finished || a.logged && err == nil
	a.finished = true
	if alreadySaid {
		return
	}
	entry := a.Entry
	switch {
	case err == nil:
		entry.Outcome = "ok"
	case isRefusal(err, input):
		entry.Outcome, entry.Detail = "refused", problem.ForLog(err)
	default:
		entry.Outcome, entry.Detail = "failed", problem.ForLog(err)
	}
	if err := a.log.Write(entry); err != nil {
		slog.Error("an outcome is missing from the audit log", "action", entry.Action, "outcome", entry.Outcome, "error", err)
	}
}

// isRefusal reports whether termpilot chose not to act, or had no terminal to act on, as opposed to trying and failing.
func isRefusal(err error, input session.Delivery) bool {
	return problem.CodeOf(err) != problem.Failed || errors.Is(err, terminal.ErrGone) && input == session.NotTyped
}
