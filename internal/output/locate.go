package output

import (
	"context"
	"slices"

	"termpilot/terminal"
)

// An Entry is a command that was entered in a terminal.
type Entry struct {
	ID, Text      string // the text is empty if it is not known, as for a private line
	Dir, FinalDir string // the shell's, before and after
	// MayBeBlank is set if the text is not known, and nothing may have been typed at all.
	MayBeBlank bool
}

// A Site is where a command's output is. If it was not found, it is empty, or holds only a part of the output.
type Site struct {
	From Position
	To   int64 // the line after it
	// ToColumn, if set, is where it ends on its last line, which it has left unfinished.
	ToColumn int
	Found    bool
	ByEcho   bool // there were no markers, so it runs from the command's echo to the next prompt
}

// searchedBytes is how much of a terminal's text is looked through for a command's echo or its visible marker.
const searchedBytes = 1 << 20

// Locate finds the output of the entry with an id. The entries are the terminal's
// latest commands, oldest first. atPrompt says whether its last line is a prompt.
func (t Transcript) Locate(ctx context.Context, entries []Entry, id string, atPrompt bool) (Site, error) {
	wanted := slices.IndexFunc(entries, func(e Entry) bool { return e.ID == id })
	if wanted < 0 {
		return Site{}, nil
	}
	site, sure := t.locateIn(t.Recent, entries, wanted, atPrompt)
	if t.isAllRecent() || sure && (!site.ByEcho || !t.Numbering.Exact) { // there may be marks that Recent does not have
		return site, nil
	}
	text, err := t.fetchToSearch(ctx)
	site, _ = t.locateIn(text, entries, wanted, atPrompt)
	return site, err
}

// LocateStart is [FindStart] for a marker that may be above the latest lines.
func (t Transcript) LocateStart(ctx context.Context, nonce string) (line int64, found bool, err error) {
	return t.locateMarker(ctx, nonce, false)
}

// LocateEnd is [FindEnd] for a marker that may be above the latest lines.
func (t Transcript) LocateEnd(ctx context.Context, nonce string) (line int64, found bool, err error) {
	return t.locateMarker(ctx, nonce, true)
}

func (t Transcript) locateMarker(ctx context.Context, nonce string, isEnd bool) (line int64, found bool, err error) {
	if line, _, found = findMarker(t.Recent, nonce, isEnd); found || nonce == "" || t.isAllRecent() {
		return line, found, nil
	}
	text, err := t.fetchToSearch(ctx)
	line, _, found = findMarker(text, nonce, isEnd)
	return line, found && line <= t.Recent.End, err
}

func (t Transcript) isAllRecent() bool { return t.Recent.Start <= t.Recent.First && !t.Numbering.Exact }

func (t Transcript) fetchToSearch(ctx context.Context) (terminal.Text, error) {
	return t.Fetch(ctx, terminal.Span{To: t.Recent.End, Bytes: searchedBytes, Tail: true, AllMarks: true})
}

// locateIn finds the output of one of the entries in a text. sure is false if earlier text could give a better answer.
func (t Transcript) locateIn(text terminal.Text, entries []Entry, wanted int, atPrompt bool) (site Site, sure bool) {
	id := entries[wanted].ID
	start, started := FindStart(text, id)
	end, _, ended := FindEnd(text, id)
	isRunning := wanted == len(entries)-1 && !atPrompt
	switch {
	case started && ended:
		return Site{From: Position{Line: start}, To: max(start, end), Found: true}, true
	case started && (isRunning || text.Behind):
		return Site{From: Position{Line: start}, To: text.End, Found: isRunning}, true
	case text.Behind && !ended: // what the text ends with is no prompt, and may be another command's
		return Site{}, false
	}
	echoes := newEchoes(text, entries, atPrompt)
	echoes.measuredHeight = t.PromptHeight
	site, sure = echoes.site(wanted), wanted > echoes.lastInDoubt && echoes.lines[wanted] > PromptLines
	switch {
	case ended && echoes.lines[wanted] >= 0:
		site = Site{From: site.From, To: max(site.From.Line, end), Found: true}
	case !ended && echoes.mayBeShifted(wanted):
		return Site{}, false
	case ended && !echoes.showsAnyBefore(wanted): // its start has left the scrollback
		return Site{From: Position{Line: text.First}, To: end}, false
	}
	return site, sure
}
