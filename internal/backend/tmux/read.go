//go:build unix

package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"termpilot/internal/backend/screen"
	"termpilot/terminal"
)

const (
	// maxRows is the most history that is read.
	maxRows = 50_000
	// shortHistory is the most rows that are always read whole, which tells best how far they have scrolled. tmux's default fits.
	shortHistory = 2500
	// usualRows is how much of a longer history is read first.
	usualRows = 3 * terminal.ContextRows
	// panesAtOnce is how many panes one client reads. Its commands may not pass 16 kB.
	panesAtOnce = 16
)

// A capture is what tmux has printed about a pane.
type capture struct {
	pane
	styled string // the screen, with its escape sequences
	dump   string // the screen and some history, without
}

// capturing returns the commands that print a [capture], each part of it followed by a line that holds separator.
// They print no more than so many rows of history.
func (a address) capturing(separator string, rows int) []command {
	separate := command{"display-message", "-p", separator}
	return []command{
		a.description(), {"capture-pane", "-p", "-J", "-e", "-t", a.target()}, separate,
		{"capture-pane", "-p", "-J", "-S", strconv.Itoa(-rows), "-t", a.target()}, separate,
	}
}

// cutCapture reads the output of [address.capturing] that follows the pane's line.
func cutCapture(p pane, out, separator string) (c capture, rest string) {
	c.pane = p
	c.styled, rest, _ = strings.Cut(out, separator+"\n")
	c.dump, rest, _ = strings.Cut(rest, separator+"\n")
	return c, rest
}

func (a address) capture(ctx context.Context, rows int) (capture, error) {
	separator := rand.Text()
	p, out, err := a.read(ctx, a.capturing(separator, rows)...)
	// tmux calls a pane dead before it has reaped the shell, and can miss the
	// signal to do so. The end of any other child of its makes it look again.
	for tries := 0; err == nil && p.unreaped() && tries < 5; tries++ {
		p, out, err = a.read(ctx, append([]command{{"run-shell", "sleep 0.02"}}, a.capturing(separator, rows)...)...)
	}
	c, _ := cutCapture(p, out, separator)
	return c, err
}

// text returns the text of a capture of a pane.
func (b *Backend) text(a address, c capture) terminal.Text {
	b.versions.Store(a.ofServer(), c.pane["version"])
	columns, height := c.number("pane_width"), c.number("pane_height")
	text := terminal.Snapshot(c.info(a.server), c.withoutDeathNotice(), columns, height)
	text.Alternate, text.CursorKeys = c.pane["alternate_on"] == "1", c.pane["keypad_cursor_flag"] == "1"
	text.Unfinished = c.pane["synchronized_output_flag"] == "1"
	text.Clipped = c.mayHaveDroppedRows() || c.number("history_size") > maxRows
	text.Info.Recordable = c.pane["pane_pipe"] == "0" || b.isRecording(a.id())

	replay := screen.New(columns, height, 0)
	_, _ = fmt.Fprint(replay, strings.ReplaceAll(strings.TrimSuffix(c.styled, "\n"), "\n", "\r\n"), c.goToCursor())
	text.Look = replay.Look()
	return text
}

// withoutDeathNotice returns the dump without the row that tmux adds when it keeps a pane whose shell has ended.
func (c capture) withoutDeathNotice() string {
	lastRow := strings.LastIndexByte(strings.TrimSuffix(c.dump, "\n"), '\n') + 1
	hasNotice := c.pane[hasDeathNotice] == "1" && !c.unreaped() || strings.HasPrefix(c.dump[lastRow:], "Pane is dead")
	if c.pane["pane_dead"] == "1" && hasNotice {
		return c.dump[:lastRow] + "\n"
	}
	return c.dump
}

// Read implements [terminal.Backend]. In copy mode it still reads the live text.
func (b *Backend) Read(ctx context.Context, id string, _ terminal.Span) (terminal.Text, error) {
	a, err := b.locate(ctx, id)
	if err != nil {
		return terminal.Text{}, err
	}
	c, err := a.capture(ctx, maxRows)
	if err != nil {
		return terminal.Text{}, err
	}
	return b.text(a, c), nil
}

