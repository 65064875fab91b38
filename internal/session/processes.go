package session

import (
	"cmp"
	"context"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/poll"
	"termpilot/procs"
)

// Processes are what one read of the process table has shown of a terminal.
type Processes struct {
	procs.Status
	Table *procs.Snapshot
	At    time.Time // just before the read
	// Prompt names the prompt that the hook had last reported before the read. It is "" for a session's first.
	Prompt string
}

// InShell reports whether an interactive shell has the foreground.
func (p Processes) InShell() bool { return p.Foreground.Role == detect.Shell }

// Rest asks the system whether the foreground job is working.
func (p Processes) Rest() detect.Rest { return p.Table.RestOf(p.Status) }

// OfJob returns the processes of the foreground job, its leader first.
func (p Processes) OfJob() []procs.Process {
	return append([]procs.Process{p.Job}, p.Table.Members(p.Job.Group)...)
}

// RootName names the first process on the terminal's tty, as [NameFor] does. It is "" if there is none on this machine.
func (p Processes) RootName() string {
	if p.Shell.PID == 0 {
		return ""
	}
	return NameFor(p.Table.Root(p.Shell.PID))
}

// readProcesses finds a terminal's foreground in a table that has just been taken. That also shows where its journal is.
func readProcesses(s *Session, table *procs.Snapshot) Processes {
	info, p := s.Info(), Processes{Table: table, At: time.Now()}
	if info.Exited {
		p.Foreground.Role = detect.Ended
		return p
	}
	isPartOfCommand := func(shell, child procs.Process) bool {
		s.Journal.locate(p.Table, shell)
		return s.Journal.isPartOfCommand(shell, child)
	}
	// If a job has ended and its shell has not taken the terminal back, try again briefly, unless the previous read found the same.
	retake := func(ctx context.Context, waited time.Duration) error {
		err := poll.Sleep(ctx, waited+time.Millisecond)
		p.Table = procs.Take(s.Call.System)
		return err
	}
	_, _ = poll.Until(context.Background(), detect.VacancyLimit, retake, func() bool { // that context does not end
		p.Status = p.Table.Inspect(info.TTY, cmp.Or(info.PID, s.Procs.Shell.PID), isPartOfCommand)
		return p.Foreground.Role != detect.Vacant || s.Procs.Foreground.Role == detect.Vacant
	})
	s.Journal.locate(p.Table, p.Shell)
	if p.InShell() && p.Foreground.Input != detect.LineEditor { // otherwise the report can add nothing
		p.Foreground = p.Foreground.CompletedBy(reportOf(s.Journal.shellOf(p.Shell)))
	}
	return p
}
