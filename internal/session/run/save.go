package run

import (
	"cmp"
	"time"

	"termpilot/internal/session"
	"termpilot/internal/session/commands"
	"termpilot/internal/state/store"
)

// This file keeps the terminal's record in step with what is typed.

// aboutToType returns what is saved of text that will now be typed, so that its echo can be found.
func aboutToType(s *session.Session, text string) store.Typed {
	typed := s.Source.Transcript().Fingerprint(text)
	typed.At, typed.NotHiddenBy = time.Now(), s.Call.Settings.Hide
	return typed
}

func saveRun(s *session.Session, run *store.Run, command string) error {
	return s.Record.Update(func(r *store.Record) {
		r.Temporary = r.Temporary && r.Run == nil // a second command makes a scratch terminal the caller's own
		replaceRun(s, r, run)
		r.Sent, r.OwnLine = nil, store.OwnLine{}
		if run.InJournal {
			r.Journal = s.Journal.Name()
		}
		expectShellAfter(r, run.Shell, command)
	})
}

// replaceRun makes next, which may be nil, the last command in r. It keeps the one before if some caller may yet wait for that.
func replaceRun(s *session.Session, r *store.Record, next *store.Run) {
	last := r.Run
	if last.Is(next) {
		return
	}
	r.Run = next
	// A command that is not over has started the shell that takes this one, or will never report.
	if last.ID() != "" && (last.EndDelivered || commands.Status(s, last.ID(), last).IsOver) {
		if last.Shell.HasNoHook {
			last.ExitCode = cmp.Or(last.ExitCode, session.ProgressOf(s, last).ExitCode)
		}
		r.Earlier = store.AppendRecent(r.Earlier, *last)
	}
	for i := range r.Earlier {
		switch run := &r.Earlier[i]; {
		case run.AwaitedBy != s.Call.Caller():
		case run.IsOptional:
			run.AwaitedBy = ""
		default:
			run.CallerMovedOn = true
		}
	}
	r.DropCollected()
}

// saveFailure corrects the record after typing has failed. before is the record as it was, and run any command that was being entered.
// Its own errors are dropped, since the one that stopped the typing says more.
func saveFailure(s *session.Session, before store.Record, run *store.Run) {
	if s.Call.Typed.Input == session.NotTyped {
		_ = s.Record.Update(func(r *store.Record) {
			r.Run, r.Earlier, r.Sent, r.OwnLine = before.Run, before.Earlier, before.Sent, before.OwnLine
			r.LastRemote, r.MayHaveOpenedShell = before.LastRemote, before.MayHaveOpenedShell
		})
	} else if run != nil {
		_ = s.Record.UpdateRun(run, func(_ *store.Record, run *store.Run) { run.Doubtful = true })
	}
}
