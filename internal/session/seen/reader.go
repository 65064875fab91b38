package seen

import (
	"fmt"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/session"
	"termpilot/procs"
	"termpilot/terminal"
)

// Reader returns who would get the keys, going by what was last read.
func Reader(s *session.Session) reader.Reader {
	o, job := s.Observe(), s.Procs.Job
	state := detect.Classify(o).State
	if role := o.Process.Role; role != detect.Shell && role != detect.Program {
		return reader.Reader{}
	}
	r := reader.Reader{Kind: reader.Working, Job: job.Group, Program: job.Program(), Command: commandName(s)}
	switch {
	case state == terminal.Idle, o.InPromptHook():
		return PromptOf(s.Procs.Shell)
	case state == terminal.Unknown && s.Procs.InShell() && o.InFlight():
		r.Kind = reader.Starting
	case state == terminal.Unknown && s.Procs.InShell():
		return PromptOf(job)
	case state == terminal.Password:
		r.Kind = reader.Secret
	case s.Text().Alternate:
		r.Kind = reader.FullScreen
	case state == terminal.Waiting, o.Process.PassesKeysOn():
		r.Kind = reader.Input
	}
	if o.Process.PassesKeysOn() {
		r.Remote = o.Screen.Remote()
	} else if child := s.Procs.Table.ReadingChild(s.Procs.Status); child.PID != 0 {
		r.Child, r.Program = child.PID, child.Program()
	}
	return r
}

// PromptOf returns the reader that a shell is at its prompt.
func PromptOf(sh procs.Process) reader.Reader {
	return reader.Reader{Kind: reader.Prompt, Job: sh.PID, Program: sh.Program()}
}

// commandName returns something that is equal for all the jobs of one command line, or "".
func commandName(s *session.Session) string {
	if IsAgentsJob(s) {
		return fmt.Sprint(s.Record.Run.At.UnixNano())
	}
	return s.Hook().Prompt
}

// IsAgentsJob reports whether the foreground job is a part of the last command that a caller entered.
func IsAgentsJob(s *session.Session) bool {
	// Keys that were sent ahead of their prompt leave no trace in the journal, but their job starts soon after.
	const soon = 3 * time.Second
	run, prompt := s.Record.Run, s.Hook().Prompt
	if run == nil || run.EndDelivered {
		return false
	}
	return prompt == "" || prompt == run.Prompt || run.Nonce == "" && s.Procs.Job.StartedBefore(run.At.Add(soon))
}

// ReaderChange says what has become of the reader that the caller was last shown. It is "" if that is still there.
func ReaderChange(s *session.Session) string {
	was, now := Recall(s).Reader, Reader(s)
	// The caller was told that its command was running, and that was no mere instant.
	c := s.Journal.Log().Latest()
	ranForSomeTime := c.ByAgent && c.Took() != nil && *c.Took() >= detect.InstantLimit
	hasOutlasted := was.Kind == reader.Starting && now.Kind == reader.Prompt && ranForSomeTime
	// Once it holds text, the line of a builtin such as `read -e` looks like the shell's own.
	continuesInBuiltin := now.Kind == reader.Prompt && was.Job == now.Job && was.Kind != reader.Starting && ShowsOwnLine(s)
	if continuesInBuiltin || !was.IsReplacedBy(now) && !hasOutlasted {
		return ""
	}
	table := s.Procs.Table
	return was.Change(now, was.Child != 0 && table.Ended(procs.Process{PID: was.Child}) || len(table.Members(was.Job)) == 0)
}
