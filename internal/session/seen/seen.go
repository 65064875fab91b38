// Package seen remembers what each caller has been shown of a terminal: above all, who was reading its keyboard.
// Keys go only to the reader that their sender last saw, so package run compares that with the present one before it types.
package seen

import (
	"reflect"
	"slices"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/session"
	"termpilot/internal/state/store"
	"termpilot/procs"
)

// Recall returns what the caller has been shown of the terminal. A process that has no memory of it goes by the record.
func Recall(s *session.Session) store.Seen {
	if seen, known := s.Call.Memory.Recall(s.ID); known && !s.Call.IsCommandLine {
		return seen
	}
	return s.Record.Seen
}

// Change changes what the caller has been shown.
func Change(s *session.Session, change func(*store.Seen)) {
	seen := Recall(s)
	change(&seen)
	if seen.ByCommandLine = s.Call.IsCommandLine; !seen.ByCommandLine {
		s.Call.Memory.Remember(s.ID, seen)
	}
	// The record is all that the command line has, so a server leaves what that has seen of a program.
	// Nor does it save that its command is starting, since a result is about to follow.
	old := s.Record.Seen
	serverSaves := seen.Reader.Kind != reader.Starting && (!old.ByCommandLine || old.Reader.Kind == reader.Prompt)
	if (seen.ByCommandLine || serverSaves) && !reflect.DeepEqual(seen, old) {
		_ = s.Record.Update(func(r *store.Record) { r.Seen = seen }) // a read must work even if nothing can be saved
	}
}

// Mark notes that the caller is being shown the terminal, as it was last read.
func Mark(s *session.Session) { MarkReader(s, Reader(s)) }

// MarkReader notes that the caller is being shown the terminal, and will take r to be reading it.
func MarkReader(s *session.Session, r reader.Reader) {
	Change(s, func(seen *store.Seen) {
		seen.Reader, seen.End = r, 0
		if r.Kind == reader.Prompt || r.Kind == reader.Starting {
			seen.Asking = store.Asking{}
		} else if isAtPrompt := addPrompt(s, seen); isAtPrompt || r.Kind == reader.Input || r.Kind == reader.FullScreen {
			seen.Asking = asking(s)
		}
		if !s.Procs.Foreground.PassesKeysOn() || r.Kind == reader.Leaving {
			return
		}
		seen.End = s.Text().End
		job := s.Procs.Job
		if args := s.Procs.Table.Args(job.PID); seen.Connection.Shell.Process == "" && (len(args) == 0 || procs.MayStartShell(args)) {
			seen.Connection = store.Connection{Shell: store.Shell{Process: store.Identity(job)}, Remote: r.Remote, Line: seen.End}
		}
	})
}

// MarkQuestion notes that the caller is being told that the foreground job wants input.
func MarkQuestion(s *session.Session) {
	Change(s, func(seen *store.Seen) {
		addPrompt(s, seen)
		seen.Asking = asking(s)
	})
}

// addPrompt adds the line at the cursor to the prompts that have been seen, if it is one.
func addPrompt(s *session.Session, seen *store.Seen) (isPrompt bool) {
	prompt := s.Screen().WaitingPrompt()
	if prompt != 0 && !slices.Contains(seen.Prompts, prompt) {
		seen.Prompts = store.AppendRecent(seen.Prompts, prompt)
	}
	return prompt != 0
}

func asking(s *session.Session) store.Asking {
	return store.Asking{Job: s.Procs.Job.Group, FullScreen: s.Text().Alternate, End: s.Text().End}
}

// Question returns what the caller knows of the foreground job's wish for input.
func Question(s *session.Session) detect.Question {
	seen, now := Recall(s), asking(s)
	if was := seen.Asking; was == (store.Asking{}) || was.Job != now.Job || now.FullScreen && !was.FullScreen {
		return detect.Question{}
	}
	return detect.Question{IsKnown: true, End: seen.Asking.End, Prompts: seen.Prompts}
}

// MarkTyped notes that the caller has typed some input for a reader. Until a result shows more, the caller knows only that.
// asksToEnd says that the input asks the reader to end.
func MarkTyped(s *session.Session, before reader.Reader, entersLine, asksToEnd bool) (expected reader.Reader) {
	expected = before
	switch atPrompt := before.Kind == reader.Prompt || before.Remote.Look == reader.ShellPrompt; {
	case asksToEnd:
		expected.Kind = reader.Leaving
	case before.Kind == reader.Prompt && entersLine:
		expected.Kind, expected.Command = reader.Starting, commandName(s)
	case atPrompt && entersLine:
		expected.Kind, expected.Remote = reader.Working, reader.Remote{}
	case !atPrompt && before.Kind != reader.Starting:
		expected.Kind = reader.Working
		if expected.Remote.Look == reader.Question { // it has been answered
			expected.Remote.Look = reader.Output
		}
	}
	Change(s, func(seen *store.Seen) {
		if seen.Reader, seen.Asking = expected, (store.Asking{}); before.Kind != reader.Prompt && before.Kind != reader.Starting {
			seen.Asking = asking(s)
		}
	})
	return expected
}
