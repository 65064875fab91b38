package session

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// MaxCommands is how many of a terminal's commands are on record.
const MaxCommands = 100

// A Recorded is a command on a terminal's record. Its text has no secret masked.
type Recorded struct {
	ID, Text, Dir string
	ByPerson      bool
	Running       bool
	ExitCode      *int
	Started       time.Time      // zero if not known
	Ended         time.Time      // the same
	Shell         int            // its process id
	Took          *time.Duration // nil if not known
}

// Commands returns the commands on record, newest first.
func (s *Session) Commands() (commands []Recorded) {
	for _, c := range slices.Backward(s.log().Commands) {
		if c.Text != "" && c.Phase != journal.NeverRan && !s.hides(c) && len(commands) < MaxCommands {
			commands = append(commands, s.recorded(c))
		}
	}
	return commands
}

func (s *Session) hides(c journal.Command) bool {
	return s.call.hidesDir(c.Dir) || s.call.hidesDir(c.FinalDir)
}

func (s *Session) recorded(c journal.Command) Recorded {
	r := Recorded{ID: c.ID, Text: c.WholeWords(), Dir: c.Dir, ByPerson: !c.ByAgent, ExitCode: c.ExitCode, Started: c.Started, Took: c.Took()}
	r.Ended, r.Shell = cmp.Or(s.exactEnd(c), c.Ended), c.PID
	if c.Phase == journal.Running {
		shell, _ := s.table.Process(c.PID)
		r.Running = s.hasHook(shell) && !s.text.Info.Exited // or the shell has ended, or has been replaced
	}
	if info := s.text.Info; info.Exited && c.Phase == journal.Running && c.ID == s.log().Latest().ID { // it ended the shell
		r.ExitCode, r.Ended = info.ExitCode, info.LastActivity
	}
	switch {
	case c.Started.IsZero():
		r.Started = c.Ended // bash 3.2 tells only when a command ended
	case r.Running:
		r.Took = new(time.Since(c.Started))
	}
	return r
}

