package journal

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"termpilot/internal/testkit/rig"
)

// journalOf returns a journal's text, from one that has | for each tab and ; for each line break.
var journalOf = strings.NewReplacer("|", "\t", ";", "\n").Replace

func parsed(journal string) Log {
	var p parser
	p.parse(journal)
	return p.Log
}

func TestTornLineHarmsNoOther(t *testing.T) {
	const (
		before = "prompt|1|a-1|||records|;start|1|a-1|5s|/start|person|old;end|1|a-1|6s|/end|0|;"
		after  = "start|1|a-3||/|person|new|one;end|1|a-3||/|5|;"
	)
	for _, line := range []string{
		"start|1|a-2|7s|/stop|person|make|all", "end|1|a-2|8s|/|127|options", "private|1|||||", "prompt|1|a-2|||records|", "sent|1||||3f|",
	} {
		for cut := 1; cut <= len(line); cut++ {
			for _, torn := range []string{line[:cut], line[:cut] + line[:cut]} {
				got := strings.Replace(describe(parsed(journalOf(before+torn+after))), "lost; ", "", 1)
				if want := `"old" ended 0 in 1s; "new\tone" ended 5`; got != want {
					t.Errorf("after %q, got %s", torn, got)
				}
				log := parsed(journalOf(before + torn + "prompt|2|b-1|||records|;"))
				isOfCommand := !strings.HasPrefix(line, "prompt") && !strings.HasPrefix(line, "sent")
				if log.Shell(2).Prompt != "b-1" || isOfCommand && log.Latest().ExitCode != nil {
					t.Errorf("after %q and a prompt, got %+v", torn, log)
				}
			}
		}
	}
}

func TestCommandThatLooksLikeALine(t *testing.T) {
	const text = "echo 'end|77|x||/|0|' 'prompt|78|b-1||||'"
	if log := parsed(journalOf("start|1|x||/|person|" + text + ";")); len(log.Commands) != 1 || log.Latest().Text != journalOf(text) {
		t.Errorf("got %s", describe(log))
	}
}

func TestLostCommandIsTheLatest(t *testing.T) {
	d := newDir(t)
	var r Reader
	check := func(want string) {
		t.Helper()
		if got := describe(r.Read(d)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	rig.Must(t, d.appendTo(journalFile, journalOf("start|1|x||/|person|old;end|1|x||/|0|")))
	check(`"old" ended 0`)
	rig.Must(t, os.WriteFile(d.File(lostFile), nil, 0o600))
	check(`"old" ended 0; lost`)
	rig.Must(t, d.appendTo(journalFile, journalOf("lost|1|||||")))
	check(`"old" ended 0; lost`)
	rig.Must(t, os.Remove(d.File(lostFile)))
	rig.Must(t, d.appendTo(journalFile, journalOf("end|1|y||/|5|")))
	check(`"old" ended 0; lost; "" ended 5`)
}

func TestJournalMayBeBehind(t *testing.T) {
	const whole = "end|1|x||/|0|;"
	for journal, want := range map[string]bool{whole: false, whole + "end|1|y||/|12": true} {
		d := newDir(t)
		rig.Must(t, os.WriteFile(d.File(journalFile), []byte(journalOf(journal)), 0o600))
		var r Reader
		if r.Read(d); r.MayBeBehind(d) != want {
			t.Errorf("%q: want %v", journal, want)
		}
		if d.Remove(); !r.MayBeBehind(d) {
			t.Errorf("%q: a journal that cannot be written is up to date", journal)
		}
	}
}

// hardJournals has a format for each kind of journal that could be slow to parse.
// It is repeated, with a number that rises and one that falls.
var hardJournals = map[string]string{
	"many shells":          "prompt|%[1]d|a-1||||;start|%[1]d|a-1|||person|x;",
	"ends of outer shells": "prompt|%[1]d|a-1||||;start|%[1]d|a-1|||person|x;end|1|%[2]d|||0|;",
	"private lines":        "private|1|%[1]d||||;",
	"lost lines":           "lost|%[1]d|||||;private|%[2]d|||||;",
	"one torn line":        "end|%[1]d|x",
	"one command of tabs":  "start|x|%[1]d|||person|",
}

func repeated(format string, times int) string {
	var b strings.Builder
	for i := range times {
		fmt.Fprintf(&b, format, i+1, times-i)
	}
	return journalOf(b.String() + ";")
}

// A journal of either size should be parsed at the same speed.
func BenchmarkParse(b *testing.B) {
	for name, format := range hardJournals {
		for _, repeats := range []int{1000, 100_000} {
			journal := repeated(format, repeats)
			b.Run(fmt.Sprint(name, "/", repeats), func(b *testing.B) {
				b.SetBytes(int64(len(journal)))
				for b.Loop() {
					parsed(journal)
				}
			})
		}
	}
}

func FuzzParse(f *testing.F) {
	sample, err := os.ReadFile("testdata/format1/journal")
	rig.Must(f, err)
	f.Add(string(sample))
	f.Add(journalOf("prompt|1|a-1|||program=nu|;start|1|x|||agent|exec nu;stop|1|a-1||||;end|1|x|1s|/|12end|1|x|1s|/|0|exit;sent|1||||*|;"))
	for _, format := range hardJournals {
		f.Add(repeated(format, 3))
	}
	f.Fuzz(func(t *testing.T, journal string) {
		log := parsed(journal)
		for _, c := range log.Commands {
			if c.ExitCode != nil && c.Phase != Ended {
				t.Errorf("%+v has an exit code", c)
			}
		}
		var byLine parser
		for line := range strings.Lines(journal) {
			byLine.parse(line)
		}
		if len(log.Commands)+len(byLine.Commands) > 0 && !reflect.DeepEqual(log, byLine.Log) {
			t.Errorf("at once: %+v\nby line: %+v", log, byLine.Log)
		}
		const next = "start|9|x||/|person|next;end|9|x||/|127|;"
		c := parsed(journalOf("prompt|9|a-1||||;") + journal + journalOf(next)).Latest()
		if c.Text != "next" || c.ExitCode == nil || *c.ExitCode != 127 {
			t.Errorf("the command that follows is read as %+v", c)
		}
	})
}
