package screen

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestMain(m *testing.M) {
	code := m.Run()
	rig.RemoveBinary()
	os.Exit(code)
}

var everything = terminal.Span{To: terminal.Latest}

func play(pieces ...string) *Screen {
	s := New(80, 24, 1<<20)
	for _, piece := range pieces {
		_, _ = s.Write([]byte(piece))
	}
	return s
}

// recordings are real programs' output on an 80 by 24 xterm, by absolute path.
func recordings(t testing.TB) map[string]string {
	dir, err := filepath.Abs("testdata")
	rig.Must(t, err)
	streams := map[string]string{}
	for _, name := range []string{"vim", "less", "top", "readline", "progress", "wide"} {
		data, err := os.ReadFile(dir + "/" + name + ".stream")
		rig.Must(t, err)
		streams[dir+"/"+name+".stream"] = string(data)
	}
	return streams
}

func TestAgreesWithTmux(t *testing.T) {
	rig.Need(t, "tmux")
	box := rig.New(t)
	for path, stream := range recordings(t) {
		pane := box.Tmux("new-session", "-d", "-x80", "-y24", "-P", "-F", "#{pane_id}",
			"sh", "-c", `stty raw -echo; cat "$0"; printf '\033]2;played\007'; exec sleep 600`, path)
		rig.Eventually(t, func() string {
			return rig.Unless(box.Tmux("display-message", "-p", "-t", pane, "#{pane_title}") == "played", "%s is still playing", path)
		})
		compare := func(got []string, capture ...string) {
			dump := box.Tmux(append([]string{"capture-pane", "-p", "-t", pane}, capture...)...)
			want := terminal.Snapshot(terminal.Info{}, dump, 80, 24).Lines
			// Only from 3.6 does tmux keep tabs.
			if !slices.EqualFunc(got, want, func(a, b string) bool { return terminal.AsShown(a) == terminal.AsShown(b) }) {
				t.Errorf("%s:\n%s\n\ntmux shows:\n%s", filepath.Base(path), strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
		s := play(stream)
		var rows []string
		for y := range used(s.rows) {
			rows = s.join(rows, nil, s.rows[y:y+1])
		}
		compare(rows)
		// vim erases the ends of rows that have wrapped. We then stop joining them; tmux does not.
		if filepath.Base(path) != "vim.stream" {
			compare(s.Text(everything).Lines, "-J", "-S-")
		}
	}
}

func TestSplitAnywhere(t *testing.T) {
	for path, stream := range recordings(t) {
		want := play(stream).Text(everything).Lines
		s := play()
		for i := range len(stream) {
			_, _ = s.Write([]byte{stream[i]})
			if len(stream) < 1000 && !slices.Equal(play(stream[:i], stream[i:]).Text(everything).Lines, want) {
				t.Fatalf("%s differs when split at byte %d", path, i)
			}
		}
		if !slices.Equal(s.Text(everything).Lines, want) {
			t.Errorf("%s differs when written a byte at a time", path)
		}
	}
}

func TestSequences(t *testing.T) {
	for stream, want := range map[string]string{
		"\x1b(0lqk\x1b(Bq":                                  "┌─┐q",
		"a\xff\xe5b":                                        "a\uFFFD\uFFFDb",
		"\x1bPskipped\x1b\\\x1bkname\x1b\\a":                "a",
		"main\x1b[?1049hother\x1b[?1049l!":                  "main!",
		"old\r\n\x1b[H\x1b[2Jnew":                           "old|new",
		"old\x1b[H\x1b[2J\x1b]1337;ClearScrollback\anew":    "new",
		"old\r\n\x1b[H\x1b[2J\x1b[3Jnew":                    "new",
		"a\x1b[1;999r\x1b[999999999999S":                    "a",
		"\x1b[2;3r\x1b[?6h\x1b[9Ha":                         "||a",
		"100%\r\x1b]7770;label\aprompt":                     "100%|prompt",
		"a\x1b[?3hb":                                        "a|b",
		"\x1b(0\x1b7\x1b(B\x1b8q_q":                         "─ ─",
		"ab\x1b7\x1b[?1049h\x1b[9;9H\x1b7\x1b[?1049l\x1b8c": "abc",
		"\x1b[80Ga\x1b[?1049hx\x1b[?1049lb":                 strings.Repeat(" ", 79) + "ab",
		"\x1b#8\x1b[2H\x1b[J\x1b[1;4H\x1b[K":                "EEE",
		"\x1b[3g\x1b[3G\x1bH\r\ta\x1b[Z\x1b[Zb":             "b a",
	} {
		if got := strings.Join(play(stream).Text(everything).Lines, "|"); got != want {
			t.Errorf("%q gives %q, want %q", stream, got, want)
		}
	}
	if got := string(play("ab\x1b[6n\x1b[c").Replies()); got != "\x1b[1;3R\x1b[?1;2c" {
		t.Errorf("replies are %q", got)
	}
}

func TestOutputBetweenMarks(t *testing.T) {
	const start, end = "\x1b]7770;id\a", "\x1b]7770;id exit 0\a"
	for name, c := range map[string]struct{ before, printed, want string }{
		"tabs and trailing spaces": {"", "a\t\tb \r\n \r\n\t", "a\t\tb | |\t"},
		"a tab at the margin":      {"", strings.Repeat("x", 80) + "\ty", strings.Repeat("x", 80) + "\ty"},
		"colours":                  {"", "\x1b[41ma \x1b[K\x1b[m\r\n", "a "},
		"a redraw":                 {"", "long\ttext\rshort        \r\n", "short"},
		"a line that was erased":   {"", "old\r\x1b[Knew \r\n", "new "},
		"the cursor ends above":    {"", "1\r\n2\r\n3\r\n\x1b[3A", "1|2|3"},
		"the cursor began above":   {"1\r\n2\r\n3\x1b[2A", "next\r\n", "next"},
		"modes that were left set": {"\x1b[2;3r\x1b(0\x1b[4h\x1b[?7l", "a\r\nb\r\nc\r\nd\re", "a|b|c|e"},
		"a full-screen program":    {"", "a\r\n\x1b[?1049hother\x1b[?1049lb", "a|b"},
		"scrolled into history":    {"", "a \r\n" + strings.Repeat("\r\n", 30), "a " + strings.Repeat("|", 30)},
		"drawn above its start":    {"$ x\r\n", "a\x1b[Hb", "a (strayed)"},
	} {
		text := play(c.before, start, c.printed, end).Text(everything)
		got := strings.Join(text.Lines[text.Marks[0].Line:text.Marks[1].Line], "|")
		if text.Marks[1].Strayed {
			got += " (strayed)"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLook(t *testing.T) {
	for name, c := range map[string]struct{ stream, selected, suggested string }{
		"inverse":                {"a\r\n\x1b[7mb\x1b[m\r\nc", "b", ""},
		"a background, in parts": {"a\r\n\x1b[48;5;236m> \x1b[1mb\x1b[m", "> b", ""},
		"in a pop-up":            {"\x1b[45ma\r\n\x1b[47mb\r\n\x1b[45mc", "b", ""},
		"on a coloured screen":   {"\x1b[44m" + strings.Repeat("text\r\n", 20) + "\x1b[m\r\n\x1b[48:2::1:2:3mb", "b", ""},
		"by the text's colour":   {"? \x1b[1mPick\x1b[m\r\n  a\r\n\x1b[36m❯ b\x1b[m\r\n  c", "❯ b", ""},
		"by its weight":          {"a\r\n\x1b[1mb\x1b[22m\r\nc", "b", ""},
		"coloured output":        {"\x1b[31ma\r\n\x1b[32mb\r\n\x1b[mc", "", ""},
		"on a wrapped line":      {strings.Repeat("好", 41) + "\x1b[7mb\x1b[27mc", "b", ""},
		"a faint suggestion":     {"$ ec\x1b[2mho hi\x1b[m\x1b[5D", "", "ho hi"},
		"a grey one":             {"$ ec\x1b[38;2;85;85;85mho\x1b[m   12:00\x1b[5G", "", "ho"},
		"typed text":             {"$ ec\x1b[32mho\x1b[2D", "", ""},
		"a caret beyond its row": {strings.Repeat("0", 80) + "\x1b[2mab\x1b[m\x1b[A\r\x1b[40P\x1b[70G", "", ""},
		"dim text before it":     {"\x1b[90mdim", "", ""},
	} {
		s := play(c.stream)
		text := s.Text(everything)
		cut := func(p terminal.Piece) string {
			from, _ := terminal.Offset(text.Lines[p.Line], p.From)
			to, _ := terminal.Offset(text.Lines[p.Line], p.To)
			return text.Lines[p.Line][from:to]
		}
		var selected []string
		for _, p := range text.Look.Selected {
			selected = append(selected, cut(p))
		}
		if got := strings.Join(selected, "|"); got != c.selected || cut(text.Look.Suggestion) != c.suggested {
			t.Errorf("%s: %q is selected and %q suggested", name, got, cut(text.Look.Suggestion))
		}
		if again := play(string(s.Redraw())).Look(); name != "on a wrapped line" && !reflect.DeepEqual(again, text.Look) {
			t.Errorf("%s: redrawn, it looks %+v, and not %+v", name, again, text.Look)
		}
	}
}

func TestHistoryIsBoundedAndKeepsItsNumbers(t *testing.T) {
	s := New(80, 24, 16<<20)
	line := func(n int64) string { return fmt.Sprintf("%0150d", n) }
	for n := range int64(120_000) {
		_, _ = s.Write([]byte(line(n) + "\r\n"))
	}
	text := s.Text(terminal.Span{To: terminal.Latest, Lines: 1})
	if text.First == 0 || text.End != 120_000 || text.End-text.First < 100_000 || text.Lines[0] != line(text.First) {
		t.Errorf("holds [%d, %d), starting %q", text.First, text.End, text.Lines)
	}
	for range 600 {
		_, _ = s.Write([]byte(strings.Repeat("x", 32<<10)))
	}
	if held := s.history.size + cap(s.history.open); held > 18<<20 {
		t.Errorf("an endless line takes %d bytes", held)
	}
}

func TestPackedHistoryReadsTheSame(t *testing.T) {
	s := play()
	fill := func(from int) {
		for n := range 20_000 {
			_, _ = fmt.Fprintf(s, "line %d\r\n", from+n)
		}
	}
	pack := func(keep int) (chunks int) {
		for s.PackHistory(keep) {
			chunks++
		}
		return chunks
	}
	fill(0)
	before := s.Text(everything)
	if chunks := pack(1 << 20); chunks < 5 || !reflect.DeepEqual(s.Text(everything), before) {
		t.Errorf("%d chunks were packed, or the text has changed", chunks)
	}
	for round, keep := range []int{1 << 20, 1 << 20, 1 << 20, 1 << 20, 1 << 20, 20_000, 0} { // enough to reach the limit of the history too
		fill(20_000 * (round + 1))
		pack(keep)
		text, packed := s.Text(everything), 0
		for _, c := range s.history.chunks {
			packed += len(c.packed)
		}
		for i, line := range text.Lines {
			if line != fmt.Sprint("line ", text.First+int64(i)) || packed > keep || text.End != int64(20_000*(round+2)) {
				t.Fatalf("with %d of %d bytes packed, line %d of %d is %q", packed, keep, text.First+int64(i), text.End, line)
			}
		}
	}
}

func TestTmuxControlModeShowsNothing(t *testing.T) {
	const begun = "$ tmux -CC\r\n\x1bP1000p%begin 1 2 0\r\n\x1b[1mpane\x1b]8;;\x1b\\\r\n%end 1 2 0\r\n%output %1 pane\r\n"
	for ending, want := range map[string]string{
		"": "true[$ tmux -CC]", "%exit\r\n\x1b\\$": "false[$ tmux -CC $]", "Killed\r\n": "false[$ tmux -CC Killed]",
	} {
		s := play(strings.Split(begun+ending, "")...)
		if got := fmt.Sprint(s.InTmuxControlMode(), "", s.Text(everything).Lines); got != want {
			t.Errorf("after %q: got %s, want %s", ending, got, want)
		}
	}
	if s := play("\x1bP1000q%\r\n\x1b_1000p%"); s.InTmuxControlMode() {
		t.Error("another string was taken for tmux's")
	}
}

func FuzzScreen(f *testing.F) {
	for _, stream := range recordings(f) {
		f.Add(stream[:min(len(stream), 600)], uint8(100), uint8(9))
	}
	f.Fuzz(func(t *testing.T, stream string, at, size uint8) {
		cut := min(int(at), len(stream))
		s := play(stream[:cut], stream[cut:])
		if !slices.Equal(s.Text(everything).Lines, play(stream).Text(everything).Lines) {
			t.Errorf("splitting at %d changes the text", cut)
		}
		s.Resize(int(size%16), int(size/16))
		_, _ = s.Write([]byte(stream))
		s.Redraw()
		if p := s.Look().Suggestion; p.To < p.From {
			t.Errorf("the suggestion is %+v", p)
		}
		for _, line := range s.Text(everything).Lines {
			if !utf8.ValidString(line) || strings.ContainsFunc(terminal.AsShown(line), unicode.IsControl) {
				t.Errorf("line %q is not plain text", line)
			}
		}
	})
}

func BenchmarkShortLines(b *testing.B) {
	var stream []byte
	for n := range 100_000 {
		stream = fmt.Appendf(stream, "%d\r\n", n)
	}
	s := New(200, 50, 16<<20)
	b.SetBytes(int64(len(stream)))
	for b.Loop() {
		_, _ = s.Write(stream)
	}
}