// exactEnd returns when a command ended, or the zero time. Plain sh has no clock, and that of
// an old bash tells whole seconds. For their latest command, the time at which they wrote to the journal does.
func (s *Session) exactEnd(c journal.Command) time.Time {
	log, written := s.log(), s.journal.Written()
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

// measuredTime returns how long a command ran, or nil if that is not known to within a small part of it.
func (s *Session) measuredTime(c journal.Command) *time.Duration {
	const longEnough = 3 * time.Second // for whole seconds to do
	if end := s.exactEnd(c); !end.IsZero() && !c.Started.IsZero() && (c.ByAgent && !c.Sent || end.Equal(c.Ended)) {
		return new(max(end.Sub(c.Started), 0))
	}
	if took := c.Took(); took != nil && *took >= longEnough {
		return took
	}
	return nil
}

// RecordGap says in a phrase why some of the terminal's commands are not on record, or is "" if none is known to be missing.
func (s *Session) RecordGap() string {
	sh, state := s.hookedShell(), s.State()
	switch {
	case state == terminal.Exited && s.record.Journal != "":
		return ""
	case s.executor() != nil && sh.Stage == detect.NoHook:
		return "no record, since the editor runs its commands (one opened with the editor's termpilot profile keeps a record)"
	case sh.Stage == detect.NoHook:
		return "no record, since its shell has no hook yet (running a command there adds one, as does `termpilot init` in an rc file)"
	case s.status.Foreground.Relay:
		return "no record of what runs behind ssh or the like"
	case !sh.Can.Records:
		return "no record of the person's commands, which its shell cannot report"
	case state != terminal.Idle && sh.Stage == detect.AtPrompt && sh.Can.BashVersion > 0:
		return "a command is running, which bash reports only when it ends"
	case slices.ContainsFunc(s.log().Commands, func(c journal.Command) bool { return c.Lost }):
		return "commands that ran while its shell could not write to the record, as on a full disk, are left out"
	case !slices.ContainsFunc(s.log().Commands, func(c journal.Command) bool { return c.Unsure }):
		return ""
	case sh.Can.BashVersion > 0:
		return "lines that bash's history ignored, such as repeats, or that changed the history, are left out"
	}
	return "lines that may have been private are left out"
}

// lastFinished returns the latest command, if it has an exit code that a caller may be told.
func (s *Session) lastFinished() (c journal.Command, ok bool) {
	c = s.log().Latest()
	return c, c.ExitCode != nil && !s.hides(c) && !s.hasLostLatest()
}

// hasLostLatest reports whether the hook may have failed to record the latest command, as on a full disk.
func (s *Session) hasLostLatest() bool {
	return s.log().Latest().Lost || s.journal.MayBeBehind(s.journalDir())
}

// LastExit returns the exit code of the terminal's shell if that has ended, and otherwise of the last command, or nil.
func (s *Session) LastExit() (code *int, byPerson bool) {
	o := s.Observe()
	code = o.LastExitCode()
	if s.text.Info.Exited || o.CommandIsBehindRelay() || code != nil && (!s.record.Run.InJournal || !s.hasLostLatest()) {
		return code, false
	}
	if c, ok := s.lastFinished(); ok && s.hookedShell().Stage != detect.NoHook {
		return c.ExitCode, !c.ByAgent
	}
	return nil, false
}

// A CommandOutput is what one command on record printed.
type CommandOutput struct {
	Recorded
	output.Output
	// IsUnplaced is set if some output is missing that the terminal may still have, or may yet show.
	IsUnplaced bool
	Notes      []problem.Note
}

// LastCommand stands for the id of a terminal's newest command.
const LastCommand = "last"

// commandID returns a command's id as a caller has typed it, in its usual form.
func commandID(ref string) string { return strings.ToLower(strings.TrimSpace(ref)) }

// findCommand returns the command on record with an id.
func (s *Session) findCommand(id string) (Recorded, error) {
	commands := s.Commands()
	if i := slices.IndexFunc(commands, func(c Recorded) bool { return c.ID == id || id == LastCommand }); i >= 0 {
		return commands[i], nil
	}
	why := s.RecordGap()
	if why != "" {
		why = " (" + why + ")"
	}
	return Recorded{}, problem.New(problem.Invalid, "%s has no command %.40q on record%s", problem.ID(s.id), id, why).
		Then(problem.ListCommands, problem.Say("leave out %s", problem.Argument("command")))
}

// ReadCommand returns the output of the command on record with an id.
func (s *Session) ReadCommand(ctx context.Context, id string, shape output.Shape) (out CommandOutput, err error) {
	id = commandID(id)
	if out.Recorded, err = s.findCommand(id); err != nil {
		return out, err
	}
	hasLostLater := id == LastCommand && s.hasLostLatest()
	if hasLostLater { // or its code would pass for that of the one that was really last
		out.ExitCode = nil
	}
	if gap := s.RecordGap(); hasLostLater || id == LastCommand && (s.log().Latest().ID != out.ID || gap != "" && s.State() != terminal.Idle) {
		out.Notes = append(out.Notes, problem.Remark("Something that is not on record has run since."))
	}
	if run := s.findRun(out.ID); run != nil && out.ExitCode != nil && run.AwaitedBy == s.call.caller() {
		_ = s.update(func(r *store.Record) { // if it cannot be saved, a later wait tells of the command again
			if run := r.Find(run.Is); run != nil {
				s.markTold(r, run)
			}
		})
	}
	if recorded, site := s.findInRecording(out.ID); site.Found {
		if out.Output, err = recorded.Output(ctx, site.From, site.To, shape); err == nil && out.OmittedCursor != "" {
			out.OmittedCursor, err = s.alsoInTerminal(ctx, recorded, out.OmittedCursor, s.record.Run)
		}
		return out, err
	}
	site, err := s.locate(ctx, out.ID)
	if err != nil {
		return out, err
	}
	out.Output, err = s.Transcript().EndingAt(site).Output(ctx, site.From, site.To, shape)
	out.Missed = out.Missed || !site.Found || site.ByEcho && s.executor() != nil // an editor loses what a quick command prints
	out.IsUnplaced = !site.Found && (s.text.Behind || !s.Transcript().HasLostText())
	out.Notes = append(out.Notes, echoNote.If(site.ByEcho), problem.Remark("%s", s.text.Info.Gaps).If(out.Missed))
	return out, err
}

var echoNote = problem.Remark("No mark locates this output, so it is the text from the command's echo to the next prompt.")

// locate finds the output of a command in the journal.
func (s *Session) locate(ctx context.Context, id string) (output.Site, error) {
	// The text and the journal must be of the same moment, or a command that is repeated could be given the wrong run's output.
	const mostReads = 3
	for reads, latest := 0, ""; reads == 0 || reads < mostReads && latest != s.log().Latest().ID; reads++ {
		latest = s.log().Latest().ID
		if err := s.ReadScreen(ctx); err != nil {
			return output.Site{}, err
		}
	}
	return s.locateIn(ctx, s.Transcript(), id)
}

// locateIn is locate in a text that has been read since the command was.
func (s *Session) locateIn(ctx context.Context, t output.Transcript, id string) (output.Site, error) {
	s.readProcess() // after the text, which may show a command that the journal does not have yet
	log, job := s.log(), s.status.Foreground
	var entries []output.Entry
	for _, c := range log.AsEntered(id) {
		// bash 3.2 and plain sh cannot tell an empty line from one that they know nothing of.
		can := log.Shell(c.PID).Can
		mayBeBlank := c.ByAgent || c.Lost || !c.Unsure && (!can.Records || can.BashVersion > 0 && !can.Key)
		entries = append(entries, output.Entry{ID: c.ID, Text: c.Text, Dir: c.Dir, FinalDir: c.FinalDir, MayBeBlank: mayBeBlank})
	}
	atPrompt := job.LooksIdle()
	if !atPrompt && log.Latest().Phase != journal.Running { // bash is running a command that it has yet to report, or a prompt hook
		isCommand := job.Role == detect.Program && !job.Subshell && s.runningCommand() != ""
		entries = append(entries, output.Entry{ID: s.runningCommand(), MayBeBlank: !isCommand})
	}
	return t.Locate(ctx, entries, id, atPrompt && !s.abilities().HidesPrompt)
}
