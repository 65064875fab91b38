package detect

import (
	"testing"
	"time"
)

func TestStopWaiter(t *testing.T) {
	type moment struct {
		after     time.Duration
		process   Process
		screen    string
		survivors bool
		want      StopStep
	}
	for name, moments := range map[string][]moment{
		"a job that ends": {
			{0, compiler, "", true, "not-stopped-yet"},
			{ms, Process{Role: Vacant}, "", false, NotYet},
			{2 * ms, atPrompt, "", false, NotYet},
			{2*ms + StoppedFor, atPrompt, "", false, "job-is-gone"},
		},
		"a loop, between two of its commands": {
			{0, atPrompt, "", false, NotYet},
			{ms, compiler, "", true, NotYet},
			{StoppedFor, atPrompt, "", false, NotYet},
		},
		"psql": {
			{0, repl, "^C\ndb=#", true, NotYet},
			{StableFor, repl, "^C\ndb=#", true, "at-own-prompt"},
		},
		"macOS: psql": {
			{0, onMac(repl), "db=#", true, NotYet},
			{StableFor, onMac(repl), "db=#", true, AtOwnPrompt},
		},
		"a progress bar that has stalled": {
			{0, devServer, "[### 40%", true, NotYet},
			{StableFor, devServer, "[### 40%", true, NotYet},
		},
		"a far prompt after the echo of Ctrl-C": {
			{0, ssh, "^C\nfar$", true, NotYet},
			{StableFor, ssh, "^C\nfar$", true, AtOwnPrompt},
		},
		"far output that only looks like one": {
			{0, ssh, "costs 5$", true, NotYet},
			{StableFor, ssh, "costs 5$", true, NotYet},
		},
	} {
		w := StopWaiter{AcceptsOwnPrompt: true}
		for i, m := range moments {
			o := Observation{At: start.Add(m.after), ProcessAt: start.Add(m.after), Process: m.process, Screen: shows(m.screen)}
			got := w.Next(o, m.survivors)
			if got == "may-be-at-own-prompt" {
				got = w.AfterScreen(o)
			}
			if got != m.want {
				t.Errorf("%s, moment %d: got %s, want %s", name, i, got, m.want)
			}
		}
	}

	var interrupted StopWaiter
	interrupted.Next(Observation{At: start, Process: atPrompt}, false)
	interrupted.Restart()
	later := start.Add(time.Second)
	if got := interrupted.Next(Observation{At: later, ProcessAt: later, Process: atPrompt}, false); got != NotYet {
		t.Errorf("one read after a signal is taken for proof: %s", got)
	}

	var forced StopWaiter
	if got := forced.Next(Observation{At: start, Process: repl}, true); got != NotYet {
		t.Errorf("a stop that may signal settles for a prompt: %s", got)
	}
}
