package session

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/shell/keys"
	"termpilot/internal/state/store"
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

// Send types input. It calls beforeTyping last of all before that, and types nothing if it fails.
// beforeTyping gets the input's size, and its text only if that is for a shell's prompt, since
// any program may be taking a secret.
func (k *Keyboard) Send(ctx context.Context, in Input, beforeTyping func(size int, text string) error) (*Watch, error) {
	s := k.session
	o := s.Observe()
	_, all := in.writes(o.Process, s.text.CursorKeys)
	if o.Process.Input == detect.Lines && longestLine(all) > shell.MaxLine {
		return nil, problem.New(problem.Invalid, "the program in %s reads whole lines, and the tty would cut one of over %d bytes", problem.ID(s.id), shell.MaxLine).
			Then(problem.Say("break the line"), problem.Say("write it to a file"))
	}
	continuesOwn := s.showsOwnLine()
	if err := k.requireWelcome(ctx, in, all); err != nil {
		return nil, err
	}

	o, continuesOwn = s.Observe(), continuesOwn || s.showsOwnLine() // the check may have read the line anew
	if s.inShell() && s.status.Job.Dialect().Traits().EntersOnlyOnCR && !in.Paste {
		in.Text = strings.NewReplacer("\r\n", keys.Enter, "\n", keys.Enter).Replace(in.Text)
	}
	writes, all := in.writes(o.Process, s.text.CursorKeys)
	was, before := s.reader(), s.record
	change, changed := s.readerChange()
	t := typing{state: detect.Classify(o).State, text: in.Text, all: all}
	if isFree := !in.Force || in.Text != "" || continuesOwn; isFree && !onlyClears(all) {
		t.ownPrompt = s.promptName(lineBreaks(strings.TrimRight(all, "\r\n")))
	}
	var forPrompt string
	if t.state == terminal.Idle && !o.Screen.MayTakeSecret() && s.seen().Reader.Kind != reader.Secret {
		forPrompt = all
	}

	run, err := s.recordInput(ctx, o, t)
	if err == nil {
		err = beforeTyping(len(all), forPrompt)
	}
	cause := detect.SentToCommand
	if run == nil {
		cause = detect.SentToTerminal
	}
	watch := s.newWatch(cause, run)
	if err == nil {
		if forPrompt != "" {
			s.claimLine(t, continuesOwn || in.Text == "" && !in.Force)
		}
		s.call.typed.Input, err = k.write(ctx, keyPause, writes...)
	}
	if err != nil {
		if s.call.typed.Input == NotTyped {
			s.restoreInput(before)
		}
		return nil, err
	}
	watch.ownPrompt, watch.leavesText = t.ownPrompt, lineBreaks(all[len(all)-1:]) == 0
	watch.expected = s.markTyped(was, t.hasEnter(), t.isFarewellTo(was))
	watch.notes = append(watch.notes, problem.Remark("Before this was typed, the reader had changed: %s.", change).If(changed))
	s.followConnection(was, t)
	return watch, nil
}

// requireWelcome is the one check of whether input may be typed: it must be for the reader
// that the caller saw, and must keep clear of the person's line. all is the whole of it.
func (k *Keyboard) requireWelcome(ctx context.Context, in Input, all string) error {
	if in.Force || onlyClears(all) {
		return nil
	}
	if err := k.requireSeenReader(ctx); err != nil || strings.HasPrefix(all, keys.CtrlC) { // which ends any line first
		return err
	}
	if err := k.requireFreeLine(ctx, in); err != nil {
		return err
	}
	return k.requireExpectedPrompt(ctx)
}

func onlyClears(input string) bool { return strings.Trim(input, keys.CtrlC+keys.CtrlU) == "" }

// A typing is some input that is about to be typed.
type typing struct {
	state     terminal.State
	text, all string // all is the text and the keys
	ownPrompt string // names the line that it may leave text on, if any
}

func (t typing) hasEnter() bool { return lineBreaks(t.all) > 0 }

// isFarewellTo reports whether the input asks a reader to end.
func (t typing) isFarewellTo(r reader.Reader) bool {
	if r.Kind == reader.Prompt || r.Remote.Look == reader.ShellPrompt {
		return t.all == keys.CtrlD || t.hasEnter() && shell.Dialect("").IsExit(t.text)
	}
	return reader.IsFarewell(t.all)
}

func lineBreaks(text string) int {
	return strings.Count(text, "\r") + strings.Count(text, "\n") - strings.Count(text, "\r\n")
}

