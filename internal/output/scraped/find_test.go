package scraped

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"termpilot/internal/output"
	"termpilot/internal/output/scraped/ledger"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// of returns the transcript of a terminal that is 20 columns by 3 rows, and whose latest read holds only its last two lines.
func of(lines ...string) output.Transcript {
	fetch := func(_ context.Context, span terminal.Span) (terminal.Text, error) {
		text := terminal.Text{End: int64(len(lines)), ScreenTop: int64(max(len(lines)-3, 0)), Columns: 20}
		text.Fill(span, func(n int64) string { return lines[n] })
		return text, nil
	}
	recent, _ := fetch(context.Background(), terminal.Span{To: terminal.Latest, Lines: 2, Tail: true})
	return output.Transcript{Recent: recent, Fetch: fetch, Redact: true}
}

func find(t *testing.T, text output.Transcript, entries []output.Entry, id string, atPrompt bool) (output.Site, error) {
	return Finder{}.Find(t.Context(), text, id, output.History{Entries: entries, AtPrompt: atPrompt})
}

func TestLinesKeepTheirNumbersAsADumpScrolls(t *testing.T) {
	_, first, _ := number(terminal.Snapshot(terminal.Info{}, "a\nb\nc\nd\ne\n", 20, 2), ledger.Unmarshal(nil))
	text, _, losses := number(terminal.Snapshot(terminal.Info{}, "c\nd\ne\nf\ng\n", 20, 2), first)
	if got := fmt.Sprint(text.First, text.ScreenTop, text.End, losses.NewLines); got != "2 5 7 false" {
		t.Errorf("first, top of the screen, end, uncertain: %s", got)
	}
}

func TestFindTheLatestCommand(t *testing.T) {
	// In a screen, "|" is a line break. An entry is a directory and a command; the last has the id "lastlast".
	for name, c := range map[string]struct {
		screen  string
		entries []string
		want    string
		found   bool
	}{
		"outputs that differ in a number": {"welcome|$ echo 1|1|$ echo 2|2|$", []string{"/ echo 1", "/ echo 2"}, "2", true},
		"outputs that end alike":          {"welcome|$ a|x|Done|$ b|y|Done|$", []string{"/ a", "/ b"}, "y|Done", true},
		"they end alike, across a cd":     {"$ cd x && a|Done|$ b|Done|$", []string{"/ cd x && a", "/x b"}, "Done", true},
		"a repeat":                        {"welcome|$ a|x|$ a|x|$", []string{"/ a", "/ a"}, "x", true},
		"a tall prompt":                   {"|~ 9:01|$ a|x||~ 9:02|$ b|y||~ 9:03|$", []string{"/ a", "/ b"}, "y", true},
		"a tall prompt, after a cd":       {"~|$ cd x|~/x|$ b|y|~/x|$", []string{"/ cd x", "/x b"}, "y", true},
		"a marker shows a hook's line":    {"$ a|[termpilot earliera exit 1]|saw 1|$ b|y|saw 0|$", []string{"/ a", "/ b"}, "y", true},
		"a marker shows a plain prompt":   {"$ a|[termpilot earliera exit 1]|$ cd x && b|Done|$ c|Done|$", []string{"/ a", "/ cd x && b", "/x c"}, "Done", true},
		"zsh has split the echo":          {"$ go test ./internal|/redact|ok|$", []string{"/ go test ./internal/redact"}, "ok", true},
		"twice, and once at a space":      {"$ go test ./interna|./redact ./internal/|pty|ok|$", []string{"/ go test ./interna ./redact ./internal/pty"}, "ok", true},
		"output that repeats its end":     {"$ echo 1234567890 ab|ab|$", []string{"/ echo 1234567890 ab"}, "ab", true},
		"the echo ends at the margin":     {"$ go test ./internal||ok|$", []string{"/ go test ./internal"}, "ok", true},
		"output that starts blank":        {"$ go test||ok|$", []string{"/ go test"}, "|ok", true},
		"a repeat by !!":                  {"$ t|1|$ !!|t|2|$", []string{"/ t", "/ t"}, "2", true},
		"a repeat that shows otherwise":   {`me$ t x|1|me$ t "x"|me$`, []string{"/ t x", "/ t x"}, "1", false},
		"a repeat with more spaces":       {"me$ t x|1|me$ t  x|2|me$", []string{"/ t x", "/ t x"}, "2", true},
		"a right-hand prompt":             {"$ t x     9:00 [~/x]||1|$", []string{"/ t x"}, "|1", true},
		"a command of two lines":          {"$ for a in 1; do|> echo $a; done|1|$", []string{"/ for a in 1; do\necho $a; done"}, "1", true},
		"output that quotes the prompt":   {"me$ a|x|me$ ls|boom|me$", []string{"/ a"}, "x", false},
		"the run before ended alike":      {"9|1 failed|$ b|3 failed|$", []string{"/ a", "/ b"}, "3 failed", true},
		"that, under a tall prompt":       {"1 failed||~/x|$ b|3 failed||~/x|$", []string{"/ a", "/ b"}, "3 failed", true},
		"its start has scrolled away":     {"y|[termpilot lastlast exit 0]|$", []string{"/ a", "/ b"}, "y", false},
		"its start has been written over": {"$ a|x|y|[termpilot lastlast exit 0]|$", []string{"/ a", "/ b"}, "", false},
	} {
		var entries []output.Entry
		for i, entry := range c.entries {
			dir, text, _ := strings.Cut(entry, " ")
			entries = append(entries, output.Entry{ID: fmt.Sprintf("earlier%c", 'a'+i), Text: text, Dir: dir})
		}
		entries[len(entries)-1].ID = "lastlast"
		lines := strings.Split(c.screen, "|")
		transcript := of(lines...)

		site, err := find(t, transcript, entries, "lastlast", true)
		rig.Must(t, err)
		if got := strings.Join(lines[site.From.Line:site.To], "|"); got != c.want || site.Found != c.found {
			t.Errorf("%s: got %q, found %v", name, got, site.Found)
		}
	}
}

