package output

import (
	"bytes"
	"context"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"termpilot/internal/output/redact"
	"termpilot/terminal"
)

// A Feed passes on a command's output a whole line at a time, with no limit on its size. It may serve one wait after another.
type Feed struct {
	// To takes the lines, each with its line feed, and with their secrets masked.
	To io.Writer
	// Live passes lines on as they are finished, and not only when the waiting is over.
	Live bool

	Secrets  int    // that it has masked
	LastLine string // that it has passed on
	Missed   bool   // the terminal lost some lines before they could be passed on

	given int64 // how many lines of the output it has dealt with
	// onScreen has a hash of each of those that may yet be redrawn, by its place in the output.
	onScreen map[int64]uint32
}

// Rest returns the position from which an output that starts at from has yet to be passed on.
func (f *Feed) Rest(from Position) Position {
	return Later(from, Position{Line: from.Line + f.given})
}

// Give passes on the lines of an output, up to a line, that it has not passed on yet. A line that has been
// redrawn is passed on again: before the next new one or, with last set, now. A progress bar so costs few lines.
func (f *Feed) Give(ctx context.Context, t Transcript, from Position, to int64, last bool) error {
	// If lines have been erased, whatever takes their places is new.
	if left := max(t.Recent.End-from.Line, 0); left < f.given && !t.Recent.Alternate {
		f.given = left
		maps.DeleteFunc(f.onScreen, func(place int64, _ uint32) bool { return place >= left })
	}
	rest := f.Rest(from)
	if rest.Line >= to && !last {
		return nil
	}
	start := rest
	if len(f.onScreen) > 0 {
		start = Later(from, Position{Line: from.Line + slices.Min(slices.Collect(maps.Keys(f.onScreen)))})
	}
	var (
		lines  bytes.Buffer
		failed error
	)
	flush := func() {
		text, secrets := redact.Render(lines.String())
		if lines.Reset(); text != "" {
			_, failed = io.WriteString(f.To, text)
			f.Secrets += secrets
		}
	}
	if f.onScreen == nil {
		f.onScreen = map[int64]uint32{}
	}
	trail, err := t.walk(ctx, walk{from: start, to: to}, func(line int64, text string) bool {
		place := line - from.Line
		if place >= f.given || f.onScreen[place] != crc32.ChecksumIEEE([]byte(text)) {
			lines.WriteString(text)
			lines.WriteByte('\n')
			f.LastLine = text
		}
		if line >= t.Recent.ScreenTop {
			f.onScreen[place] = crc32.ChecksumIEEE([]byte(text))
		}
		if lines.Len() > pageBytes {
			flush()
		}
		return failed == nil
	})
	if failed == nil {
		flush()
	}
	maps.DeleteFunc(f.onScreen, func(place int64, _ uint32) bool { return from.Line+place < t.Recent.ScreenTop })
	f.given, f.Missed = max(f.given, to-from.Line), f.Missed || start.Line+trail.lost > rest.Line
	if failed != nil {
		return failed
	}
	return err
}

// FinishedLines returns the line after the last one that the cursor has left. Where the cursor cannot be seen, it may be on the last line.
func FinishedLines(text terminal.Text) int64 {
	switch {
	case text.Alternate:
		return text.ScreenTop
	case text.Look == nil:
		return text.End - 1
	}
	return min(text.ScreenTop+int64(text.Look.Caret.Line), text.End)
}
