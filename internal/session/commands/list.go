// Package commands tells which commands have run in a terminal, how far each has got, and what it printed.
// It goes by the journal that the shell's hook writes, so it knows the person's commands as well as agents'.
package commands

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/shell/journal"
	"termpilot/terminal"
)

// Max is how many of a terminal's commands are on record.
const Max = 100

// Last stands for the id of a terminal's newest command.
const Last = "last"

// A Command is one that is on a terminal's record. Its text has no secret masked.
type Command struct {
	ID, Text, Dir string
	ByPerson      bool
	Running       bool
	ExitCode      *int
	Started       time.Time      // zero if not known
	Ended         time.Time      // the same
	Shell         int            // its process id
	Took          *time.Duration // nil if not known
}

// List returns the commands on record, newest first.
func List(s *session.Session) (all []Command) {
	for _, c := range slices.Backward(s.Journal.Log().Commands) {
		if c.Text != "" && c.Phase != journal.NeverRan && !IsHidden(s, c) && len(all) < Max {
			all = append(all, Describe(s, c))
		}
	}
	return all
}

// CleanID returns a command's id as a caller has typed it, in its usual form.
func CleanID(ref string) string { return strings.ToLower(strings.TrimSpace(ref)) }

// Find returns the command on record with an id, which may be [Last].
func Find(s *session.Session, id string) (Command, error) {
	all := List(s)
	if i := slices.IndexFunc(all, func(c Command) bool { return c.ID == id || id == Last }); i >= 0 {
		return all[i], nil
	}
	why := Gap(s)
	if why != "" {
		why = " (" + why + ")"
	}
	return Command{}, problem.New(problem.Invalid, "%s has no command %.40q on record%s", problem.ID(s.ID), id, why).
		Then(problem.ListCommands, problem.Say("leave out %s", problem.Argument("command")))
}

// IsHidden reports whether a hide rule covers the directory that a command started or ended in.
func IsHidden(s *session.Session, c journal.Command) bool {
	return s.Call.HidesDir(c.Dir) || s.Call.HidesDir(c.FinalDir)
}

// Describe completes the journal's entry for a command with what the terminal shows.
func Describe(s *session.Session, entry journal.Command) Command {
	c := Command{
		ID: entry.ID, Text: entry.WholeWords(), Dir: entry.Dir, ByPerson: !entry.ByAgent, ExitCode: entry.ExitCode,
		Started: entry.Started, Ended: cmp.Or(exactEnd(s, entry), entry.Ended), Shell: entry.PID, Took: entry.Took(),
	}
	switch info := s.Info(); {
	case entry.Phase != journal.Running:
	case !info.Exited:
		shell, _ := s.Procs.Table.Process(entry.PID)
		c.Running = s.Journal.HasHook(shell) // or the shell has ended, or has been replaced
	case entry.ID == s.Journal.Log().Latest().ID: // it ended the terminal's shell
		c.ExitCode, c.Ended = info.ExitCode, info.LastActivity
	}
	switch {
	case entry.Started.IsZero():
		c.Started = entry.Ended // bash 3.2 tells only when a command ended
	case c.Running:
		c.Took = new(time.Since(entry.Started))
	}
	return c
}

// exactEnd returns when a command ended, or the zero time. Plain sh has no clock, and that of
// an old bash tells whole seconds. For their latest command, the time at which they wrote to the journal does.
func exactEnd(s *session.Session, c journal.Command) time.Time {
	log, written := s.Journal.Log(), s.Journal.Written()
	version := log.Shell(c.PID).Can.BashVersion
	switch {
	case !c.Ended.IsZero() && (version == 0 || version >= 5):
		return c.Ended
	case c.ExitCode == nil || c.ID != log.Latest().ID:
	case c.Ended.IsZero() || written.Sub(c.Ended) < 2*time.Second: // otherwise Enter has been pressed since
		return written
	}
	return time.Time{}
}

// MeasuredTime returns how long a command ran, or nil if that is not known to within a small part of it.
func MeasuredTime(s *session.Session, c journal.Command) *time.Duration {
	const longEnough = 3 * time.Second // for whole seconds to do
	if end := exactEnd(s, c); !end.IsZero() && !c.Started.IsZero() && (c.ByAgent && !c.Sent || end.Equal(c.Ended)) {
		return new(max(end.Sub(c.Started), 0))
	}
	if took := c.Took(); took != nil && *took >= longEnough {
		return took
	}
	return nil
}

// Gap says in a phrase why some of the terminal's commands are not on record, or is "" if none is known to be missing.
func Gap(s *session.Session) string {
	sh, state, all := s.Hook(), s.State(), s.Journal.Log().Commands
	switch {
	case state == terminal.Exited && s.Record.Journal != "":
		return ""
	case s.Executor() != nil && sh.Stage == detect.NoHook:
		return "no record, since the editor runs its commands (one opened with the editor's termpilot profile keeps a record)"
	case sh.Stage == detect.NoHook:
		return "no record, since its shell has no hook yet (running a command there adds one, as does `termpilot init` in an rc file)"
	case s.Procs.Foreground.Relay:
		return "no record of what runs behind ssh or the like"
	case !sh.Can.Records:
		return "no record of the person's commands, which its shell cannot report"
	case state != terminal.Idle && sh.Stage == detect.AtPrompt && sh.Can.BashVersion > 0:
		return "a command is running, which bash reports only when it ends"
	case slices.ContainsFunc(all, func(c journal.Command) bool { return c.Lost }):
		return "commands that ran while its shell could not write to the record, as on a full disk, are left out"
	case !slices.ContainsFunc(all, func(c journal.Command) bool { return c.Unsure }):
		return ""
	case sh.Can.BashVersion > 0:
		return "lines that bash's history ignored, such as repeats, or that changed the history, are left out"
	}
	return "lines that may have been private are left out"
}
