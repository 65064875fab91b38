package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/commands"
	"termpilot/internal/session/lifecycle"
	"termpilot/internal/shell"
)

// DefaultCommands is how many commands are listed unless the caller says.
const DefaultCommands = 10

// maxListed bounds a list of the commands of many terminals.
const maxListed = 2 * commands.Max

// CommandsRequest selects commands from the record.
type CommandsRequest struct {
	Terminal string // an id or a name, or "" for all
	Limit    int
	Failed   bool // only those with an exit code other than zero
}

// A Command is one that is on record. What cannot be known is left out.
type Command struct {
	ID         string `json:"id"`
	Terminal   string `json:"terminal"`
	Command    string `json:"command"`
	By         string `json:"by"`
	Cwd        string `json:"cwd,omitempty"`
	Status     Status `json:"status"`
	ExitCode   *int   `json:"exit_code,omitempty"`
	Started    string `json:"started,omitempty"`
	DurationMS *int64 `json:"duration_ms,omitempty"`

	ended time.Time // near enough to sort by
}

// Commands is the result of [Controller.Commands].
type Commands struct {
	Commands []Command `json:"commands"`
	Redacted int       `json:"redacted,omitempty"`
	Note     string    `json:"note,omitempty"`
}

// Who entered a command.
const (
	ByAgent  = "agent"
	ByPerson = "person"
)

// byIfPerson is for results that name who entered a command only if that was the person.
func byIfPerson(byPerson bool) string {
	if byPerson {
		return ByPerson
	}
	return ""
}

// Commands lists the commands that have been run in one terminal or in all: first those that are running, and then the last to end.
func (c *Controller) Commands(ctx context.Context, r CommandsRequest) (Commands, error) {
	return reading(ctx, c, func(ctx context.Context, cl *call) (Commands, error) {
		if r.Limit < 1 {
			return Commands{}, invalid("%s must be at least 1", problem.Argument("limit"))
		}
		sessions, notes, err := cl.findOneOrAll(ctx, r.Terminal)
		if err != nil {
			return Commands{}, err
		}
		all := []Command{}
		for _, s := range sessions {
			all = append(all, commandsOf(s, r.Failed)...)
		}
		slices.SortStableFunc(all, func(a, b Command) int { return b.ended.Compare(a.ended) })
		result := Commands{Commands: all[:min(len(all), r.Limit, maxListed)]}
		for i := range result.Commands {
			for _, text := range []*string{&result.Commands[i].Command, &result.Commands[i].Cwd} {
				masked, secrets := cl.terminals.Redact(*text)
				*text, result.Redacted = masked, result.Redacted+secrets
			}
		}
		notes = append(notes, MaskedNote(result.Redacted))
		forMore := problem.Say("raise %s", problem.Argument("limit"))
		if r.Limit >= maxListed {
			forMore = problem.Say("name one terminal")
		}
		more := problem.Remark("%d older ones are left out.", len(all)-len(result.Commands)).Then(forMore)
		notes = slices.Concat([]problem.Note{more.If(len(all) > len(result.Commands))}, recordGaps(sessions), notes)
		result.Note = cl.caller.Words.Notes(notes...)
		return result, nil
	})
}

// findOneOrAll returns the terminal that ref names or, if that is "", all of them, with a note for each backend that did not answer.
func (cl *call) findOneOrAll(ctx context.Context, ref string) (sessions []*session.Session, notes []problem.Note, err error) {
	if ref != "" {
		s, err := cl.guard.Find(ctx, ref)
		return []*session.Session{s}, nil, err
	}
	listings := cl.guard.List(ctx, cl.terminals.Backends...)
	for _, l := range listings {
		if err := l.Failure(); err != nil {
			why := strings.TrimSuffix(cl.caller.Words.Error(err), ".")
			notes = append(notes, problem.Remark("%s could not be listed: %s.", l.Backend.Traits().Name, why))
		}
	}
	return session.Sessions(listings), notes, nil
}

