package session

import (
	"context"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/keys"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

// Input is something to type into whatever is running: Text, then Keys, then Enter.
type Input struct {
	Text  string
	Keys  []string // names that [keys.Encode] knows
	Enter bool
	Paste bool // bracket Text as a paste, even if the program is not known to want that
	Force bool // type Text even onto a line that the person has half typed
}

// Send types input. It calls beforeTyping last of all before that, and types nothing if it fails.
// beforeTyping gets the input's size, and its text only if that is for a shell's prompt, since
// any program may be taking a secret.
func (k *Keyboard) Send(ctx context.Context, in Input, beforeTyping func(size int, text string) error) (*Watch, error) {
	s := k.session
	o := s.Observe()
	writes, all := in.writes(o.Process, s.text.CursorKeys)
	if o.Process.Input == detect.Lines && longestLine(all) > shell.MaxLine {
		return nil, problem.New(problem.Invalid, "the program in %s reads whole lines, and the tty would cut one of over %d bytes", problem.ID(s.id), shell.MaxLine).
			Then(problem.Say("break the line"), problem.Say("write it to a file"))
	}
	state := detect.Classify(o).State
	var forPrompt string
	if state == terminal.Idle && !o.Screen.MayTakeSecret() {
		forPrompt = all
	}

	var ownPrompt string
	if state == terminal.Idle {
		own, err := k.checkLineIsFree(ctx, in)
		if err != nil {
			return nil, err
		}
		if own {
			ownPrompt = s.promptName()
		}
	}

	before := s.record
	run, err := s.recordInput(ctx, o, state, in.Text, strings.ContainsAny(all, "\r\n"), ownPrompt)
	if err == nil {
		err = beforeTyping(len(all), forPrompt)
	}
	cause := detect.SentToCommand
	if run == nil {
		cause = detect.SentToTerminal
	}
	watch := s.newWatch(cause, run)
	watch.ownPrompt = ownPrompt
	if err == nil {
		if forPrompt != "" && strings.TrimSpace(in.Text) != "" && !strings.HasPrefix(in.Text, " ") && s.hookedShell().Can.Records {
			s.journalDir().RecordSent(s.status.Shell.PID, in.Text)
		}
		s.call.typed.Input, err = k.write(ctx, keyPause, writes...)
	}
	if err == nil {
		return watch, nil
	}
	if s.call.typed.Input == NotTyped {
		s.restoreInput(before)
	}
	return nil, err
}

// recordInput records input that is about to be typed. It returns the command that the input enters or is meant for, if any.
func (s *Session) recordInput(ctx context.Context, o detect.Observation, state terminal.State, text string, hasEnter bool, ownPrompt string) (*store.Run, error) {
	atPrompt := state == terminal.Idle
	var echo string
	if hasEnter && state != terminal.Password && (o.Process.Echo || o.Process.Input != detect.Lines) {
		echo = text
	}
	sent := s.aboutToType(echo)

	last, run, wasOwn := s.record.Run, s.record.Run, s.showsOwnLine() && s.record.OwnLine.Hash == 0
	switch {
	case atPrompt && hasEnter:
		run = &store.Run{Typed: sent, Shell: store.Shell{Process: identity(s.status.Job)}, Backgrounds: shell.MayBackground(text)}
	case run != nil && (atPrompt || run.Told || o.Command.Tracking == detect.Hook && o.Command.Ended):
		run = nil
	}
	if err := s.placeInput(ctx, &sent, echo, run, atPrompt && hasEnter); err != nil {
		return nil, err
	}
	return run, s.update(func(r *store.Record) {
		r.Temporary = r.Temporary && run == last // a scratch terminal stays one only if the input is for its command
		r.Sent, r.OwnLine = &sent, store.OwnLine{}
		if text != "" || wasOwn { // keys alone may leave the line empty, for the person to type on
			r.OwnLine.Prompt = ownPrompt
		}
		if run != nil || hasEnter {
			r.Run = run
		}
		if hasEnter && (atPrompt || r.LastFar != nil && !o.InFlight()) {
			expectShellAfterKeys(r, atPrompt, text)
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
