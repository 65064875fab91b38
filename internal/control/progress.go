package control

import (
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/wait"
	"termpilot/terminal"
)

// Progress is how far a command has got.
type Progress struct {
	Terminal      string `json:"terminal"`
	Status        Status `json:"status"`
	CommandID     string `json:"command_id,omitempty"`
	ExitCode      *int   `json:"exit_code,omitempty"`
	By            string `json:"by,omitempty"`
	Output        string `json:"output"`
	OmittedLines  int64  `json:"omitted_lines"`
	OmittedCursor string `json:"omitted_cursor,omitempty"`
	Missed        bool   `json:"missed"`
	Cursor        string `json:"cursor"`
	Cwd           string `json:"cwd,omitempty"`
	DurationMS    *int64 `json:"duration_ms,omitempty"`
	Closed        bool   `json:"closed,omitempty"`
	Redacted      int    `json:"redacted,omitempty"`
	Note          string `json:"note,omitempty"`
	output.View

	// IsolationNote is the part of Note that says why the command was isolated. Only the call that typed it knows.
	IsolationNote string `json:"-"`
}

// A Status says how a wait ended.
type Status string

// The statuses. Those that are also a terminal's states mean the same.
const (
	Done     Status = "done"
	Matched  Status = "matched"
	Quiet    Status = "quiet"
	Running  Status = "running"
	Waiting  Status = "input"
	Password Status = "password"
	Exited   Status = "exited"
	Unknown  Status = "unknown"
)

// outcomes gives the status and the note for each way in which a wait can end.
var outcomes = map[detect.Outcome]struct {
	status Status
	note   problem.Note
}{
	detect.Finished:       {status: Done},
	detect.PromptReturned: {status: Done},
	detect.NothingRunning: {status: Done},
	detect.PatternFound:   {status: Matched},
	detect.ShellReplaced:  {Done, problem.Remark("The shell that ran it has gone, so there is no exit code.")},
	detect.ShellEnded:     {Exited, problem.Remark("The shell has ended.")},
	detect.Quiet:          {status: Quiet},
	detect.StillRunning:   {Running, problem.Remark("Still running.").Then(problem.WaitOn, problem.Stop)},
	detect.MayBeAsking:    {Running, problem.Remark("Its last line reads as a question.").Then(problem.Send, problem.Wait)},
	detect.MayWantKeys:    {Waiting, mayWantKeysNote},
	detect.WantsKeys:      {Waiting, problem.Remark("It is waiting for keys.").Then(problem.Send)},
	detect.NestedShell:    {Waiting, problem.Remark("A nested shell is at its prompt, and takes commands.")},
	detect.WantsSecret:    {status: Password},
	detect.NoExitCode:     {Unknown, noExitCodeNote},
	detect.NotRun:         {Unknown, problem.Remark("The command never ran, so it has no exit code.")},
	detect.Interrupted:    {Unknown, problem.Remark("Ctrl-C was pressed just as the command started, so whether it ran is unknown.")},
	detect.NoEvidence:     {Unknown, problem.Remark("There is no evidence of what the terminal is doing.").Then(problem.WaitForText)},
}

var (
	mayWantKeysNote = problem.Remark("It takes single keys, but may be working and not waiting for one.").Then(problem.Send, problem.Wait)
	noExitCodeNote  = problem.Remark("The prompt is back, but the shell did not report how the command ended, so its exit code is unknown.")
	missedNote      = problem.Remark("The terminal no longer has some of this text.")
	foldedNote      = problem.Remark("Runs of equal lines were folded.")
)

// secretNote says how the person can type a secret into a terminal.
func secretNote(s *session.Session) problem.Note {
	var how string
	if _, ok := s.Backend.(terminal.Attacher); ok && s.Record.Owned {
		how = ", which they can reach with `termpilot attach " + s.ID + "`"
	}
	return problem.Remark("It wants a secret. Do not ask for it or type it: let the person type it in that terminal%s.", how).
		Then(problem.Wait)
}

// progress puts the result of a wait into the front end's vocabulary.
func (cl *call) progress(s *session.Session, r wait.Result, clamped problem.Note) Progress {
	id, words, outcome, out := s.ID, cl.caller.Words, outcomes[r.Outcome], r.Output
	if r.Lost != nil {
		note := problem.Remark("The terminal was closed (%v); its output and any exit code are lost.", r.Lost)
		return Progress{
			Terminal: id, Status: outcome.status, CommandID: r.Command, Cursor: r.Cursor,
			DurationMS: cl.duration(r), Note: words.Notes(note),
		}
	}
	notes := []problem.Note{
		outcome.note,
		secretNote(s).If(r.Outcome == detect.WantsSecret),
		problem.Remark("%s did not appear, and nothing is running.", problem.Argument("until")).
			If(r.Outcome == detect.NothingRunning && r.Unmatched),
		problem.Remark("%s did not appear.", problem.Argument("until")).If(r.Outcome.WantsKeys() && r.Unmatched),
		problem.Remark("The middle was cut.").Then(problem.ReadOmitted, problem.Search).If(out.OmittedCursor != ""),
		foldedNote.If(out.Folded),
		missedNote.If(out.Missed),
		problem.Remark("%s", r.Gaps),
		problem.Remark("%s", s.Backend.Traits().IfNotPermitted).If(terminal.SaysNotPermitted(out.Text)),
		MaskedNote(out.Secrets),
		r.Isolation,
		clamped.If(!r.Outcome.EndsCommand() && r.Outcome != detect.PatternFound),
	}
	cwd, _ := cl.terminals.Redact(r.Dir)
	return Progress{
		Terminal: id, Status: outcome.status, CommandID: r.Command, ExitCode: r.ExitCode, By: byIfPerson(r.ByPerson),
		Cursor: r.Cursor, Cwd: cwd,
		Output: out.Text, OmittedLines: out.OmittedLines, OmittedCursor: out.OmittedCursor, View: r.View,
		Missed: out.Missed || r.Gaps != "", Redacted: out.Secrets,
		DurationMS: cl.duration(r),
		Note:       words.Notes(append(notes, r.Notes...)...), IsolationNote: words.Notes(r.Isolation),
	}
}

// duration returns the milliseconds that a result's command has run, or nil if that is not known.
func (cl *call) duration(r wait.Result) *int64 {
	switch {
	case r.Took != nil:
		return new(r.Took.Milliseconds())
	case r.IsAboutCall:
		return new(time.Since(cl.began).Milliseconds())
	}
	return nil
}