func TestFindBeforeTheNextEchoIsDrawn(t *testing.T) {
	lines := []string{"$ a", "x", "$"}
	site, err := find(t, of(lines...), []output.Entry{{ID: "earliera", Text: "a"}, {ID: "lastlast", Text: "b"}}, "earliera", false)
	rig.Must(t, err)
	if got := strings.Join(lines[site.From.Line:site.To], "|"); got != "x" {
		t.Errorf("got %q", got)
	}
}

func TestFindAmongLinesWithNoText(t *testing.T) {
	// An entry "?" has no known text, and "??" may also have been an empty line. The one that is wanted starts with "*".
	for name, c := range map[string]struct {
		screen, entries, want string
		found                 bool
	}{
		"before an ignored repeat":                {"$ t|PASS|$ t|FAIL|$", "*t,?", "PASS", true},
		"the repeat itself":                       {"$ t|PASS|$ t|FAIL|$", "t,*?", "FAIL", true},
		"before two repeats":                      {"$ t|1|$ t|2|$ t|3|$ u|4|$", "*t,?,?,u", "1", true},
		"only the repeat is still there":          {"1|$ t|FAIL|$", "*t,?", "1", false},
		"before a private line":                   {"~$ a|x|~$  echo private|private|~$", "*a,?", "x", true},
		"that is typed at another prompt":         {"~$ cd /|x|/$  cd|private|~$", "*cd /,?", "x", true},
		"an ignored line, at another prompt":      {"~$ cd /|x|/$ cd|~$", "*cd /,?", "x", true},
		"output that looks like a typed line":     {"$ cat a|x|$ make|$ ls|y|$", "*cat a,?", "x", false},
		"an empty line, in an old bash":           {"$ t|1|$|$", "*t,??", "1", true},
		"that, or a repeat":                       {"$ t|1|$ t|2|$|$", "*t,??", "", false},
		"a comment after the repeat":              {"$ t|PASS|$ t|FAIL|$ # note|$", "*t,?", "", false},
		"an ornament for a prompt":                {"proj ❯ t|1|proj ❯  u|2|proj ❯", "*t,?", "1", true},
		"a line that was only begun":              {"$ t|1|$ secret^C|$", "*t", "1", true},
		"the same line, typed again and given up": {"~ % t|1|~ % t|~ %", "*t", "", false},
		"a line that was given up with Ctrl-C":    {"$ t|1|$ t|2|$ u^C|$", "*t,?", "1", true},
	} {
		var entries []output.Entry
		for i, text := range strings.Split(c.entries, ",") {
			text, isWanted := strings.CutPrefix(text, "*")
			e := output.Entry{ID: fmt.Sprintf("earlier%c", 'a'+i), Text: strings.Trim(text, "?"), MayBeBlank: text == "??"}
			if isWanted {
				e.ID = "wantedid"
			}
			entries = append(entries, e)
		}
		if got, found := locateOutput(t, c.screen, entries); got != c.want || found != c.found {
			t.Errorf("%s: got %q, found %v", name, got, found)
		}
	}
}

