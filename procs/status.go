package procs

import (
	"slices"

	"termpilot/terminal"
)

// Status is what the process table and the tty's modes say about a terminal.
type Status struct {
	State terminal.State
	// Unsure is set when State is the likeliest reading of thin evidence: a
	// Running program may be reading a line, and a Waiting or Password one may not be.
	Unsure bool
	// Changing is set when the foreground group has no process. Usually a job has
	// just ended and its shell has yet to notice. It can also last: `bash -ic true`
	// takes the foreground from the script that calls it, and does not give it back.
	Changing bool
	// Job leads the foreground group. If the leader has gone, or is a subshell
	// that is waiting for a program, Job is the oldest other member.
	Job Process
	// Shell is the interactive shell nearest to Job, which may be Job itself.
	// Failing that, it is the process that the terminal started.
	Shell Process
	// InShell is set when Job is an interactive shell.
	InShell bool
	// InSubshell is set when a subshell leads the foreground group. It may be a
	// command's, or a prompt hook's.
	InSubshell bool
	// Relay is set when Job passes keys on to somewhere that we cannot see.
	Relay bool
	Modes Modes
}

// MayBeInHook reports whether the shell may be busy only with drawing its next prompt.
func (st Status) MayBeInHook() bool {
	return st.State == terminal.Running && (st.InShell || st.InSubshell)
}

// Inspect returns the status of the tty at path. If pid is a process on that
// tty, the answer for an idle shell needs no list of all processes.
func (s *Snapshot) Inspect(path string, pid int) Status {
	device := s.Device(path)
	if p, ok := s.Process(pid); ok && (path == "" || p.TTY == device) {
		return s.inspect(p, 0)
	}
	onTTY := s.where(func(p Process) bool { return device != 0 && p.TTY == device })
	if len(onTTY) == 0 {
		return Status{State: terminal.Unknown}
	}
	return s.inspect(onTTY[0], 0)
}

// inspect returns the status of the tty that member is on.
func (s *Snapshot) inspect(member Process, depth int) Status {
	job, ok := s.foreground(member)
	if !ok {
		return s.withoutForeground(member)
	}
	inSubshell := job.IsSubshell()
	if inSubshell {
		job = s.oldestMember(job.Group, func(p Process) bool { return !p.Forked }, job)
	}
	args := s.Args(job.PID)
	if isWrapper(job, args) {
		inner := s.where(func(p Process) bool { return p.Parent == job.PID && p.TTY != 0 && p.TTY != job.TTY })
		if len(inner) == 0 || depth == maxDepth {
			return Status{State: terminal.Unknown, Job: job, Shell: job}
		}
		return s.inspect(inner[0], depth+1)
	}

	st := Status{Job: job, Shell: job, InShell: isInteractiveShell(job, args), InSubshell: inSubshell, Relay: job.is(relays)}
	if !st.InShell {
		st.Shell = s.shellOf(job)
	}
	st.Modes, ok = s.Modes(job.TTY)
	switch {
	case job.is(starters):
		st.State = terminal.Running
	case !ok && st.InShell && len(s.Members(job.Group)) <= 1:
		st.State = terminal.Unknown
	case !ok:
		st.State, st.Unsure = terminal.Running, true
	case st.InShell && editsLine(job, st.Modes):
		st.State = terminal.Idle
	case st.InShell && st.Modes.Canonical && st.Modes.Echo && lacksLineEditor(job, args):
		st.State, st.Unsure = s.plainShellState(job)
	default:
		st.State, st.Unsure = jobState(job, st.Modes, s.activity(job))
	}
	return st
}

func (s *Snapshot) foreground(member Process) (Process, bool) {
	if member.TTY == 0 || member.Foreground <= 0 {
		return Process{}, false
	}
	leader, ok := member, member.PID == member.Foreground
	if !ok {
		leader, ok = s.Process(member.Foreground)
	}
	if ok && !leader.is(starters) {
		return leader, true
	}
	// A shell without job control stays in login's group.
	job := s.oldestMember(member.Foreground, func(p Process) bool { return !p.is(starters) }, leader)
	return job, ok || job != leader
}

// oldestMember returns the oldest process of a group that satisfies match, or else fallback.
func (s *Snapshot) oldestMember(group int, match func(Process) bool, fallback Process) Process {
	members := s.Members(group)
	if i := slices.IndexFunc(members, match); i >= 0 {
		return members[i]
	}
	return fallback
}

