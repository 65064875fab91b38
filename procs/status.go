package procs

import (
	"slices"

	"termpilot/internal/detect"
)

// Status says who is in the foreground of a terminal.
type Status struct {
	// Job leads the foreground group. If the leader has gone, or is a subshell
	// that is waiting for a program, Job is the oldest other member.
	Job Process
	// Groups are those to give [Snapshot.Signal], to reach all of the job. That is Job's own
	// group or, under a shell with no job control, the id of each of the job's processes.
	Groups []int
	// Shell is the interactive shell nearest to Job, which may be Job itself.
	// Failing that, it is the process that the terminal started.
	Shell Process
	// Dialog is the program, if any, that asks for a secret on the job's behalf. It uses the tty, but is no part of the job.
	Dialog Process
	// Foreground describes Job for package detect, which decides what state that means.
	Foreground detect.Process
}

// A JobTest reports whether a child of a shell with no job control is in the foreground, which the process table cannot tell.
// With a nil JobTest, every child is.
type JobTest func(shell, child Process) bool

// Inspect returns the status of the tty at path. If pid is a process on that
// tty, the answer for most idle shells needs no list of all processes.
func (s *Snapshot) Inspect(path string, pid int, isJob JobTest) Status {
	device := s.Device(path)
	if p, ok := s.Process(pid); ok && (path == "" || p.TTY == device) {
		return s.inspect(p, isJob, 0)
	}
	onTTY := s.where(func(p Process) bool { return device != 0 && p.TTY == device })
	if len(onTTY) == 0 {
		return Status{}
	}
	return s.inspect(onTTY[0], isJob, 0)
}

// inspect returns the status of the tty that member is on.
func (s *Snapshot) inspect(member Process, isJob JobTest, depth int) Status {
	job, ok := s.foreground(member)
	if !ok {
		return s.withoutForeground(member)
	}
	inSubshell := job.IsSubshell()
	if inSubshell {
		job = s.oldestMember(job.Group, func(p Process) bool { return !p.Forked }, job)
	}
	job, groups := s.jobWithin(job, isJob)
	args := s.Args(job.PID)
	if isWrapper(job, args) {
		inner := s.where(func(p Process) bool { return p.Parent == job.PID && p.TTY != 0 && p.TTY != job.TTY })
		if len(inner) == 0 || depth == maxDepth {
			return Status{Job: job, Groups: groups, Shell: job, Foreground: detect.Process{Role: detect.Wrapper, PID: job.PID}}
		}
		return s.inspect(inner[0], isJob, depth+1)
	}

	st := Status{Job: job, Groups: groups, Shell: job, Foreground: s.describe(job, args)}
	st.Foreground.Subshell = inSubshell
	if st.Foreground.Role != detect.Shell {
		st.Shell, st.Dialog = s.shellOf(job), s.dialogFor(job, st.Foreground)
		st.Foreground.HasSecretDialog = st.Dialog.PID != 0
	}
	return st
}

// dialogFor returns the pinentry that has taken over the tty while job waits for gpg-agent, or the zero Process.
// macOS does not tell which files a process has open, but gpg-agent shows one dialog at a time, and that turns echo off.
func (s *Snapshot) dialogFor(job Process, seen detect.Process) Process {
	isClient := func(p Process) bool { return p.is(gpgClients) }
	if seen.Echo || seen.JobActivity > detect.Unobserved || !slices.ContainsFunc(s.Members(job.Group), isClient) {
		return Process{}
	}
	if dialogs := s.where(func(p Process) bool { return p.is(secretDialogs) && s.Mine(p.PID) }); len(dialogs) > 0 {
		return dialogs[0]
	}
	return Process{}
}

// ReadingChild returns the process that a job has handed the keyboard to, or the zero Process:
// a pager among its members, or what a script or the like is waiting for.
func (s *Snapshot) ReadingChild(st Status) (child Process) {
	if st.Foreground.Role != detect.Program || st.Foreground.Activity >= detect.Blocked {
		return child
	}
	members := s.Members(st.Job.Group)
	if i := slices.IndexFunc(members, Process.IsPager); i >= 0 {
		return members[i]
	}
	parent := st.Job
	for range maxDepth {
		activity := s.Activity(parent)
		children := slices.DeleteFunc(slices.Clone(members), func(p Process) bool { return p.Parent != parent.PID })
		if len(children) == 0 || activity > detect.Unobserved || activity == detect.Unobserved && !parent.isShell() {
			break
		}
		parent = children[len(children)-1]
		child = parent
	}
	return child
}

// HasNoShell reports whether the job is what the terminal itself started, so that the terminal ends with it.
func (s *Snapshot) HasNoShell(st Status) bool {
	return st.Foreground.Role == detect.Program && st.Job.Group == st.Shell.Group && !s.IsInteractiveShell(st.Shell)
}

// jobWithin returns the program that a shell with no job control is waiting for, or else the process that it was given. The
// job has no process group of its own, so the id of each of its processes stands for one; see [Snapshot.Members].
func (s *Snapshot) jobWithin(job Process, isJob JobTest) (_ Process, groups []int) {
	groups = []int{job.Group}
	for range maxDepth {
		children := slices.DeleteFunc(s.sharingChildren(job), func(child Process) bool { return isJob != nil && !isJob(job, child) })
		if len(children) == 0 {
			break
		}
		job, groups = children[0], nil
		job.Group = job.PID
		for _, p := range s.withDescendants(children) {
			groups = append(groups, p.PID)
		}
	}
	return job, groups
}

