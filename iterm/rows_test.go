//go:build unix

package iterm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"termpilot/internal/output"
	"termpilot/internal/output/scraped"
	"termpilot/internal/testkit/rig"
	"termpilot/iterm/internal/api"
	"termpilot/terminal"
)

const screenRows = 10

// A tab is a session's text, of which it holds the last rows. It is read as a session reads it, through a stored ledger.
type tab struct {
	*testing.T
	terminal.Backend
	lines               []string
	columns, scrollback int
	byScript            bool
	beforeRows          func() // is called between two requests for rows

	// The lines before kept had been dropped, as so many rows, when the width last changed.
	kept, droppedRows int

	stored   []byte
	rowsRead int
}

func (t *tab) rows() (all []api.Row, first int64) {
	all = make([]api.Row, t.droppedRows)
	for _, line := range t.lines[t.kept:] {
		for ; len(line) > t.columns; line = line[t.columns:] {
			all = append(all, api.Row{Text: line[:t.columns], Wrapped: true})
		}
		all = append(all, api.Row{Text: line})
	}
	all = append(all, make([]api.Row, max(screenRows-len(all), 0))...)
	return all, int64(max(len(all)-screenRows-t.scrollback, t.droppedRows))
}

// resize wraps anew the lines that are still held.
func (t *tab) resize(columns int) {
	all, first := t.rows()
	for ; t.droppedRows < int(first) || t.droppedRows > 0 && all[t.droppedRows-1].Wrapped; t.droppedRows++ {
		if !all[t.droppedRows].Wrapped {
			t.kept++
		}
	}
	t.columns = columns
}

func (t *tab) Extent(context.Context, string) (api.Extent, error) {
	all, first := t.rows()
	return api.Extent{First: first, Scrollback: int64(len(all)) - screenRows - first, Screen: screenRows}, nil
}

func (t *tab) LastRows(_ context.Context, _ string, n int64) ([]api.Row, int64, api.Cursor, error) {
	all, first := t.rows()
	start := max(int64(len(all))-n, first)
	t.rowsRead += len(all[start:])
	return all[start:], start, api.Cursor{}, nil
}

func (t *tab) Rows(_ context.Context, _ string, from, to int64) ([]api.Row, error) {
	if t.beforeRows != nil {
		t.beforeRows()
	}
	all, first := t.rows()
	given := all[max(from, first):max(to, first)]
	t.rowsRead += len(given)
	return given, nil
}

func (t *tab) print(lines ...string) { t.lines = append(t.lines, lines...) }

// The methods that follow make a tab a backend of one terminal, and the store for its ledger.

func (t *tab) ReadFromRow(ctx context.Context, _ string, row int64) (terminal.Text, error) {
	if t.byScript {
		row = 0
	}
	text, err := readFromRow(ctx, t, "", row)
	if text.Columns = t.columns; t.byScript {
		text.Rows, text.Clipped = nil, false
	}
	return text, err
}

func (*tab) ReadBatch(context.Context, []string) ([]terminal.Text, error) {
	return nil, errors.ErrUnsupported
}
func (*tab) LockLedger(context.Context, string) (func(), error) { return func() {}, nil }
func (t *tab) Ledger(string) []byte                             { return t.stored }
func (*tab) SaveScreen(string, uint32, []byte)                  {}
func (*tab) LoadScreen(string, uint32) []byte                   { return nil }

func (t *tab) SaveLedger(_ string, data []byte) error {
	t.stored = append(data, t.stored[min(len(data), len(t.stored)):]...) // the file is not truncated
	return nil
}

func (t *tab) read() output.Transcript {
	env := output.Env{NewTranscript: func() output.Transcript { return output.Transcript{Screens: t} }}
	source := scraped.NewTerminal(t, terminal.Info{}, env, t)
	rig.Must(t, source.Read(t.Context(), output.Reading{}))
	return source.Transcript()
}

func (t *tab) cursor() string {
	cursor, err := t.read().EndCursor(t.Context())
	rig.Must(t, err)
	return cursor
}