// commandsOf returns a terminal's commands, newest first, with no secret masked.
func commandsOf(s *session.Session, onlyFailed bool) (list []Command) {
	// Some shells' clocks tell only whole seconds. Each command sorts no later than the next one in its shell,
	// which keeps their true order.
	notAfter := map[int]time.Time{}
	for _, r := range commands.List(s) {
		ended := cmp.Or(notAfter[r.Shell], time.Now())
		if at := cmp.Or(r.Ended, r.Started); r.Running {
			ended = at.AddDate(100, 0, 0) // it sorts before all that have ended, and among the running by its start
		} else if !at.IsZero() && at.Before(ended) {
			ended = at
		}
		if !r.Running {
			notAfter[r.Shell] = ended
		}
		if onlyFailed && (r.ExitCode == nil || *r.ExitCode == 0) {
			continue
		}
		c := Command{
			ID: r.ID, Terminal: s.ID, Command: r.Text, By: cmp.Or(byIfPerson(r.ByPerson), ByAgent), Cwd: r.Dir,
			Status: Unknown, ExitCode: r.ExitCode, ended: ended,
		}
		if r.Running {
			c.Status = Running
		} else if r.ExitCode != nil {
			c.Status = Done
		}
		if !r.Started.IsZero() {
			c.Started = r.Started.UTC().Format(time.RFC3339)
		}
		if r.Took != nil {
			c.DurationMS = new(r.Took.Milliseconds())
		}
		list = append(list, c)
	}
	return list
}

// recordGaps returns a note for each reason that some terminals' commands are not on record.
func recordGaps(sessions []*session.Session) (notes []problem.Note) {
	ids := map[string][]string{}
	for _, s := range sessions {
		if gap := commands.Gap(s); gap != "" {
			ids[gap] = append(ids[gap], s.ID)
		}
	}
	for _, gap := range slices.Sorted(maps.Keys(ids)) {
		notes = append(notes, problem.Remark("%s: %s.", nameSome(ids[gap]), gap))
	}
	return notes
}

// nameSome lists the first few of some ids, and counts the rest.
func nameSome(ids []string) string {
	const mostNamed = 12
	named := strings.Join(ids[:min(len(ids), mostNamed)], ", ")
	if more := len(ids) - mostNamed; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	return named
}

// readCommand returns the output of one command on record.
func (cl *call) readCommand(ctx context.Context, s *session.Session, id string, shape output.Shape) (Reading, error) {
	out, err := commands.Read(ctx, s, id, shape)
	if err != nil {
		return Reading{}, err
	}
	cursor, err := commands.EndCursor(ctx, s)
	cut := problem.Remark("The middle was cut.").Then(problem.Say("raise %s", problem.Argument("max_bytes")),
		problem.Say("read it with %s=%s", problem.Argument("since"), out.OmittedCursor))
	missed := missedNote
	if out.IsUnplaced {
		missed = problem.Remark("Some of its output was cleared, has yet to be shown, or cannot be told from another command's.")
	} else if out.Output.Text == "" && shape.Match == nil {
		missed = problem.Remark("The terminal no longer has any of this command's output, as after `clear`.")
	}
	notes := append([]problem.Note{
		problem.Remark("It is still running.").If(out.Running),
		cut.If(out.OmittedCursor != ""),
		foldedNote.If(out.Folded),
		missed.If(out.Missed),
		MaskedNote(out.Secrets),
	}, out.Notes...)
	return Reading{
		Terminal: s.ID, Text: out.Output.Text, State: s.State(), ExitCode: out.ExitCode, By: byIfPerson(out.ByPerson), Cursor: cursor,
		Lines:     len(slices.Collect(strings.Lines(out.Output.Text))),
		Truncated: out.OmittedCursor != "", Missed: out.Missed, Redacted: out.Secrets, Note: cl.caller.Words.Notes(notes...),
	}, err
}

// NewLaunch prepares a shell for `termpilot shell`. It is the person's own act, so no guard applies.
func (c *Controller) NewLaunch(command, env, keep []string) *lifecycle.Launch {
	return lifecycle.NewLaunch(c.sessions, command, env, keep)
}

// InitScript returns the hook for the rc file of the shell that started this process. It is the person's own act, so no guard applies.
func (c *Controller) InitScript(d shell.Dialect) string { return lifecycle.InitScript(c.sessions, d) }