// sharingChildren returns the children of p, oldest first, if that is a shell with no job control.
func (s *Snapshot) sharingChildren(p Process) []Process {
	if !p.Dialect().Traits().NoJobControl || !s.IsInteractiveShell(p) {
		return nil
	}
	return s.where(func(child Process) bool { return child.Parent == p.PID && child.Group == p.Foreground })
}

// describe puts what is known of a foreground process into terms that are not Unix's.
// It lists the rest of the process's group only where that could tell more.
func (s *Snapshot) describe(job Process, args []string) detect.Process {
	p := detect.Process{
		Role: detect.Program, PID: job.PID, Forked: job.Forked, Relay: job.is(relays), Plain: lacksLineEditor(job, args),
		TakesKeysForChild: job.Program() == "sudo", TakesKeysWhileWorking: job.Dialect().Traits().RawWhileWorking,
	}
	p.IgnoresTiming, p.Synchronous = howKeysAreTaken(job, args)
	switch {
	case job.is(starters):
		p.Role = detect.Starter
	case isInteractiveShell(job, args):
		p.Role = detect.Shell
	case len(args) == 0 && job.isShell() && !job.Forked && job.PID == job.Group && s.IsAnotherUsers(job):
		// A script under sudo or su stays in their process group, but an interactive shell makes one of its own.
		p.Role, p.MayRunScript = detect.Shell, true
	}

	modes, known := s.Modes(job.TTY)
	p.Echo, p.Unread = modes.Echo, modes.Unread
	switch {
	case !known:
	case modes.Unobserved:
		p.Input = detect.InputUnobserved
	case p.Role == detect.Shell && editsLine(job, modes) && !s.runsPicker(job, modes):
		p.Input, p.Activity, p.JobActivity = detect.LineEditor, detect.Unobserved, detect.Unobserved
		return p
	case modes.Canonical:
		p.Input = detect.Lines
	default:
		p.Input = detect.Keys
	}

	p.Activity = s.Activity(job)
	p.JobActivity = p.Activity
	if p.Activity < detect.Blocked || !known {
		others := slices.DeleteFunc(s.Members(job.Group), func(member Process) bool { return member.PID == job.PID })
		p.Alone = len(others) == 0
		for _, other := range others {
			p.JobActivity = max(p.JobActivity, s.Activity(other))
		}
	}
	return p
}

// IsAnotherUsers reports whether p runs as another user. A process that has just ended is not ours either, and does not count.
func (s *Snapshot) IsAnotherUsers(p Process) bool {
	if s.Mine(p.PID) {
		return false
	}
	_, isAlive := s.Process(p.PID)
	return isAlive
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
	if member.TTY == 0 || member.Foreground <= 0 {
		return Status{}
	}
	st := Status{Shell: member, Foreground: detect.Process{Role: detect.Vacant}}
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
		shell = p
		if s.IsInteractiveShell(p) {
			break
		}
	}
	return shell
}

// IsNested reports whether an interactive shell was started from another one on the same tty.
func (s *Snapshot) IsNested(shell Process) bool {
	outer := s.shellOf(shell)
	return outer != shell && s.IsInteractiveShell(outer)
}

// IsInteractiveShell reports whether p is a shell that takes its commands from the keyboard.
func (s *Snapshot) IsInteractiveShell(p Process) bool { return isInteractiveShell(p, s.Args(p.PID)) }

// editsLine tells a shell's line editor from its read builtin taking single
// keys: that leaves echo on or, in bash, leaves CR mapped. PowerShell keeps the
// tty raw during its commands too, but only its editor takes Ctrl-C as a key.
func editsLine(shell Process, m Modes) bool {
	raw := !m.Canonical && !m.Echo
	switch traits := shell.Dialect().Traits(); {
	case traits.EditorUnmapsCR:
		return raw && !m.MapsCR
	case traits.RawWhileWorking:
		return raw && !m.Signals
	}
	return raw
}

// runsPicker reports whether a line editor has handed the tty to a program such as fzf. That
// stays in the shell's process group, but unlike the editor it takes Ctrl-C as a key.
func (s *Snapshot) runsPicker(shell Process, m Modes) bool {
	isProgram := func(p Process) bool { return p.PID != shell.PID && !p.Forked }
	return !m.Signals && !shell.Dialect().Traits().NoJobControl && slices.ContainsFunc(s.Members(shell.Group), isProgram)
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
	onTTY := s.onTTYOf(st.Job)
	for _, p := range onTTY {
		if isPromptDaemon(p) || s.isPromptWorker(p) {
			seen[p.Group] = true
		}
	}
	// The Groups of a nested shell have all its children, since they are part of the outer shell's job.
	isInForeground := func(child Process) bool { return st.Job.PID != st.Shell.PID && slices.Contains(st.Groups, child.PID) }
	jobs := slices.DeleteFunc(s.sharingChildren(st.Shell), isInForeground)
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
