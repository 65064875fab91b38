package session

import (
	"cmp"
	"context"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// These are the methods by which a Watch finds where its output is: in which text, and between which lines.

// source returns the text to take the output from. That is the command's recording for as long as that is whole,
// even if the next command has begun a recording of its own.
func (w *Watch) source(over bool) output.Transcript {
	s := w.session
	if w.recording != nil {
		s.keepRecording()
		if !s.hasSizeOf(w.recording) {
			w.leaveRecording()
		}
	}
	if w.recording != nil {
		stopped := terminal.IsDone(w.recording) // first, so that the text is then all there is
		t := s.transcriptOf(w.recording)
		_, started := output.FindStart(t.Recent, w.nonce())
		_, _, ended := output.FindEnd(t.Recent, w.endMarker())
		if started && ended || !over && !stopped && (started || time.Since(w.run.At) < detect.EchoLimit || w.startMayYetShow()) {
			return t
		}
		w.leaveRecording()
	}
	t := s.Transcript()
	if w.nonce() != "" {
		t.OnlyMarkersOf = []string{w.nonce(), w.endMarker()}
	}
	return t
}

// leaveRecording makes the watch go by the terminal's own text from now on.
func (w *Watch) leaveRecording() {
	if w.recording != nil {
		w.recording, w.outputStart, w.scanner = nil, nil, output.Scanner{Found: w.scanner.Found}
	}
}

// checkRecording makes the watch leave the recording of its command, if that does not know the places that the watch is to start from.
func (w *Watch) checkRecording() {
	if w.recording == nil {
		return
	}
	hasCursor, _ := w.session.transcriptOf(w.recording).HasCursor(w.since)
	outlivesCommand := w.wait.Until != nil && w.run.Backgrounds
	if w.since != "" && !hasCursor || w.input != nil && w.input.Recorded == nil || outlivesCommand {
		w.leaveRecording()
	}
}

// inputIn returns what was last sent as keys, as it is placed in a text, or nil.
func (w *Watch) inputIn(t output.Transcript) *store.Typed {
	if w.input != nil && t.Recording != "" {
		return w.input.Recorded
	}
	return w.input
}

// nonce returns the name in the command's markers, or "" if there are none.
func (w *Watch) nonce() string {
	if w.run == nil {
		return ""
	}
	return w.run.Nonce
}

// endMarker returns the name in the marker that follows the command's output, or "" if there is none.
func (w *Watch) endMarker() string {
	if w.progress.ending != detect.Reported {
		return ""
	}
	return cmp.Or(w.progress.endMarker, w.nonce())
}

func (w *Watch) startMayYetShow() bool {
	return w.run.Shell.Inline || w.waiter.ProcessStableFor() < detect.StartMarkerLimit
}

// findNews returns the part of a text that the caller has not seen. over says whether the command has ended.
func (w *Watch) findNews(ctx context.Context, t output.Transcript, over bool) (news output.Changes, err error) {
	switch {
	case w.cause.SentKeys():
		news, err = t.ChangesAfter(ctx, *w.inputIn(t))
		// The keys may have gone to the shell, before it started the command.
		if marker, marked := output.FindStart(t.Recent, w.nonce()); marked {
			news = news.After(output.Position{Line: marker})
		} else if over && w.run != nil && w.run.HiddenFrom != 0 && err == nil { // a lagging screen may have put that above the echo
			site, _ := t.FindEcho(ctx, w.run.Typed) // if it cannot be read, the echo is only not found
			start, _ := site.AfterCommand(w.run)
			news = news.After(start)
		}
	case w.run != nil:
		news.From, err = w.findCommandStart(ctx, t, over)
	}
	if w.since == "" || err != nil {
		return news, err
	}
	since, err := t.ChangesSince(ctx, w.since) // anew each time, since its lines may have been redrawn
	return since.After(news.From), err
}

// findCommandStart returns the position after the command's start marker or, failing that, after its echo.
// It sets w.outputStart once that can no longer change.
func (w *Watch) findCommandStart(ctx context.Context, t output.Transcript, over bool) (output.Position, error) {
	run, text := w.run, t.Recent
	if w.outputStart != nil {
		return *w.outputStart, nil
	}
	noOutputYet := output.Position{Line: text.End}
	var site output.EchoSite
	marker, marked := output.FindStart(text, run.Nonce)
	if !marked && t.Recording == "" {
		var err error
		if site, err = t.FindEcho(ctx, run.Typed); err != nil {
			return output.Position{}, err
		}
		marker, marked = site.StartMarker(run.Nonce)
	}
	showsStart, _ := w.session.showsMarkers(run)
	if !marked && showsStart && (over || run.Unsettled) && w.session.traits.Marks { // the screen was behind when the command was typed
		var err error
		if marker, marked, err = t.LocateStart(ctx, run.Nonce); err != nil {
			return output.Position{}, err
		}
	}
	if marked {
		w.outputStart = &output.Position{Line: marker}
		return *w.outputStart, nil
	}
	if t.Recording != "" || text.Behind && showsStart {
		return noOutputYet, nil
	}

	promptIsInScrollback := run.Line >= text.First
	afterEcho, echo := site.AfterCommand(run)
	endMarker, _, ended := output.FindEnd(text, run.Nonce)
	switch {
	case showsStart && !over && promptIsInScrollback && w.startMayYetShow():
		return noOutputYet, nil
	case echo != output.NoEcho:
		if !showsStart && echo == output.AllEcho && afterEcho.Line < text.End { // the line editor has finished with it
			w.outputStart = &afterEcho
		}
		return afterEcho, nil
	case ended && endMarker <= run.Line: // the screen was cleared, and its lines' numbers used again
		return output.Position{Line: text.ScreenTop}, nil
	case run.InJournal && promptIsInScrollback && (run.Unsettled || over && !ended && w.endMarker() != ""):
		found, err := w.session.locateIn(ctx, t, run.Nonce)
		if w.startIsLost = over && !found.Found; found.From.Line <= run.Line {
			return noOutputYet, err
		}
		return found.From, err
	}
	return output.Position{Line: run.Line + 1}, nil
}

// findCommandEnd returns the line after the output of a command that has reported its end. Its site has no start.
func (w *Watch) findCommandEnd(ctx context.Context, t output.Transcript) (output.Site, error) {
	if _, showsEnd := w.session.showsMarkers(w.run); !w.progress.ended || w.endMarker() == "" {
		return output.Site{}, nil
	} else if showsEnd || t.Recording != "" {
		marker, marked, err := t.LocateEnd(ctx, w.endMarker())
		return output.Site{To: marker, Found: marked}, err
	}
	site, err := w.session.locateIn(ctx, t, w.nonce())
	if lacksOnlyStart := site.ByEcho && site.From.Line <= t.Recent.First; lacksOnlyStart && !site.Found {
		site.Found = w.standing().HasSuccessor || w.session.screen().LooksLikePrompt()
	}
	site.Found = site.Found && site.ByEcho
	return site, err
}

// findOutput returns where the output is in a text.
func (w *Watch) findOutput(ctx context.Context, t output.Transcript, decided detect.Result) (site output.Site, err error) {
	text, over := t.Recent, decided.Outcome.EndsCommand()
	nothing := output.Site{From: output.Position{Line: text.End}, To: text.End, Found: true}
	if text.Alternate && !over {
		return w.findFullScreen(ctx, t)
	}
	isFollowed := w.nonce() != "" && w.standing().HasSuccessor && !decided.PastEnd
	if p := w.progress; p.ending != detect.Reported && p.superseded { // what follows its line is another command's
		nothing.Found = p.ending == detect.NeverRan
		return nothing, nil
	}
	news, err := w.findNews(ctx, t, over)
	if err != nil {
		return site, err
	}
	end, err := w.findCommandEnd(ctx, t)
	site = output.Site{From: news.Start(), To: text.End, Found: !w.startIsLost}
	switch {
	case w.outputEnd != 0:
		site.To = w.outputEnd
	case end.Found && !decided.PastEnd:
		site.To, site.ToColumn, site.ByEcho = end.To, end.ToColumn, end.ByEcho
	case isFollowed:
		nothing.Found = false // nothing tells its output from that of the later commands
		return nothing, err
	case decided.AtPrompt:
		site.To--
		w.endIsUnseen = decided.Outcome == detect.Finished && !w.showsNextPrompt()
		if w.run != nil && t.Recording == "" && err == nil {
			site, err = t.EndBeforePrompt(ctx, site, w.run.Typed)
		}
	case w.showsMenu(t, news, decided):
		site.From, err = w.findMenuStart(ctx, t)
	}
	site.To = max(site.To, site.From.Line)
	return site, err
}

// showsNextPrompt reports whether a prompt has followed the command, where it was to have no end marker.
func (w *Watch) showsNextPrompt() bool {
	_, showsEnd := w.session.showsMarkers(w.run)
	return !showsEnd && w.session.text.End-1 != w.run.Line && w.session.screen().LooksLikePrompt()
}

// findFullScreen is findOutput for a full-screen program, whose output is its screen. What was printed before it
// comes first, if that can be read. Otherwise its place is recorded, so that it is given once the program has gone.
func (w *Watch) findFullScreen(ctx context.Context, t output.Transcript) (site output.Site, err error) {
	site = output.Site{From: output.Position{Line: t.Recent.ScreenTop}, To: t.Recent.End, Found: true}
	if t.Numbering.Exact {
		news, err := w.findNews(ctx, t, false)
		if news.Start().Before(site.From) {
			site.From = news.Start()
		}
		return site, err
	}
	if w.run == nil {
		return site, nil
	}
	cursor := w.since
	if w.cause.SentKeys() {
		cursor = w.input.Cursor
	}
	hiddenFrom := t.FirstUnread(cursor)
	return site, w.updateRun(func(_ *store.Record, run *store.Run) { run.HiddenFrom = max(hiddenFrom, run.HiddenFrom, run.Line+1) })
}

// showsMenu reports whether keys have made a program redraw its part of the screen, or have changed no text where some is selected.
func (w *Watch) showsMenu(t output.Transcript, news output.Changes, decided detect.Result) bool {
	text := t.Recent
	nothingIsNew := !news.From.Before(output.Position{Line: text.End - 1, Column: len(text.Last())})
	hasSelection := text.Look != nil && len(text.Look.Selected) > 0
	return w.cause.SentKeys() && decided.Outcome.WantsKeys() && (len(news.Redrawn) > 0 || nothingIsNew && hasSelection)
}

// findMenuStart returns the first position on the screen that the running program may have drawn on.
func (w *Watch) findMenuStart(ctx context.Context, t output.Transcript) (start output.Position, err error) {
	if w.run != nil {
		start, err = w.findCommandStart(ctx, t, false)
	}
	return output.Later(start, output.Position{Line: t.Recent.ScreenTop}), err
}