// claimLine tells the journal that a line for the shell is an agent's. inParts says that the line holds more than this input's text.
func (s *Session) claimLine(t typing, inParts bool) {
	switch pid := s.status.Shell.PID; {
	case !s.hookedShell().Can.Records:
	case inParts && t.hasEnter():
		s.journalDir().RecordEnter(pid)
	case strings.TrimSpace(t.text) != "" && !strings.HasPrefix(t.text, " "):
		s.journalDir().RecordSent(pid, t.text)
	}
}

// recordInput records input that is about to be typed. It returns the command that the input enters or is meant for, if any.
func (s *Session) recordInput(ctx context.Context, o detect.Observation, t typing) (*store.Run, error) {
	atPrompt, hasEnter := t.state == terminal.Idle, t.hasEnter()
	var echo string
	if hasEnter && t.state != terminal.Password && (o.Process.Echo || o.Process.Input != detect.Lines) {
		echo = t.text
	}
	sent := s.aboutToType(echo)
	if c := o.Command; c != nil && c.Tracking == detect.Markers && c.Ended {
		sent.After = s.record.Run.Nonce
	} else if atPrompt {
		sent.After = lastEnded(s.log()).ID
	}

	last, run, continues := s.record.Run, s.record.Run, shell.Continues(s.screen().Tail(detect.RecentLines)) || s.text.CaretLine().Text() == ""
	switch {
	case atPrompt && hasEnter:
		run = &store.Run{
			Typed: sent, Shell: store.Shell{Process: identity(s.status.Job)}, Prompt: s.hookedShell().Prompt,
			Backgrounds: shell.MayBackground(t.text), AwaitedBy: s.call.caller(), IsOptional: true,
		}
	case run != nil && (atPrompt || run.EndDelivered || o.Command.Tracking == detect.Hook && o.Command.Ended):
		run = nil
	}
	if err := s.placeInput(ctx, &sent, echo, run, atPrompt && hasEnter); err != nil {
		return nil, err
	}
	return run, s.update(func(r *store.Record) {
		r.Temporary = r.Temporary && run == last // a scratch terminal stays one only if the input is for its command
		r.Sent, r.OwnLine = &sent, store.OwnLine{}
		// A shell may go on with the same command after Enter.
		if atPrompt && (t.text != "" || continues) || lineBreaks(t.all[len(t.all)-1:]) == 0 {
			r.OwnLine.Prompt = t.ownPrompt
		}
		if t.all == t.text && !strings.ContainsFunc(t.text, unicode.IsControl) {
			r.OwnLine.End = output.EchoOf(t.text)
		}
		if run != nil || hasEnter {
			s.replaceRun(r, run)
		}
		if hasEnter && (atPrompt || r.LastRemote != nil && !o.InFlight()) {
			expectShellAfterKeys(r, atPrompt, t.text)
		}
	})
}

// placeInput notes what the screen holds before some input for a program, which may redraw any of it. run is the command that the input is for, if any.
func (s *Session) placeInput(ctx context.Context, sent *store.Typed, echo string, run *store.Run, entersLine bool) (err error) {
	if entersLine || s.text.Unreadable != "" {
		return nil
	}
	if sent.Cursor, err = s.Transcript().EndCursor(ctx); err != nil || run == nil {
		return err
	}
	if r := s.recordingOf(run.Nonce); r != nil {
		recorded := s.transcriptOf(r)
		sent.Recorded = new(recorded.Fingerprint(echo))
		sent.Recorded.Cursor, err = recorded.EndCursor(ctx)
	}
	return err
}

// writes splits the input wherever a program needs a pause, and also returns all of it joined.
// cursorKeys says whether the program has put the arrows in application mode.
func (in Input) writes(reader detect.Process, cursorKeys bool) (writes []terminal.Input, all string) {
	const mostPauses = 20
	// Shells, and programs that read whole lines, do not mind how fast keys come.
	mindsTiming := reader.Role != detect.Shell && reader.Input != detect.Lines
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
	case mindsTiming && strings.ContainsAny(body, "\r\n") && !strings.Contains(body, keys.Escape):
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
		add(terminal.Input{Data: key}, key == keys.Enter && mindsTiming || key == keys.CtrlC || strings.HasSuffix(all, keys.Escape))
	}
	return writes, all
}

func longestLine(text string) (longest int) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		longest = max(longest, len(line))
	}
	return longest
}