// withoutForeground returns the status of member's tty when no process has its foreground.
func (s *Snapshot) withoutForeground(member Process) Status {
	st := Status{State: terminal.Unknown, Changing: member.TTY != 0 && member.Foreground > 0}
	if !st.Changing {
		return st
	}
	st.Shell = member
	if member.is(starters) {
		if children := s.where(func(p Process) bool { return p.Parent == member.PID }); len(children) > 0 {
			st.Shell = children[0]
		}
	}
	return st
}

func (s *Snapshot) shellOf(job Process) Process {
	shell := job
	for _, p := range s.Lineage(job.Parent) {
		if p.TTY != job.TTY || p.is(starters) {
			break
		}
		if shell = p; isInteractiveShell(p, s.Args(p.PID)) {
			break
		}
	}
	return shell
}

// IsNested reports whether an interactive shell was started from another one on the same tty.
func (s *Snapshot) IsNested(shell Process) bool {
	outer := s.shellOf(shell)
	return outer != shell && isInteractiveShell(outer, s.Args(outer.PID))
}

// editsLine tells a shell's line editor from its read builtin taking single
// keys: that leaves echo on or, in bash, leaves CR mapped. PowerShell keeps the
// tty raw during its commands too, but only its editor takes Ctrl-C as a key.
func editsLine(shell Process, m Modes) bool {
	raw := !m.Canonical && !m.Echo
	switch shell.Program() {
	case "bash":
		return raw && !m.MapsCR
	case "pwsh":
		return raw && !m.Signals
	}
	return raw
}

// activity returns the activity in job's group that is closest to reading keys.
func (s *Snapshot) activity(job Process) Activity {
	most := s.Activity(job)
	if most < Blocked {
		for _, p := range s.Members(job.Group) {
			if p.PID != job.PID {
				most = max(most, s.Activity(p))
			}
		}
	}
	return most
}

// plainShellState judges a shell whose prompt leaves no trace in the tty's modes.
func (s *Snapshot) plainShellState(shell Process) (state terminal.State, unsure bool) {
	switch s.Activity(shell) {
	case Reading:
		return terminal.Idle, false
	case Blocked, Polling:
		return terminal.Idle, true // or in its read builtin
	case Unseen:
		if len(s.Members(shell.Group)) <= 1 {
			return terminal.Unknown, false
		}
	}
	return jobState(shell, Modes{Canonical: true, Echo: true}, s.activity(shell))
}

func jobState(job Process, m Modes, a Activity) (state terminal.State, unsure bool) {
	switch {
	case a == Working:
		return terminal.Running, false
	case !m.Canonical && job.Program() == "sudo":
		// sudo makes the tty raw for any command that it runs on a pty of its own.
		return terminal.Running, true
	case job.Program() == "pwsh" && a < Blocked: // it leaves the tty raw whether or not it wants keys
		return terminal.Running, true
	case !m.Canonical:
		return terminal.Waiting, a < Blocked
	case !m.Echo:
		return terminal.Password, a < Blocked
	case a >= Blocked:
		return terminal.Waiting, false
	}
	return terminal.Running, true
}

// Background returns one process for each job on the tty that is stopped or in
// the background, leaving out the shells above the foreground and their helpers.
func (s *Snapshot) Background(st Status) []Process {
	if st.Job.TTY == 0 {
		return nil
	}
	seen := map[int]bool{}
	for _, p := range s.Lineage(st.Job.PID) {
		seen[p.Group] = true
	}
	onTTY := s.where(func(p Process) bool { return p.TTY == st.Job.TTY })
	for _, p := range onTTY {
		if isPromptDaemon(p) || s.isPromptWorker(p) {
			seen[p.Group] = true
		}
	}
	var jobs []Process
	for _, p := range onTTY {
		if !seen[p.Group] && !p.is(starters) {
			seen[p.Group] = true
			jobs = append(jobs, p)
		}
	}
	return jobs
}

// isPromptWorker reports whether p's group is only subshells that have been cut
// loose from the shell, and so are in no job table. powerlevel10k keeps two.
func (s *Snapshot) isPromptWorker(p Process) bool {
	return p.IsSubshell() && !slices.ContainsFunc(s.Members(p.Group), func(member Process) bool {
		parent, _ := s.Process(member.Parent)
		return !member.IsSubshell() || parent.TTY == member.TTY && parent.Group != member.Group
	})
}