func TestFindAnUnfinishedLine(t *testing.T) {
	for name, c := range map[string]struct {
		screen, want string
		found        bool
	}{
		"bash":                           {`~ $ a|{"error":1}~ $`, `{"error":1}`, true},
		"after whole lines":              {"9:01 $ a|x|y9:02 $", "x|y", true},
		"fish":                           {"~> a|x⏎|~>", "x", true},
		"a virtualenv is no output":      {"~ $ a|(venv) ~ $", "", true},
		"the screen has yet to catch up": {"~ $ a|1|2", "1|2", false},
		"the same output twice":          {"$ a|x|y|$ a|x|y|$", "x|y", true},
	} {
		if got, found := locateOutput(t, c.screen, []output.Entry{{ID: "wantedid", Text: "a"}}); got != c.want || found != c.found {
			t.Errorf("%s: got %q, found %v", name, got, found)
		}
	}
}

// locateOutput returns the output of the entry "wantedid" on a screen. In both, "|" is a line break.
func locateOutput(t *testing.T, screen string, entries []output.Entry) (text string, found bool) {
	transcript := of(strings.Split(screen, "|")...)
	site, err := find(t, transcript, entries, "wantedid", true)
	rig.Must(t, err)
	out, err := transcript.EndingAt(site).Output(t.Context(), site.From, site.To, output.Shape{MaxBytes: 1000})
	rig.Must(t, err)
	return strings.ReplaceAll(out.Text, "\n", "|"), site.Found
}

func TestFindStaysWithinAnyText(t *testing.T) {
	lines := []string{"", "$", "$ a", "$ b", "$  a", "$ !!", "a", "x$", "~/x", "me$", "me$ a", "$ a^C", "$ go test ./internal", "/redact",
		"[termpilot earliera exit 1]", "[termpilot earlierb exit 0]"}
	texts := []string{"", "a", "b", "a\nb", "go test ./internal/redact"}
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		screen, entries := make([]string, r.IntN(9)), make([]output.Entry, 1+r.IntN(4))
		for i := range screen {
			screen[i] = lines[r.IntN(len(lines))]
		}
		for i := range entries {
			entries[i] = output.Entry{ID: fmt.Sprintf("earlier%c", 'a'+i), Text: texts[r.IntN(len(texts))], MayBeBlank: r.IntN(4) == 0}
		}
		site, err := find(t, of(screen...), entries, entries[r.IntN(len(entries))].ID, r.IntN(4) > 0)
		if err != nil || site.From.Line < 0 || site.To < site.From.Line || site.To > int64(len(screen)) {
			t.Fatalf("%+v in %q gave %+v, %v", entries, screen, site, err)
		}
	}
}
