package control

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/transcript"
	"termpilot/procs"
	"termpilot/terminal"
)

// Ctrl-C does not end a program such as psql or ssh. It brings it back to a prompt of its own.

// promptLike matches the ends of usual prompts, such as "$", "db=#", ">>>" and
// "(gdb)", and not those of progress lines, such as "40%", "[###" and "===>".
var promptLike = regexp.MustCompile(`([$❯]|(^|[^\d\s]|\D )%|(^|[^#])#|(^|[^=]|\w=)>|^\(\w+\))$`)

// restsAtOwnPrompt reports whether the job, such as psql or ssh, waits for keys and has shown the same prompt at two looks.
func (s *stopper) restsAtOwnPrompt(ctx context.Context) bool {
	interval := settleTime
	if s.traits.Costly {
		interval = reactionTime
	}
	if st := s.status; st.InShell || st.State != terminal.Waiting && (!st.Relay || st.Modes.Canonical) || time.Since(s.lookedAt) < interval {
		return false
	}
	before, first := s.text, s.lookedAt.IsZero()
	err := s.look(ctx)
	s.lookedAt = time.Now()
	unchanged := err == nil && !first && before.End == s.text.End && before.Last() == s.text.Last()
	if !unchanged || s.text.Alternate || s.text.Last() == "" {
		return false
	}
	// Behind ssh the tty's modes are ssh's own, so a new prompt must also follow the echo of Ctrl-C.
	recent := s.tail(glance.Lines)
	echoed := slices.ContainsFunc(recent[:len(recent)-1], func(line string) bool { return strings.Contains(line, "^C") })
	return s.atKnownPrompt() || promptLike.MatchString(terminal.WithoutRightPrompt(s.text.Last(), s.text.Columns)) && (echoed || !s.status.Relay)
}

// reportPrompt is the result for a job that lives on at its own prompt. before is its status before Ctrl-C.
func (s *stopper) reportPrompt(ctx context.Context, before procs.Status) error {
	const lines, bytes = 5, 1000
	last, err := s.transcript().Last(ctx, 0, transcript.Size{Lines: lines, Bytes: bytes})
	text, secrets := last.Text()
	s.listRemaining(s.survivors())
	s.out.Redacted += secrets
	s.out.Stopped = before.Relay || before.State != terminal.Waiting // one that was waiting for keys all along had nothing to stop
	where := "The program is " + when(s.out.Stopped, "back ") + "at its own prompt, and was left running. " + s.say(problem.Note{}.Then(problem.Say("to quit it, %s", problem.Send)))
	if before.Relay {
		where = "The far side is back at its own prompt, and the connection was kept."
	}
	s.out.Note = notes(s.out.Note, where, "Its last lines:\n"+text)
	return err
}
