package journal

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"termpilot/internal/testkit/rig"
)

var token = "ghp_" + strings.Repeat("a1B2", 9)

func startOf(pid int, text string) string {
	return fmt.Sprintf("start\t%d\ta-1\t5s\t/\tperson\t%s", pid, text)
}

func read(t *testing.T, d Dir, name string) string {
	data, err := os.ReadFile(d.File(name))
	rig.Must(t, err)
	return string(data)
}

func TestMaskKeepsTheRecord(t *testing.T) {
	d := newDir(t)
	d.RecordSent(2, "login "+token)
	cut := "echo " + token + " " + strings.Repeat("x", MaxText-len(token)-20) + " " + token[:13]
	for _, line := range []string{
		startOf(2, "login "+token), "end\t2\ta-1\t6s\t/\t3\t", startOf(2, "a"+lineBreak+token+lineBreak+"b"), startOf(2, cut),
		"torn " + token, startOf(1, "alive "+token), "end\t1\ta" + startOf(2, "joined "+token),
	} {
		rig.Must(t, d.appendTo(journalFile, line))
	}
	size := len(read(t, d, journalFile))
	d.Mask([]Writer{{PID: 2}})

	var r Reader
	c, text := r.Read(d).Commands, read(t, d, journalFile)
	got := fmt.Sprintf("%q %t %d %q %q", c[0].Text, c[0].ByAgent, *c[0].ExitCode, c[1].Text, c[3].Text)
	if want := `"login [REDACTED]" true 3 "a\n[REDACTED]\nb" "alive ` + token + `"`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if len(text) != size || strings.Count(text, token[:13]) != 1 {
		t.Errorf("want %d bytes, and only the live shell's token:\n%s", size, text)
	}
}

func TestMaskLosesNoLineOfALiveShell(t *testing.T) {
	const commands = 300
	d := newDir(t)
	var appending sync.Mutex // under Wine, two appends at once can overwrite each other
	add := func(line string) error {
		appending.Lock()
		defer appending.Unlock()
		return d.appendTo(journalFile, line)
	}
	var hook sync.WaitGroup
	hook.Go(func() {
		for i := range commands {
			_ = add(startOf(1, fmt.Sprint("echo ", i))) // a failure shows below
		}
	})
	for range 50 {
		rig.Must(t, add(startOf(2, "login "+token)))
		d.Mask([]Writer{{PID: 2}})
	}
	hook.Wait()
	if text := read(t, d, journalFile); strings.Count(text, "\techo ") != commands || strings.Contains(text, token) {
		t.Errorf("got:\n%s", text)
	}
}

func TestClearAfterLeavesWhatALiveShellNeeds(t *testing.T) {
	for newest, want := range map[string]string{"1  ls\n\x00" + token[5:] + "\x00": "1  ls\n", "2  login " + token + "\x00": ""} {
		d := newDir(t)
		for name, text := range map[string]string{historyFile: newest, "isolated-1.ps1": "", "isolated-2.ps1": "", "nu-a": "", "nu-b": ""} {
			rig.Must(t, os.WriteFile(d.File(name), []byte(text), 0o600))
		}
		ended := []Writer{{PID: 2, prompt: "b-7"}}
		for pid, answer := range map[int]Answer{1: Unanswered, 2: Absent} {
			rig.Must(t, d.Ask(Request{ID: "id", PID: pid, Action: Run}))
			if d.ClearAfter(ended); d.Answer("id") != answer {
				t.Errorf("the request to shell %d is %q", pid, d.Answer("id"))
			}
		}
		if got := strings.TrimRight(read(t, d, historyFile), "\x00"); got != want {
			t.Errorf("%q became %q", newest, got)
		}
		for name, isKept := range map[string]bool{"isolated-1.ps1": true, "isolated-2.ps1": false, "nu-a": true, "nu-b": false} {
			if _, err := os.Stat(d.File(name)); (err == nil) != isKept {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
