// Package session loads one terminal, and locks its keyboard.
//
// A [Manager] holds the backends. Each tool call begins a [Call], and gets from that a [Session] for each terminal
// that it uses. The packages beneath this one each do one job with a Session:
//
//   - run enters a command, or types input
//   - wait waits for the result
//   - stop ends the foreground job
//   - lifecycle opens and closes terminals
//   - commands tells which commands have run, and what they printed
//   - seen remembers what a caller has been shown
//   - settle has the short waits that the others need, such as that for a prompt to be drawn
//
// They all gather evidence and act. What the evidence means is decided in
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
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/shell/journal"
	"termpilot/procs"
	"termpilot/terminal"
)

// MaxLabel is the most bytes in a terminal's name or tag, and in a command line that is quoted in a result.
const MaxLabel = 200

// A Session is what one call knows of one terminal. Each part is as it was last read. It is not safe for concurrent use.
type Session struct {
	Call    *Call
	ID      string
	Backend terminal.Backend

	Source  output.Terminal // its text
	Procs   Processes       // who is in its foreground
	Journal *Journal        // what its shells' hooks report
	Record  *Record         // what termpilot has saved about it
	Dir     string          // its shell's working directory, or "" until [Session.FindDir]
}

// NewSession returns the session for a terminal, of which nothing has been read but info.
func (c *Call) NewSession(b terminal.Backend, info terminal.Info) *Session {
	s := &Session{Call: c, ID: info.ID, Backend: terminal.For(b, info.ID), Record: &Record{id: info.ID, manager: c.Manager}}
	s.Journal, s.Source = &Journal{journals: c.Journals, record: s.Record}, newSource(s, info)
	return s
}

// Copy returns a session that can read the record, the journal and the processes without changing s. It shares the text.
func (s *Session) Copy() *Session {
	other := *s
	other.Record = new(*s.Record)
	other.Journal = &Journal{journals: s.Journal.journals, record: other.Record, found: s.Journal.found}
	return &other
}

// Load reads the record, the screen and the foreground process.
func (s *Session) Load(ctx context.Context) error {
	if err := s.Record.load(); err != nil {
		return err
	}
	if err := s.ReadScreen(ctx); err != nil {
		return err
	}
	s.ReadProcess()
	return nil
}

// Reload reads the record and the foreground process, but not the screen.
func (s *Session) Reload() error {
	err := s.Record.load()
	s.ReadProcess()
	return err
}

// ReadProcess asks the process table who is in the foreground.
func (s *Session) ReadProcess() {
	prompt := s.Hook().Prompt
	s.Procs = readProcesses(s, procs.Take(s.Call.System))
	s.Procs.Prompt = prompt
}

// Text returns the end of the terminal's text, with no secret masked.
func (s *Session) Text() terminal.Text { return s.Source.Text() }

// Info returns what the backend says about the terminal.
func (s *Session) Info() terminal.Info { return s.Text().Info }

// Screen returns the end of the text, for judging what its last line is.
func (s *Session) Screen() detect.Screen {
	return detect.Screen{Text: s.Text(), EmptyPrompts: s.Record.Prompts}
}

// Hook returns what the journal says of the shell nearest to the foreground, or the zero Shell if that has no hook.
func (s *Session) Hook() journal.Shell { return s.Journal.shellOf(s.Procs.Shell) }

// LastActive returns when the terminal last printed anything, or the zero time.
func (s *Session) LastActive() time.Time {
	if at := s.Info().LastActivity; !at.IsZero() {
		return at
	}
	return s.Call.System.LastOutput(s.Procs.Job.TTY)
}

// FindDir looks up its shell's working directory, unless that is known, and returns it. It is "" if it cannot be read.
func (s *Session) FindDir() string {
	if pid := s.Procs.Shell.PID; s.Dir == "" && pid != 0 {
		s.Dir = strings.ToValidUTF8(s.Call.System.Dir(pid), "\uFFFD")
	}
	return s.Dir
}

// Name returns the name to show for the terminal.
func (s *Session) Name() string { return cmp.Or(s.Record.Name, s.Record.Label, s.Info().Name) }

// Names returns all the names by which the terminal can be found.
func (s *Session) Names() []string { return nonEmpty(append(s.GivenNames(), s.Record.Label)) }

// GivenNames returns the names that a caller, the person or a program has given the terminal.
func (s *Session) GivenNames() []string {
	return nonEmpty(append([]string{s.Record.Name, s.Info().Name}, s.Info().Aliases...))
}

func nonEmpty(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Job returns the foreground program's command line, or for a shell only its name.
func (s *Session) Job() string {
	job := s.Procs.Job
	switch {
	case job.PID == 0:
		return ""
	case s.Procs.InShell(), job.IsSubshell():
		return job.Program()
	}
	command := s.Procs.Table.Command(job)
	if len(command) > MaxLabel {
		command, _ = s.Call.Redact(command) // first, or the cut could leave half of a secret
	}
	return output.Shorten(command, MaxLabel)
}

// CommandOf returns the start of a process's command line, and the number of secrets that are masked in it.
func (s *Session) CommandOf(p procs.Process) (command string, secrets int) {
	command, secrets = s.Call.Redact(s.Procs.Table.Command(p))
	return output.Head(command, MaxLabel), secrets
}

// BackgroundJobs returns a process for each job that is stopped or in the background. known is false if they cannot be listed.
func (s *Session) BackgroundJobs() (jobs []procs.Process, known bool) {
	servesPrompt := func(p procs.Process) bool { return slices.Contains(s.Record.Helpers, p.Group) }
	return slices.DeleteFunc(s.Procs.Table.Background(s.Procs.Status), servesPrompt), s.Info().Exited || s.Procs.Table.Readable()
}
