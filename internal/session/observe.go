package session

import (
	"cmp"
	"context"
	"fmt"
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
	s.logDecision("classify", found.Rule, found.State, o)
	return found.State
}

// logDecision writes a decision, and what it was made from, to the debug log.
func (s *Session) logDecision(question string, rule detect.Rule, answer any, o detect.Observation) {
	if slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		// Only as a string: the observation's fields hold the terminal's text.
		slog.Debug(question, "terminal", s.id, "rule", rule, "answer", answer, "observation", o.String())
	}
}

// Observe puts together what has been read so far, for package detect. Only the journal is read anew.
func (s *Session) Observe() detect.Observation {
	run := s.record.Run
	if run == nil {
		return s.observeWith(nil, commandProgress{})
	}
	return s.observeWith(run, s.progressOf(run))
}

// observeWith is Observe for a given command.
func (s *Session) observeWith(run *store.Run, p commandProgress) detect.Observation {
	o := detect.Observation{At: time.Now(), Abilities: s.abilities(), Process: s.status.Foreground, ProcessAt: s.statusAt, Screen: s.screen(), Report: s.report()}
	o.Process = o.Process.CompletedBy(o.Report) // the hook may have reported since the process was read
	if sent := s.record.Sent; sent != nil {
		o.SentAt = sent.At
	}
	if run == nil {
		return o
	}
	o.Command = &detect.Command{
		Tracking: trackingOf(run), At: run.At, Line: run.Line, PromptEnd: run.PromptEnd, Shell: s.whereabouts(run),
		Unclaimed: p.unclaimed, Ended: p.ended, Ending: p.ending, ExitCode: p.exitCode, Superseded: p.superseded,
		EndDelivered: run.EndDelivered, DeliveredExitCode: run.ExitCode, SecretPromptAt: run.SecretPromptAt,
		Doubtful: run.Doubtful, MayExec: run.MayExec, MayOpenShell: s.record.MayHaveOpenedShell, Backgrounds: run.Backgrounds,
		ReadsWithEditor: run.Shell.Dialect.Traits().ReadsWithEditor,
	}
	return o
}

func (s *Session) screen() detect.Screen {
	return detect.Screen{Text: s.text, EmptyPrompts: s.record.Prompts}
}

func (s *Session) abilities() detect.Abilities {
	_, wakes := s.backend.(terminal.Waker)
	return detect.Abilities{Wakes: wakes, Costly: s.text.Info.Costly, Lag: s.text.Info.Lag, HidesPrompt: s.executor() != nil}
}

func (s *Session) inShell() bool { return s.status.Foreground.Role == detect.Shell }

// readProcess asks the process table who is in the foreground.
func (s *Session) readProcess() {
	if s.status.Shell.PID != 0 {
		s.statusPrompt = s.hookedShell().Prompt
	}
	s.readProcessFrom(procs.Take(s.call.system()))
}

func (s *Session) readProcessFrom(table *procs.Snapshot) {
	info := s.text.Info
	s.table, s.statusAt = table, time.Now()
	if info.Exited {
		s.status = procs.Status{Foreground: detect.Process{Role: detect.Ended}}
		return
	}
	pid, wasVacant := cmp.Or(info.PID, s.status.Shell.PID), s.status.Foreground.Role == detect.Vacant
	s.status = table.Inspect(info.TTY, pid, s.isPartOfCommand)
	// If a job has ended and its shell has not taken the terminal back, try again briefly, unless the previous read found the same.
	for pause := time.Millisecond; s.status.Foreground.Role == detect.Vacant && !wasVacant && pause < detect.VacancyLimit; pause *= 2 {
		time.Sleep(pause)
		s.table = procs.Take(s.call.system())
		s.status = s.table.Inspect(info.TTY, pid, s.isPartOfCommand)
	}
	if s.inShell() && s.status.Foreground.Input != detect.LineEditor { // otherwise the report can add nothing
		s.status.Foreground = s.status.Foreground.CompletedBy(s.report())
	}
}

// isPartOfCommand reports whether the child of a shell with no job control belongs to the command that is running, and is no
// background job of an earlier one. Only the hook can tell, so without that every child counts, and the terminal is busy.
func (s *Session) isPartOfCommand(shell, child procs.Process) bool {
	log := s.logOf(shell)
	if !log.Shell(shell.PID).IsHookOf(shell.Program()) {
		return true
	}
	c, isRunning := log.Running(shell.PID)
	return isRunning && !child.StartedBefore(c.Started)
}

// whereabouts says what has become of a command's shell.
func (s *Session) whereabouts(run *store.Run) detect.ShellLocation {
	sh := run.Shell
	// After `exec bash` in bash, only the loss of the hook shows that this is another shell.
	isShell := func(p procs.Process) bool { return identity(p) == sh.Process && (s.hasHook(p) || !run.InJournal) }
	switch job := s.status.Job; {
	case isShell(job):
		return detect.InForeground
	case job.PID != 0 && !s.inShell():
		return detect.NotInForeground // the usual case while a command runs, which is worth no further reads
	case job.PID != 0 && slices.ContainsFunc(s.table.Lineage(job.Parent), isShell):
		return detect.BehindNested
	}
	if now, found := s.table.Process(processOf(sh).PID); found && !isShell(now) || !found && s.table.Ended(processOf(sh)) {
		return detect.Gone
	}
	return detect.NotInForeground
}

// identity names a process for good, as in [store.Shell.Process]. It changes if the process execs another program.
func identity(p procs.Process) string { return fmt.Sprintf("%d.%d.%s", p.PID, p.Started, p.Program()) }

// processOf returns the process id, start time and name in a shell's [identity], or zeros if it has none.
func processOf(sh store.Shell) (p procs.Process) {
	_, _ = fmt.Sscanf(sh.Process, "%d.%d.%s", &p.PID, &p.Started, &p.Name)
	return p
}
