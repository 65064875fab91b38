//go:build unix

package iterm

import (
	"context"
	"slices"
	"strings"

	"termpilot/internal/backend/screen/look"
	"termpilot/iterm/internal/api"
	"termpilot/terminal"
)

const (
	// maxRows is how far back a session can be read, since its scrollback may be unlimited.
	maxRows = 50_000
	// pageRows is the most that are asked for at once. iTerm2 draws nothing while it answers.
	pageRows = 2000
)

// A rowSource is the part of [api.Conn] that reads a session.
type rowSource interface {
	Extent(ctx context.Context, session string) (api.Extent, error)
	LastRows(ctx context.Context, session string, n int64) (rows []api.Row, start int64, cursor api.Cursor, err error)
	Rows(ctx context.Context, session string, from, to int64) ([]api.Row, error)
}

// readFromRow returns the lines that [terminal.DumpReader] promises. It reads the screen first and then works
// upwards, so that output which arrives meanwhile can only take rows off the top.
func readFromRow(ctx context.Context, source rowSource, session string, from int64) (terminal.Text, error) {
	extent, err := source.Extent(ctx, session)
	if err != nil {
		return terminal.Text{}, err
	}
	screenTop := extent.First + extent.Scrollback
	from = min(from, screenTop-terminal.ContextRows)
	// One more row than is wanted shows whether the next begins a line.
	rows, start, cursor, err := source.LastRows(ctx, session, extent.Screen+min(screenTop-from+1, pageRows))
	if err != nil {
		return terminal.Text{}, err
	}
	onScreen := rows[max(len(rows)-int(extent.Screen), 0):]
	cursor.Row -= start + int64(len(rows)-len(onScreen))
	first := max(extent.First, start+int64(len(rows))-maxRows)
	for step := int64(terminal.ContextRows); ; step *= 2 {
		// Until the rows reach from, there is no need to join them.
		if start <= max(from, first) {
			text := joinRows(rows, start, min(first, start), extent.Screen)
			if start <= first || text.ScreenTop > 0 && text.Rows.Starts[0] <= from {
				text.Clipped, text.Height, text.Look = first > 0, int(extent.Screen), lookOf(onScreen, cursor)
				return text, nil
			}
		}
		wanted := min(max(start-from+1, step), pageRows, start-first)
		above, err := source.Rows(ctx, session, start-wanted, start)
		if err != nil {
			return terminal.Text{}, err
		}
		rows, start = slices.Concat(above, rows), start-int64(len(above))
		if int64(len(above)) < wanted { // the rest have been dropped since
			first = start
		}
		step = min(step, pageRows)
	}
}

// lookOf returns the look of a screen, or nil if it came without styles. The cursor's row counts from the screen's first.
func lookOf(screen []api.Row, cursor api.Cursor) *terminal.Look {
	rows := make([]look.Row, len(screen))
	for y, row := range screen {
		runs, ok := row.Runs()
		if !ok {
			return nil
		}
		rows[y] = look.Row{Runs: runs, Wrapped: row.Wrapped}
	}
	return look.Of(rows, int(cursor.Row), int(cursor.Column))
}

// joinRows makes lines of a session's last rows, which begin with the row start and end with those of its screen.
// Unless they begin with the first row that it holds, their first line may not be whole, and is left out.
func joinRows(rows []api.Row, start, first, screenRows int64) terminal.Text {
	text := terminal.Text{Lines: []string{}, Rows: &terminal.Rows{First: first}}
	screenTop := start + int64(len(rows)) - screenRows
	var line strings.Builder
	lineStart := start
	for i, row := range rows {
		line.WriteString(row.Text)
		if row.Wrapped && i < len(rows)-1 {
			continue
		}
		next := start + int64(i) + 1
		if lineStart > start || start == first {
			text.Lines, text.Rows.Starts = append(text.Lines, strings.TrimRight(line.String(), " \t")), append(text.Rows.Starts, lineStart)
			if next <= screenTop {
				text.ScreenTop++
			}
			if text.Last() != "" {
				text.End = int64(len(text.Lines))
			}
		}
		line.Reset()
		lineStart = next
	}
	text.Lines, text.Rows.Starts, text.ScreenTop = text.Lines[:text.End], text.Rows.Starts[:text.End], min(text.ScreenTop, text.End)
	return text
}
