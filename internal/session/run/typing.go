package run

import (
	"context"
	"strings"
	"unicode"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/output"
	"termpilot/internal/session"
	"termpilot/internal/session/commands"
	"termpilot/internal/shell"
	"termpilot/internal/shell/keys"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A typing is some input that is about to be typed.
type typing struct {
	before detect.Observation
	rest   detect.Rest // of the job, at the same time
	state  terminal.State

	writes     []terminal.Input
	text, all  string // all is the text and the keys
	forPrompt  string // all again, if it is surely for a shell's prompt
	ownPrompt  string // names the line that it may leave text on, if any
	isOwnLine  bool   // it goes on with a line that a caller began
	addsToLine bool   // the line will hold more than its text
}

func (t typing) hasEnter() bool      { return lineBreaks(t.all) > 0 }
func (t typing) leavesText() bool    { return lineBreaks(t.all[len(t.all)-1:]) == 0 }
func (t typing) entersCommand() bool { return t.state == terminal.Idle && t.hasEnter() }

func lineBreaks(text string) int {
	return strings.Count(text, "\r") + strings.Count(text, "\n") - strings.Count(text, "\r\n")
}

// kind says what sort of answer the input gets. A program waits a while after Escape, in case more of a key's sequence follows.
func (t typing) kind() detect.InputKind {
	isLoneEnter := t.all == keys.Enter && !t.isOwnLine && t.before.Screen.Text.Alternate
	switch {
	case strings.Contains(t.all, keys.CtrlC), strings.HasSuffix(t.all, keys.Escape), t.hasEnter() && t.leavesText():
		return detect.OtherInput
	case !t.hasEnter(), isLoneEnter:
		return detect.OnlyKeys
	case lineBreaks(t.all) == 1:
		return detect.OneLine
	}
	return detect.SomeLines
}

// asksToEnd reports whether the input asks a reader to end.
func (t typing) asksToEnd(r reader.Reader) bool {
	if r.Kind == reader.Prompt || r.Remote.Look == reader.ShellPrompt {
		return t.all == keys.CtrlD || t.hasEnter() && shell.Dialect("").IsExit(t.text)
	}
	return reader.AsksToEnd(t.all)
}

// claimLine tells the journal that a line for the shell is an agent's.
func (t typing) claimLine(s *session.Session) {
	switch pid := s.Procs.Shell.PID; {
	case t.forPrompt == "" || !s.Hook().Can.Records:
	case t.addsToLine && t.hasEnter():
		s.Journal.Dir().RecordEnter(pid)
	case strings.TrimSpace(t.text) != "" && !strings.HasPrefix(t.text, " "):
		s.Journal.Dir().RecordSent(pid, t.text)
	}
}

// save puts the input in the terminal's record. It returns the command that the input enters or is meant for, if any.
func (t typing) save(ctx context.Context, s *session.Session) (*store.Run, error) {
	last, sent := s.Record.Run, aboutToType(s, t.echo())
	sent.After = t.followedCommand(s)
	run, own := t.command(s, sent), t.ownLine(s)
	sent, err := t.withPlaces(ctx, s, sent, run)
	if err != nil {
		return nil, err
	}
	return run, s.Record.Update(func(r *store.Record) {
		r.Temporary = r.Temporary && run == last // a scratch terminal stays one only if the input is for its command
		r.Sent, r.OwnLine = &sent, own
		if run != nil || t.hasEnter() {
			replaceRun(s, r, run)
		}
		if t.entersCommand() || t.hasEnter() && r.LastRemote != nil && !t.before.InFlight() {
			expectShellAfterKeys(r, t.entersCommand(), t.text)
		}
	})
}

// echo returns the text that the screen will show before any answer to it, or "".
func (t typing) echo() string {
	if p := t.before.Process; t.hasEnter() && t.state != terminal.Password && (p.Echo || p.Input != detect.Lines) {
		return t.text
	}
	return ""
}

// followedCommand returns the id of the command that has last ended, if none is running.
func (t typing) followedCommand(s *session.Session) string {
	switch c := t.before.Command; {
	case c != nil && c.Tracking == detect.Markers && c.Ended:
		return s.Record.Run.Nonce
	case t.state == terminal.Idle:
		return commands.LastEnded(s)
	}
	return ""
}

// command returns a new command if the input enters one at a prompt, a caller's last command if that is still running, and otherwise nil.
func (t typing) command(s *session.Session, sent store.Typed) *store.Run {
	switch last, c := s.Record.Run, t.before.Command; {
	case t.entersCommand():
		return &store.Run{
			Typed: sent, Shell: store.Shell{Process: store.Identity(s.Procs.Job)},
			Surroundings: store.Surroundings{Prompt: s.Hook().Prompt},
			Effects:      store.Effects{Backgrounds: shell.MayBackground(t.text)},
			Awaiting:     store.Awaiting{AwaitedBy: s.Call.Caller(), IsOptional: true},
		}
	case last == nil, t.state == terminal.Idle, last.EndDelivered, c.Tracking == detect.Hook && c.Ended:
		return nil
	default:
		return last
	}
}

// ownLine returns the line that the input leaves as the caller's own.
func (t typing) ownLine(s *session.Session) (own store.OwnLine) {
	// A shell may go on with the same command after Enter.
	mayGoOn := t.state == terminal.Idle && (t.text != "" || continuesCommand(s) || s.Text().CaretLine().Text() == "")
	if mayGoOn || t.leavesText() {
		own.Prompt = t.ownPrompt
	}
	if t.all == t.text && !strings.ContainsFunc(t.text, unicode.IsControl) {
		own.End = output.EchoOf(t.text)
	}
	return own
}

// withPlaces adds where input for a program goes, in the terminal's text and in any other source of its command's output.
func (t typing) withPlaces(ctx context.Context, s *session.Session, sent store.Typed, run *store.Run) (_ store.Typed, err error) {
	if t.entersCommand() || s.Text().Unreadable != "" {
		return sent, nil
	}
	if sent, err = s.Source.Transcript().WithPlace(ctx, sent); err != nil {
		return sent, err
	}
	if source := s.Source.SourceOf(run.ID()); source != s.Source {
		return source.Transcript().WithPlace(ctx, sent)
	}
	return sent, nil
}
