package control

import (
	"errors"
	"fmt"
	"log/slog"

	"termpilot/internal/audit"
	"termpilot/terminal"
)

// logAhead writes an action to the audit log just before it is taken. If that
// fails, the action must not be: only writing the line shows that the disk has room for it.
func (k *call) logAhead(entry *audit.Entry) error {
	entry.Client, entry.Outcome = k.caller.Name, "ok"
	if err := k.audit.Write(*entry); err != nil {
		return fmt.Errorf("refused, since the audit log cannot record it: %w", err)
	}
	return nil
}

// settle finishes the call's audit entry, if that is still to be done. A call
// that goes on to wait does so first, since what ends a wait is no part of the action.
func (k *call) settle(err error) {
	if k.entry != nil && (err != nil || k.entry.Outcome == "") {
		k.log(*k.entry, err)
	}
	k.entry = nil
}

// log writes an outcome that nothing depends on: a refusal, a failure, or a call that had nothing to do.
func (k *call) log(entry audit.Entry, err error) {
	entry.Client, entry.Outcome = k.caller.Name, "ok"
	if err != nil {
		entry.Outcome, entry.Detail = "failed", err.Error()
	}
	if isRefusal(err) || errors.Is(err, terminal.ErrGone) && k.input == notTyped {
		entry.Outcome = "refused"
	}
	if err := k.audit.Write(entry); err != nil {
		slog.Error("an outcome is missing from the audit log", "action", entry.Action, "outcome", entry.Outcome, "error", err)
	}
}
