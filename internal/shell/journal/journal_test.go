package journal

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"termpilot/internal/detect"
	"termpilot/internal/testkit/rig"
)

func describe(log Log) string {
	var all []string
	for _, c := range log.Commands {
		text := fmt.Sprintf("%q %s", c.Text, [...]string{Running: "running", Ended: "ended", NeverRan: "never ran",
			Replaced: "replaced"}[c.Phase])
		if c.ExitCode != nil {
			text += fmt.Sprint(" ", *c.ExitCode)
		}
		if c.Took() != nil {
			text += fmt.Sprint(" in ", *c.Took())
		}
		if c.Lost {
			text = "lost"
		}
		if c.ByAgent {
			text += " by agent"
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

// logOf parses a journal that is written with | for each tab, and ; for each line's end.
func logOf(lines string) Log {
	var p parser
	p.parse(strings.NewReplacer("|", "\t", ";", "\n").Replace(lines))
	return p.Log
}

// The file in testdata is as a release's hooks wrote it. Never rewrite it.
func TestFormat1OpensWhole(t *testing.T) {
	var r Reader
	log := r.Read("testdata/format1")
	const commands = `"make\ttest\nls" ended 2 in 2.5s by agent; "" ended; "fish" running by agent; "false" ended 1 in 30ms`
	if got, want := describe(log), commands; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if c := log.Commands[0]; c.Dir != "/srv/a b" || c.FinalDir != "/srv" || c.Started.Unix() != 1798378247 {
		t.Errorf("got %+v", c)
	}
	want := Shell{PID: 40, Stage: detect.InCommand, Prompt: "abcdefgh-3",
		Can: Abilities{Key: true, Records: true, UTF8: true, BashVersion: 5}}
	if got := log.Shell(40); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestFateOfACommand(t *testing.T) {
	const begun = "prompt|1|a-1||||;start|1|x|||agent|cmd;"
	for name, c := range map[string]struct{ lines, want string }{
		"the shell did not run it":  {"end|1|x|||never|", `"cmd" never ran by agent`},
		"the hook missed its end":   {"prompt|1|a-2||||", `"cmd" ended by agent`},
		"exec":                      {"prompt|1|b-1||||", `"cmd" replaced by agent`},
		"the person's came instead": {"start|1|a-1|||person|mine;end|1|a-1|||0|", `"cmd" ended by agent; "mine" ended 0`},
		"an end with another id":    {"end|1|y|||0|", `"cmd" ended by agent; "" ended 0`},
		"its end is written twice":  {"end|1|x|||3|;end|1|x|||3|", `"cmd" ended 3 by agent`},
		"its end follows another's": {"end|1|y|||0|;end|1|x|||3|", `"cmd" ended by agent; "" ended 0; "" ended 3`},
		"it started a nested shell": {"prompt|2|b-1||||;start|2|b-1|||person|exit;end|1|x|||5|", `"cmd" ended 5 by agent; "exit" replaced`},
		"a damaged line":            {"end|1|x", `"cmd" running by agent`},
	} {
		if got := describe(logOf(begun + c.lines + ";")); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestStopCountsOnlyForItsOwnCommand(t *testing.T) {
	const (
		fish, bash, stop = "prompt|1|a-1|||records|;", "prompt|1|a-1|||records bash=5|;", "stop|1|a-1||||;"
		agents, persons  = "start|1|x|||agent|cmd;", "start|1|x|||person|cmd;"
	)
	for name, c := range map[string]struct {
		lines string
		want  int
	}{
		"it was running":                       {fish + agents + stop, 130},
		"bash records the person's at its end": {bash + stop + persons, 130},
		"the stop found only the prompt":       {fish + stop + persons, 0},
		"the agent's came later":               {bash + stop + agents, 0},
		"the stop kept the hook from running":  {fish + "start|1|w|||agent|sleep;" + stop + agents, 0},
	} {
		if got := *logOf(c.lines + "end|1|x|||0|;").Latest().ExitCode; got != c.want {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

func newDir(t *testing.T) Dir {
	d := Dir(t.TempDir() + "/journals/one")
	rig.Must(t, d.Create())
	return d
}

func TestReaderFollowsTheFile(t *testing.T) {
	d := newDir(t)
	var r Reader
	for _, step := range []struct {
		journal  string
		replaced bool
		want     string
	}{
		{"start\t1\tx\t\t\tperson\ton", false, ""},
		{"start\t1\tx\t\t\tperson\tone\n", false, `"one" running`},
		{"start\t1\tx\t\t\tperson\tone\nend\t1\tx\t\t\t0\t\n", false, `"one" ended 0`},
		{"start\t1\ty\t\t\tperson\ttwo\nend\t1\ty\t\t\t1\t\n", true, `"two" ended 1`},
	} {
		path := d.File(journalFile)
		if step.replaced {
			rig.Must(t, os.WriteFile(path+".new", []byte(step.journal), 0o600))
			rig.Must(t, os.Rename(path+".new", path))
		} else {
			rig.Must(t, os.WriteFile(path, []byte(step.journal), 0o600))
		}
		if got := describe(r.Read(d)); got != step.want {
			t.Errorf("%q was read as %s", step.journal, got)
		}
	}
}

func TestFirstWordOnARequestStands(t *testing.T) {
	d := newDir(t)
	for shellSays, want := range map[string]Answer{"": Withdrawn, "id claim": Claimed, "id draft": HalfTyped, "earlier claim": Withdrawn} {
		rig.Must(t, d.Ask(Request{ID: "id", Action: Run, Text: "a\nid claim", Line: "a\nid claim"}))
		rig.Must(t, d.appendTo(requestFile, shellSays))
		got := d.Withdraw("id")
		rig.Must(t, d.appendTo(requestFile, "id claim"))
		if got != want || d.Answer("id") != want || d.Answer("other") != Absent {
			t.Errorf("after %q, got %q and then %q", shellSays, got, d.Answer("id"))
		}
	}
}

func TestOnlyAnUnansweredCheckIsOpen(t *testing.T) {
	d := newDir(t)
	for _, c := range []struct {
		action    Action
		shellSays string
		want      bool
	}{{Check, "", true}, {Check, "id empty", false}, {Check, "id withdrawn", false}, {Run, "", false}} {
		rig.Must(t, d.Ask(Request{ID: "id", Action: c.action}))
		rig.Must(t, d.appendTo(requestFile, c.shellSays))
		if d.HasOpenCheck() != c.want {
			t.Errorf("%+v: got %v", c, !c.want)
		}
	}
}

func TestHookThatNamesItsProgram(t *testing.T) {
	const prompt = "prompt\t7\ta-1\t\t\tkey program=nu\t\n"
	start := func(text string) string { return "start\t7\ta-1\t\t/\tperson\t" + text + "\n" }
	for lines, want := range map[string]bool{
		prompt:                                 true,
		prompt + start("docker exec box ls"):   true,
		prompt + start("exec nu"):              false,
		prompt + start("exec nope") + prompt:   true,
		prompt + "prompt\t7\tb-1\t\t\tkey\t\n": false,
	} {
		var p parser
		if p.parse(lines); p.Shell(7).IsHookOf("nu") != want || p.Shell(7).IsHookOf("bash") {
			t.Errorf("%q: want %v", lines, want)
		}
	}
}
