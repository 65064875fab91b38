package procs

import (
	"slices"

	"termpilot/internal/detect"
)

// RestOf tells whether the foreground job is working. A shell's children are its background jobs, and do not count at its prompt.
func (s *Snapshot) RestOf(st Status) detect.Rest {
	system, ok := s.System.(RestReader)
	if !ok || st.Job.PID == 0 {
		return detect.Rest{}
	}
	all := system.Rest(st.Job.PID)
	if !all.IsAsleep || st.Foreground.Input == detect.LineEditor {
		return all
	}
	parts := s.Members(st.Job.Group)
	if st.Job.is(splitPrograms) {
		parts = s.where(func(p Process) bool {
			return p.Group == st.Job.Group || p.Parent == st.Job.PID && p.Name == st.Job.Name
		})
	}
	for _, p := range slices.DeleteFunc(parts, func(p Process) bool { return p.PID == st.Job.PID }) {
		rest := system.Rest(p.PID)
		all.IsAsleep = all.IsAsleep && (rest.IsAsleep || !rest.IsKnown() && !s.Ended(p))
		all.Threads, all.Work = all.Threads+rest.Threads, all.Work+rest.Work
	}
	return all
}