// ReadFromRow implements [terminal.DumpReader]. Row zero is the oldest that the pane holds.
func (b *Backend) ReadFromRow(ctx context.Context, id string, row int64) (terminal.Text, error) {
	a, err := b.locate(ctx, id)
	if err != nil {
		return terminal.Text{}, err
	}
	rows := shortHistory
	if _, wasLong := b.long.LoadAndDelete(id); row == 0 {
		rows = maxRows
	} else if wasLong {
		rows = usualRows
	}
	for {
		c, err := a.capture(ctx, rows)
		if err != nil {
			return terminal.Text{}, err
		}
		text, history := b.text(a, c), c.number("history_size")
		if history <= min(rows, shortHistory) {
			return text, nil
		} else if history <= shortHistory { // it has been cleared
			rows = shortHistory
			continue
		}
		isAll, wanted := rows >= min(history, maxRows), min(row, int64(history-terminal.ContextRows))
		if text = c.placeOnRows(text, isAll); isAll || text.ScreenTop > 0 && text.Rows.Starts[0] <= wanted {
			b.long.Store(id, true)
			return text, nil
		}
		rows = min(max(2*rows, history-int(wanted)+usualRows), maxRows)
	}
}

// placeOnRows adds to a capture's text the row on which each line begins. Unless the
// capture has all the history, its first line may not be whole, and is left out.
func (c capture) placeOnRows(text terminal.Text, isAll bool) terminal.Text {
	history, lines := c.number("history_size"), strings.Split(strings.TrimSuffix(c.dump, "\n"), "\n")
	starts, row := make([]int64, len(lines)), int64(history+text.Height)
	for i, line := range slices.Backward(lines) {
		row -= int64(terminal.RowsOf(line, text.Columns))
		starts[i] = row
	}
	text.Rows = &terminal.Rows{Starts: starts[:text.End], First: starts[0], MayHaveMoved: c.mayHaveDroppedRows()}
	if !isAll && text.End > 0 {
		text.Lines, text.End, text.ScreenTop = text.Lines[1:], text.End-1, max(text.ScreenTop-1, 0)
		text.Rows.Starts, text.Rows.First = text.Rows.Starts[1:], int64(max(history-maxRows, 0))
	}
	return text
}

// ReadBatch implements [terminal.DumpReader]. Starting a client costs more, the more panes a server has.
func (b *Backend) ReadBatch(ctx context.Context, ids []string) (texts []terminal.Text, failed error) {
	byServer := map[server][]address{}
	for _, id := range ids {
		if a, err := b.locate(ctx, id); err == nil {
			byServer[a.server] = append(byServer[a.server], a)
		}
	}
	for s, all := range byServer {
		for panes := range slices.Chunk(all, panesAtOnce) {
			some, err := b.readTogether(ctx, s, panes)
			if errors.Is(err, terminal.ErrGone) { // one has closed, which stops the client
				some, err = b.readEach(ctx, panes)
			}
			if texts = append(texts, some...); err != nil {
				failed = err
				break
			}
		}
	}
	return texts, failed
}

func (b *Backend) readTogether(ctx context.Context, s server, panes []address) (texts []terminal.Text, err error) {
	separator := rand.Text()
	var commands []command
	for _, a := range panes {
		commands = append(commands, a.capturing(separator, maxRows)...)
	}
	out, err := s.run(ctx, invocation{}, commands...)
	if err != nil {
		return nil, err
	}
	for _, a := range panes {
		line, rest, _ := strings.Cut(out, "\n")
		p, err := parsePane(line)
		if err != nil {
			return texts, err
		}
		var c capture
		if c, out = cutCapture(p, rest, separator); p.address(s) == a {
			texts = append(texts, b.text(a, c))
		}
	}
	return texts, nil
}

func (b *Backend) readEach(ctx context.Context, panes []address) (texts []terminal.Text, err error) {
	for _, a := range panes {
		switch text, err := b.Read(ctx, a.id(), terminal.Span{}); {
		case err == nil:
			texts = append(texts, text)
		case !errors.Is(err, terminal.ErrGone):
			return texts, err
		}
	}
	return texts, nil
}

// goToCursor returns the escape sequence that moves a cursor to where the pane's is.
func (p pane) goToCursor() string {
	return fmt.Sprintf("\x1b[%d;%dH", p.number("cursor_y")+1, p.number("cursor_x")+1)
}

// mayHaveDroppedRows reports whether the history may have been full. tmux then drops a tenth of it, and keeps no count.
func (p pane) mayHaveDroppedRows() bool {
	size, limit := p.number("history_size"), p.number("history_limit")
	return size > limit-max(limit/10, 1)
}
