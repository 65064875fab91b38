package scraped

import (
	"context"
	"slices"

	"termpilot/internal/output"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A Finder is an [output.Finder] that needs only the text. It takes a command's output to run from its visible
// start marker, or else from its echo, to its visible end marker, or else to the next prompt.
type Finder struct{}

// Find implements [output.Finder].
func (Finder) Find(ctx context.Context, t output.Transcript, id string, h output.History) (output.Site, error) {
	wanted := slices.IndexFunc(h.Entries, func(e output.Entry) bool { return e.ID == id })
	if wanted < 0 {
		return output.Site{}, nil
	}
	site, isSure := findIn(t.Recent, h, wanted, t.PromptHeight)
	if isSure || t.Recent.Start <= t.Recent.First {
		return site, nil
	}
	text, err := t.Searchable(ctx)
	site, _ = findIn(text, h, wanted, t.PromptHeight)
	return site, err
}

// findIn finds the output of one of a history's entries in a text. isSure is false if earlier text could give a better answer.
func findIn(text terminal.Text, h output.History, wanted int, promptHeight *int) (site output.Site, isSure bool) {
	id := h.Entries[wanted].ID
	if site, ok := output.BetweenMarkers(text, id, h.IsRunning(id)); ok {
		return site, true
	}
	end, _, ended := output.FindEnd(text, id)
	if text.Behind && !ended { // what the text ends with is no prompt, and may be another command's
		return output.Site{}, false
	}
	echoes := newEchoes(text, h, promptHeight)
	site, isSure = echoes.site(wanted), wanted > echoes.lastInDoubt && echoes.lines[wanted] > output.PromptLines
	switch {
	case ended && echoes.lines[wanted] >= 0:
		site = output.Site{From: site.From, To: max(site.From.Line, end), Found: true}
	case !ended && echoes.mayBeShifted(wanted):
		return output.Site{}, false
	case ended && !echoes.showsAnyBefore(wanted): // its start has left the scrollback
		return output.Site{From: output.Position{Line: text.First}, To: end}, false
	}
	return site, isSure
}

// FindStart implements [output.Finder].
func (f Finder) FindStart(ctx context.Context, t output.Transcript, c output.Command) (output.Start, error) {
	run, text := c.Run, t.Recent
	marker, input, err := findStartMarker(ctx, t, run)
	if marker.IsFinal || err != nil {
		return marker, err
	}
	expectsMarker, _ := t.ShowsMarkers(run)
	promptIsHeld := run.Line >= text.First
	afterEcho, echoed := afterCommand(input, run)
	endMarker, _, ended := output.FindEnd(text, run.Nonce)
	switch {
	case expectsMarker && (text.Behind || !c.IsOver && promptIsHeld && c.MayYetStart):
		return startAt(text.End), nil
	case echoed != notEchoed:
		editorIsDone := echoed == allEchoed && afterEcho.Line < text.End
		return output.Start{Position: afterEcho, IsFinal: editorIsDone && !expectsMarker}, nil
	case ended && endMarker <= run.Line: // the screen was cleared, and its lines' numbers used again
		return startAt(text.ScreenTop), nil
	case run.InJournal && promptIsHeld && (run.Unsettled || c.IsOver && !ended && c.EndMarker != ""): // its echo may be further down
		site, err := f.Find(ctx, t, c.ID, c.History())
		if site.From.Line <= run.Line {
			site.From = output.Position{Line: text.End}
		}
		return output.Start{Position: site.From, IsLost: c.IsOver && !site.Found}, err
	}
	return startAt(run.Line + 1), nil
}

func startAt(line int64) output.Start { return output.Start{Position: output.Position{Line: line}} }

// findStartMarker returns a start that is final if it has found a command's marker. If not, input is where the command was typed.
func findStartMarker(ctx context.Context, t output.Transcript, run *store.Run) (start output.Start, input output.InputSite, err error) {
	if start.Line, start.IsFinal = output.FindStart(t.Recent, run.Nonce); start.IsFinal {
		return start, input, nil
	}
	input, err = t.FindInput(ctx, run.Typed)
	start.Line, start.IsFinal = output.FindStart(input.Text, run.Nonce)
	if shows, _ := t.ShowsMarkers(run); shows && run.Unsettled && !start.IsFinal && err == nil {
		start.Line, start.IsFinal, err = t.SearchMarker(ctx, run.Nonce, false)
	}
	return start, input, err
}

// An echoed says how much of a command has been echoed.
type echoed int

const (
	notEchoed    echoed = iota
	partlyEchoed        // its first lines
	allEchoed
)

// afterCommand returns the position that follows the echo of all of a command's lines, and its shell's preamble.
func afterCommand(input output.InputSite, run *store.Run) (output.Position, echoed) {
	after, ok := afterFirstLine(input, run)
	if !ok {
		return output.Position{}, notEchoed
	}
	if run.Nonce == "" { // it was sent as keys, so each of its lines runs before the next is echoed
		return output.SkipBlankRow(input.Text, after), allEchoed
	}
	for _, line := range run.Echoes[1:] {
		echo, ok := input.EchoFrom(after.Line, line)
		if !ok {
			return after, partlyEchoed
		}
		after = echo.After
	}
	if run.Shell.Editing && run.Shell.Dialect.Traits().SkipsRow {
		after = output.SkipBlankRow(input.Text, after)
	}
	if run.Preamble > 0 {
		after = output.Position{Line: after.Line + int64(run.Preamble)}
	}
	return after, allEchoed
}

// afterFirstLine returns the position that follows the echo of a command's first line. It also looks a little
// above the prompt's line, since some themes redraw a tall prompt as a short one when a command is entered.
func afterFirstLine(input output.InputSite, run *store.Run) (after output.Position, ok bool) {
	text := input.Text
	isUntouched := text.End-1 == run.Line && len(text.Line(run.Line)) == run.Column
	if input.Echoed || isUntouched || len(run.Echoes) == 0 {
		return input.After, input.Echoed
	}
	for n := min(run.Line, text.After()) - 1; n >= text.Start; n-- {
		if m, _, isMarker := shell.CutMarker(text.Line(n)); isMarker && m.Nonce != run.Nonce {
			break // what is above it belongs to an earlier command
		}
		if echo, ok := output.FindEcho(text, n, n, run.Echoes[0]); ok {
			return echo.After, true
		}
	}
	return after, false
}

// FindEnd implements [output.Finder].
func (f Finder) FindEnd(ctx context.Context, t output.Transcript, c output.Command) (output.Site, error) {
	if _, showsEnd := t.ShowsMarkers(c.Run); showsEnd {
		line, found, err := t.SearchMarker(ctx, c.EndMarker, true)
		return output.Site{To: line, Found: found}, err
	}
	site, err := f.Find(ctx, t, c.ID, c.History())
	if lacksOnlyStart := site.From.Line <= t.Recent.First; lacksOnlyStart && !site.Found {
		site.Found = c.HasSuccessor || t.Look().LooksLikePrompt()
	}
	site.Found = site.Found && site.ByEcho
	return site, err
}
