package commands

import (
	"context"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// An Output is what one command on record printed.
type Output struct {
	Command
	output.Output
	// IsUnplaced is set if some output is missing that the terminal may still have, or may yet show.
	IsUnplaced bool
	Notes      []problem.Note
}

// EchoNote is for output whose site is [output.Site.ByEcho].
var EchoNote = problem.Remark("No mark locates this output, so it is the text from the command's echo to the next prompt.")

// Read returns the output of the command on record that ref names. That counts as telling the caller of its end.
func Read(ctx context.Context, s *session.Session, ref string, shape output.Shape) (out Output, err error) {
	ref = CleanID(ref)
	if out.Command, err = Find(s, ref); err != nil {
		return out, err
	}
	if ref == Last {
		if s.Journal.HasLostLatest() { // or its code would pass for that of the one that was really last
			out.ExitCode = nil
		}
		out.Notes = append(out.Notes, problem.Remark("Something that is not on record has run since.").If(!isReallyLast(s, out.ID)))
	}
	if run := s.Record.FindID(out.ID); run != nil && out.ExitCode != nil && run.AwaitedBy == s.Call.Caller() {
		// If this cannot be saved, a later wait tells of the command again.
		_ = s.Record.UpdateRun(run, func(r *store.Record, run *store.Run) { r.MarkDelivered(run, s.Call.Caller()) })
	}

	t, site, err := locateIn(ctx, s, sourceOf(s, out.ID), out.ID)
	if err != nil {
		return out, err
	}
	out.Output, err = t.EndingAt(site).Output(ctx, site.From, site.To, shape)
	out.Missed = out.Missed || !site.Found || site.ByEcho && s.Executor() != nil // an editor loses what a quick command prints
	out.IsUnplaced = !site.Found && (t.Recent.Behind || !t.HasLostText())
	out.Notes = append(out.Notes, EchoNote.If(site.ByEcho), problem.Remark("%s", s.Info().Gaps).If(out.Missed))
	return out, err
}

// isReallyLast reports whether nothing has run since the newest command on record, which has an id.
func isReallyLast(s *session.Session, id string) bool {
	return !s.Journal.HasLostLatest() && s.Journal.Log().Latest().ID == id && (Gap(s) == "" || s.State() == terminal.Idle)
}

// sourceOf returns the best source that has all of a command's output so far.
func sourceOf(s *session.Session, id string) output.Source {
	if source := s.Source.SourceOf(id); source.Has(output.Command{ID: id, EndMarker: id, IsOver: IsOver(s, id)}) {
		return source
	}
	return s.Source
}

// Locate reads the terminal anew, and finds there the output of a command in the journal.
func Locate(ctx context.Context, s *session.Session, id string) (output.Site, error) {
	_, site, err := locateIn(ctx, s, s.Source, id)
	return site, err
}

func locateIn(ctx context.Context, s *session.Session, source output.Source, id string) (t output.Transcript, site output.Site, err error) {
	// The text and the journal must be of the same moment, or a command that is repeated could be given the wrong run's output.
	const mostReads = 3
	for reads, latest := 0, ""; reads == 0 || reads < mostReads && latest != s.Journal.Log().Latest().ID; reads++ {
		latest = s.Journal.Log().Latest().ID
		if err := s.ReadScreen(ctx); err != nil {
			return t, site, err
		}
	}
	s.ReadProcess()
	t = source.Transcript()
	site, err = source.Find(ctx, t, id, history(s, id))
	return t, site, err
}

// History returns the terminal's commands, for finding the output of the one with an id in the text as it was last read.
// It reads the process table, since the text may show a command that the journal does not have yet. s stays as it is.
func History(s *session.Session, id string) output.History {
	now := s.Copy()
	now.ReadProcess()
	return history(now, id)
}

func history(s *session.Session, id string) (h output.History) {
	log, job := s.Journal.Log(), s.Procs.Foreground
	for _, c := range log.AsEntered(id) {
		// bash 3.2 and plain sh cannot tell an empty line from one that they know nothing of.
		can := log.Shell(c.PID).Can
		mayBeBlank := c.ByAgent || c.Lost || !c.Unsure && (!can.Records || can.BashVersion > 0 && !can.Key)
		h.Entries = append(h.Entries, output.Entry{ID: c.ID, Text: c.Text, Dir: c.Dir, FinalDir: c.FinalDir, MayBeBlank: mayBeBlank})
	}
	if !job.LooksIdle() && log.Latest().Phase != journal.Running { // bash is running a command that it has yet to report, or a prompt hook
		running := Running(s)
		h.Entries = append(h.Entries, output.Entry{ID: running, MayBeBlank: job.Role != detect.Program || job.Subshell || running == ""})
	}
	h.AtPrompt = job.LooksIdle() && !s.Abilities().HidesPrompt
	return h
}
