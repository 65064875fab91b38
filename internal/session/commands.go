package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/journal"
	"termpilot/internal/problem"
	"termpilot/internal/transcript"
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
	if c.Phase == journal.Running {
		shell, _ := s.table.Process(c.PID)
		r.Running = s.hasHook(shell) && !s.text.Info.Exited // or the shell has ended, or has been replaced
	}
	switch {
	case c.Started.IsZero():
		r.Started = c.Ended // bash 3.2 tells only when a command ended
	case r.Running:
		r.Took = new(time.Since(c.Started))
	}
	return r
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
	case slices.ContainsFunc(s.log().Commands, func(c journal.Command) bool { return c.Unsure }):
		return "lines that bash's history ignored, such as repeats, are left out"
	}
	return ""
}

// lastFinished returns the latest command, if it has an exit code that a caller may be told.
func (s *Session) lastFinished() (c journal.Command, ok bool) {
	c = s.log().Latest()
	return c, c.ExitCode != nil && !s.hides(c)
}

// LastExit returns the exit code of the terminal's shell if that has ended, and otherwise of the last command, or nil.
// An agent's command whose end no caller has been told of comes before any that the person has run since.
func (s *Session) LastExit() (code *int, byPerson bool) {
	o := s.Observe()
	if code := o.LastExitCode(); code != nil || s.text.Info.Exited || o.CommandIsBehindRelay() {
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
	transcript.Output
	Notes []problem.Note
}

// LastCommand stands for the id of a terminal's newest command.
const LastCommand = "last"

// ReadCommand returns the output of the command on record with an id.
func (s *Session) ReadCommand(ctx context.Context, id string, shape transcript.Shape) (out CommandOutput, err error) {
	id, commands := strings.ToLower(strings.TrimSpace(id)), s.Commands()
	i := slices.IndexFunc(commands, func(c Recorded) bool { return c.ID == id || id == LastCommand })
	if i < 0 {
		why := s.RecordGap()
		if why != "" {
			why = " (" + why + ")"
		}
		return out, problem.New(problem.Invalid, "%s has no command %.40q on record%s", problem.ID(s.id), id, why).
			Then(problem.ListCommands, problem.Say("read it without %s", problem.Argument("command")))
	}
	out.Recorded = commands[i]
	if gap := s.RecordGap(); id == LastCommand && (s.log().Latest().ID != out.ID || gap != "" && s.State() != terminal.Idle) {
		out.Notes = append(out.Notes, problem.Remark("Something that is not on record has run since."))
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
	out.Output, err = s.Transcript().Output(ctx, site.From, site.To, shape)
	out.Missed = out.Missed || !site.Found
	out.Notes = append(out.Notes, echoNote.If(site.ByEcho))
	return out, err
}

var echoNote = problem.Remark("No mark locates this output, so it is the text from the command's echo to the next prompt.")

// locate finds the output of a command in the journal.
func (s *Session) locate(ctx context.Context, id string) (transcript.Site, error) {
	// The text must be read after that command was, and before any later ones that it may show.
	if err := s.ReadScreen(ctx); err != nil {
		return transcript.Site{}, err
	}
	return s.locateIn(ctx, s.Transcript(), id)
}

// locateIn is locate in a text that has been read since the command was.
func (s *Session) locateIn(ctx context.Context, t transcript.Transcript, id string) (transcript.Site, error) {
	s.readProcess() // after the text, which may show a command that the journal does not have yet
	var entries []transcript.Entry
	for _, c := range s.log().Commands {
		entries = append(entries, transcript.Entry{ID: c.ID, Text: c.Text, Dir: c.Dir})
	}
	atPrompt := s.status.Foreground.LooksIdle()
	if !atPrompt && s.log().Latest().Phase != journal.Running { // bash is running a command that it has yet to report
		entries = append(entries, transcript.Entry{})
	}
	return t.Locate(ctx, entries, id, atPrompt)
}
