package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/commands"
	"termpilot/internal/session/seen"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/shell/keys"
	"termpilot/terminal"
)

// Input is something to type into whatever is running: Text, then Keys, then Enter.
type Input struct {
	Text  string
	Keys  []string // names that [keys.Encode] knows
	Enter bool
	Paste bool // bracket Text as a paste, even if the program is not known to want that
	Force bool // type even onto a line that the person has half typed, or for another reader than the caller saw
}

// Send types the input, or refuses. It calls beforeTyping last of all before that, and types nothing if it fails.
// beforeTyping gets the input's size, and its text only if that is for a shell's prompt, since any program may be taking a secret.
func (in Input) Send(ctx context.Context, k *session.Keyboard, beforeTyping func(size int, text string) error) (Entered, error) {
	s := k.Session
	wasOwnLine := seen.ShowsOwnLine(s) // the check may leave the line half redrawn
	if err := in.check(ctx, k); err != nil {
		return Entered{}, err
	}

	t := in.plan(s, wasOwnLine || seen.ShowsOwnLine(s))
	was, change, before := seen.Reader(s), seen.ReaderChange(s), s.Record.Record
	entered := Entered{Session: s, Cause: detect.SentToCommand, LastEnded: commands.LastEnded(s), OwnPrompt: t.ownPrompt}
	entered.LeavesText = t.leavesText()
	entered.Sent = detect.Sent{Kind: t.kind(), Process: t.before.Process, Screen: t.before.Screen, Rest: t.rest}
	entered.Notes = append(entered.Notes, problem.Remark("Before this was typed, the reader had changed: %s.", change).If(change != ""))
	var err error
	if entered.Run, err = t.save(ctx, s); entered.Run == nil {
		entered.Cause = detect.SentToTerminal
	}
	if err == nil {
		err = beforeTyping(len(t.all), t.forPrompt)
	}
	if err == nil {
		t.claimLine(s)
		s.Call.Typed.Input, err = k.Write(ctx, func(next int) { t.pauseBefore(context.WithoutCancel(ctx), s, next) }, t.writes...)
	}
	if err != nil {
		saveFailure(s, before, nil)
		return Entered{}, err
	}
	entered.Expected = seen.MarkTyped(s, was, t.hasEnter(), t.asksToEnd(was))
	followConnection(s, was, t)
	return entered, nil
}

// check is the one test of whether input may be typed. It must reach the reader that the caller saw, whole, and keep off the person's line.
func (in Input) check(ctx context.Context, k *session.Keyboard) error {
	s := k.Session
	_, all := in.writes(s.Observe().Process, s.Text().CursorKeys)
	if s.Procs.Foreground.Input == detect.Lines && longestLine(all) > shell.MaxLine {
		const why = "the program in %s reads whole lines, and the tty would cut one of over %d bytes"
		return problem.New(problem.Invalid, why, problem.ID(s.ID), shell.MaxLine).
			Then(problem.Say("break the line"), problem.Say("write it to a file"))
	}
	if s.Info().MayBroadcast { // that check is slow, so it goes before those that the person's next key would make untrue
		if err := cmp.Or(k.CheckNotBroadcast(ctx), s.Reload()); err != nil {
			return err
		}
	}
	if in.Force || onlyClears(all) {
		return nil
	}
	if err := requireSeenReader(ctx, s); err != nil || strings.HasPrefix(all, keys.CtrlC) { // which ends any line first
		return err
	}
	if err := requireFreeLine(ctx, k, in); err != nil {
		return err
	}
	return requireExpectedPrompt(ctx, k)
}

func onlyClears(input string) bool { return strings.Trim(input, keys.CtrlC+keys.CtrlU) == "" }

// requireSeenReader refuses if the reader is no longer the one that the caller was last shown. The refusal shows the new one.
func requireSeenReader(ctx context.Context, s *session.Session) error {
	if seen.ReaderChange(s) == "" {
		return nil
	}
	// A shell that is between two prompts looks like a job at work, and so does a reader that has only been woken.
	err := settle.Process(ctx, s, detect.PromptHooksLimit, func(o detect.Observation) bool {
		return !o.MayBeBeforePrompt() && !o.Process.MayStillWantSecret()
	})
	change := seen.ReaderChange(s)
	if err != nil || change == "" {
		return err
	}
	return session.Busy("in %s, %s", problem.ID(s.ID), problem.Private{Text: change, Logged: "the reader has changed"}).
		With(problem.NothingTyped).
		Then(problem.Say("this is said only once: read the terminal, and if the input is meant for what reads now, send it again"))
}

// plan works out how the input is to be typed, and what it means. isOwnLine says that it goes on with a line that a caller began.
func (in Input) plan(s *session.Session, isOwnLine bool) typing {
	if s.Procs.InShell() && s.Procs.Job.Dialect().Traits().EntersOnlyOnCR && !in.Paste {
		in.Text = strings.NewReplacer("\r\n", keys.Enter, "\n", keys.Enter).Replace(in.Text)
	}
	o := s.Observe()
	t := typing{before: o, rest: s.Procs.Rest(), state: detect.Classify(o).State, text: in.Text, isOwnLine: isOwnLine}
	t.addsToLine = isOwnLine || in.Text == "" && !in.Force
	t.writes, t.all = in.writes(o.Process, s.Text().CursorKeys)
	if mayBePersons := in.Force && in.Text == "" && !isOwnLine; !mayBePersons && !onlyClears(t.all) {
		t.ownPrompt = seen.PromptName(s, lineBreaks(strings.TrimRight(t.all, "\r\n")))
	}
	if t.state == terminal.Idle && !o.Screen.MayTakeSecret() && seen.Recall(s).Reader.Kind != reader.Secret {
		t.forPrompt = t.all
	}
	return t
}

// writes splits the input wherever a program needs a pause, and also returns all of it joined.
// cursorKeys says whether the program has put the arrows in application mode.
func (in Input) writes(p detect.Process, cursorKeys bool) (writes []terminal.Input, all string) {
	const mostPauses = 20
	mayTakePaste := p.Role != detect.Shell && p.Input != detect.Lines
	add := func(next terminal.Input, afterPause bool) {
		all += next.Data
		if last := len(writes) - 1; last >= 0 && !writes[last].Paste && (!afterPause || last >= mostPauses) {
			writes[last].Data += next.Data
		} else if next.Data != "" {
			writes = append(writes, next)
		}
	}

	body := strings.TrimRight(in.Text, "\r\n")
	switch {
	case in.Paste && in.Text != "":
		add(terminal.Input{Data: terminal.Bracket(in.Text)}, false)
	case mayTakePaste && strings.ContainsAny(body, "\r\n") && !strings.Contains(body, keys.Escape):
		add(terminal.Input{Data: body, Paste: true}, false)
		add(terminal.Input{Data: in.Text[len(body):]}, true)
	default:
		add(terminal.Input{Data: in.Text}, false)
	}
	names := in.Keys
	if in.Enter {
		names = append(slices.Clone(names), "Enter")
	}
	for _, name := range names {
		key, _ := keys.Encode(name, cursorKeys) // the caller has checked the names
		add(terminal.Input{Data: key}, key == keys.Enter && p.MindsTiming() || key == keys.CtrlC || strings.HasSuffix(all, keys.Escape))
	}
	return writes, all
}

func longestLine(text string) (longest int) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		longest = max(longest, len(line))
	}
	return longest
}
