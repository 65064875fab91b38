package output

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// of returns the transcript of a terminal that is 20 columns by 3 rows, and whose latest read holds only its last two lines.
func of(lines ...string) Transcript {
	fetch := func(_ context.Context, span terminal.Span) (terminal.Text, error) {
		text := terminal.Text{End: int64(len(lines)), ScreenTop: int64(max(len(lines)-3, 0)), Columns: 20}
		text.Fill(span, func(n int64) string { return lines[n] })
		return text, nil
	}
	recent, _ := fetch(context.Background(), terminal.Span{To: terminal.Latest, Lines: 2, Tail: true})
	return Transcript{Terminal: "pty-a", Recent: recent, Fetch: fetch, Redact: true, Screens: remembered}
}

func pattern(t *testing.T, expression string) *Pattern {
	p, err := Compile(problem.Say("pattern"), expression)
	rig.Must(t, err)
	return p
}

func TestWhatIsNewSinceACursor(t *testing.T) {
	cursor, err := of("a", "b", "50%").EndCursor(t.Context())
	rig.Must(t, err)
	for name, c := range map[string]struct {
		now  Transcript
		want string
	}{
		"nothing":          {of("a", "b", "50%"), ""},
		"more lines":       {of("a", "b", "50%", "c", "d", "e"), "c\nd\ne"},
		"its line grew":    {of("a", "b", "50% ok", "c"), " ok\nc"},
		"its line changed": {of("a", "b", "60%"), "60%"},
		"its line is gone": {of("x", "y"), "x\ny"},
	} {
		e, err := c.now.Since(t.Context(), cursor, Size{Bytes: 100})
		if text, _ := e.Text(); err != nil || text != c.want {
			t.Errorf("%s: got %q, %v, want %q", name, text, err, c.want)
		}
	}
}

// screens is a [Screens] in memory.
type screens map[uint32][]byte

// remembered are the screens of every transcript from [of]. A key is a checksum of its screen, so tests can share them.
var remembered = screens{}

func (s screens) SaveScreen(_ string, key uint32, hashes []byte) { s[key] = hashes }
func (s screens) LoadScreen(_ string, key uint32) []byte         { return s[key] }

func TestRedrawnLinesAreNew(t *testing.T) {
	cursor, err := of("old", "a", "b", "$").EndCursor(t.Context())
	rig.Must(t, err)
	// These are as releases gave them out. Never change them.
	const plain, joined, joinedOtherWay = "3.1.b5c.78e7", "3.1.b5c.78e7+r2.0.0.78b2@k3vq7xna", "r2.0.0.78b2+3.1.b5c.78e7"
	for name, c := range map[string]struct {
		now     Transcript
		cursor  string
		screens Screens
		want    string
	}{
		"one has changed":                {of("old", "a", "B", "$"), cursor, remembered, "[2] {3 1}"},
		"and has scrolled off since":     {of("old", "A", "b", "$", "c", "d", "e"), cursor, remembered, "[1] {3 1}"},
		"only its end is finished":       {of("old", "a", "b ", "$"), cursor, remembered, "[] {3 1}"},
		"the screen is forgotten":        {of("old", "a", "B", "$"), cursor, screens{}, "[1 2] {3 1}"},
		"a cursor with no screen":        {of("old", "a", "B", "$"), plain, remembered, "[] {3 1}"},
		"one joined to a recording's":    {of("old", "a", "B", "$"), joined, remembered, "[] {3 1}"},
		"one that follows a recording's": {of("old", "a", "B", "$"), joinedOtherWay, remembered, "[] {3 1}"},
	} {
		c.now.Screens = c.screens
		changes, err := c.now.ChangesSince(t.Context(), c.cursor)
		if got := fmt.Sprint(changes.Redrawn, changes.From); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v, want %s", name, got, err, c.want)
		}
	}
}

func TestCursorTellsNothingOfASecret(t *testing.T) {
	one, err := of("a", "redis://u:4821@db", "$").EndCursor(t.Context())
	other, _ := of("a", "redis://u:9999@db", "$").EndCursor(t.Context())
	if err != nil || one != other {
		t.Errorf("%s and %s, %v", one, other, err)
	}
}

func TestFeedGivesLinesThatTakeTheOthersPlaces(t *testing.T) {
	var given strings.Builder
	feed := Feed{To: &given}
	for _, text := range []Transcript{of("1", "2", "3"), of("A"), of("A", "2")} {
		rig.Must(t, feed.Give(t.Context(), text, Position{}, text.Recent.End, false))
	}
	if given.String() != "1\n2\n3\nA\n2\n" {
		t.Errorf("it gave %q", given.String())
	}
}

func TestPatternsMatchWhatTheEyeSees(t *testing.T) {
	for _, expression := range []string{`^ok {6}pkg$`, `^ok\tpkg $`} {
		if !pattern(t, expression).matches(t.Context(), "first\nok\tpkg \nlast") {
			t.Errorf("%s does not match", expression)
		}
	}
}