var everything = output.Size{Bytes: 1 << 30}

func (t *tab) since(cursor string) (lines []string, missed bool) {
	e, err := t.read().Since(t.Context(), cursor, everything)
	rig.Must(t, err)
	text, _ := e.Text()
	return strings.Split(text, "\n")[:e.Lines], e.Missed
}

func (t *tab) last(n int) (lines []string, missed bool) {
	e, err := t.read().Last(t.Context(), 0, output.Size{Lines: n, Bytes: everything.Bytes})
	rig.Must(t, err)
	text, _ := e.Text()
	return strings.Split(text, "\n"), e.Missed
}

func numbered(from, n int) (lines []string) {
	for i := from; i < from+n; i++ {
		lines = append(lines, fmt.Sprint("line ", i))
	}
	return lines
}

func TestCursorsLastWhateverHappensToTheRows(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		tab := &tab{T: t, columns: 20, scrollback: []int{300, 1 << 20}[seed%2]}
		printSome := func(most int) {
			for range 1 + random.IntN(most) {
				width := []int{0, 0, 0, 30, 200}[random.IntN(5)]
				tab.print(fmt.Sprint(len(tab.lines), strings.Repeat("x", random.IntN(width+1))))
			}
		}
		printSome(400)
		cursors, ends := []string{tab.cursor()}, []int{len(tab.lines)}
		for step := range 25 {
			printSome([]int{3, 3, 30, 300}[random.IntN(4)])
			switch random.IntN(8) {
			case 0:
				tab.resize(15 + random.IntN(10))
			case 1:
				tab.byScript = !tab.byScript
			}
			i := max(len(cursors)-1-random.IntN(4), 0)
			got, missed := tab.since(cursors[i])
			want := tab.lines[ends[i]:]
			if strings.HasPrefix(got[0], "x") && tab.scrollback == 300 { // the top line has lost its first rows
				got = got[1:]
			}
			if missed && tab.scrollback == 300 && len(want) > 30 { // it gives all that is left
				want = tab.lines[len(tab.lines)-len(got):]
			} else if missed {
				t.Fatalf("seed %d, step %d: %d lines were said to be missed", seed, step, len(want))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, step %d: got %d lines from %q, want %d from %q", seed, step, len(got), got[:min(len(got), 1)], len(want),
					want[0])
			}
			cursors, ends = append(cursors, tab.cursor()), append(ends, len(tab.lines))
		}
	}
}

func TestReadCostsTheSameHoweverLongTheScrollback(t *testing.T) {
	cost := func(lines int) int {
		tab := &tab{T: t, lines: numbered(0, lines), columns: 20, scrollback: 1 << 20}
		cursor := tab.cursor()
		tab.print("new")
		fresh, _ := tab.since(cursor)
		last, _ := tab.last(200)
		if !slices.Equal(fresh, []string{"new"}) || !slices.Equal(last, tab.lines[len(tab.lines)-200:]) {
			t.Errorf("got %q, and %d lines", fresh, len(last))
		}
		return tab.rowsRead
	}
	if short, long := cost(1000), cost(100_000); short != long || long > 600 {
		t.Errorf("%d rows were read of 1,000, and %d of 100,000", short, long)
	}
}

func TestOnlyWhatIsLostIsMissed(t *testing.T) {
	wrapped := slices.Repeat([]string{strings.Repeat("x", 50), "y"}, 100)
	for name, c := range map[string]struct {
		lines      []string
		scrollback int
		want       int
		missed     bool
	}{
		"all is there":            {wrapped, 1000, 200, false},
		"the top has dropped":     {numbered(0, 500), 100, 110, true},
		"more than is ever read":  {numbered(0, maxRows+5), 1 << 20, maxRows, true},
		"one line fills the rest": {[]string{"a", strings.Repeat("x", 9000), "b"}, 1000, 3, false},
		"blank rows at the end":   {append([]string{"a", "b"}, make([]string, 300)...), 1000, 2, false},
	} {
		tab := &tab{T: t, lines: c.lines, columns: 20, scrollback: c.scrollback}
		if got, missed := tab.last(1 << 20); len(got) != c.want || missed != c.missed {
			t.Errorf("%s: got %d lines and missed %t", name, len(got), missed)
		}
	}
}

