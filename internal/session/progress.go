package session

import (
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
)

// editorsEndLimit is how long after a command's end an editor may still be delivering its output.
const editorsEndLimit = time.Second

// Progress is what a shell has reported about a command. The zero value is that of one which is running.
type Progress struct {
	Unclaimed  bool // it is only a request so far
	Ended      bool
	Ending     detect.Ending
	ExitCode   *int
	Took       *time.Duration // nil if the report does not say
	Dir        string         // where the shell then was, if the report says
	EndMarker  string         // the name in the marker that follows its output
	Superseded bool           // another command has run since
	Stopped    bool           // by a stop, which first waits for it to start
	OutputLost bool           // the terminal has not captured its output
	Prevented  journal.Prevented
}

// NeverRan is the progress of a command whose request the shell did not take.
var NeverRan = Progress{Ended: true, Ending: detect.NeverRan, Superseded: true}

// TrackingOf returns the way in which the end of a command gets known. run may be nil.
func TrackingOf(run *store.Run) detect.Tracking {
	switch {
	case run != nil && run.InJournal:
		return detect.Hook
	case run != nil && run.Shell.HasNoHook:
		return detect.Markers
	}
	return detect.Untracked
}

// ProgressOf returns what the shell has reported about one of the record's commands. run may be nil.
func ProgressOf(s *Session, run *store.Run) Progress {
	switch TrackingOf(run) {
	case detect.Untracked: // no report will come
		return Progress{}
	case detect.Hook:
		return progressInJournal(s.Journal, run)
	}
	if kept := s.Record.FindID(run.Nonce); kept != nil && kept != s.Record.Run { // its marker may be far up, or gone
		p := Progress{Ended: true, ExitCode: kept.ExitCode, EndMarker: run.Nonce, Superseded: true}
		if p.ExitCode == nil {
			p.Ending = detect.Unreported
		}
		return p
	}
	if s.Executor() != nil {
		return progressInEditor(s, run)
	}
	return progressOnScreen(s.Screen(), run)
}

// progressInJournal goes by the hook's report, which no output can forge.
func progressInJournal(j *Journal, run *store.Run) Progress {
	log := j.Log()
	c, isLatest, found := log.Command(run.Nonce)
	if !found {
		return progressOfRequest(j, run)
	}
	p := Progress{
		Ended: c.Phase != journal.Running, ExitCode: c.ExitCode, Dir: c.FinalDir, Superseded: !isLatest,
		EndMarker: c.ID, Took: c.Took(), Prevented: c.Prevented, Stopped: c.Stopped,
	}
	if run.Shell.BashVersion == 3 { // its clock is too coarse to tell anything by
		p.Took = nil
	}
	if outer, _, _ := log.Command(c.Outer); c.Outer != "" && outer.ExitCode != nil && run.Shell.Dialect.OnlyStartsShell(outer.Text) {
		// The command ended a nested shell, whose exit code is that of the command that started it.
		p.ExitCode, p.Dir, p.EndMarker, p.Superseded = outer.ExitCode, outer.FinalDir, outer.ID, !isLatest && log.Latest().ID != outer.ID
	}
	switch {
	case !p.Ended || p.ExitCode != nil:
	case c.Phase == journal.NeverRan:
		p.Ending = detect.NeverRan
	case c.Phase == journal.Replaced:
		p.Ending = detect.Replaced
	default:
		p.Ending = detect.Unreported
	}
	return p
}

// progressOfRequest is for a command that the hook was asked to run, and that is not in the journal.
func progressOfRequest(j *Journal, run *store.Run) Progress {
	switch j.Dir().Answer(run.Nonce) {
	case journal.Unanswered, journal.Reinstalled:
		return Progress{Unclaimed: true}
	case journal.Claimed:
		return Progress{}
	case journal.Absent:
		if _, _, found := j.Log().Command(run.Nonce); found { // it has been recorded since the first look
			return progressInJournal(j, run)
		}
		return Progress{Ended: true, Ending: detect.Unreported, Superseded: true} // Ctrl-C kept it out, or it has been cut from the journal
	}
	return NeverRan
}

// progressOnScreen goes by the end marker, for a shell that has no hook.
func progressOnScreen(screen detect.Screen, run *store.Run) Progress {
	end, exitCode, found := output.FindEnd(screen.Text, run.Nonce)
	if run.Stopped && exitCode != nil && *exitCode == 0 {
		exitCode = new(detect.InterruptedCode)
	}
	p := Progress{Ended: found, ExitCode: exitCode, EndMarker: run.Nonce}
	// Only the screen shows that the person has gone on to something else.
	if run.Shell.IsRemote() && screen.Text.Lines != nil {
		p.Superseded = found && screen.ShowsCommandFrom(end, run.PromptEnd) || !found && run.EndDelivered
	}
	return p
}

// progressInEditor goes by the editor's end marker. If that has no exit code, or the editor has lost the command, as it does
// in a reload, it falls back on the hook. With no hook, only the shell's return to its prompt then shows the end.
func progressInEditor(s *Session, run *store.Run) Progress {
	p := progressOnScreen(s.Screen(), run)
	p.OutputLost = !p.Ended && s.Info().CapturedSince.After(run.At)
	isBackAtPrompt := p.OutputLost && store.Identity(s.Procs.Job) == run.Shell.Process && s.Procs.Foreground.LooksIdle()
	c := s.Journal.Log().Latest()
	isThisOne := c.Sent && c.ID != run.Follows && s.Record.Sent == nil
	expectsNoMarker := p.Ended || isBackAtPrompt || time.Since(s.Journal.Written()) > editorsEndLimit
	switch {
	case p.ExitCode == nil && isThisOne && c.ExitCode != nil && expectsNoMarker:
		p.Ended, p.ExitCode = true, c.ExitCode
	case isBackAtPrompt: // whatever the editor has captured since is another command's
		p.Ended, p.Ending, p.Superseded = true, detect.Unreported, true
	}
	return p
}
