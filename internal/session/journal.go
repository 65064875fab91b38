package session

import (
	"cmp"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/shell/journal"
	"termpilot/procs"
)

// A Journal reads the file in which the hooks of one terminal's shells report their prompts and commands.
type Journal struct {
	journals Journals
	record   *Record
	found    string // its name, if the record does not have that
	reader   journal.Reader
}

// locate names the journal for the first process on a shell's tty, unless it has a name.
func (j *Journal) locate(table *procs.Snapshot, shell procs.Process) {
	if j.Name() == "" && shell.PID != 0 {
		j.found = NameFor(table.Root(shell.PID))
	}
}

// Name returns "" for a terminal that has never had a journal, and has no process here to name one for.
func (j *Journal) Name() string { return cmp.Or(j.record.Journal, j.found) }

// Dir returns the journal's directory, where requests to the shell also go.
func (j *Journal) Dir() journal.Dir { return j.journals.Dir(j.Name()) }

// Log returns what the journal says now.
func (j *Journal) Log() journal.Log {
	if j.Name() == "" {
		return journal.Log{}
	}
	return j.reader.Read(j.Dir())
}

// Written returns when the journal had last been written to, as it was last read.
func (j *Journal) Written() time.Time { return j.reader.Written() }

// HasLostLatest reports whether the hook may have failed to record the latest command, as on a full disk.
func (j *Journal) HasLostLatest() bool { return j.Log().Latest().Lost || j.reader.MayBeBehind(j.Dir()) }

// HasHook reports whether a process is a shell that has the hook. The process table shows that, unless the hook sets no signal handler.
func (j *Journal) HasHook(p procs.Process) bool {
	return p.Hooked || p.Dialect().Traits().SetsNoHandler && j.Log().Shell(p.PID).IsHookOf(p.Program())
}

// shellOf returns what the journal says of a process, or the zero Shell if that has no hook.
func (j *Journal) shellOf(p procs.Process) journal.Shell {
	if !j.HasHook(p) {
		return journal.Shell{}
	}
	if sh := j.Log().Shell(p.PID); sh.Prompt != "" {
		return sh
	}
	return journal.Shell{}
}

// isPartOfCommand reports whether the child of a shell with no job control belongs to the command that is running, and is no
// background job of an earlier one. Only the hook can tell, so without that every child counts, and the terminal is busy.
func (j *Journal) isPartOfCommand(shell, child procs.Process) bool {
	log := j.Log()
	if !log.Shell(shell.PID).IsHookOf(shell.Program()) {
		return true
	}
	c, isRunning := log.Running(shell.PID)
	return isRunning && !child.StartedBefore(c.Started)
}

func reportOf(sh journal.Shell) detect.Report {
	return detect.Report{Stage: sh.Stage, SeesStarts: sh.Can.SeesStarts(), IsPlain: sh.Can.IsPlain}
}