func TestReadingInPiecesLosesAndRepeatsNothing(t *testing.T) {
	lines := []string{"first", "", "a line that is longer than any piece", "ééééééé", "last"}
	whole := of(lines...)
	for size := 2; size < 30; size++ {
		got := ""
		for e := (Excerpt{Cursor: whole.cursorAt(0, ""), Cut: true, Partial: true}); e.Cut; {
			var err error
			e, err = whole.Since(t.Context(), e.Cursor, Size{Bytes: size})
			rig.Must(t, err)
			text, _ := e.Text()
			if !e.Partial {
				got += "\n"
			}
			got += text
		}
		if want := "\n" + strings.Join(lines, "\n"); got != want {
			t.Errorf("in pieces of %d bytes: got %q", size, got)
		}
	}
}

func TestOutputIsSaidToBeCutThoughItsLastLineHasGrownSince(t *testing.T) {
	tr := of("the first line", "the second line", "the third line", "fourth", "the fifth line, as it is by now")
	tr.Recent.Lines[1] = "the"
	out, err := tr.Output(t.Context(), Position{}, tr.Recent.End, Shape{MaxBytes: 45})
	if err != nil || out.OmittedCursor == "" {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestNoCutShowsPartOfASecret(t *testing.T) {
	secret := "ghp_" + strings.Repeat("Q7ZK4", 7)
	wrapped := of("before", secret[:20], secret[20:], "after", "$")
	for size := 1; size < 60; size++ {
		out, err := wrapped.Output(t.Context(), Position{Line: 2}, 5, Shape{MaxBytes: size})
		if err != nil || strings.ContainsAny(out.Text, "QZK") || len(out.Text) > size {
			t.Errorf("in %d bytes: %q, %v", size, out.Text, err)
		}
	}
}

func TestFindingTheEcho(t *testing.T) {
	typed := of("old", "$").Fingerprint("echo hi\r")
	for name, c := range map[string]struct {
		now  Transcript
		want string
	}{
		"on the prompt's line": {of("old", "$ echo hi", "hi"), "true {2 0}"},
		"not yet":              {of("old", "$"), "false {1 1}"},
		"an earlier one":       {of("$ echo hi", "$"), "false {1 1}"},
		"over two lines":       {of("old", "$ echo", "hi", "hi"), "true {3 0}"},
		"with a right prompt":  {of("old", "$ echo hi      12:00", "hi"), "true {2 0}"},
		"with one close by":    {of("old", "$ echo hi 9:00 [~/x]", "hi"), "true {2 0}"},
		"filling its row":      {of("old", "long prompt$ echo hihi", "$"), "true {1 20}"},
	} {
		l, err := c.now.FindInput(t.Context(), typed)
		if got := fmt.Sprint(l.Echoed, " ", l.After); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v, want %s", name, got, err, c.want)
		}
	}
}

func TestScanPassesOverWhatTheProgramDidNotPrint(t *testing.T) {
	input := of(">>>").Fingerprint("one\ntwo\n")
	for name, c := range map[string]struct {
		scanner Scanner
		text    Transcript
		from    Position
		want    bool
	}{
		"output":            {Scanner{Pattern: pattern(t, "^two$"), Input: &input}, of(">>> one", "... two", "two"), Position{}, true},
		"the echo":          {Scanner{Pattern: pattern(t, "one|two"), Input: &input}, of(">>> one", "... two", "3"), Position{}, false},
		"the end marker":    {Scanner{Pattern: pattern(t, "exit")}, of("a", "[termpilot abcdefgh, exit 0]"), Position{}, false},
		"after the marker":  {Scanner{Pattern: pattern(t, "up")}, of("[termpilot abcdefgh exit 0]", "$ up"), Position{}, true},
		"completed later":   {Scanner{Pattern: pattern(t, "build ok"), Resumed: true}, of("build ok"), Position{0, 5}, true},
		"already returned":  {Scanner{Pattern: pattern(t, "build"), Resumed: true}, of("build ok"), Position{0, 5}, false},
		"before the output": {Scanner{Pattern: pattern(t, "build ok")}, of("build ok"), Position{0, 5}, false},
	} {
		if got, err := c.scanner.Scan(t.Context(), c.text, Changes{From: c.from}, time.Now().Add(time.Hour)); err != nil || got != c.want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	late := Scanner{Pattern: pattern(t, "a")}
	if _, err := late.Scan(t.Context(), of("a"), Changes{}, time.Now().Add(-time.Second)); !errors.Is(err, ErrTooSlow) {
		t.Errorf("with no time left: %v", err)
	}
}

func TestSearchShowsTheMatchInALongLine(t *testing.T) {
	long := of(strings.Repeat("a", 5000) + "needle" + strings.Repeat("b", 5000))
	for _, room := range []int{100, 10_000} {
		s := Search{Pattern: pattern(t, "needle"), MaxMatches: 5, MaxBytes: room}
		rig.Must(t, s.Through(t.Context(), long))
		if text := s.Matches[0].Text; !strings.HasPrefix(text, "…a") || !strings.Contains(text, "aneedleb") || len(text) > min(room, 1006) {
			t.Errorf("in %d bytes: %q", room, text)
		}
	}
}

// recordingOf returns the transcript of a recording in the terminal of [of].
func recordingOf(lines ...string) Transcript {
	t := of(lines...)
	t.Command = "abcdefgh"
	return t
}

func TestCursorBelongsToOneSource(t *testing.T) {
	pane, recording := of("$ make", "a", "b"), recordingOf("make", "a", "b")
	panes, recordings := pane.CursorAtLine(2), recording.CursorAtLine(2)
	if RecordingOf(panes) != "" || RecordingOf(WithCommand(recordings, "k3vq7xna")) != "abcdefgh" || pane.OwnPart("0.0.0.0,"+recordings) != recordings {
		t.Errorf("the cursors are %s and %s", panes, recordings)
	}
	for cursor, other := range map[string]Transcript{panes: recording, recordings: pane} {
		if _, err := other.ChangesSince(t.Context(), cursor); err == nil {
			t.Errorf("another source takes %s", cursor)
		}
	}
}

func TestTranslatingACursorFromAnotherSource(t *testing.T) {
	for name, c := range map[string]struct {
		read, pane []string
		want       Position // zero if it is not found
	}{
		"nothing is new":            {[]string{"ready", "GET"}, []string{"ready", "GET"}, Position{2, 3}},
		"the same has come again":   {[]string{"ready", "GET"}, []string{"ready", "GET", "ready", "GET"}, Position{2, 3}},
		"its last line came before": {[]string{"ready", "x", "ready"}, []string{"ready", "x", "ready", "y"}, Position{3, 5}},
		"all lines are alike":       {[]string{"x", "x"}, []string{"x", "x", "x", "x"}, Position{2, 1}},
		"its last line has grown":   {[]string{"ready", "GET"}, []string{"ready", "GET /", "x"}, Position{2, 3}},
		"its last line was redrawn": {[]string{"ready", "10%"}, []string{"ready", "90%"}, Position{2, 0}},
		"the pane has no tabs":      {[]string{"ok\ta", "FAIL\tb"}, []string{"ok      a", "FAIL    b"}, Position{2, 9}},
		"nor a trailing space":      {[]string{"2", ">>> "}, []string{"2", ">>>"}, Position{2, 3}},
		"a line above is different": {[]string{"ready", "GET"}, []string{"failed", "GET"}, Position{}},
	} {
		cursor, err := recordingOf(append([]string{"make"}, c.read...)...).EndCursor(t.Context())
		rig.Must(t, err)
		pane := of(append([]string{"$ make"}, c.pane...)...)
		if got, err := pane.Translate(t.Context(), cursor, 1); err != nil || pane.PositionOf(got) != c.want {
			t.Errorf("%s: got %v, %v", name, pane.PositionOf(got), err)
		}
	}
}

func TestExcerptGoesOnInAnotherSource(t *testing.T) {
	pane, recording := of("$ make", "a", "b", "$ ls", "c"), recordingOf("make", "a", "b")
	for size, want := range map[Size]string{
		{Bytes: 100}: "a|b|$ ls|c false", {Bytes: 9}: "a|b|$ ls true", {Bytes: 4}: "a|b true",
		{Bytes: 100, Lines: 3}: "a|b|$ ls true", {Bytes: 100, Lines: 2}: "a|b true",
	} {
		e, err := recording.Since(t.Context(), recording.CursorAtLine(1), size)
		rig.Must(t, err)
		e, err = pane.Continue(t.Context(), e, pane.CursorAtLine(3), size)
		rig.Must(t, err)
		text, _ := e.Text()
		rest, err := pane.Since(t.Context(), e.Cursor, Size{Bytes: 100})
		if got := fmt.Sprint(strings.ReplaceAll(text, "\n", "|"), " ", e.Cut); err != nil || got != want || e.Lines+rest.Lines != 4 {
			t.Errorf("%+v: got %s, and then %d lines, %v", size, got, rest.Lines, err)
		}
	}
}

func FuzzCursor(f *testing.F) {
	own, other := Transcript{Terminal: "pty-a"}, Transcript{Terminal: "pty-b"}
	f.Add(own.cursorAt(12, "$ "))
	f.Add(own.cursorAt(12, "$ ") + ".2.ab.c+r1.0.0.0")
	f.Add("abcdefgh:" + own.cursorAt(12, "$ "))
	f.Add("-1.-1.0.0")
	f.Fuzz(func(t *testing.T, text string) {
		if c, ok := own.ownCursor(text); ok && (c.at.Line < 0 || c.at.Column < 0 || other.OwnPart(own.OwnPart(text)) != "") {
			t.Errorf("%q gives %+v", text, c)
		}
	})
}
