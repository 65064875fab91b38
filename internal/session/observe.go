package session

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// State returns what the terminal is doing.
func (s *Session) State() terminal.State {
	o := s.Observe()
	found := detect.Classify(o)
	s.LogDecision("classify", found.Rule, found.State, o)
	return found.State
}

// LogDecision writes a decision, and what it was made from, to the debug log.
func (s *Session) LogDecision(question string, rule detect.Rule, answer any, o detect.Observation) {
	if slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		// Only as a string: the observation's fields hold the terminal's text.
		slog.Debug(question, "terminal", s.ID, "rule", rule, "answer", answer, "observation", o.String())
	}
}

// Observe puts together what has been read so far, for package detect. Only the journal is read anew.
func (s *Session) Observe() detect.Observation {
	return s.ObserveRun(s.Record.Run, ProgressOf(s, s.Record.Run))
}

// ObserveRun returns an observation that is about a given command, or with nil about none.
func (s *Session) ObserveRun(run *store.Run, p Progress) detect.Observation {
	o := detect.Observation{At: time.Now(), Abilities: s.Abilities(), ProcessAt: s.Procs.At, Screen: s.Screen(), Report: reportOf(s.Hook())}
	o.Process = s.Procs.Foreground.CompletedBy(o.Report) // the hook may have reported since the process was read
	if sent := s.Record.Sent; sent != nil {
		o.SentAt = sent.At
	}
	if run == nil {
		return o
	}
	o.Command = &detect.Command{
		Tracking: TrackingOf(run), At: run.At, Line: run.Line, PromptEnd: run.PromptEnd, Shell: locateShell(s, run),
		Unclaimed: p.Unclaimed, Ended: p.Ended, Ending: p.Ending, ExitCode: p.ExitCode, Superseded: p.Superseded,
		EndDelivered: run.EndDelivered, DeliveredExitCode: run.ExitCode, SecretPromptAt: run.SecretPromptAt,
		Doubtful: run.Doubtful, MayExec: run.MayExec, MayOpenShell: s.Record.MayHaveOpenedShell, Backgrounds: run.Backgrounds,
		ReadsWithEditor: run.Shell.Dialect.Traits().ReadsWithEditor,
	}
	return o
}

// Abilities returns what the terminal can do at the moment.
func (s *Session) Abilities() detect.Abilities {
	_, wakes := s.Backend.(terminal.Stream)
	info := s.Info()
	return detect.Abilities{Wakes: wakes, Immediate: info.Immediate, Costly: info.Costly, Lag: info.Lag, HidesPrompt: s.Executor() != nil}
}

// Executor returns the backend, if commands in this terminal must go through it, or nil. They need not in a
// nested shell that has the hook: to the editor that is all one command, of which it delivers every byte.
func (s *Session) Executor() terminal.Executor {
	e, ok := s.Backend.(terminal.Executor)
	if !ok || s.Info().Capture != terminal.CaptureCommands || s.Hook().Can.Key && s.Procs.Table.IsNested(s.Procs.Shell) {
		return nil
	}
	return e
}

// locateShell says what has become of a command's shell.
func locateShell(s *Session, run *store.Run) detect.ShellLocation {
	// After `exec bash` in bash, only the loss of the hook shows that this is another shell.
	isShell := func(p procs.Process) bool {
		return store.Identity(p) == run.Shell.Process && (s.Journal.HasHook(p) || !run.InJournal)
	}
	table := s.Procs.Table
	switch job := s.Procs.Job; {
	case isShell(job):
		return detect.InForeground
	case job.PID != 0 && !s.Procs.InShell():
		return detect.NotInForeground // the usual case while a command runs, which is worth no further reads
	case job.PID != 0 && slices.ContainsFunc(table.Lineage(job.Parent), isShell):
		return detect.BehindNested
	}
	was := run.Shell.LocalProcess()
	if now, found := table.Process(was.PID); found && !isShell(now) || !found && table.Ended(was) {
		return detect.Gone
	}
	return detect.NotInForeground
}
