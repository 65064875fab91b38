// Package session observes one terminal, types into it, and waits on it.
//
// A [Manager] holds the backends. Each tool call begins a [Call], and gets from that a [Session]
// for each terminal that it uses. A Session reads the terminal, and keeps its saved record up to
// date. Typing, signalling and closing need its [Keyboard], which is a lock. Typing returns a
// [Watch], which waits for the result.
//
// This package gathers evidence and acts. What the evidence means is decided in
// package detect, and whether the caller is allowed to act in package policy.
//
// # Locks
//
// Every lock is a file lock, so it holds between processes and is released if its holder
// dies. Each wait for one has a limit. Take them in this order, and those of one kind in
// the order of their terminals' ids:
//
//  1. The typing lock, which is a [Keyboard]. Apart from a stop, nothing holds it while waiting for a command to end.
//  2. The ledger lock, held while a terminal's text is read and its lines are numbered.
//  3. The lock on a terminal's record or on its screens, or that on the audit log, held for one read or write.
package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"termpilot/internal/output"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// MaxLabel is the most bytes in a terminal's name or tag, and in a command line that is quoted in a result.
const MaxLabel = 200

// A Session is what one call knows of one terminal: its screen, its foreground process and its
// saved record, each as it was last read. It is not safe for concurrent use.
type Session struct {
	call    *Call
	id      string
	backend terminal.Backend
	traits  terminal.Traits

	text      terminal.Text // with no secret masked
	numbering output.Numbering

	status   procs.Status
	statusAt time.Time
	table    *procs.Snapshot // the process table that status came from
	// statusPrompt names the prompt that the hook had last reported before status was read. It is "" after the first read.
	statusPrompt string
	dir          string // the shell's working directory, or "" until [Call.FindDirs]

	record store.Record

	journal      journal.Reader
	jobs         []int  // the processes that the shell listed as its jobs, when it was last asked
	foundJournal string // the name of its journal, if the record does not have that
}

// Load reads the record, the screen and the foreground process.
func (s *Session) Load(ctx context.Context) (err error) {
	if s.record, err = s.call.manager.loadRecord(s.id); err != nil {
		return err
	}
	if err := s.ReadScreen(ctx); err != nil {
		return err
	}
	s.readProcess()
	return nil
}

// Reload reads the record and the foreground process, but not the screen.
func (s *Session) Reload() (err error) {
	s.record, err = s.call.manager.loadRecord(s.id)
	s.readProcess()
	return err
}

// update changes the terminal's record, on disk and in s.
func (s *Session) update(change func(*store.Record)) error {
	record, err := s.call.store().Update(s.id, change)
	if err == nil {
		s.record = record
	}
	return err
}

// MarkHidden records that a hide rule has matched the terminal.
func (s *Session) MarkHidden(rule string) error {
	return s.update(func(r *store.Record) { r.HiddenBy = append(r.HiddenBy, rule) })
}

// ID returns the terminal's id.
func (s *Session) ID() string { return s.id }

// Backend returns the terminal's backend.
func (s *Session) Backend() terminal.Backend { return s.backend }

// Info returns what the backend says about the terminal.
func (s *Session) Info() terminal.Info { return s.text.Info }

// Record returns what is saved about the terminal.
func (s *Session) Record() store.Record { return s.record }

// Sharing returns the person's choice for the terminal, as it is at this moment.
func (s *Session) Sharing() store.Sharing { return s.call.store().Sharing(s.id) }

// SetSharing saves the person's choice for the terminal.
func (s *Session) SetSharing(choice store.Sharing) error {
	return s.call.store().SetSharing(s.id, choice, s.rootJournalName())
}

// Status returns who is in the terminal's foreground.
func (s *Session) Status() procs.Status { return s.status }

// Dir returns the shell's working directory, if [Call.FindDirs] has found it.
func (s *Session) Dir() string { return s.dir }

// Length returns the number of lines that the terminal holds.
func (s *Session) Length() int { return int(s.text.End - s.text.First) }

// LastActive returns when the terminal last printed anything, or the zero time.
func (s *Session) LastActive() time.Time {
	if at := s.text.Info.LastActivity; !at.IsZero() {
		return at
	}
	return s.call.system().LastOutput(s.status.Job.TTY)
}

// Name returns the name to show for the terminal.
func (s *Session) Name() string { return cmp.Or(s.record.Name, s.record.Label, s.text.Info.Name) }

// Names returns all the names by which the terminal can be found.
func (s *Session) Names() []string { return nonEmpty(append(s.GivenNames(), s.record.Label)) }

// GivenNames is Names without the one that a scratch terminal takes from its command.
func (s *Session) GivenNames() []string {
	return nonEmpty(append([]string{s.record.Name, s.text.Info.Name}, s.text.Info.Aliases...))
}

func nonEmpty(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Job returns the foreground program's command line, or for a shell only its name.
func (s *Session) Job() string {
	job := s.status.Job
	switch {
	case job.PID == 0:
		return ""
	case s.inShell(), job.IsSubshell():
		return job.Program()
	}
	command := s.table.Command(job)
	if len(command) > MaxLabel {
		command, _ = s.call.Redact(command) // first, or the cut could leave half of a secret
	}
	return output.Shorten(command, MaxLabel)
}

// JobProcesses returns the processes of the foreground job, its leader first.
func (s *Session) JobProcesses() []procs.Process {
	return append([]procs.Process{s.status.Job}, s.table.Members(s.status.Job.Group)...)
}

// backgroundJobs returns a process for each job that is stopped or in the background. known is false if they cannot be listed.
func (s *Session) backgroundJobs() (jobs []procs.Process, known bool) {
	servesPrompt := func(p procs.Process) bool { return slices.Contains(s.record.Helpers, p.Group) }
	return slices.DeleteFunc(s.table.Background(s.status), servesPrompt), s.text.Info.Exited || s.table.Readable()
}

// Transcript returns the terminal's text, up to where it was last read.
func (s *Session) Transcript() output.Transcript {
	var hiddenFrom int64
	if run := s.record.Run; run != nil && !run.EndDelivered {
		hiddenFrom = run.HiddenFrom
	}
	return output.Transcript{
		Terminal: s.id, Recent: s.text, Fetch: s.fetch, Numbering: s.numbering, Screens: s.call.store(),
		Redact: s.call.settings.Redact, AtPrompt: s.status.Foreground.LooksIdle(), PromptHeight: s.record.PromptHeight, HiddenFrom: hiddenFrom,
	}
}

// appendRecent appends item to a list that keeps only the latest few.
func appendRecent[T any](list []T, item T) []T {
	const few = 8
	return append(list[max(len(list)-few+1, 0):], item)
}