func TestRowsThatDropDuringARead(t *testing.T) {
	tab := &tab{T: t, lines: numbered(0, 5000), columns: 20, scrollback: 4000}
	tab.beforeRows = func() { tab.print(numbered(len(tab.lines), 700)...) }
	text, err := readFromRow(t.Context(), tab, "", 0)
	first := 5000 - len(text.Lines)
	if err != nil || first <= 990 || !slices.Equal(text.Lines, tab.lines[first:5000]) || text.Rows.Starts[0] != int64(first) {
		t.Errorf("got %d lines from %q, %v", len(text.Lines), text.Lines[0], err)
	}
}

func TestRepeatedLinesAreCountedByTheirRows(t *testing.T) {
	same := slices.Repeat([]string{"y"}, 200)
	tab := &tab{T: t, lines: slices.Repeat(same, 5), columns: 20, scrollback: 500}
	cursor := tab.cursor()
	tab.print(same...)
	if got, missed := tab.since(cursor); len(got) != len(same) || missed {
		t.Errorf("got %d lines and missed %t", len(got), missed)
	}
	tab.print(slices.Repeat(same, 5)...)
	if _, missed := tab.since(cursor); !missed {
		t.Error("a flood of the same line was not said to be missed")
	}
}

func TestRepeatedLinesAfterAChangeOfWidth(t *testing.T) {
	for _, columns := range []int{10, 80} {
		for _, last := range []string{"$", "waiting"} {
			tab := &tab{T: t, columns: 20, scrollback: 1000}
			tab.lines = slices.Concat(slices.Repeat([]string{strings.Repeat("x", 35)}, 10), slices.Repeat([]string{"waiting"}, 150),
				[]string{last})
			cursor := tab.cursor()
			tab.resize(columns)
			tab.print(slices.Repeat([]string{"waiting"}, 30)...)
			got, missed := tab.since(cursor)
			if canTell := last == "$"; missed == canTell || canTell && len(got) != 30 {
				t.Errorf("after %q, at %d columns: got %d lines and missed %t", last, columns, len(got), missed)
			}
			if _, missed := tab.last(1000); missed {
				t.Errorf("after %q, at %d columns: all the text was there, but some was said to be missed", last, columns)
			}
		}
	}
}

func TestClearedScrollback(t *testing.T) {
	tab := &tab{T: t, lines: numbered(0, 500), columns: 20, scrollback: 1000}
	cursor := tab.cursor()
	tab.lines = numbered(1000, 700)
	if got, missed := tab.since(cursor); !slices.Equal(got, tab.lines) || !missed {
		t.Errorf("got %d lines and missed %t", len(got), missed)
	}
}

func TestMarkersAreFoundAfterTheyHaveScrolledAway(t *testing.T) {
	tab := &tab{T: t, lines: numbered(0, 500), columns: 80, scrollback: 10_000}
	tab.read()
	tab.print("[termpilot abcdefgh]", "out", "", "[termpilot abcdefgh exit 3]")
	for range 100 { // other calls read it meanwhile
		tab.print(numbered(len(tab.lines), 1)...)
		tab.read()
	}
	now := tab.read()
	start, _ := output.FindStart(now.Recent, "abcdefgh")
	end, code, _ := output.FindEnd(now.Recent, "abcdefgh")
	out, err := now.Output(t.Context(), output.Position{Line: start}, end, output.Shape{MaxBytes: 1000})
	if err != nil || out.Text != "out" || code == nil || *code != 3 || now.Recent.Start < end {
		t.Errorf("got %+v, %v, from a text that starts at %d", out, err, now.Recent.Start)
	}
}
