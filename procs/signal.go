package procs

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
)

// Signal sends sig to a job's process group. It refuses a group that holds the
// terminal's shell, termpilot, or a process that termpilot descends from. A group that has
// already ended is no error.
func (s *Snapshot) Signal(group int, sig syscall.Signal) error {
	if err := s.checkTarget(group); err != nil {
		return err
	}
	kill := s.Kill
	if members := s.Members(group); len(members) > 0 && members[0].Group != group { // it shares its shell's group
		kill = s.KillOne
	}
	if err := kill(group, sig); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("cannot signal process group %d: %w", group, err)
	}
	return nil
}

func (s *Snapshot) checkTarget(group int) error {
	if group <= 1 {
		return fmt.Errorf("%d is not a job's process group", group)
	}
	if !s.Readable() || len(s.Ancestors()) == 0 {
		return errors.New("the process table cannot be read, so it is not known whose that job is")
	}
	if slices.ContainsFunc(s.Ancestors(), func(p Process) bool { return p.Group == group || p.PID == group }) {
		return errors.New("termpilot itself runs under that job, so it is never signalled")
	}
	for _, p := range s.Members(group) {
		parent, _ := s.Process(p.Parent)
		leadsShell := p.PID == group && s.IsInteractiveShell(p)
		if p.Leader || p.is(starters) || parent.is(starters) || leadsShell {
			return fmt.Errorf("%s is the terminal's own process, which is never signalled", p.Program())
		}
	}
	return nil
}
